"""Ways to cut a dissimilarity matrix into K clusters.

Each has a part that serves every K, `prepare`, and a part for one K, `labels`.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from mirdist.errors import InputError
from mirdist.kernels import pam


class Pam:
    takes_k = True

    def prepare(self, distances: np.ndarray, largest_k: int) -> np.ndarray:
        return pam.build(distances, largest_k)

    def labels(self, distances: np.ndarray, prepared: np.ndarray, k: int) -> np.ndarray:
        return pam.swap(distances, prepared[:k].copy())


class Hierarchical:
    """Average linkage."""

    takes_k = True

    def prepare(self, distances: np.ndarray, largest_k: int) -> np.ndarray:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

        merges = linkage(squareform(distances, checks=False), "average")
        merges[:, 2] = np.arange(len(merges))  # merges at one height could not be cut between
        return merges

    def labels(self, distances: np.ndarray, prepared: np.ndarray, k: int) -> np.ndarray:
        from scipy.cluster.hierarchy import fcluster

        return fcluster(prepared, len(distances) - k - 0.5, "distance")


@dataclass(frozen=True)
class Estimator:
    """A scikit-learn clusterer. One without `n_clusters` finds its own K."""

    estimator: Any

    @property
    def takes_k(self) -> bool:
        return self.estimator.get_params().get("n_clusters") is not None

    def prepare(self, distances: np.ndarray, largest_k: int) -> None:
        return None

    def labels(self, distances: np.ndarray, prepared: None, k: int) -> np.ndarray:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        if self.takes_k:
            estimator.set_params(n_clusters=k)
        labels = np.array(estimator.fit_predict(distances.astype(float)), np.int64)
        noise = labels < 0
        labels[noise] = labels.max() + 1 + np.arange(noise.sum())
        return labels


Clusterer = Pam | Hierarchical | Estimator


def clusterer_of(choice: Any, seed: int) -> Clusterer:
    if isinstance(choice, str) and choice != "sklearn-extra":
        return Pam() if choice == "pam" else Hierarchical()
    from sklearn.base import clone

    estimator = _k_medoids() if isinstance(choice, str) else choice
    is_clusterer = hasattr(estimator, "fit_predict") and not isinstance(estimator, type)
    if not is_clusterer or "metric" not in getattr(estimator, "get_params", dict)():
        raise InputError(
            f"--clusterer {choice!r} is not a scikit-learn clusterer that takes precomputed "
            "distances. Give one such as AgglomerativeClustering(linkage='complete')."
        )
    estimator = clone(estimator).set_params(metric="precomputed")
    parameters = estimator.get_params()
    if parameters.get("linkage") == "ward":
        raise InputError("--clusterer: Ward linkage needs coordinates. Use average or complete.")
    if parameters.get("random_state", 0) is None:
        estimator.set_params(random_state=seed % 2**32)
    return Estimator(estimator)


def _k_medoids() -> Any:
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            from sklearn_extra.cluster import KMedoids
    except (ImportError, ValueError) as error:  # ValueError: built for another NumPy
        raise InputError(
            "--clusterer sklearn-extra needs scikit-learn-extra, which works only with numpy<2. "
            "Install it with `pip install 'mirdist[sklearn-extra]'`, or use --clusterer pam, "
            "which is the same method."
        ) from error
    return KMedoids(method="pam", init="build")
