"""A folder with one CSV file a table. It never replaces a file that an export did not write."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from mirdist.errors import InputError, some
from mirdist.reporting.output import cannot_write
from mirdist.reporting.spreadsheet import csv_bytes

_RECORD = ".mirdist-export.json"  # the checksum of each file that the last export wrote


def write_csv_folder(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    """An earlier export's files go, unless they were edited, so that two runs never mix."""
    files = {f"{name}.csv": frame for name, frame in tables.items()}
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder, F.xlsx or F.graphml.")
    try:
        own = _untouched(folder)
        if taken := [name for name in files if (folder / name).exists() and name not in own]:
            raise InputError(
                f"{folder} already has {some(taken)}, which mirdist did not write or which was "
                "edited since. Move it, or give --out a new folder."
            )
        home = folder if folder.exists() else folder.absolute().parent
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=home) as scratch:
            staged = _staged(files, Path(scratch, "export"))
            if home is not folder:
                staged.rename(folder)
                return
            for name in own:
                (folder / name).unlink()
            for name in (_RECORD, *files):
                (staged / name).replace(folder / name)
    except OSError as error:
        raise cannot_write(folder, error) from error


def _untouched(folder: Path) -> list[str]:
    if not (folder / _RECORD).exists():
        return []
    written = json.loads((folder / _RECORD).read_bytes())
    files = (file for file in folder.glob("*.csv") if file.name in written)
    return [file.name for file in files if _digest(file.read_bytes()) == written[file.name]]


def _staged(files: Mapping[str, pd.DataFrame], staged: Path) -> Path:
    staged.mkdir()
    written = {}
    for name, frame in files.items():
        content = csv_bytes(frame)
        (staged / name).write_bytes(content)
        written[name] = _digest(content)
    (staged / _RECORD).write_text(json.dumps(written, indent=1))
    return staged


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
