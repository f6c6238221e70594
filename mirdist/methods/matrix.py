"""Expression values as tasks see them: blocks of genes that stay on the workers."""

from dataclasses import dataclass

import numpy as np

from mirdist.data.expression.opening import Expression
from mirdist.engine.stages import Shared


@dataclass(frozen=True)
class Matrix:
    """Each block is float32, every sample x the genes of its span."""

    blocks: list[Shared]
    spans: list[slice]

    @classmethod
    def in_zarr(cls, expression: Expression) -> "Matrix":
        values = expression.values
        blocks = [Shared(values.read, span, reads=values.url) for span in values.spans]
        return cls(blocks, values.spans)

    def take(self, samples: np.ndarray, genes: np.ndarray) -> Shared:
        """Some samples x some genes (ascending), reading only the blocks that hold them."""
        pieces = []
        for block, span in zip(self.blocks, self.spans, strict=True):
            inside = genes[(genes >= span.start) & (genes < span.stop)]
            if len(inside):
                pieces.append(Shared(_cut, block, samples, inside - span.start))
        return Shared(_join, len(samples), *pieces)


def _cut(block: np.ndarray, samples: np.ndarray, genes: np.ndarray) -> np.ndarray:
    return block[np.ix_(samples, genes)]


def _join(n_samples: int, *pieces: np.ndarray) -> np.ndarray:
    return np.hstack([np.empty((n_samples, 0), np.float32), *pieces])
