from mirdist.reporting.writeup import shared
from mirdist.reporting.writeup.references import RCE
from mirdist.store.run import Run


def sentences(run: Run) -> list[str]:
    given = run.parameters
    inner = shared.counted(given["inner_splits"], "inner split")
    return [
        shared.study(run),
        shared.choices(run),
        f"Samples were classified by recursive cluster elimination (SVM-RCE; {RCE}).",
        shared.splits(run),
        f"On the training part alone, at most {given['max_genes']:,} genes were chosen by Welch's "
        f"t-test, standardised, and divided by k-means into "
        f"{run.table('performance')['top'].max():,} clusters. Each cluster was scored by a linear "
        f"support vector machine (C = 1) over {inner}, "
        f"the worst {given['drop_fraction']:.0%} were dropped, and the remaining genes were "
        "clustered again, down to one cluster.",
        "A model on the remaining genes was tested on the held-out samples at each level; the "
        f"quoted one has {run.notes['headline_top']} clusters.",
        shared.accuracy(run),
    ]
