"""Step 1: the genes and miRNAs that differ between conditions, and their profiles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mirdist.data.study.matching import target_rows
from mirdist.engine.stages import Job, Stage
from mirdist.methods.matrix import Matrix
from mirdist.methods.modules.layout import Layout
from mirdist.methods.modules.linear import group_means
from mirdist.methods.modules.network import Network, Profiles, build_network
from mirdist.methods.modules.request import Request
from mirdist.methods.modules.settings import ALPHA, PLURAL, SIDES
from mirdist.methods.statistics import benjamini_hochberg

_SECONDS_A_BLOCK = 0.1


@dataclass(frozen=True)
class Selection:
    """Of one side. A row with several probes has the p and q of its best one."""

    tests: pd.DataFrame  # name, p_value, q_value, selected
    profiles: Profiles  # of the selected rows


def select(request: Request, matrices: dict[str, Matrix]) -> Job[dict[str, Selection]]:
    found = {}
    for side in SIDES:
        tests = yield from _test(request, side, matrices)
        selected = np.flatnonzero(tests["selected"])
        matrix, pairing = matrices[side], request.pairing
        items = [
            (block, selected[(selected >= span.start) & (selected < span.stop)] - span.start)
            for block, span in zip(matrix.blocks, matrix.spans, strict=True)
        ]
        layout, adjust = request.tables.layouts[side], pairing.what != "samples"
        shared = (layout, request.reference, pairing.points[side], adjust)
        name = f"Profiles of {PLURAL[side]}"
        blocks = yield Stage(name, _profiles, items, shared, _SECONDS_A_BLOCK, save=False)
        guide, points = (np.vstack(parts) for parts in zip(*blocks, strict=True))
        names = np.asarray(request.expression[side].genes, object)[selected]
        found[side] = Selection(tests, Profiles(names, guide, points))
    return found


def _test(request: Request, side: str, matrices: dict[str, Matrix]) -> Job[pd.DataFrame]:
    expression, layout = request.expression[side], request.tables.layouts[side]
    blocks = matrices.get(f"{side} probes", matrices[side]).blocks
    results = yield Stage(f"F-test of {PLURAL[side]}", _f_test, blocks, (layout,), _SECONDS_A_BLOCK)
    p_values, varies = (np.concatenate([one[key] for one in results]) for key in ("p", "varies"))
    q_values = benjamini_hochberg(p_values)
    selected = q_values < ALPHA if layout.has_replicates else varies
    tests = pd.DataFrame({"p_value": p_values, "q_value": q_values, "selected": selected})
    if expression.probes is not None:
        best = {"p_value": "min", "q_value": "min", "selected": "max"}
        tests = tests.groupby(expression.probes.gene_index).agg(best)
        tests = tests.reindex(range(len(expression.genes)))
        tests["selected"] = tests["selected"].eq(True)
    tests.insert(0, "name", expression.genes)
    return tests


def _f_test(layout: Layout, block: np.ndarray) -> dict[str, np.ndarray]:
    values = block[layout.rows]
    p_values = layout.f_test(values) if layout.has_replicates else np.full(values.shape[1], np.nan)
    return {"p": p_values, "varies": np.ptp(values, axis=0) > 0}


def _profiles(
    layout: Layout,
    reference: int | None,
    points: np.ndarray,
    adjust: bool,
    item: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    block, columns = item
    values = block[np.ix_(layout.rows, columns)]
    adjusted = layout.adjusted(values)
    units = group_means(adjusted, layout.units)
    means = group_means(units, layout.conditions)
    guide = means - (units.mean(axis=0) if reference is None else means[reference])
    # By unit first, so that a subject with more samples weighs no more.
    keys = layout.units * (len(points) + 1) + points + 1
    _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
    at_points = group_means(group_means(adjusted if adjust else values, cells), points[first])
    return guide.T, at_points.T


def map_selection(request: Request, selection: dict[str, Selection]) -> Network:
    """A family's profile is the mean of its selected members'."""
    targets, mirnas = request.targets, selection["mirna"].profiles
    rows = target_rows(mirnas.names, targets)
    used = np.unique(rows[rows >= 0])
    codes = np.where(rows >= 0, np.searchsorted(used, rows), -1)
    names = np.asarray(targets.mirnas, object)
    mirnas = Profiles(
        names[used], group_means(mirnas.guide, codes), group_means(mirnas.points, codes)
    )
    genes = selection["gene"]
    predicted = csr_array(
        (np.ones(len(targets.indices), np.uint8), targets.indices, targets.indptr),
        shape=(len(names), len(genes.tests)),
    )[:, np.flatnonzero(genes.tests["selected"])]
    return build_network(genes.profiles, mirnas, predicted, names, request.settings.paper)
