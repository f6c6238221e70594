"""One run's tables and description, whether in a store or only in memory."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd
import pyarrow as pa

from mirdist.errors import InputError
from mirdist.store.schemas import FORMAT_VERSION, SCHEMAS
from mirdist.version import __version__


@dataclass(frozen=True)
class Run:
    id: str
    method: str
    dataset: str
    created: datetime
    version: str
    parameters: dict[str, Any]
    inputs: dict[str, Any]
    notes: dict[str, Any]
    arrow: Callable[[str], pa.Table]

    @classmethod
    def from_tables(
        cls,
        run_id: str,
        method: str,
        dataset: str,
        parameters: dict[str, Any],
        inputs: dict[str, Any],
        notes: dict[str, Any],
        tables: Mapping[str, pd.DataFrame],
    ) -> "Run":
        """A new run. A column that a table leaves out is empty."""
        held = {name: _to_arrow(frame, SCHEMAS[name]) for name, frame in tables.items()}
        described = {
            "parameters": parameters,
            "inputs": inputs,
            "notes": notes | {"tables": list(held)},
        }
        row = {"method": method, "dataset": dataset, "created": datetime.now(UTC)}
        row |= {"version": __version__, "format_version": FORMAT_VERSION}
        row |= {key: json.dumps(value, default=_plain) for key, value in described.items()}
        held["runs"] = pa.Table.from_pylist([row], SCHEMAS["runs"])
        return cls.from_row(run_id, row, held.__getitem__)

    @classmethod
    def from_row(cls, run_id: str, row: dict[str, Any], arrow: Callable[[str], pa.Table]) -> "Run":
        """The run that a row of `runs` describes."""
        parameters, inputs, notes = (json.loads(row[k]) for k in ("parameters", "inputs", "notes"))
        head = (row[key] for key in ("method", "dataset", "created", "version"))
        return cls(run_id, *head, parameters, inputs, notes, arrow)  # type: ignore[call-arg]

    @property
    def table_names(self) -> list[str]:
        return self.notes["tables"]

    def table(self, name: str) -> pd.DataFrame:
        if name not in (*self.table_names, "runs"):
            raise InputError(
                f"A {self.method} run has no table {name!r}. It has {', '.join(self.table_names)}."
            )
        return self.arrow(name).to_pandas()


def _to_arrow(frame: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    if unknown := set(frame.columns) - set(schema.names):
        raise ValueError(f"Columns outside the schema: {sorted(unknown)}")
    columns = [
        pa.array(frame[field.name], field.type, from_pandas=True)
        if field.name in frame and len(frame)
        else pa.nulls(len(frame), field.type)
        for field in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema)


def _plain(value: Any) -> Any:
    """NumPy scalars and arrays as JSON values."""
    return value.tolist()
