"""Small files in the formats of expression data, and a way to look at what was read."""

import numpy as np
import pandas as pd

from mirdist.data.expression.opening import open_expression
from mirdist.options.shared import ReadOptions

GENES = ["ACTB", "BCL2", "CDK4", "EGFR", "GAPDH", "KRAS", "MYC", "PTEN", "TP53", "VEGFA"]
HGNC = """hgnc_id\tsymbol\tstatus\talias_symbol\tprev_symbol\tentrez_id\t\
ensembl_gene_id\trefseq_accession
HGNC:1\tTP53\tApproved\t"p53|BOTH"\t\t7157\tENSG00000141510\tNM_000546
HGNC:2\tSEPTIN2\tApproved\tBOTH|MYC\tSEPT2|NEDD5\t4735\tENSG00000168385\tNM_006155
HGNC:3\tMYC\tApproved\tNEDD5\t\t4609\tENSG00000136997\tNM_002467
HGNC:4\tC19orf71\tApproved\t\t\t100128569\tENSG00000183397\t
HGNC:5\tZBED1\tApproved\t\t\t9189\tENSG00000214717\t
HGNC:6\tGONE\tEntry Withdrawn\t\t\t1\t\t
"""


def log_table(genes=GENES, samples=6, seed=0):
    values = np.random.default_rng(seed).normal(8, 2, (len(genes), samples)).round(2)
    names = [f"S{number + 1}" for number in range(samples)]
    return pd.DataFrame(values, pd.Index(genes, name="gene"), names)


def opened(source, side="gene", **options):
    return open_expression(source, ReadOptions(**options), side)


def table_of(expression):
    """The prepared values, genes x samples."""
    values = np.hstack([expression.values.read(span) for span in expression.values.spans])
    return pd.DataFrame(values.T, expression.genes, expression.samples.index)


def dataset(rows, value_type="transformed count"):
    """A GDS file whose columns are GSM3, GSM1, GSM2."""
    subsets = [
        ("disease state", "tumor, late", "GSM1,GSM3"),
        ("disease state", "normal", "GSM2"),
        ("genotype/variation", "a = b", "GSM1"),
    ]
    lines = ["^DATABASE = Geo", "^DATASET = GDS1962", "!dataset_title = Small"]
    lines += ["!dataset_sample_organism = Homo sapiens", f"!dataset_value_type = {value_type}"]
    lines += ["!dataset_platform = GPL1"]
    for number, (factor, level, samples) in enumerate(subsets):
        lines += [f"^SUBSET = GDS1962_{number}", f"!subset_description = {level}"]
        lines += [f"!subset_sample_id = {samples}", f"!subset_type = {factor}"]
    lines += ["^DATASET = GDS1962", "#GSM1 = Value for GSM1: first; src: brain"]
    lines += ["!Dataset_Table_Begin", "ID_REF\tIDENTIFIER\tGSM3\tGSM1\tGSM2"]
    return "\n".join([*lines, *map(_tabbed, rows), "!DATASET_TABLE_END", ""])


def series_matrix(rows, *sample_rows, platform="GPL1", kind="RNA"):
    """A matrix of GSM1 to GSM3."""
    ids = ["GSM1", "GSM2", "GSM3"]
    fields = [("title", "a", "b", "c"), ("geo_accession", *ids), *sample_rows]
    fields += [(key, *[value] * 3) for key, value in (("platform_id", platform), ("type", kind))]
    fields += [("organism_ch1", *["Homo sapiens"] * 3)]
    lines = ['!Series_title\t"Small"', '!Series_geo_accession\t"GSE2193"', ""]
    lines += [_tabbed([f"!Sample_{key}", *(f'"{c}"' for c in cells)]) for key, *cells in fields]
    lines += ["!series_matrix_table_begin", _tabbed(f'"{one}"' for one in ["ID_REF", *ids])]
    lines += [_tabbed([f'"{probe}"', *values]) for probe, *values in rows]
    return "\n".join([*lines, "!series_matrix_table_end", ""])


def platform(header, *rows, opening="^PLATFORM = GPL1"):
    table = map(_tabbed, [header, *rows])
    return "\n".join([opening, "!platform_table_begin", *table, "!platform_table_end", ""])


def _tabbed(cells):
    return "\t".join(map(str, cells))
