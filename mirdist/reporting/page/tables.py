"""A run's tables as a page holds them: rounded, and cut to a size that can be mailed."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mirdist.reporting.glossary import TABLES, meaning_of
from mirdist.store.run import Run

_SHOWN = {
    "mate": ("ranking", "performance", "genes", "enrichment", "samples"),
    "rce": ("performance", "genes", "samples"),
    "activity": ("activity", "genes", "samples"),
    "modules": ("modules", "pairs", "clusterings", "clusters", "enrichment"),
    "screen": ("screen", "recurrence"),
}
_FIRST = ("rank", "mirna", "module", "called")
_SPANS_MAGNITUDES = re.compile(r"^[pq]_|p_value|rra_score")
_BYTES_A_TABLE, _BYTES_IN_ALL = 1_200_000, 2_400_000
_MOST_REGULATORS, _LEADING_MIRNAS = 40_000, 20


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    columns: list[dict[str, Any]]  # name, meaning, numeric, decimals
    rows: list[list[Any]]
    n_rows: int  # before it was cut


def tables_of(run: Run) -> list[Table]:
    tables, left = [], _BYTES_IN_ALL
    for name in _SHOWN[run.method]:
        if name in run.table_names and len(frame := _frame(run, name)):
            table, size = table_of(name, frame, min(_BYTES_A_TABLE, max(left, 100_000)))
            tables.append(table)
            left -= size
    return tables


def _frame(run: Run, name: str) -> pd.DataFrame:
    frame = run.table(name).dropna(axis=1, how="all")
    if name == "genes" and run.method == "activity":
        frame = frame.sort_values("p_value", kind="stable")
    if name == "genes" and "mirnas" in frame and frame["mirnas"].map(len).sum() > _MOST_REGULATORS:
        leading = set(run.table(_SHOWN[run.method][0])["mirna"].head(_LEADING_MIRNAS))
        regulators = frame.pop("mirnas")
        frame["leading_mirnas"] = [sorted(leading.intersection(own)) for own in regulators]
    if name == "screen":  # what a reader wants first; the digest is for the program
        last = [
            column for column in ("species", "error", "warnings", "dataset_run") if column in frame
        ]
        frame = frame[[*frame.columns.drop([*last, "digest"], errors="ignore"), *last]]
        if "warnings" in frame:
            frame = frame.assign(warnings=frame["warnings"].str.join(" "))
    if name == "enrichment" and len(frame):
        frame = frame.sort_values("p_value", kind="stable")
    if name in ("ranking", "activity", "recurrence", "modules"):
        first = [column for column in _FIRST if column in frame]
        frame = frame[[*first, *frame.columns.drop(first)]]
    return frame


def table_of(name: str, frame: pd.DataFrame, most_bytes: int = _BYTES_A_TABLE) -> tuple[Table, int]:
    """As many rows from the top as fit, and their size."""
    rows, size, decimals = [], 0, [_decimals(frame[one]) for one in frame]
    for row in frame.itertuples(index=False, name=None):
        cells = list(map(_cell, row, decimals))
        size += len(json.dumps(cells, separators=(",", ":")))
        if size > most_bytes:
            break
        rows.append(cells)
    numeric = frame.select_dtypes("number").columns
    columns = [
        {"name": column, "meaning": meaning_of(name, column), "numeric": column in numeric}
        | {"decimals": places}
        for column, places in zip(frame, decimals, strict=True)
    ]
    return Table(name, TABLES.get(name, ""), columns, rows, len(frame)), size


def _decimals(column: pd.Series) -> int | None:
    """How many a column of reals shows. p-values and the like have three digits instead."""
    if column.dtype.kind != "f" or _SPANS_MAGNITUDES.search(str(column.name)):
        return None
    known = column.dropna()
    if str(column.name).startswith("n_") and (known % 1 == 0).all():
        return 0
    return 1 if known.abs().median() >= 10 else 3


def _cell(value: Any, decimals: int | None) -> Any:
    if isinstance(value, list | np.ndarray):
        return list(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return float(f"{value:.3g}") if decimals is None else round(value, decimals) + 0.0
    return None if pd.isna(value) else value
