"""Finding a table's separator and header among its first lines."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

SEPARATORS = "\t;,|"
_LINES_LOOKED_AT = 60
_ID_HEADING = re.compile(
    r"|id|name|(sample|gene|probe|mirna|feature|subject|patient|donor)s?[ _.]?(id|name|symbol)?|"
    r"id_ref|symbol",
    re.I,
)


def heading_key(heading: object) -> str:
    """A column name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(heading).casefold())


def split_rows(lines: Iterable[str], separator: str, quoted: bool = True) -> Iterator[list[str]]:
    return csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )


def find_separator(text: str) -> str:
    """The separator that gives most lines one width; a tab wherever most lines have one."""
    found = (match.group() for match in re.finditer(r"[^\r\n]+", text))
    content = (line for line in found if line.strip('\t;,| "') and not line.startswith("#"))
    lines = [line[:20_000] for line in itertools.islice(content, _LINES_LOOKED_AT)]
    tabbed = sum("\t" in line.strip() for line in lines)
    if tabbed > len(lines) / 2:
        return "\t"

    def agreement(separator: str) -> tuple[int, int]:
        widths = [len(next(split_rows([line], separator))) for line in lines]
        split = Counter(width for width in widths if width > 1)
        return split.total(), max(split.values(), default=0)

    best = max(SEPARATORS, key=agreement)
    if agreement(best)[0] >= len(lines) / 2:
        return best
    return " " if agreement(" ")[1] >= max(2, len(lines) - 2) else best


def filled(row: list[str]) -> int:
    return len(row) - row.count("")


def find_header(rows: list[list[str]]) -> int:
    """The index of the first of these non-empty rows that is not a title or a comment."""
    rows = rows[:_LINES_LOOKED_AT]
    body = [row for row in rows if not row[0].startswith("#")] or rows
    typical = sorted(map(filled, body))[len(body) // 2]
    for index, (row, following) in enumerate(zip(rows, [*rows[1:], []], strict=True)):
        if filled(row) < min(typical, max(2, typical // 2)):
            if typical == 2 and len(row) == 2 and not row[0]:  # an unnamed column of ids
                return index
            continue
        comment = row[0].startswith("#")
        if comment and following and following[0].startswith("#"):
            continue
        if comment and (filled(row) != typical or _starts_header(following)):
            continue
        if filled(row) < filled(following) and row[0] and _starts_header(following):
            continue
        return index
    return 0


def _starts_header(row: list[str]) -> bool:
    texts = all(re.search(r"[^\d.,eE+-]", cell) for cell in row[1:] if cell)
    return bool(row) and bool(_ID_HEADING.fullmatch(row[0])) and texts
