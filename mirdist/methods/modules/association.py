"""Step 5: the slope of each gene on each miRNA."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from mirdist.kernels.resampling import cross_products
from mirdist.methods.modules.linear import basis_of, residuals
from mirdist.methods.modules.network import Network
from mirdist.methods.modules.settings import ALPHA


@dataclass(frozen=True)
class Association:
    """Profiles with the covariates removed and of length one, a column each, and their lengths."""

    genes: np.ndarray
    mirnas: np.ndarray
    gene_lengths: np.ndarray
    mirna_lengths: np.ndarray
    freedom: int
    both: bool

    @classmethod
    def of(cls, network: Network, covariates: np.ndarray, direction: str) -> "Association":
        basis = basis_of(np.ones(len(covariates)), covariates)
        genes, gene_lengths = _unit_columns(network.gene.profiles.points.T, basis)
        mirnas, mirna_lengths = _unit_columns(network.mirna.profiles.points.T, basis)
        freedom = len(basis) - basis.shape[1] - 1
        return cls(genes, mirnas, gene_lengths, mirna_lengths, freedom, direction == "both")

    def correlations(self, mirnas: np.ndarray, genes: np.ndarray) -> np.ndarray:
        """Some miRNAs x some genes."""
        products = np.zeros((len(mirnas), len(genes)))
        cross_products(self.mirnas.take(mirnas, axis=1), self.genes.take(genes, axis=1), products)
        return np.clip(products.round(10), -1, 1)

    def strength(self, correlations: np.ndarray) -> np.ndarray:
        """Larger is more associated."""
        return np.abs(correlations) if self.both else -correlations

    def associated(self, correlations: np.ndarray) -> np.ndarray:
        return self.strength(correlations) > self._least_strength

    @cached_property
    def _least_strength(self) -> float:
        t = stdtrit(self.freedom, 1 - ALPHA / (1 + self.both))
        return t / np.sqrt(self.freedom + t**2)

    def pairs(
        self, mirnas: np.ndarray, genes: np.ndarray, correlations: np.ndarray
    ) -> dict[str, np.ndarray]:
        """The columns of the table `pairs`. The t-test has one tail unless both slopes count."""
        with np.errstate(divide="ignore"):
            t = self.strength(correlations) * np.sqrt(self.freedom / (1 - correlations**2))
        return {
            "slope": correlations * self.gene_lengths[genes] / self.mirna_lengths[mirnas],
            "correlation": correlations,
            "p_value": stdtr(self.freedom, -t) * (1 + self.both),
            "associated": self.associated(correlations),
        }


def _unit_columns(values: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A profile that does not vary becomes zeros, and so correlates with nothing."""
    rest = residuals(values, basis)
    lengths = np.linalg.norm(rest, axis=0)
    flat = lengths < 1e-5
    lengths[flat] = 1
    return np.ascontiguousarray((rest / lengths).round(12) * ~flat), lengths.round(10)
