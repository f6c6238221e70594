import numpy as np
import pandas as pd
from scipy import stats

import mirdist


def test_nci60_selects_as_scipy_does_and_links_the_mir_200_family(real_data):
    tables = {n: real_data / f"matched/nci60/{n}.tsv.gz" for n in ("mrna", "mirna", "samples")}
    steps = mirdist.ModuleSteps(
        **tables,
        condition="tissue",
        targets=real_data / "predicted/consensus_2of4_hsa.tsv.gz",
        mirna_names=real_data / "predicted/mirbase_aliases.txt.gz",
        quiet=True,
    )
    genes, sheet = (pd.read_table(tables[name], index_col=0) for name in ("mrna", "samples"))
    groups = [genes[one.index] for _, one in sheet.groupby("tissue")]
    q_values = stats.false_discovery_control(
        np.nan_to_num(stats.f_oneway(*groups, axis=1)[1], nan=1)
    )
    assert steps.select()["selected"].sum() == (q_values < 0.05).sum()
    assert "hsa-miR-200c-3p" in set(steps.call().modules.query("called")["mirnas"].explode())
