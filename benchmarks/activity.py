"""`mirdist activity` as a whole process, from text files and with an empty cache."""

from benchmarks.measure import MIRDIST, best_process, real_data, show

RUNS = {
    "gds2960_marfan, miRTarBase": (
        "geo/tables/gds2960_marfan.expr.tsv.gz",
        "geo/tables/gds2960_marfan.samples.tsv",
        "targets/miRTarBase_SE_WR_7.0.csv",
        ["--label", "class", "--positive", "MFS"],
    ),
    "HeLa transfections, TargetScan": (
        "matched/truth_mcgeary_hela/mrna.tsv.gz",
        "matched/truth_mcgeary_hela/samples.tsv.gz",
        "predicted/targetscan_hsa.tsv.gz",
        ["--label", "transfected", "--positive", "hsa-miR-1-3p"],
    ),
}


def main() -> None:
    for name, (*files, classes) in RUNS.items():
        data, samples, targets = (real_data() / file for file in files)
        command = [*MIRDIST, "activity", data, "--samples", samples, "--targets", targets, *classes]
        measured = best_process(command, cores=2)
        show(f"`activity`, {name}: whole process", measured.seconds, "s", at_most=5)
        show(f"`activity`, {name}: peak memory", measured.megabytes, "MB")


if __name__ == "__main__":
    main()
