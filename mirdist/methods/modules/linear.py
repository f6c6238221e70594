"""Least squares by projection, for models whose terms may overlap."""

import numpy as np


def indicators(codes: np.ndarray) -> np.ndarray:
    distinct, places = np.unique(codes, return_inverse=True)
    return (places[:, None] == np.arange(len(distinct))).astype(float)


def basis_of(*terms: np.ndarray, beyond: np.ndarray | None = None) -> np.ndarray:
    """Orthonormal columns for what `terms` span, less what the basis `beyond` spans."""
    matrix = np.column_stack(terms)
    if beyond is not None:
        matrix = residuals(matrix, beyond)
    if not matrix.size:
        return matrix
    directions, lengths, _ = np.linalg.svd(matrix, full_matrices=False)
    return directions[:, lengths > 1e-8]


def residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return values - basis @ (basis.T @ values)


def group_means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The mean row for each code from 0. Rows with the code -1 are left out."""
    order = np.argsort(codes, kind="stable")[np.sum(codes < 0) :]
    sizes = np.bincount(codes[order])
    sums = np.add.reduceat(values[order], np.cumsum(sizes) - sizes, axis=0, dtype=float)
    return sums / sizes[:, None]
