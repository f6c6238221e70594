"""Step 2: the map of which selected miRNA is predicted to target which selected gene."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mirdist.errors import InputError
from mirdist.methods.modules.settings import PLURAL, SIDES
from mirdist.options.modules import MAX_ROWS


@dataclass(frozen=True)
class Profiles:
    """Expression of some genes or miRNAs, one a row."""

    names: np.ndarray
    guide: np.ndarray  # log2 fold change in each condition
    points: np.ndarray  # values at the samples or means that the two tables share

    def take(self, rows: np.ndarray) -> "Profiles":
        return Profiles(self.names[rows], self.guide[rows], self.points[rows])


@dataclass(frozen=True)
class Side:
    """The rows that one side clusters, and their 0/1 map."""

    name: str
    profiles: Profiles
    map: csr_array
    columns: np.ndarray


@dataclass(frozen=True)
class Network:
    gene: Side
    mirna: Side  # its map's columns are the rows of `gene`

    def side(self, name: str) -> Side:
        return self.gene if name == "gene" else self.mirna


def build_network(
    genes: Profiles, mirnas: Profiles, predicted: csr_array, names: np.ndarray, paper: bool
) -> Network:
    """`predicted` has a row for each miRNA in `names` and a column for each of `genes`.

    Rows and columns without a pair are dropped. The paper keeps unselected miRNAs as columns.
    """
    row_of = {name: row for row, name in enumerate(names)}
    selected = np.array([row_of[name] for name in mirnas.names], np.int64)
    has_target = np.diff(predicted.indptr) > 0
    mirnas, selected = mirnas.take(has_target[selected]), selected[has_target[selected]]
    columns = np.flatnonzero(has_target) if paper else selected
    targeted = np.unique(predicted[columns].indices)
    genes, predicted = genes.take(targeted), predicted[:, targeted]
    network = Network(
        Side("gene", genes, _canonical(predicted[columns].T), names[columns]),
        Side("mirna", mirnas, _canonical(predicted[selected]), genes.names),
    )
    for side in SIDES:
        if (rows := network.side(side).map.shape[0]) > MAX_ROWS:
            raise InputError(
                f"{rows:,} {PLURAL[side]} were selected and have a predicted pair, and at most "
                f"{MAX_ROWS:,} can be clustered. Use stricter targets (--min-databases 2), or "
                "a table with one row for each."
            )
    return network


def _canonical(matrix: csr_array) -> csr_array:
    """One index type and order, so that each kernel is compiled once."""
    matrix = csr_array(matrix, dtype=np.uint8)
    matrix.sort_indices()
    matrix.indptr, matrix.indices = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
    return matrix
