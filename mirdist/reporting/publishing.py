"""Writes a run's report or export, in the format that the name asks for."""

import os
import re
from pathlib import Path

import pandas as pd

from mirdist.errors import InputError
from mirdist.reporting.csv_folder import write_csv_folder
from mirdist.reporting.findings import findings_of
from mirdist.reporting.glossary import TABLES, meaning_of
from mirdist.reporting.graphml import graphml_bytes
from mirdist.reporting.output import local_path, write_file
from mirdist.reporting.page import report_html
from mirdist.reporting.provenance import METHOD_NAMES, inputs_of, parameters_of
from mirdist.reporting.spreadsheet import workbook_bytes
from mirdist.reporting.writeup import methods_paragraph, reference_list
from mirdist.store.run import Run

_FILE_ENDING = re.compile(r"\.[a-z]{2,7}")


def write_report(run: Run, out: str | os.PathLike[str]) -> Path:
    path = local_path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page: --out must end in .html, not {path.name!r}.")
    return write_file(path, report_html(run).encode(errors="replace"))


def write_export(run: Run, out: str | os.PathLike[str]) -> Path:
    path = local_path(out)
    ending = path.suffix.lower()
    if (
        path.is_dir()
        or os.fspath(out).endswith(("/", os.sep))
        or not _FILE_ENDING.fullmatch(ending)
    ):
        write_csv_folder(_exported(run), path)
        return path
    if ending == ".xlsx":
        return write_file(path, workbook_bytes(_exported(run)))
    if ending == ".graphml":
        return write_file(path, graphml_bytes(run))
    raise InputError(
        f"Cannot export to a {ending} file. Give --out F.xlsx, F.graphml, or a folder for CSV "
        f"files (such as {path.stem}/)."
    )


def _exported(run: Run) -> dict[str, pd.DataFrame]:
    """The tables that people read, after the finding and before the meaning of their columns."""
    tables = {name: run.table(name) for name in TABLES if name in run.table_names}
    if "profiles" in tables:
        tables["profiles"] = _long_profiles(run, tables["profiles"])
    meanings = []
    for name, frame in tables.items():
        meanings.append((name, "", TABLES[name]))
        meanings += [(name, one, meaning_of(name, one)) for one in frame if meaning_of(name, one)]
    columns = pd.DataFrame(meanings, columns=["table", "column", "meaning"])
    return {"about": _about(run), **tables, "columns": columns}


def _long_profiles(run: Run, profiles: pd.DataFrame) -> pd.DataFrame:
    """One row a value, beside its sample or condition."""
    if run.method == "modules":
        place, places, value = "condition", run.notes["conditions"], "log2_fold_change"
    else:
        place, places, value = "sample", list(run.table("samples")["sample"]), "log2_expression"
    long = profiles.explode("values").assign(**{place: places * len(profiles)})
    return long.assign(**{value: long["values"].astype(float)}).drop(columns="values")


def _about(run: Run) -> pd.DataFrame:
    found, paragraph = findings_of(run), methods_paragraph(run)
    rows = [("Dataset", run.dataset), ("Method", METHOD_NAMES[run.method]), ("Run", run.id)]
    for topic, lines in [
        ("Finding", [found.headline, *found.details]),
        ("How far to trust it", found.cautions),
        ("Done to the data", run.notes.get("preparation", [])),
        ("Methods", [paragraph]),
        ("Reference", reference_list(paragraph)),
    ]:
        rows += [(topic, line.strip()) for line in lines]
    return pd.DataFrame([*rows, *inputs_of(run), *parameters_of(run)], columns=["topic", "text"])
