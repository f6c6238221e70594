"""The public two-class datasets, each with the options that it needs.

`mirdist.mate(**dataset.options(folder), targets=dataset.targets_in(folder))` runs one.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MIRTARBASE = "targets/miRTarBase_SE_WR_7.0.csv"
_HGNC, _GPL96 = "targets/hgnc.tsv.gz", "geo/native/GPL96.soft.gz"


@dataclass(frozen=True)
class Dataset:
    name: str
    files: dict[str, str]  # options that name a file, relative to the folder of datasets
    study: dict[str, Any] = field(default_factory=dict)
    has_symbols: bool = True  # without them it has no targets, and only `rce` can run

    def reading(self, folder: Path) -> dict[str, Any]:
        """The options that name its files."""
        return {option: str(folder / file) for option, file in self.files.items()}

    def options(self, folder: Path) -> dict[str, Any]:
        """The options that `mate`, `rce` and `activity` share."""
        return {"name": self.name, **self.reading(folder), **self.study}

    def targets_in(self, folder: Path) -> str:
        return str(folder / MIRTARBASE)


def _table(name: str, positive: str, **files: str) -> Dataset:
    stem = f"geo/tables/{name}"
    files = {"data": f"{stem}.expr.tsv.gz", "samples": f"{stem}.samples.tsv", **files}
    return Dataset(name, files, {"label": "class", "positive": positive})


def _native(file: str, files: dict[str, str] | None = None, **study: Any) -> Dataset:
    name = file.replace("_", ".").replace("-", ".").partition(".")[0]
    return Dataset(name, {"data": f"geo/native/{file}", **(files or {})}, study)


def _matched(name: str, **study: Any) -> Dataset:
    files = {"data": f"matched/{name}/mrna.tsv.gz", "samples": f"matched/{name}/samples.tsv.gz"}
    return Dataset(name, files, study)


DATASETS = {
    dataset.name: dataset
    for dataset in [
        _table("gds2960_marfan", "MFS"),
        _table("gds2545_prostate", "primary"),
        _table("gds2520_squamous", "HNSCC"),
        _table("gds2735_melanoma", "metastasis"),
        _table("gse50760_colorectal", "tumor"),
        _table("chowdary_breast_colon", "breast", platform=_GPL96),
        _table("gse19188_lung_subset", "tumor", gene_names=_HGNC),
        _table("pickrell_sex_counts", "male", gene_names=_HGNC),
        _table("gds1962_glioma_fragment", "pos"),
        _native("GDS507.soft.gz", label="disease state", positive="RCC"),
        _native("GDS670.soft.gz", label="disease state", negative="normal"),
        _native("GDS858.soft.gz", label="infection", negative="uninfected"),
        _native("GDS2047.soft.gz", label="agent", positive="CO and LPS"),
        _native(
            "GSE14520-GPL571_series_matrix.txt.gz",
            {"platform": _GPL96},  # which has all of GPL571's probes
            label="Tissue",
            positive="Liver Tumor Tissue",
            negative="Liver Non-Tumor Tissue",
        ),
        _native(
            "GSE164073_raw_counts_GRCh38.p13_NCBI.tsv.gz",
            {"samples": "geo/native/GSE164073_family.soft.gz", "gene_names": _HGNC},
            label="infection",
            negative="mock",
            covariate="tissue",
        ),
        _matched("gse63511_thyroid", label="disease", positive="PTC"),
        _matched("gse19536_breast", label="er", positive="positive"),
        Dataset(
            "Leukemia",
            {"data": "geo/gsea/Leukemia_hgu95av2.gct.gz", "samples": "geo/gsea/Leukemia.cls"},
            {"label": "class", "positive": "AML", "gene_names": "none"},
            has_symbols=False,  # the folder has no annotation of HG-U95Av2
        ),
    ]
}
