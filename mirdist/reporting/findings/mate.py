"""What a maTE run found."""

import pandas as pd

from mirdist.errors import some
from mirdist.reporting.findings import Findings
from mirdist.reporting.findings.accuracy import ALPHA, verdict_of
from mirdist.store.run import Run

_SHOWN = 10
_TOO_EASY = 0.98
_OFTEN = 0.1
_ONE_WAY, _GENES_TO_JUDGE = 0.9, 100
_LEADING_COLUMNS = [
    "rank",
    "mirna",
    "n_targets",
    "score",
    "expected_score",
    "excess",
    "p_size",
    "q_size",
    "top_frequency",
    "mirna_log2_fold_change",
]


def findings(run: Run) -> Findings:
    ranking, verdict = run.table("ranking"), verdict_of(run, _model(run))
    details = [verdict.metrics]
    if verdict.classes_differ:
        details.append(_leader(run, ranking))
    else:
        details.append(f"The ranking of {len(ranking):,} miRNAs may therefore be only noise.")
    details += _significance(run, ranking, verdict.classes_differ) + _enrichment(run)
    leaders = ranking[_LEADING_COLUMNS].head(_SHOWN).dropna(axis=1, how="all")
    cautions = verdict.cautions + _cautions(run, ranking)
    offset = _offset(run) if verdict.classes_differ else ""
    return Findings(verdict.headline + offset, details, cautions, leaders)


def _offset(run: Run) -> str:
    """Brighter arrays in one class separate it as well as any biology does."""
    changes = run.table("genes")["log2_fold_change"]
    share = max((changes > 0).mean(), (changes < 0).mean())
    if len(changes) < _GENES_TO_JUDGE or share < _ONE_WAY:
        return ""
    way = "higher" if changes.median() > 0 else "lower"
    return (
        f" But {share:.0%} of the measured targets are {way} "
        f"in {run.parameters['positive']}, so the samples may only lack normalisation."
    )


def _model(run: Run) -> str:
    top = run.notes["headline_top"]
    if run.parameters["select"] == "greedy":
        folds = run.table("folds")
        size = folds.loc[folds["top"] == top, "groups"].map(len).mean()
        return f"a greedy choice of {size:.1f} miRNAs on average"
    return "the best miRNA" if top == 1 else f"the best {top} miRNAs"


def _leader(run: Run, ranking: pd.DataFrame) -> str:
    first = ranking.loc[ranking["rank"] == 1, "mirna"]
    basis = "its gain over random target sets of its size"
    basis = basis if run.parameters["null_sets"] else "mean rank over the folds"
    return f"First of {len(ranking):,} miRNAs, by {basis}: {some(first, 4)}."


def _significance(run: Run, ranking: pd.DataFrame, classes_differ: bool) -> list[str]:
    if not run.parameters["refine"]:
        return []
    passing = ranking.loc[ranking["q_size"] <= ALPHA, "mirna"]
    if passing.empty:
        return ["No miRNA beats random target sets at q_size <= 0.05."]
    doubt = "" if classes_differ else " That alone does not show a difference between the classes."
    return [f"Beating random target sets at q_size <= 0.05: {some(passing)}.{doubt}"]


def _enrichment(run: Run) -> list[str]:
    if "enrichment" not in run.table_names:
        return []
    table = run.table("enrichment").sort_values("q_value", kind="stable")
    terms = table.loc[table["q_value"] <= ALPHA, "term"].unique()
    return [f"Gene sets enriched in the leaders' targets (q <= 0.05): {some(terms, 4) or 'none'}."]


def _cautions(run: Run, ranking: pd.DataFrame) -> list[str]:
    cautions = []
    if not run.parameters["null_sets"]:
        cautions.append(
            "This ranking is not corrected for size, and favours miRNAs with many known targets."
        )
    elif not run.parameters["refine"]:
        cautions.append(
            f"No miRNA is called significant: p_size is not corrected for {len(ranking):,} tests. "
            "--refine gives q-values."
        )
    column, sets = "score", "the targets"
    if run.parameters["null_sets"]:
        column, sets = "expected_score", "random sets of that size"
    is_easy, leaders = ranking[column] >= _TOO_EASY, ranking.head(_SHOWN)
    easy, matched = int(is_easy.sum()), leaders.loc[leaders["p_size"] > _OFTEN, "mirna"]
    if easy > len(ranking) / 10 or (run.parameters["null_sets"] and is_easy.head(_SHOWN).any()):
        cautions.append(
            "The classes are so easy to separate that these data cannot rank miRNAs: for "
            f"{easy:,} of them, {sets} score {_TOO_EASY} or more. Try `mirdist activity`."
        )
    if len(matched):
        cautions.append(
            f"Random sets often score as well as {some(matched, 4)} (p_size over {_OFTEN}), so "
            "their places among the first may not hold with another --seed."
        )
    if empty := run.notes["empty_folds"]:
        cautions.append(f"In {empty:,} folds no target passed the t-test; they count at chance.")
    cautions.append(
        "A high rank says that a miRNA's targets separate the classes, not that the miRNA is the "
        "cause."
    )
    return cautions
