"""A set of (miRNA, gene) pairs, held as codes so that millions are renamed name by name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Pairs:
    """Distinct pairs, ordered by miRNA and then gene. Every name takes part in a pair."""

    mirnas: np.ndarray  # sorted; any names of gene groups will do
    genes: np.ndarray  # sorted
    mirna_codes: np.ndarray
    gene_codes: np.ndarray

    def __len__(self) -> int:
        return len(self.mirna_codes)

    @classmethod
    def of(cls, mirnas: Any, genes: Any) -> "Pairs":
        """From two columns of text. A row with an empty cell is no pair."""
        (left, mirna_names), (right, gene_names) = _coded(mirnas), _coded(genes)
        whole = (mirna_names != "")[left] & (gene_names != "")[right]
        return cls._tidy(mirna_names, gene_names, left[whole], right[whole])

    @classmethod
    def shared_by(cls, sets: Sequence["Pairs"], least: int) -> "Pairs":
        """The pairs that at least `least` of the sets hold."""
        mirnas = np.unique(np.concatenate([one.mirnas for one in sets]))
        genes = np.unique(np.concatenate([one.genes for one in sets]))
        left = np.concatenate([mirnas.searchsorted(one.mirnas)[one.mirna_codes] for one in sets])
        right = np.concatenate([genes.searchsorted(one.genes)[one.gene_codes] for one in sets])
        return cls._tidy(mirnas, genes, left, right, least)

    def with_mirnas(self, names: Sequence[Iterable[str]]) -> "Pairs":
        """Give each miRNA's pairs to each of its new names; with none, they are dropped."""
        mirnas, codes, rows = _spread(self.mirna_codes, names)
        return self._tidy(mirnas, self.genes, codes, self.gene_codes[rows])

    def with_genes(self, names: Sequence[Iterable[str]]) -> "Pairs":
        genes, codes, rows = _spread(self.gene_codes, names)
        return self._tidy(self.mirnas, genes, self.mirna_codes[rows], codes)

    @classmethod
    def _tidy(
        cls,
        mirnas: np.ndarray,
        genes: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        least: int = 1,
    ) -> "Pairs":
        width = max(len(genes), 1)
        keys, counts = np.unique(left.astype(np.int64) * width + right, return_counts=True)
        left, right = np.divmod(keys[counts >= least], width)
        (mirnas, left), (genes, right) = _used(mirnas, left), _used(genes, right)
        return cls(mirnas, genes, left, right)


def _coded(cells: Any) -> tuple[np.ndarray, np.ndarray]:
    return pd.factorize(np.asarray(cells, dtype=object), sort=True)


def _used(names: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    used = np.bincount(codes, minlength=len(names)) > 0
    return names[used], (np.cumsum(used) - 1)[codes]


def _spread(
    codes: np.ndarray, names: Sequence[Iterable[str]]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The new names, and for each new pair its code and the old pair that it comes from."""
    lists = [[name for name in several if name] for several in names]
    new_codes, new_names = _coded([name for several in lists for name in several])
    sizes = np.array([len(several) for several in lists], np.int64)
    copies = sizes[codes]
    rows = np.repeat(np.arange(len(codes)), copies)
    within = np.arange(len(rows)) - (np.cumsum(copies) - copies)[rows]
    return new_names, new_codes[(np.cumsum(sizes) - sizes)[codes[rows]] + within], rows
