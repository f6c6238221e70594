"""`predict`, trained on random halves of gds2960_marfan: `python -m validation.predict`."""

import logging
from collections import defaultdict

import numpy as np
import pandas as pd

import mirdist
from benchmarks.measure import real_data
from mirdist.api.result import Result
from validation.comparison import print_table
from validation.datasets import DATASETS

HALVES = 10
OTHER_PLATFORMS = "gds2545_prostate", "gds2735_melanoma", "gse50760_colorectal", "GDS858"


def is_refused(result: Result, **data: object) -> bool:
    try:
        mirdist.predict(result, **data)
    except mirdist.InputError as error:
        return "another platform" in str(error)
    return False


def main() -> None:
    logging.getLogger("mirdist").setLevel(logging.ERROR)
    folder, marfan = real_data(), DATASETS["gds2960_marfan"]
    files = marfan.reading(folder)
    values = pd.read_csv(files["data"], sep="\t", index_col=0)
    sheet = pd.read_csv(files["samples"], sep="\t", index_col=0)
    found = defaultdict(list)
    for seed in range(HALVES):
        half = sheet.groupby("class").sample(frac=0.5, random_state=seed)
        new = values.drop(columns=half.index)
        options = {"data": values[half.index], "samples": half, "quiet": True, **marfan.study}
        mate = mirdist.mate(**options, targets=marfan.targets_in(folder), null_sets=0)
        rce = mirdist.rce(**options, folds=2)  # its final model does not depend on the folds
        for what, result, data in [
            ("mate", mate, new),
            ("mate, new samples shifted by one log2 unit", mate, new + 1),
            ("mate, new samples unlogged", mate, 2**new),
            ("rce", rce, new),
        ]:
            labels = mirdist.predict(result, data)["label"].to_numpy()
            found[f"Accuracy: {what}"].append(np.mean(labels == sheet.loc[new.columns, "class"]))
        together = mirdist.predict(mate, new)["probability"].to_numpy()
        alone = [mirdist.predict(mate, new[[name]])["probability"].item() for name in new]
        found["Share with the same probability alone as in the batch"].append(
            np.mean(together == alone)
        )
        for spread in (0.1, 0.25, 0.5):
            offsets = np.random.default_rng(seed).normal(0, spread, (len(new), 1))
            found[f"Refused: an offset for each gene, SD {spread} log2 units"].append(
                is_refused(mate, data=new + offsets)
            )
    found[f"Refused: {len(OTHER_PLATFORMS)} datasets of other platforms"] = [
        is_refused(mate, **DATASETS[name].reading(folder)) for name in OTHER_PLATFORMS
    ]
    rows = [
        [what, *(f"{summary(figures):.2f}" for summary in (np.mean, min, max))]
        for what, figures in found.items()
    ]
    print_table(["", "Mean", "Lowest", "Highest"], rows)


if __name__ == "__main__":
    main()
