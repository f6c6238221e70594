"""What an SVM-RCE run found."""

from mirdist.errors import some
from mirdist.reporting.findings import Findings
from mirdist.reporting.findings.accuracy import verdict_of
from mirdist.store.run import Run

_SHOWN = 10


def findings(run: Run) -> Findings:
    verdict = verdict_of(run, f"the last {run.notes['headline_top']} gene clusters")
    genes = run.table("genes")
    details = [verdict.metrics]
    if verdict.classes_differ:
        details.append(f"Genes that lasted longest: {some(genes['gene'].head(4))}.")
    else:
        details.append("The order of the genes may therefore be only noise.")
    cautions = list(verdict.cautions)
    if empty := run.notes["empty_folds"]:
        cautions.append(f"In {empty:,} folds no gene varied; they count at chance.")
    cautions += [
        "A gene's frequency is its share of all folds and levels, not a test, and its p_value is "
        "not corrected for the number of genes.",
        "SVM-RCE uses no targets and says nothing about miRNAs. It is a baseline for `mirdist "
        "mate`, which draws the same folds from the same study and seed.",
    ]
    leaders = genes[["gene", "frequency", "log2_fold_change", "p_value"]].head(_SHOWN)
    return Findings(verdict.headline, details, cautions, leaders)
