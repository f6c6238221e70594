"""`activity` against limma. Needs Rscript with limma, and MIRDIST_TEST_DATA. -s shows the gaps."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mirdist
from benchmarks.measure import real_data

HELA, KNOCK_OUT = "matched/truth_mcgeary_hela/", "matched/truth_mir218_ko_mouse/"
HUMAN, MOUSE = "predicted/targetscan_hsa.tsv.gz", "predicted/targetscan_mmu.tsv.gz"
ASSAYED = "targets/miRTarBase_SE_WR_7.0.csv"
CASES = {
    "unpaired": ("geo/tables/gds2960_marfan.", ASSAYED, "class", "MFS", None),
    "paired": ("geo/tables/gds2520_squamous.", HUMAN, "class", "HNSCC", "subject"),
    "covariate": (HELA, HUMAN, "transfected", "hsa-miR-1-3p", "batch"),
    "two a class": (KNOCK_OUT, MOUSE, "genotype", "KO", None),
}


@pytest.mark.parametrize("case", CASES)
def test_statistics_equal_limmas(case, tmp_path, monkeypatch):
    stem, targets, label, positive, block = CASES[case]
    names = ("mrna.tsv.gz", "samples.tsv.gz") if stem[-1] == "/" else ("expr.tsv.gz", "samples.tsv")
    data, samples = (real_data() / (stem + name) for name in names)
    monkeypatch.setenv("MIRDIST_CACHE", str(tmp_path / "cache"))
    prepared = mirdist.read(data, samples=samples)
    options = {"label": label, "positive": positive, "targets": real_data() / targets}
    result = mirdist.activity(
        data, samples=samples, covariate=block if case == "covariate" else None, **options
    )

    genes = result.genes.set_index("gene")
    prepared.to_df().T.loc[genes.index].astype(float).to_csv(tmp_path / "values.csv")
    prepared.obs.assign(positive=(prepared.obs[label] == positive).astype(int)).to_csv(
        tmp_path / "samples.csv"
    )
    result.targets.explode("genes").to_csv(tmp_path / "targets.csv", index=False)
    script, formula = Path(__file__).with_name("camera.R"), f"~ {block or 1} + positive"
    subprocess.run(["Rscript", script, tmp_path, formula], check=True)

    ours = result.activity.set_index("mirna")
    their_genes = pd.read_csv(tmp_path / "genes.csv", index_col=0).set_axis(genes.index)
    theirs = pd.read_csv(tmp_path / "sets.csv", index_col=0).loc[ours.index]
    sign = np.where(theirs["Direction"] == "Up", 1, -1)
    statistic = sign * stats.t.isf(theirs["PValue"] / 2, len(genes) - 2)
    gaps = {
        "fold change": np.abs(genes["log2_fold_change"] - their_genes["change"]).max(),
        "gene log p": np.abs(np.log(genes["p_value"] / their_genes["p"])).max(),
        "correlation": np.abs(ours["correlation"] - theirs["Correlation"]).max(),
        "statistic": np.abs(ours["statistic"] - statistic).max(),
    }
    print(case, {name: f"{gap:.1e}" for name, gap in gaps.items()})
    assert list(ours["n_targets"]) == list(theirs["NGenes"])
    # camera approximates the step from t to z; mirdist computes it.
    assert gaps.pop("statistic") < 1e-3
    assert max(gaps.values()) < 1e-6
