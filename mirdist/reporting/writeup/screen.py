import json
from typing import Any

from mirdist.reporting.provenance import worded
from mirdist.reporting.screen_run import ScreenRun
from mirdist.reporting.writeup import shared
from mirdist.reporting.writeup.references import CAMERA, FDR, MATE, MODERATED, MODULES, RCE

_METHODS = {
    "mate": f"maTE ({MATE})",
    "rce": f"SVM-RCE ({RCE})",
    "activity": f"A competitive test of each miRNA's targets ({MODERATED}; {CAMERA})",
    "modules": f"Module finding ({MODULES})",
}
_COMBINED = {
    "mate": "maTE p-values against random target sets of its size were combined by Fisher's method",
    "activity": "target-shift p-values were combined, with their signs, by Stouffer's method",
}
_OF_ONE_DATASET = ("label", "positive", "negative", "condition", "reference")
_MOST_VALUES = 3


def sentences(run: ScreenRun) -> list[str]:
    done, recurrence = run.done(), run.table("recurrence")
    runs = run.across(done, "runs", ["method", "parameters", "inputs"])
    found = [
        f"Of {shared.counted(run.table('screen')['dataset'].nunique(), 'dataset')}, "
        f"{done['dataset'].nunique():,} gave results with mirdist {run.version}, each prepared and "
        "analysed on its own."
    ]
    for method, own in runs.groupby("method", sort=False):
        settings = _settings([json.loads(text) for text in own["parameters"]])
        found.append(
            f"{_METHODS[method]} was run on {shared.counted(len(own), 'dataset')} ({settings})."
        )
    records = [record for text in runs["inputs"] for record in json.loads(text).get("targets", [])]
    if sources := list(dict.fromkeys(map(shared.target_source, records))):
        found.append(f"miRNA targets were taken from {_either(sources)}.")
    if len(recurrence):
        combined = ", and its ".join(_COMBINED[one] for one in recurrence["method"].unique())
        found.append(
            f"Over the datasets of one species that measured it, each miRNA's {combined}; the "
            f"results were corrected for the false discovery rate ({FDR}). Of datasets that share "
            "samples, only the largest was counted."
        )
    return found


def _settings(parameters: list[dict[str, Any]]) -> str:
    """Every setting that was on in some dataset, with the values that it took."""
    parts = []
    for name in parameters[0]:
        values = [one.get(name) for one in parameters]
        if name not in _OF_ONE_DATASET and any(value not in (None, False, []) for value in values):
            distinct = list(dict.fromkeys(map(worded, values)))
            parts.append(f"{name.replace('_', ' ')}: {_either(distinct)}")
    return "; ".join(parts)


def _either(values: list[str]) -> str:
    rest = len(values) - _MOST_VALUES
    return " or ".join([*values[:_MOST_VALUES], *[shared.counted(rest, "other")] * (rest > 0)])
