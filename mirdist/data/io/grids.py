"""Any tabular source as a header, a preview and blocks of Arrow columns."""

import csv
import datetime
import io
import itertools
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from mirdist.data.io.files import file_kind
from mirdist.data.io.layout import filled, find_header, find_separator, split_rows
from mirdist.data.io.streams import BLOCK_BYTES, open_bytes, text_blocks
from mirdist.errors import InputError, some

MAX_CELLS = 4_000_000_000
MAX_COLUMNS = 1_000_000
MISSING = ["", "NA", "null", "NULL", "Null", "NaN", "nan", "N/A", "#N/A"]
_PREVIEW_CELLS, _PREVIEW_ROWS = 5_000, 25
_ROWS_PER_BLOCK = 200


@dataclass
class Grid:
    """`blocks(numeric)` runs once. It gives text, or float64 for those columns where it can."""

    name: str
    header: list[str]
    preview: list[list[str]]
    blocks: Callable[[Collection[int]], Iterator[pa.Table]]
    titles: list[list[str]] = field(default_factory=list)  # the rows above the header
    separator: str = ""


def check_cells(name: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} has about {rows:,} x {columns:,} values, over the limit of {MAX_CELLS:,}. "
            "Split it, or keep only the samples that you need."
        )


def open_grid(path: Path, header: bool = True) -> Grid:
    kind = file_kind(path)
    if kind == "parquet":
        return frame_grid(path.name, _parquet(path))
    if kind == "xlsx":
        return _rows_grid(path.name, _workbook_rows(path), header)
    if kind != "text":
        raise InputError(f"{path.name} is not a table. Give CSV, TSV, xlsx or Parquet.")
    return text_grid(path.name, text_blocks(path), header, size=path.stat().st_size)


