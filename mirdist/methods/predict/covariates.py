"""New samples' covariates, in the terms of the training samples'."""

import numpy as np
import pandas as pd

from mirdist.data.study.columns import find_column, folded, levels_of
from mirdist.data.study.covariates import covariate_matrix
from mirdist.errors import InputError, some


def covariate_terms(
    trained: pd.DataFrame, samples: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray, dict[int, str]]:
    """The terms of the training samples and of the new ones, and why a new one has none."""
    old, new, unknown = [np.empty((len(trained), 0))], [np.empty((len(samples), 0))], {}
    for column in trained:
        levels, known = _levels(samples, column), levels_of(trained, column)
        terms = covariate_matrix(trained, [column])[0]
        by_level = dict(zip(map(folded, known), terms, strict=True))
        if terms.shape[1] == 1 and len(by_level) > 2:  # one term for many levels: a quantity
            line = np.polyfit(_numbers(known), terms[:, 0], 1)
            found, needed = np.polyval(line, _numbers(levels))[:, None], "a number"
        else:
            lacking = np.full(terms.shape[1], np.nan)
            found = np.array([by_level.get(folded(level), lacking) for level in levels])
            needed = f"one of {some(sorted(set(known)))}"
        for row in np.flatnonzero(~np.isfinite(found).all(axis=1)):
            unknown[int(row)] = (
                f"The run adjusted for {column!r}, and knows its effect only if it is {needed}, "
                f"but {samples.index[row]!r} has {levels[row]!r}. Correct the sample sheet, or "
                "use a run without that --covariate."
            )
        old.append(terms)
        new.append(found)
    return np.hstack(old), np.hstack(new), unknown


def _levels(samples: pd.DataFrame, column: str) -> np.ndarray:
    try:
        return levels_of(samples, find_column(samples, column, "--covariate"))
    except InputError:
        raise InputError(
            f"The run adjusted for {column!r}, and the new samples have no such column. Give a "
            "sample sheet that has it as --samples, or make it with --derive."
        ) from None


def _numbers(levels: np.ndarray) -> np.ndarray:
    return pd.to_numeric([level.replace(",", ".") for level in levels], errors="coerce")
