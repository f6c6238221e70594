"""The syntax that GEO's SOFT and series matrix files share: header lines, then marked tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mirdist.data.io.streams import text_blocks
from mirdist.errors import InputError

_TABLE_END = re.compile(r"!\w+_table_end[^\n]*", re.I)
_TABLE_BEGIN = re.compile(r'"?!\w+_table_begin', re.I)


@dataclass
class Entity:
    """A `^KIND = name` block. Keys are in lower case, without their `!kind_` prefix."""

    kind: str
    name: str
    fields: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    columns: dict[str, str] = field(default_factory=dict)

    def first(self, key: str) -> str:
        return next(iter(self.fields.get(key, ())), "")


class SoftFile:
    """Reads a file from start to end, by turns its header lines and its tables."""

    def __init__(self, path: Path) -> None:
        self.name, self._blocks = path.name, text_blocks(path)
        self._text, self._at = "", 0
        self.at_table = False

    def _has_text(self) -> bool:
        if self._at >= len(self._text):
            self._text, self._at = next(self._blocks, ""), 0
        return bool(self._text)

    def lines(self) -> Iterator[str]:
        """Lines up to the next table. Only a line feed ends one: cells hold carriage returns."""
        self.at_table = False
        while self._has_text():
            start = self._at
            self._at = self._text.find("\n", start) + 1 or len(self._text)
            line = self._text[start : self._at].strip("\r\n")
            if _TABLE_BEGIN.match(line):
                self.at_table = True
                return
            yield line

    def table(self) -> Iterator[str]:
        """Blocks of the table that starts here."""
        while self._has_text():
            start, end = self._at, self._end()
            self._at = end.end() if end else len(self._text)
            if text := self._text[start : end.start() if end else None].rstrip('"' if end else ""):
                yield text
            if end:
                return
        raise InputError(f"{self.name} is cut off: its table has no end marker. Download it again.")

    def _end(self) -> re.Match[str] | None:
        at = self._text.find("!", self._at)
        while at >= 0:
            if end := _TABLE_END.match(self._text, at):
                return end
            at = self._text.find("!", at + 1)
        return None

    def skip_lines(self) -> bool:
        """Go to the next table, and say whether there is one."""
        for _ in self.lines():
            pass
        return self.at_table

    def skip_table(self) -> None:
        for _ in self.table():
            pass

    def read_entities(self, entities: list[Entity]) -> bool:
        """Add the entities before the next table, and say whether there is one."""
        for line in self.lines():
            key, _, value = line[1:].partition("=")
            key, value = key.strip(), value.strip()
            if line.startswith("^"):
                entities.append(Entity(key.lower(), value))
            elif entities and line.startswith("!"):
                entities[-1].fields[key.lower().partition("_")[2]].append(value)
            elif entities and line.startswith("#"):
                entities[-1].columns[key] = value
        if self.at_table and not entities:
            raise InputError(f"{self.name} has a table but no header lines. Download it again.")
        return self.at_table
