"""Sentences that several methods' paragraphs have in common."""

import re
from typing import Any

from mirdist.reporting.writeup.references import DATABASES, FDR, INTERVAL
from mirdist.store.run import Run

_EVIDENCE = {
    "strong": "functional interactions with strong evidence",
    "assayed": "interactions with a strong assay, refuted ones included",
    "all": "all functional interactions, weak evidence included",
}
_DESIGN_STEPS = re.compile(
    r"Kept the [\d,]+ of [\d,]+ samples|Adjusted for|Kept what at least|Averaged"
    r"|Compared the classes within|The F-test of|Pooled the targets|Grouped"
)
_SCALES = {
    "log": "on a log scale as given",
    "linear": "log2-transformed",
    "counts": "counts, converted to log2 counts per million",
    "ct": "Ct values, negated",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def software(run: Run) -> str:
    seed = f" (seed {run.parameters['seed']})" if "seed" in run.parameters else ""
    return f"mirdist {run.version}{seed}"


def dataset(info: dict[str, Any]) -> str:
    """Its name, and how its values were brought to log2."""
    scale = _SCALES.get(info.get("scale", ""))
    return f"{info.get('accession') or info['name']}" + (f" ({scale})" if scale else "")


def study(run: Run) -> str:
    samples = run.table("samples")
    n_positive, n_subjects = int(samples["positive"].sum()), samples["subject"].nunique()
    subjects = f", from {n_subjects:,} subjects," if 0 < n_subjects < len(samples) else ""
    return (
        f"Gene expression in {dataset(run.inputs['data'])} was compared between {n_positive:,} "
        f"{run.parameters['positive']} and {len(samples) - n_positive:,} "
        f"{run.parameters['negative']} samples{subjects} with {software(run)}."
    )


def choices(run: Run) -> str:
    """The preparation steps that belong to the design of the study, as the run worded them."""
    steps = run.notes.get("preparation", [])
    return " ".join(step for step in steps if _DESIGN_STEPS.match(step))


def targets(run: Run) -> str:
    sources = [target_source(record) for record in run.inputs["targets"]]
    return f"miRNA targets were taken from {' and '.join(sources)}."


def target_source(record: dict[str, Any]) -> str:
    database = next((name for name in DATABASES if record["format"].startswith(name)), None)
    if database is None:
        return record["name"]
    release = f" {record['release']}" if record["release"] else ""
    remarks = filter(None, [DATABASES[database].cited_as, _EVIDENCE.get(record["evidence"])])
    return f"{database}{release} ({'; '.join(remarks)})"


def splits(run: Run) -> str:
    given, samples = run.parameters, run.table("samples")
    whole = ", and samples of one subject kept on one side"
    return (
        f"In each of {given['folds']:,} random splits, about {given['test_fraction']:.0%} of the "
        "samples were held out, with the classes under-sampled to equal size"
        f"{whole * (0 < samples['subject'].nunique() < len(samples))}."
    )


def accuracy(run: Run) -> str:
    text = (
        "The 95% interval of the mean held-out accuracy allows for the overlap between splits "
        f"({INTERVAL})."
    )
    if shuffles := run.parameters.get("permutations"):
        text += f" Its p-value comes from rerunning everything on {shuffles:,} label shuffles."
    return text


def enrichment(run: Run) -> str:
    if "gene_sets" not in run.inputs:
        return ""
    return (
        f"Gene sets from {run.inputs['gene_sets']['name']} were tested for over-representation by "
        f"the hypergeometric test, with false discovery rates within each gene group ({FDR})."
    )
