from mirdist.reporting.writeup import shared
from mirdist.reporting.writeup.references import CAMERA, FDR, MODERATED
from mirdist.store.run import Run


def sentences(run: Run) -> list[str]:
    odds = ""
    if "mirna" in run.inputs:
        odds = (
            f"For miRNAs that changed in {shared.dataset(run.inputs['mirna'])} (p <= 0.05), "
            "Fisher's exact test, with an allowance for correlation, asked whether their "
            "targets changed the opposite way (p <= 0.05) more often than other genes did."
        )
    return [
        shared.study(run),
        shared.targets(run),
        shared.choices(run),
        f"Each gene was given a moderated t-statistic ({MODERATED}).",
        f"For each of the {len(run.table('activity')):,} miRNAs with at least "
        f"{shared.counted(run.parameters['min_targets'], 'measured target')}, the targets were "
        "compared with all other genes by a competitive test that allows for correlation between "
        f"genes, after camera ({CAMERA}).",
        "miRNAs were ranked by the statistic at a fixed correlation of 0.01. Two-sided p-values "
        "used the larger of 0.01 and the targets' estimated correlation with a normal reference, "
        "were no smaller than those of each set without its strongest gene, "
        f"and were corrected for the false discovery rate ({FDR}).",
        odds,
    ]
