from mirdist.reporting.writeup import shared
from mirdist.reporting.writeup.references import FASTER_PAM, FDR, MODULES
from mirdist.store.run import Run

_NOUNS = {"gene": "gene", "mirna": "miRNA"}
_CLUSTERERS = {
    "pam": f"partitioning around medoids ({FASTER_PAM})",
    "hierarchical": "average linkage",
    "sklearn-extra": "scikit-learn-extra's KMedoids",
}
_SHUFFLES = {
    "within": "shuffles of the miRNA values within each condition",
    "across": "shuffles of the miRNA values",
    "rotations": "random rotations of the miRNA values",
}


def sentences(run: Run) -> list[str]:
    return [
        f"miRNA-mRNA modules were sought in gene expression from "
        f"{shared.dataset(run.inputs['data'])} and miRNA expression from "
        f"{shared.dataset(run.inputs['mirna'])}, over {len(run.notes['conditions']):,} conditions, "
        f"by the method of {MODULES} as implemented in {shared.software(run)}.",
        shared.targets(run),
        shared.choices(run),
        _selection(run),
        _clustering(run),
        _association(run),
        _calling(run),
        "Modules were then split so that every pair in them is associated."
        * run.parameters["every_pair"],
        shared.enrichment(run),
    ]


def _selection(run: Run) -> str:
    steps = run.notes["preparation"]
    by_rule: dict[str, str] = {}
    for side, noun in _NOUNS.items():
        rule = f"by an F-test across conditions (false discovery rate < 0.05; {FDR})"
        if any(step.startswith(f"The {noun}s have no replicates") for step in steps):
            rule = "as all that vary, since they have no replicates"
        counts = f"{run.notes['selected'][side]:,} of {run.notes['measured'][side]:,} {noun}s"
        by_rule[rule] = f"{by_rule[rule]} and {counts}" if rule in by_rule else counts
    return " ".join(f"We selected {counts} {rule}." for rule, counts in by_rule.items())


def _clustering(run: Run) -> str:
    given, table = run.parameters, run.table("clusterings")
    kept = [
        f"{one.method} with K = {one.k:,} for {_NOUNS[one.side]}s"
        for one in table[table["chosen"] & table["pr_enrich"].notna()].itertuples()
    ]
    columns = f"{given['num_cov']:,}" if given["num_cov"] else "sqrt(m) of the m"
    return (
        "Both were clustered on the map of predicted pairs by "
        f"{_CLUSTERERS.get(given['clusterer'], given['clusterer'])}, with Euclidean distance "
        f"(unguided) and with the proximity in {given['trees']:,} multivariate regression trees of "
        f"the log2 fold changes against {given['reference'] or 'the mean'} (guided; leaves of at "
        f"least {given['node_size']:,}, and at each split {columns} map columns drawn from those "
        "that allow such leaves). A cluster was enriched if it was tighter in the map than random "
        "sets of its size (p < 0.05), and the clustering with the largest enriched share was used"
        + (f": {', and '.join(kept)}." if kept else ".")
    )


def _association(run: Run) -> str:
    given, pairing = run.parameters, run.notes["pairing"]
    slope = "non-zero (two-sided" if given["direction"] == "both" else "negative (one-sided"
    lag = f", with genes {shared.counted(given['lag'], 'time point')} later," * bool(given["lag"])
    return (
        f"A predicted pair was associated if the slope of gene on miRNA over {pairing['n']:,} "
        f"{pairing['points']}{lag} was {slope} p < 0.05)."
    )


def _calling(run: Run) -> str:
    given, test = run.parameters, run.notes["pairing"]["test"]
    unit = "a miRNA that targets"
    if given["paper"] or given["mirna_k"]:
        unit = "an enriched miRNA cluster (or a lone miRNA) whose every member targets"
    text = (
        f"An enriched gene cluster with {unit} over half of it was called a module if it had more "
        "associated pairs than random gene clusters (p < 0.05)"
    )
    if given["paper"]:
        return f"{text}."
    return (
        f"{text} and, in addition to the published test, if the mean correlation of its predicted "
        f"pairs held against {_SHUFFLES[test]} at a false discovery rate of 0.05. miRNAs called on "
        "one cluster were pooled, and clusters with the same miRNAs merged. A module of several "
        "miRNAs with most of its pairs associated then took in the selected genes that most of its "
        "miRNAs target and are associated with; these played no part in its p-values."
    )
