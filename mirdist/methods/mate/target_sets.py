"""Lists of genes, each with a random key that depends on its genes' names alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class TargetSets:
    """Set s is `genes[starts[s]:starts[s + 1]]`, ascending."""

    starts: np.ndarray
    genes: np.ndarray

    @classmethod
    def of(cls, sets: Sequence[np.ndarray]) -> Self:
        return cls(np.cumsum([0, *map(len, sets)]), np.concatenate([np.arange(0), *sets]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, number: int | np.integer) -> np.ndarray:
        return self.genes[self.starts[number] : self.starts[number + 1]]

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def keys(self, gene_keys: np.ndarray) -> np.ndarray:
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(gene_keys[self.genes])])
        return np.diff(sums[self.starts])

    def take(self, numbers: np.ndarray) -> "TargetSets":
        sizes = self.sizes[numbers]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        places = np.repeat(self.starts[numbers] - starts[:-1], sizes) + np.arange(starts[-1])
        return TargetSets(starts, self.genes[places])

    def within(self, kept: np.ndarray, n_genes: int) -> "TargetSets":
        """Only the kept genes of each set, numbered by their place in `kept`."""
        place = np.full(n_genes, -1)
        place[kept] = np.arange(len(kept))
        places = place[self.genes]
        stays = np.flatnonzero(places >= 0)
        return TargetSets(stays.searchsorted(self.starts), places[stays])

    def union(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.unique(np.concatenate([np.arange(0), *(self[number] for number in numbers)]))


@dataclass(frozen=True)
class Groups:
    """A fold's distinct, non-empty sets of kept genes, in the order of their keys."""

    sets: TargetSets  # genes are numbered by their place among the kept
    group_of: np.ndarray  # for each original set its group, or -1 if it has no kept gene

    @classmethod
    def of(cls, sets: TargetSets, kept: np.ndarray, gene_keys: np.ndarray) -> Self:
        left = sets.within(kept, len(gene_keys))
        filled = np.flatnonzero(left.sizes)
        keys = left.keys(gene_keys[kept])[filled]
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        group_of = np.full(len(sets), -1)
        group_of[filled] = inverse
        return cls(left.take(filled[first]), group_of)

    def spread(self, values: np.ndarray, otherwise: float) -> np.ndarray:
        """A value for each group as one for each original set."""
        return np.append(values, otherwise)[self.group_of]
