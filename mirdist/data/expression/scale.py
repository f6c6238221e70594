"""Recognising the scale of values, and bringing them to log2."""

import re

import numpy as np

from mirdist.data.formats.measurements import Measurements, counted
from mirdist.errors import InputError, some

_LOOKED_AT = 300_000
# No log2 intensity, log2 count or Ct is larger.
_LARGEST_LOG = 50
_PRIOR_COUNT, _ENOUGH_READS = 2.0, 10
_LAST_CYCLE = 40
_LOG_BASES = {"log10 ratio": 10.0, "log e ratio": np.e, "loge ratio": np.e}


def detect_scale(values: np.ndarray, found: Measurements, is_array: bool) -> str:
    """`log`, `linear`, `counts` or `ct`, for rows x samples in canonical order."""
    if re.search(r"log.* ratio", found.value_type):
        return "log"
    some_rows = values[:: values.size // _LOOKED_AT + 1]
    finite = some_rows[np.isfinite(some_rows)]
    if not finite.size:
        finite = values[np.isfinite(values)]
    low, median, q99, high = np.quantile(finite, [0, 0.5, 0.99, 1])
    positive = finite[finite > 0]
    whole = np.mean(positive == np.round(positive)) if positive.size else 0
    if _looks_like_ct(found, len(values), low, median, q99):
        return "ct"
    if low >= 0 and not is_array:
        # RSEM and Salmon share reads between genes, so some of their counts are fractions.
        total = finite.mean(dtype=float) * len(values)
        zeros = 1 - positive.size / finite.size
        estimated = zeros > 0.01 and q99 > _LARGEST_LOG and (whole > 0.5 or total > 3e6)
        if (whole == 1 and high > 25) or estimated:
            return "counts"
    if q99 > _LARGEST_LOG:
        return "linear"
    if low >= 0 and high > 25 and high > 10 * np.median(positive) and _has_tail(positive):
        return "linear"
    if max(high, -low) > 2 * _LARGEST_LOG:
        raise InputError(
            f"Most values of {found.name} look logged (99% are below {q99:.3g}), but some reach "
            f"{high if high > -low else low:.6g}. If that marks a missing value, empty those "
            "cells; otherwise say --scale log or --scale linear."
        )
    if low > 0 and 0.8 < median < 1.25 and q99 - median > 2 * (median - low):
        found.warnings.append(
            f"The values of {found.name} were taken as logged, but they lie around 1 as plain "
            "ratios do. If they are ratios, say --scale linear."
        )
    return "log"


def _has_tail(positive: np.ndarray) -> bool:
    """Linear values thin out gradually; logged ones with a stray code such as 999 do not."""
    return bool(np.mean(positive > 20) > 0.002 and len(np.unique(positive[positive > 20])) > 2)


def _looks_like_ct(found: Measurements, rows: int, low: float, median: float, q99: float) -> bool:
    if not (low > 3 and 20 < median <= _LAST_CYCLE and q99 <= _LARGEST_LOG):
        return False
    if found.technology == "pcr":
        return True
    if rows > 2000:
        raise InputError(
            f"The values of {found.name} (median {median:.3g}) could be qPCR Ct, where less means "
            "more, or log2 intensities. Say --scale ct or --scale log."
        )
    found.warnings.append(
        f"The values of {found.name} (median {median:.3g}) were taken as qPCR Ct and negated. "
        "If they are not, say --scale log or --scale linear."
    )
    return True


def to_log2(values: np.ndarray, scale: str, found: Measurements) -> np.ndarray:
    """Transform `values` in place, record the step, and return which rows to keep."""
    keep = np.ones(len(values), bool)
    infinite = np.isinf(values)
    if infinite.any():
        _replace_infinities(values, infinite, scale, found)
    if scale == "counts":
        return _log_cpm(values, found)
    if scale == "linear":
        _log_linear(values, found)
    elif scale == "ct":
        np.negative(values, out=values)
        found.steps.append("Negated the Ct values, so that more means more.")
    elif base := _LOG_BASES.get(found.value_type):
        values *= np.float32(np.log2(base))
        found.steps.append(f"Converted the {found.value_type}s to log2.")
    else:
        found.steps.append("Kept the values as they are: they are on a log scale already.")
    return keep


def _replace_infinities(
    values: np.ndarray, infinite: np.ndarray, scale: str, found: Measurements
) -> None:
    finite = values[np.isfinite(values)]
    low, high = values == -np.inf, values == np.inf
    values[infinite] = np.nan
    if scale == "ct" and high.any():
        values[high] = last = max(_LAST_CYCLE, finite.max())
        found.steps.append(f"Set {counted(high.sum(), 'undetermined Ct value')} to {last:g}.")
    elif scale == "log" and low.any():
        values[low] = finite.min()
        found.steps.append(f"Set {counted(low.sum(), 'logged zero')} to the lowest value.")


def _log_linear(values: np.ndarray, found: Measurements) -> None:
    tops = np.fmax.reduce(values, axis=0)
    logged = found.samples.index[tops < 25]
    if len(logged) and np.nanmax(tops) > 1000 and len(values) >= 100:
        raise InputError(
            f"{found.name} mixes scales: {some(logged, 4)} stay below 25, as logged values do, "
            f"while other samples reach {np.nanmax(tops):,.0f}. Bring all samples to one scale."
        )
    lowest = np.nanmin(values)
    # One unit, unless the values are fractions that 1 would swamp.
    offset = min(1.0, 10.0 ** (np.floor(np.log10(max(np.nanmax(tops), 1e-30))) - 1))
    if lowest > offset / 1000:
        found.steps.append("Took log2 of the linear values.")
    else:
        negative = np.count_nonzero(values < 0)
        raised = f", after raising {counted(negative, 'negative value')} to 0" * bool(negative)
        found.steps.append(f"Took log2(x + {offset:g}) of the linear values{raised}.")
        np.maximum(values, 0, out=values)
        values += np.float32(offset)
    np.log2(values, out=values)


def _log_cpm(values: np.ndarray, found: Measurements) -> np.ndarray:
    if np.nanmin(values) < 0:
        raise InputError(
            f"{found.name} has negative values, so they are not counts. "
            "Say --scale log or --scale linear."
        )
    totals = np.nansum(values, axis=0, dtype=float)
    if not totals.all():
        raise InputError(
            f"{some(found.samples.index[totals == 0])} in {found.name} has no reads. Remove it."
        )
    enough = (_ENOUGH_READS * totals / np.median(totals)).astype(np.float32)
    needed = min(len(totals), max(2, len(totals) // 10))
    keep = np.count_nonzero(values >= enough, axis=1) >= needed
    if not keep.any():
        raise InputError(
            f"No row of {found.name} has {_ENOUGH_READS} reads in {counted(needed, 'sample')}. "
            "If the values are not counts, say --scale linear or --scale log."
        )
    sizes = library_sizes(values[keep])
    prior = _PRIOR_COUNT * sizes / sizes.mean()
    values += prior.astype(np.float32)
    values *= (1e6 / (sizes + 2 * prior)).astype(np.float32)
    np.log2(values, out=values)
    found.steps += [
        f"Dropped {counted(len(keep) - keep.sum(), 'row')} that did not reach {_ENOUGH_READS} "
        f"reads (at the median depth) in {counted(needed, 'sample')}.",
        f"Took log2 counts per million, with median-of-ratios library sizes; the samples have "
        f"{totals.min():,.0f} to {totals.max():,.0f} reads.",
    ]
    return keep


def library_sizes(counts: np.ndarray) -> np.ndarray:
    """DESeq's size factors, scaled to reads; the totals if few rows are seen in every sample."""
    totals = np.maximum(np.nansum(counts, axis=0, dtype=float), 1)
    everywhere = counts[(counts > 0).all(axis=1)]
    if len(everywhere) < 20:
        return totals
    logs = np.log(everywhere)
    logs -= logs.mean(axis=1, keepdims=True)
    factors = np.median(logs, axis=0).astype(float)
    return np.exp(factors - factors.mean() + np.log(totals).mean())