def text_grid(
    name: str,
    texts: Iterator[str],
    header: bool = True,
    separator: str | None = None,
    quoted: bool = True,
    size: int = 0,
) -> Grid:
    """Delimited text. With a `separator` given, the first line is the header."""
    first = next(texts, "")
    while first.count("\n") < _PREVIEW_ROWS and (more := next(texts, "")):
        first += more
    if "\r" in first:
        first = first.replace("\r\n", "\n").replace("\r", "\n")
    exact, separator = separator is not None, separator or find_separator(first)
    rows, ends = _first_rows(name, first, separator, quoted)
    grid, skipped = _laid_out(name, rows, header, exact)
    grid.separator, width = separator, len(grid.header)
    check_cells(name, size * len(rows) // ends[-1], width)
    body = first[ends[skipped - 1] if skipped else 0 :]

    def blocks(numeric: Collection[int]) -> Iterator[pa.Table]:
        records = _whole_records(itertools.chain([body], texts), ends[-1] // len(rows), quoted)
        with ThreadPoolExecutor(1) as parser:  # Arrow parses one block while the next is unpacked
            parsing = (parser.submit(_parsed, grid, text, quoted, numeric) for text in records)
            for block, _ in itertools.pairwise(itertools.chain(parsing, [None])):
                if block:
                    yield block.result()

    grid.blocks = blocks
    return grid


def _first_rows(
    name: str, text: str, separator: str, quoted: bool
) -> tuple[list[list[str]], list[int]]:
    """The first non-empty rows, and where each ends in `text`."""
    position = 0

    def lines() -> Iterator[str]:
        nonlocal position
        while position < len(text):
            start, position = position, text.find("\n", position) + 1 or len(text)
            yield text[start:position]

    rows, ends, cells = [], [], 0
    for row in _cleaned(name, split_rows(lines(), separator, quoted)):
        rows.append(row)
        ends.append(position)
        cells += len(row)
        if (cells > _PREVIEW_CELLS and len(rows) > _PREVIEW_ROWS) or cells > MAX_COLUMNS:
            break
    return rows, ends


def _cleaned(name: str, rows: Iterable[list[str]]) -> Iterator[list[str]]:
    try:
        for row in rows:
            if any(cells := [cell.strip() for cell in row]):
                yield cells
    except csv.Error as error:
        raise InputError(f"{name} is not a table ({error}). Look for an unclosed quote.") from None


def _laid_out(name: str, rows: list[list[str]], header: bool, exact: bool) -> tuple[Grid, int]:
    """A grid without its blocks, and the number of rows that come before its values."""
    if not rows:
        raise InputError(f"{name} holds no rows. Check that it was saved in full.")
    start = 0 if exact else find_header(rows)
    body = rows[start + header :]
    if header:
        names = [rows[start][0].removeprefix("#").strip(), *rows[start][1:]]
        usual = Counter(map(len, body)).most_common(1)
        if usual and usual[0][0] == len(names) + 1 and any(row[-1] for row in body):
            names = ["", *names]  # R leaves out the heading of its row names
    else:
        names = [str(index) for index in range(max(map(len, body)))]
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns. Split it.")
    preview = [(row + [""] * len(names))[: len(names)] for row in body]
    return Grid(name, names, preview, lambda _: iter(()), rows[:start]), start + header


def _whole_records(texts: Iterable[str], row_size: int, quoted: bool) -> Iterator[str]:
    """Join blocks that end inside a quoted cell, or that hold few rows of a wide table."""
    held: list[str] = []
    size = quotes = 0
    for text in texts:
        held.append(text)
        size += len(text)
        quotes += text.count('"') if quoted and '"' in text else 0
        wanted = min(row_size * _ROWS_PER_BLOCK, 32 * BLOCK_BYTES)
        if size >= wanted and (quotes % 2 == 0 or size > wanted + 2 * BLOCK_BYTES):
            yield "".join(held)
            held, size, quotes = [], 0, 0
    if size:
        yield "".join(held)


def _parsed(grid: Grid, text: str, quoted: bool, numeric: Collection[int]) -> pa.Table:
    names = [str(index) for index in range(len(grid.header))]
    has_quotes = quoted and '"' in text
    # Arrow is fast and strict. Ragged rows and spaces before quotes take the slow way.
    if grid.separator != " " and not (has_quotes and f'{grid.separator} "' in text):
        data = text.encode()
        for numbers in (numeric, ()) if numeric else ((),):
            types = {
                name: pa.float64() if index in numbers else pa.string()
                for index, name in enumerate(names)
            }
            try:
                table = pyarrow.csv.read_csv(
                    pa.BufferReader(data),
                    pyarrow.csv.ReadOptions(
                        use_threads=False, block_size=len(data) + 1, column_names=names
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=grid.separator, quote_char='"' if has_quotes else False
                    ),
                    pyarrow.csv.ConvertOptions(
                        check_utf8=False, column_types=types, null_values=MISSING
                    ),
                )
            except pa.ArrowInvalid:
                continue
            if not has_quotes or table.num_rows >= text.count("\n"):
                return table
            break
    rows = split_rows(io.StringIO(text, newline=None), grid.separator, quoted)
    return _as_table(grid, _cleaned(grid.name, rows), complete=bool(numeric))


def _as_table(grid: Grid, rows: Iterable[list[str]], complete: bool) -> pa.Table:
    """With `complete`, a short row is a fault: its values may have shifted or been cut off."""
    width, kept = len(grid.header), []
    named = max((index + 1 for index, name in enumerate(grid.header) if name), default=1)
    for row in rows:
        if row[0].startswith("#") and len(row) != width:
            continue
        if any(row[width:]) or (complete and 1 < len(row) < named):
            raise InputError(
                f"In {grid.name}, the row that starts {some(row[:3])} has {len(row)} cells, but "
                f"the header has {width}. Look for a stray or missing separator, or a cut-off file."
            )
        if any(
            cell.count("\n") and cell.count(grid.separator or "\0") >= width - 1 for cell in row
        ):
            raise InputError(
                f"In {grid.name}, the row that starts {row[0][:40]!r} opens a quote that swallows "
                "the next rows. Close or remove the quote."
            )
        kept.append((row + [""] * width)[:width] if len(row) != width else row)
    columns = list(zip(*kept, strict=True)) or [()] * width
    return pa.table({str(at): pa.array(cells, pa.string()) for at, cells in enumerate(columns)})


def _rows_grid(name: str, rows: list[list[str]], header: bool) -> Grid:
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    grid, skipped = _laid_out(name, rows[: max(100, _PREVIEW_CELLS // (width or 1))], header, False)
    grid.blocks = lambda _: iter([_as_table(grid, rows[skipped:], complete=False)])
    return grid


def _workbook_rows(path: Path) -> list[list[str]]:
    """The first sheet that holds a table."""
    import openpyxl

    try:
        with _seekable(path) as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record them wrongly
                cells = ([cell_text(cell) for cell in row] for row in sheet.values)
                rows = list(_cleaned(path.name, cells))
                if sum(filled(row) > 1 for row in rows) > 1:
                    return rows
            return rows
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"Cannot read {path.name} as xlsx ({error}). Save it again.") from None


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    try:
        with _seekable(path) as file:
            parquet = ParquetFile(file)
            check_cells(path.name, parquet.metadata.num_rows, parquet.metadata.num_columns)
            return parquet.read(use_threads=False).to_pandas()
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"Cannot read {path.name} as Parquet ({error}). Save it again.") from None


def _seekable(path: Path) -> io.BytesIO:
    with open_bytes(path) as stream:
        return io.BytesIO(b"".join(iter(lambda: stream.read(BLOCK_BYTES), b"")))


def cell_text(value: object) -> str:
    """A cell as a spreadsheet shows it: 3, not 3.0, and a date without midnight."""
    if isinstance(value, str):
        return value
    if value is None or pd.isna(value) is True:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value).removesuffix(".0")


def with_named_ids(frame: pd.DataFrame) -> pd.DataFrame:
    """Mark an index of whole numbers as the ids, if no column could be."""
    if (
        isinstance(frame.index, pd.RangeIndex)
        or frame.index.dtype.kind not in "iu"
        or frame.index.name
    ):
        return frame
    labels = frame.select_dtypes(exclude="floating").astype(str)
    return frame if (labels.nunique() > len(frame) / 2).any() else frame.rename_axis("id")


def frame_grid(name: str, frame: pd.DataFrame) -> Grid:
    """A DataFrame. Its index is a column unless it only numbers the rows."""
    columns = [(cell_text(heading).strip(), column) for heading, column in frame.items()]
    index = frame.index
    has_text = any(column.dtype.kind not in "iuf" for _, column in columns)
    numbering = isinstance(index, pd.RangeIndex) or (index.dtype.kind in "iu" and has_text)
    if not numbering or any(index.names):
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        columns = [(cell_text(level.name), level) for level in levels] + columns
    if not columns:
        raise InputError(f"{name} has no columns.")
    shown = max(_PREVIEW_ROWS, _PREVIEW_CELLS // len(columns))
    preview = [
        [cell_text(value).strip() for value in column.array[:shown]] for _, column in columns
    ]

    def blocks(numeric: Collection[int]) -> Iterator[pa.Table]:
        arrays = {
            str(at): pa.array(column.to_numpy("f8", na_value=float("nan")))
            if at in numeric and column.dtype.kind in "iuf"
            else pa.array([cell_text(value) for value in column.tolist()], pa.string())
            for at, (_, column) in enumerate(columns)
        }
        yield pa.table(arrays)

    rows = [list(row) for row in zip(*preview, strict=True)]
    return Grid(name, [heading for heading, _ in columns], rows, blocks)
