"""Small expression tables with a sample sheet, for tests of designs, targets and activity."""

import numpy as np
import pandas as pd

from mirdist.data.expression.opening import open_expression
from mirdist.options.shared import ReadOptions


def sheet(**columns):
    frame = pd.DataFrame(columns, dtype=object)
    return frame.set_axis([f"S{row:03}" for row in range(len(frame))])


def noise(samples, genes=120, seed=0):
    """Genes x samples on a log scale. `genes` is their number or their names."""
    names = [f"G{row:04}" for row in range(genes)] if isinstance(genes, int) else genes
    random = np.random.default_rng(seed)
    spread = np.exp(random.normal(-0.5, 0.3, (len(names), 1)))
    values = random.uniform(6, 12, spread.shape) + spread * random.normal(
        size=(len(names), len(samples))
    )
    return pd.DataFrame(values, index=names, columns=samples.index)


def expression_of(samples, values=None, **options):
    values = noise(samples) if values is None else values
    return open_expression(values, ReadOptions(samples=samples, scale="log", **options))


def pairs_of(targets, genes):
    """A TargetMap as {miRNA: [genes]}."""
    lists = np.split(genes[targets.indices], targets.indptr[1:-1])
    return {mirna: list(names) for mirna, names in zip(targets.mirnas, lists, strict=True)}
