"""Our readers against GEOquery's. Needs R, GEOquery and MIRDIST_TEST_DATA."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mirdist.data.formats.geo_files import read_geo

DATASETS = [f"GDS{number}.soft.gz" for number in (507, 858, 2047, 670, 5077)]
MATRICES = [f"GSE{one}_series_matrix.txt.gz" for one in ("14520-GPL571", "25302", "42872")]
WITHOUT_VALUES = ["GSE52778_series_matrix.txt", "GSE164073_family.soft.gz"]


@pytest.mark.parametrize("name", DATASETS + MATRICES + WITHOUT_VALUES)
def test_values_and_annotations_equal_geoquerys(name, tmp_path):
    if "MIRDIST_TEST_DATA" not in os.environ:
        pytest.skip("MIRDIST_TEST_DATA is not set")
    path = Path(os.environ["MIRDIST_TEST_DATA"], "geo/native", name)
    subprocess.run(["Rscript", Path(__file__).with_name("export.R"), path, tmp_path], check=True)
    ours = read_geo(path)

    def theirs(table):
        return pd.read_csv(tmp_path / f"{table}.csv", dtype=str, keep_default_na=False)

    if name in WITHOUT_VALUES:
        assert ours.no_values
    else:
        values = theirs("values")
        assert values["ID_REF"].tolist() == ours.ids.tolist()
        numbers = values[ours.samples.index].replace(["NA", "null"], "nan").astype(float)
        np.testing.assert_array_equal(ours.values, numbers.astype("f4"))
    if name in DATASETS:
        assert values["IDENTIFIER"].tolist() == ours.annotation["IDENTIFIER"].tolist()
        factors = theirs("samples").set_index("sample").drop(columns="description")
        subsets = ours.samples.drop(columns=["title", "source_name"])
        subsets.columns = subsets.columns.str.replace(" ", ".")  # as GEOquery spells them
        assert subsets.to_dict() == factors.to_dict()
        return
    fields, sheet = theirs("fields"), ours.samples.rename(columns=str.lower)
    assert set(fields["sample"]) == set(sheet.index)
    for sample, field, cell in fields[fields["cell"] != ""].itertuples(index=False):
        column = field.removesuffix("_ch1")
        if field.startswith("characteristics"):
            key, cell = cell.split(":", 1)
            column = key.lower() + "_ch2" * ("_ch2" in field)
        assert sheet.loc[sample, column] == cell.strip()
