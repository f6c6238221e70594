"""Tables as CSV files and workbooks, in which users' text is never taken for a formula."""

import io
import math
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mirdist.reporting.output import write_file, xml_safe

LIST_SEPARATOR = ", "
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_ROWS_A_SHEET, _CHARACTERS_A_CELL = 1_048_575, 32_767  # Excel's limits, less the header
_CUT = " [cut at Excel's limit; the CSV export is whole]"


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> Path:
    """Write the columns, without the index. Text that starts like a formula gets a leading '."""
    return write_file(path, csv_bytes(frame))


def csv_bytes(frame: pd.DataFrame) -> bytes:
    guarded = flattened(frame)
    for name in guarded.select_dtypes(exclude=["number", "bool"]):
        guarded[name] = guarded[name].map(_guarded)
    header = [_guarded(name) for name in frame.columns]
    # Excel reads UTF-8 only after a byte-order mark.
    return guarded.to_csv(index=False, header=header, lineterminator="\r\n").encode("utf-8-sig")


def _guarded(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def flattened(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy in which each list is one text."""
    flat = frame.copy()
    for name in flat.columns[flat.dtypes == np.dtype(object)]:
        flat[name] = flat[name].map(_joined)
    return flat


def _joined(value: Any) -> Any:
    return LIST_SEPARATOR.join(map(str, value)) if isinstance(value, list | np.ndarray) else value


def workbook_bytes(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """One sheet a table. A table that is too long for a sheet goes on in `NAME 2`."""
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    book.properties.creator = "mirdist"
    for name, frame in tables.items():
        for part, first in enumerate(range(0, max(len(frame), 1), _ROWS_A_SHEET), 1):
            sheet = book.create_sheet(name if part == 1 else f"{name} {part}")
            _fill(sheet, flattened(frame.iloc[first : first + _ROWS_A_SHEET]))
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _fill(sheet: Any, frame: pd.DataFrame) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    def text(value: str) -> Any:
        if len(value) > _CHARACTERS_A_CELL:
            value = value[: _CHARACTERS_A_CELL - len(_CUT)] + _CUT
        cell = WriteOnlyCell(sheet, xml_safe(value))
        # The type keeps "=1+1" from running; the format keeps MARCH1 from becoming a date on edit.
        cell.data_type, cell.number_format = "s", "@"
        return cell

    def cells(row: tuple[Any, ...]) -> Iterator[Any]:
        for value in row:
            if isinstance(value, float) and math.isinf(value):
                value = str(value)
            yield text(value) if isinstance(value, str) else None if pd.isna(value) else value

    for number, name in enumerate(frame.columns, 1):
        texts = [value for value in frame[name].head(200) if isinstance(value, str)]
        width = min(max(map(len, [name, *texts])), 80) + 4
        sheet.column_dimensions[get_column_letter(number)].width = max(width, 12)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(frame.shape[1])}{len(frame) + 1}"
    header = [text(name) for name in frame.columns]
    for cell in header:
        cell.font = Font(bold=True)
    sheet.append(header)
    for row in frame.itertuples(index=False, name=None):
        sheet.append(list(cells(row)))
