"""What a screen found: which datasets finished, and which miRNAs recur."""

from typing import Any

import pandas as pd

from mirdist.errors import some
from mirdist.reporting.findings import Findings
from mirdist.store.run import Run

FDR = 0.05
_MOST_LINES, _LEADERS = 30, 10


def findings(run: Run) -> Findings:
    screen, recurrence = run.table("screen"), run.table("recurrence")
    details = [f"Failed: {line}" for line in _causes(screen, "failed")]
    if details:
        details.append("Run the same command again to retry; finished work is not repeated.")
    details += [f"Skipped: {line}" for line in _causes(screen, "skipped")]
    done = screen[screen["status"] == "done"]
    details += _results(done)
    groups = [group for group in run.notes["recurrence"] if group["datasets"] > 1]
    details += [_recurring(recurrence, group) for group in groups]
    leaders = recurrence[recurrence["q_value"] <= FDR]
    leaders = leaders.groupby(["method", "species"], dropna=False).head(_LEADERS)
    columns = ["method", "mirna", "n_datasets", "n_supporting", "direction", "p_value", "q_value"]
    return Findings(
        f"{_progress(screen)}; {_verdict(recurrence)}.",
        details,
        _cautions(run, done, recurrence),
        leaders[columns].fillna({"direction": ""}),
    )


def _progress(screen: pd.DataFrame) -> str:
    failed, skipped = (
        screen.loc[screen["status"] == status, "dataset"].nunique()
        for status in ("failed", "skipped")
    )
    total = screen["dataset"].nunique()
    others = [f"{n:,} {what}" for n, what in ((failed, "failed"), (skipped, "skipped")) if n]
    finished = f"{total - failed - skipped:,} of {total:,} datasets finished"
    return f"{finished} ({', '.join(others)})" if others else finished


def _verdict(recurrence: pd.DataFrame) -> str:
    if recurrence.empty:
        return "recurrence was not tested"
    n = recurrence.loc[recurrence["q_value"] <= FDR, "mirna"].nunique()
    subject = f"{n:,} miRNAs stand" if n > 1 else f"{n or 'no'} miRNA stands"
    return f"{subject} out across them at q <= {FDR}"


def _capped(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return lines[:_MOST_LINES] + [f"{rest:,} more, in the table."] * (rest > 0)


def _causes(screen: pd.DataFrame, status: str) -> list[str]:
    rows = screen[screen["status"] == status].groupby(["dataset", "error"], sort=False)["method"]
    return _capped([f"{name} ({', '.join(methods)}): {why}" for (name, why), methods in rows])


def _results(done: pd.DataFrame) -> list[str]:
    lines = []
    for row in done.itertuples():
        parts = []
        if pd.notna(row.n_positive):
            parts.append(f"{row.n_positive:.0f} against {row.n_negative:.0f} samples")
        if pd.notna(row.accuracy):
            interval = f"{row.accuracy_low:.2f} to {row.accuracy_high:.2f}"
            parts.append(f"accuracy {row.accuracy:.2f} ({interval})")
        if pd.notna(row.published_accuracy):
            parts.append(f"published {row.published_accuracy:.2f}")
        if pd.notna(row.n_called):
            s = "s" * (row.n_called != 1)
            what = f"module{s} called" if row.method == "modules" else f"miRNA{s} at q <= {FDR}"
            parts.append(f"{row.n_called:,.0f} {what}")
        lines.append(f"{row.dataset} ({row.method}): {', '.join(parts)}.")
    return _capped(lines)


def _recurring(recurrence: pd.DataFrame, group: dict[str, Any]) -> str:
    same_species = recurrence["species"].fillna("") == (group["species"] or "")
    rows = recurrence[(recurrence["method"] == group["method"]) & same_species]
    datasets = " ".join(filter(None, [f"{group['datasets']:,}", group["species"], "datasets"]))
    return (
        f"Recurrence of {group['method']} over {datasets}: "
        f"{(rows['q_value'] <= FDR).sum():,} of {len(rows):,} miRNAs at q <= {FDR}."
    )


def _cautions(run: Run, done: pd.DataFrame, recurrence: pd.DataFrame) -> list[str]:
    cautions = []
    called = recurrence[recurrence["q_value"] <= FDR]
    if recurrence.empty:
        cautions.append(
            "Recurrence needs mate (with random sets) or activity on two datasets of one species "
            "that share no sample."
        )
    if len(called):
        cautions.append(
            "A miRNA can stand out through a few datasets: n_supporting counts those with "
            "p <= 0.05 of their own. Genes that change in many datasets lift every miRNA that "
            "targets them, so those below the first may only share its targets."
        )
    if (called["method"] == "activity").any():
        cautions.append("A direction assumes that the positive class is the case in every entry.")
    if not run.notes["finished"] and len(recurrence):
        cautions.append("Recurrence leaves out the failed datasets, and may change with them.")
    for group in run.notes["recurrence"]:
        if overlaps := group["overlaps"]:
            cautions.append(
                f"Recurrence of {group['method']} leaves out {some(overlaps)}, for sharing samples "
                f"with {some(dict.fromkeys(overlaps.values()))}."
            )
        if group["without_p_values"] and len(recurrence):
            cautions.append(
                f"Recurrence of {group['method']} leaves out {group['without_p_values']:,} "
                "datasets that were run without random sets."
            )
    if done["published_accuracy"].notna().any():
        cautions.append(
            "The published accuracies come from other random splits and older gene annotations."
        )
    warned = done.loc[done["warnings"].map(len) > 0, "dataset"].unique()
    if len(warned):
        cautions.append(f"Reading {some(warned)} gave warnings: see the `screen` table.")
    return cautions


def dry_run_text(entries: pd.DataFrame, core_seconds: float) -> str:
    counts = ", ".join(f"{n:,} {status}" for status, n in entries["status"].value_counts().items())
    work = f"{core_seconds / 3600:,.1f} core-hours"
    if core_seconds < 3600:
        work = f"{core_seconds / 60:.1f} core-minutes"
    table = entries.drop(columns="error").rename(columns={"seconds": "core-seconds"})
    return "\n".join(
        [
            f"Checked {entries['dataset'].nunique():,} entries. Runs: {counts}.",
            f"What is ready needs roughly {work}, besides reading the data. Nothing was stored.",
            "",
            table.to_string(index=False, na_rep="", float_format="{:,.0f}".format),
            *(f"Failed: {line}" for line in _causes(entries, "failed")),
        ]
    )
