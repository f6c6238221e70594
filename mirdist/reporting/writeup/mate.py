from typing import Any

from mirdist.reporting.writeup import shared
from mirdist.reporting.writeup.references import FDR, MATE, SEQUENTIAL
from mirdist.store.run import Run


def sentences(run: Run) -> list[str]:
    given = run.parameters
    expressed = ""
    if "mirna" in run.inputs:
        expressed = f" that are expressed in {shared.dataset(run.inputs['mirna'])}"
    return [
        shared.study(run),
        shared.targets(run),
        shared.choices(run),
        f"The {len(run.table('ranking')):,} miRNAs with a measured target{expressed} were ranked "
        f"by maTE ({MATE}).",
        shared.splits(run),
        f"On the training part alone, at most {given['max_genes']:,} genes with p <= "
        f"{given['p_threshold']:g} in Welch's t-test were kept, and each miRNA was scored by the "
        f"mean accuracy of {_classifier(given)} on its kept targets over "
        f"{shared.counted(given['inner_splits'], 'inner split')}.",
        f"A model on the kept targets of {_model(run)} was then tested on the held-out samples.",
        shared.accuracy(run),
        _ranking(run),
        shared.enrichment(run),
    ]


def _classifier(given: dict[str, Any]) -> str:
    return {
        "forest": f"a random forest ({given['trees']:,} trees, gain-ratio splits)",
        "sklearn-forest": f"scikit-learn's random forest ({given['trees']:,} trees, entropy)",
        "svm": "a linear support vector machine",
        "logistic": "logistic regression",
    }.get(given["classifier"], f"the classifier {given['classifier']}")


def _model(run: Run) -> str:
    top = run.notes["headline_top"]
    if run.parameters["select"] == "greedy":
        return f"up to {top} miRNAs, added one at a time while the inner accuracy rose,"
    best = "best-scoring miRNA" if top == 1 else f"{top} best-scoring miRNAs"
    return f"the {best} (those with the same kept targets counting as one)"


def _ranking(run: Run) -> str:
    if not run.parameters["null_sets"]:
        return "miRNAs were ordered by their mean rank over the splits."
    text = (
        "Because larger target sets score better, and unlike in the published method, miRNAs were "
        "ordered by (s - e) / (1 - e), where s is the mean score and e is the score expected at "
        f"that set size, from {len(run.table('null_scores')):,} random sets of target genes."
    )
    if run.parameters["refine"]:
        text += (
            f" Sequential Monte Carlo p-values against random sets ({SEQUENTIAL}) were corrected "
            f"for the false discovery rate ({FDR})."
        )
    return text
