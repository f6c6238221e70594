"""Does `recurrence` stay silent on shuffled labels, and find a miRNA planted in a third of them?

Each dataset is 40 samples of a real study, in two classes that are drawn at random.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import mirdist
from benchmarks.measure import real_data

STUDIES = ("gds2960_marfan", "gds2520_squamous", "gds2545_prostate", "gds2735_melanoma")
N_DATASETS, N_SAMPLES, SHIFT = 60, 40, 1.0
PLANTED = "hsa-miR-140-5p"
# p_size uses the first 20 folds, so more would not change it.
SETTINGS = {"label": "class", "positive": "case", "subject": "none", "scale": "log", "folds": 20}


def write_entry(folder, number, study, lowered):
    """Under names of their own, since their independent labels make the draws independent."""
    rng = np.random.default_rng(number)
    values = study.iloc[:, rng.permutation(study.shape[1])[:N_SAMPLES]]
    values = values.set_axis([f"GSM{1000 * (number + 1) + n}" for n in range(N_SAMPLES)], axis=1)
    is_case = np.arange(N_SAMPLES) % 2 == 1
    drop = SHIFT * values.std(axis=1) * values.index.isin(lowered)
    name = f"{'planted' if len(lowered) else 'shuffled'}-{number}"
    data, sheet = folder / f"{name}.parquet", folder / f"{name}.csv"
    (values - np.outer(drop, is_case)).rename_axis("gene").reset_index().to_parquet(data)
    classes = np.where(is_case, "case", "control")
    pd.DataFrame({"sample": values.columns, "class": classes}).to_csv(sheet, index=False)
    return {"name": name, "data": data, "samples": sheet}


def main():
    targets = real_data() / "targets" / "miRTarBase_SE_WR_7.0.csv"
    pairs = pd.read_csv(targets, encoding="latin-1")
    pairs = pairs.query("miRNA == @PLANTED and `Support Type` == 'Functional MTI'")
    tables = real_data() / "geo" / "tables"
    studies = [mirdist.read(tables / f"{name}.expr.tsv.gz").to_df().T for name in STUDIES]
    defaults = SETTINGS | {"targets": targets, "species": "human", "methods": ["mate", "activity"]}
    print("| Labels | Datasets | Method | Tested | At q <= 0.05 | First | Its q |\n" + "|---" * 7)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def entry(number, lowered=()):
            return write_entry(folder, number, studies[number % len(studies)], lowered)

        shuffled = [entry(number) for number in range(N_DATASETS)]
        planted = [
            one if number % 3 else entry(number, pairs["Target Gene"].unique())
            for number, one in enumerate(shuffled)
        ]
        for labels, entries, start, stop in [
            ("shuffled", shuffled, 0, 20),
            ("planted", planted, 0, 20),
            ("shuffled", shuffled, 20, 40),
            ("shuffled", shuffled, 40, 60),
            ("shuffled", shuffled, 0, 60),
            ("planted", planted, 0, 60),
        ]:
            catalog = {"defaults": defaults, "datasets": entries[start:stop]}
            result = mirdist.screen(catalog, store=folder / "store", quiet=True)
            assert result.exit_status == 0, result
            for method, table in result.recurrence.groupby("method"):
                first, called = table.iloc[0], (table["q_value"] <= 0.05).sum()
                cells = [labels, f"{start + 1}-{stop}", method, len(table), called, first["mirna"]]
                print("|", " | ".join(map(str, cells)), f"| {first['q_value']:.2g} |", flush=True)


if __name__ == "__main__":
    main()
