import mirdist
from tests.support.runs import assert_same_tables
from tests.support.screens import QUICK
from validation.datasets import DATASETS, MIRTARBASE


def test_a_screen_equals_each_datasets_own_run(real_data, tmp_path, geo, remote):
    good = [one.options(real_data) for one in DATASETS.values() if one.has_symbols]
    for options in good:
        if options["name"].startswith("GDS"):
            geo.add(f"{options['name']}.soft.gz", real_data / options["data"])
            options["data"] = options["name"]
    whole = (real_data / "geo/native/GDS507.soft.gz").read_bytes()
    geo.add("GDS1.soft.gz", whole[: len(whole) // 2])
    broken = [
        {"name": "cut", "data": "GDS1", "label": "disease state"},
        good[0] | {"name": "mislabelled", "positive": "no such level"},
    ]
    settings = QUICK | {"targets": real_data / MIRTARBASE}
    catalog = {"defaults": settings, "datasets": [*broken, *good]}
    result = mirdist.screen(catalog, store=tmp_path / "store", client=remote)
    assert result.screen["status"].tolist() == ["failed"] * 2 + ["done"] * len(good), result
    assert result.exit_status == 1
    for options in good:
        alone = mirdist.mate(**options, **settings, client=remote)
        assert result.result(options["name"]).run.id == alone.run.id
        assert_same_tables(result.result(options["name"]), alone)


def test_label_on_every_geo_file(real_data, tmp_path, remote):
    files = sorted((real_data / "geo/native").glob("G[DS]*"))
    counts = {"name": "both", "data": files[7], "samples": files[6]}
    catalog = {"defaults": {"methods": ["activity"]}, "datasets": [*files, counts]}
    proposals = mirdist.label(catalog, out=tmp_path / "out.yaml", client=remote).proposals
    found = {
        name: one["skip"].partition(":")[0]
        if "skip" in one
        else (*one["negative"], *one["expect"].values())
        for name, one in proposals.items()
    }
    assert found == {
        "GDS2047": ("LPS", 6, 6),
        "GDS507": ("normal", 9, 8),
        "GDS5077": ("control", 2, 2),
        "GDS670": ("normal", 10, 5),
        "GDS858": ("uninfected", 15, 4),
        "GSE14520-GPL571": ("Liver Non-Tumor Tissue", 22, 19),
        "GSE164073": "no values",
        "GSE164073_raw_counts_GRCh38.p13_NCBI": "unclear",
        "GSE25302": "one class",
        "GSE42872": ("Control", 3, 3),
        "GSE52778": "no values",
        "both": ("mock", 9, 9),
    }
