"""`mirdist.read`: prepared expression as AnnData."""

from typing import Any

from mirdist.api.command import command
from mirdist.data.expression.annotated import to_anndata
from mirdist.data.expression.opening import open_expression
from mirdist.data.expression.zarr_store import load
from mirdist.options.ingest import SIDES, PrepareOptions


@command(PrepareOptions)
def read(options: PrepareOptions) -> Any:
    """Returns AnnData: `X` is log2, samples x genes, and `obs` is the sample sheet.

    `uns["mirdist"]` lists each step as JSON. Every method takes the result, or a part of it,
    and does not prepare it again. A `/` in a column's name is written `%2F`.
    """
    return to_anndata(load(open_expression(options.data, options, SIDES[options.rows])))
