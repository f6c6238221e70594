"""Groups of miRNAs with groups of genes: which are tested, and how called ones are joined."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mirdist.methods.modules.association import Association
from mirdist.methods.modules.network import Network, Side
from mirdist.methods.modules.settings import Settings


@dataclass(frozen=True)
class Module:
    mirnas: tuple[int, ...]
    genes: tuple[int, ...]
    tests: tuple[int, ...]  # the candidates that it was made from


def find_candidates(network: Network, clusters: pd.DataFrame, settings: Settings) -> list[Module]:
    """Each enriched gene cluster with each miRNA, or miRNA cluster, that targets most of it."""
    gene_groups = [group for group in _enriched(network.gene, clusters) if len(group) > 1]
    if settings.paper or settings.mirna_k:
        mirna_groups = _enriched(network.mirna, clusters)
    else:
        mirna_groups = [np.array([row]) for row in range(network.mirna.map.shape[0])]
    by_gene = network.mirna.map.tocsc()
    group_of = np.full(by_gene.shape[0], len(mirna_groups))
    for number, group in enumerate(mirna_groups):
        group_of[group] = number
    sizes = np.array([*map(len, mirna_groups), -1])
    found: list[Module] = []
    for genes in gene_groups:
        hits = np.bincount(by_gene[:, genes].indices, minlength=len(group_of))
        majorities = np.bincount(group_of[2 * hits > len(genes)], minlength=len(sizes))
        for number in np.flatnonzero(majorities == sizes).tolist():
            mirnas = mirna_groups[number]
            found.append(Module(tuple(mirnas.tolist()), tuple(genes.tolist()), (len(found),)))
    return found


def _enriched(side: Side, clusters: pd.DataFrame) -> list[np.ndarray]:
    kept = clusters[(clusters["side"] == side.name) & clusters["enriched"]]
    rows = pd.Index(side.profiles.names).get_indexer(kept["member"])
    return [np.sort(rows[places]) for places in kept.groupby("cluster").indices.values()]


def targets_of(predicted: csr_array, mirna: int) -> np.ndarray:
    return predicted.indices[predicted.indptr[mirna] : predicted.indptr[mirna + 1]]


def pairs_in(predicted: csr_array, module: Module) -> np.ndarray:
    """Its miRNAs x its genes, true where predicted."""
    return np.array([np.isin(module.genes, targets_of(predicted, m)) for m in module.mirnas])


def arrange(
    modules: list[Module],
    pool: bool,
    every_pair: bool,
    predicted: csr_array,
    association: Association,
    profile_of: np.ndarray,
) -> list[Module]:
    """Pool the miRNAs of each gene cluster, then merge the clusters that have the same miRNAs."""
    if pool:
        modules = _joined(modules, lambda module: module.genes)
        modules = _joined(modules, lambda module: module.mirnas)
        modules = [_completed(module, predicted, association, profile_of) for module in modules]
    if every_pair:
        modules = [p for m in modules for p in _split(m, predicted, association, profile_of)]
    if pool:
        modules = _joined(modules, lambda module: module.mirnas)
    return [module for module in modules if len(module.genes) > 1]


def _joined(modules: list[Module], key: Callable[[Module], tuple[int, ...]]) -> list[Module]:
    alike = defaultdict(list)
    for module in modules:
        alike[key(module)].append(module)
    return [
        Module(*(_union(getattr(m, part) for m in group) for part in ("mirnas", "genes", "tests")))
        for group in alike.values()
    ]


def _union(groups: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(sorted(set().union(*groups)))


def _completed(
    module: Module, predicted: csr_array, association: Association, profile_of: np.ndarray
) -> Module:
    """Add the genes that most of the miRNAs target and are associated with.

    One missed prediction can put a gene in another cluster. A module in which most pairs are
    not associated stays as it is, since genes picked for their slopes would flatter it.
    """
    mirnas = np.array(module.mirnas)
    if len(mirnas) < 2:
        return module
    targeted = predicted[mirnas].toarray().astype(bool)
    genes = np.union1d(np.flatnonzero(2 * targeted.sum(axis=0) > len(mirnas)), module.genes)
    targeted, inside = targeted[:, genes], np.isin(genes, module.genes)
    linked = targeted & association.associated(association.correlations(profile_of[mirnas], genes))
    kept = inside | (2 * linked.sum(axis=0) > len(mirnas))
    coherent = 2 * linked[:, inside].sum() > targeted[:, inside].sum()
    if coherent and (2 * targeted[:, kept].sum(axis=1) > kept.sum()).all():
        return Module(module.mirnas, tuple(genes[kept].tolist()), module.tests)
    return module


def _split(
    module: Module, predicted: csr_array, association: Association, profile_of: np.ndarray
) -> list[Module]:
    """Peng and Li's modules: the genes that are associated with just the same miRNAs."""
    mirnas = np.array(module.mirnas)
    correlations = association.correlations(profile_of[mirnas], np.array(module.genes))
    linked = association.associated(correlations) & pairs_in(predicted, module)
    parts = [
        Module(tuple(mirnas[own].tolist()), (gene,), module.tests)
        for gene, own in zip(module.genes, linked.T, strict=True)
        if own.any()
    ]
    return _joined(parts, lambda part: part.mirnas)
