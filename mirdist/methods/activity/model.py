"""One linear model for every gene, and its moderated t (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from mirdist.data.study.covariates import explained_share, independent_terms
from mirdist.data.study.two_classes import Study
from mirdist.errors import InputError

# A subject seen in one class adds nothing to a paired model, so pairs must be the bulk of a study.
_SHARE_IN_PAIRS = 0.5


@dataclass(frozen=True)
class Model:
    """Samples are averaged into units, one for each subject and class, and the units are fitted."""

    rows: np.ndarray  # of the expression matrix, ordered by unit
    starts: np.ndarray  # where each unit begins in `rows`
    basis: np.ndarray  # units x terms, orthonormal; the last term is the class
    contrast: np.ndarray  # weights of the units that give the difference between the classes
    notes: list[str]

    @property
    def residual_df(self) -> int:
        return self.basis.shape[0] - self.basis.shape[1]

    def fit(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each gene's log2 fold change, its residual variance, and residuals as units x genes.

        A gene that is the same in every sample says nothing, and its variance is NaN.
        """
        values = values[self.rows]
        units = _unit_means(values.astype(float), self.starts)
        units -= units.mean(axis=0)
        residuals = units - self.basis @ (self.basis.T @ units)
        variances = np.einsum("ug,ug->g", residuals, residuals) / self.residual_df
        variances[np.ptp(values, axis=0) == 0] = np.nan
        return self.contrast @ units, variances, residuals


def linear_model(study: Study) -> Model:
    """The class, the covariates and, in a paired study, a term for each subject."""
    keys = 2 * study.subjects + study.positive
    order = np.argsort(keys, kind="stable")
    units, starts = np.unique(keys[order], return_index=True)
    subjects, positive = units // 2, (units % 2).astype(float)
    terms = _unit_means(study.covariates[order], starts)
    notes = []
    if len(units) < len(keys):
        notes.append(
            f"Averaged the samples of one subject and class: {len(keys):,} became {len(units):,}."
        )
    pairs = len(units) - len(set(subjects))
    if pairs > 1 and 2 * pairs > _SHARE_IN_PAIRS * len(units):
        terms = np.hstack([subjects[:, None] == np.unique(subjects)[1:], terms])
        alone = len(units) - 2 * pairs
        notes.append(
            f"Compared the classes within {pairs:,} subjects"
            + (f"; {alone:,} subjects seen in one class add nothing." if alone else ".")
        )
    elif pairs:
        notes.append(f"Too few subjects ({pairs:,}) are in both classes to compare within them.")

    terms = terms[:, independent_terms(terms)]
    design = np.column_stack([np.ones(len(units)), terms, positive])
    if len(units) <= design.shape[1] or explained_share(positive, terms) > 1 - 1e-6:
        raise InputError(
            f"The {len(keys):,} samples cannot tell the classes apart from their subjects and "
            "covariates and also leave replicates to estimate noise from. Drop a --covariate, or "
            "give --subject none if the samples are independent."
        )
    basis, triangle = np.linalg.qr(design)
    return Model(study.rows[order], starts, basis, basis[:, -1] / triangle[-1, -1], notes)


@dataclass(frozen=True)
class Moderated:
    t: np.ndarray
    df: float
    prior_df: float

    @property
    def p_values(self) -> np.ndarray:
        return 2 * special.stdtr(self.df, -np.abs(self.t))

    @property
    def z(self) -> np.ndarray:
        """The normal deviate with the same tail area."""
        tail = np.maximum(self.p_values / 2, np.finfo(float).tiny)
        return -np.sign(self.t) * special.ndtri(tail)


def moderate(model: Model, changes: np.ndarray, variances: np.ndarray) -> Moderated:
    """t-statistics whose variances are shrunk toward those of all the genes."""
    df = model.residual_df
    prior_df, prior = _prior(variances, df)
    if np.isfinite(prior_df):
        shrunk = (prior_df * prior + df * variances) / (prior_df + df)
    else:
        shrunk = np.full(len(variances), prior)
    t = changes / np.sqrt(shrunk * (model.contrast @ model.contrast))
    return Moderated(t, min(df + prior_df, df * len(variances)), prior_df)


def _prior(variances: np.ndarray, df: int) -> tuple[float, float]:
    """Degrees of freedom and scale of the F distribution that has the variances' log moments."""
    floored = np.maximum(variances, 1e-5 * (np.median(variances) or 1.0))
    logs = np.log(floored) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2) if len(logs) > 1 else 0.0
    if excess <= 1e-12:
        return np.inf, float(floored.mean())
    half = _inverse_trigamma(excess)
    return 2 * half, float(np.exp(logs.mean() + special.digamma(half) - np.log(half)))


def _inverse_trigamma(value: float) -> float:
    """Newton's method on 1 / trigamma, which is nearly a straight line."""
    root = 0.5 + 1 / value
    for _ in range(100):
        trigamma = special.polygamma(1, root)
        step = trigamma * (1 - trigamma / value) / special.polygamma(2, root)
        root += step
        if abs(step) < 1e-12 * root:
            break
    return float(root)


def _unit_means(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, starts, axis=0) / np.diff(starts, append=len(values))[:, None]
