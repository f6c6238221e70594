"""The tasks that test a block of candidates."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from mirdist.kernels.resampling import random_sets
from mirdist.methods.keys import key_of
from mirdist.methods.modules.association import Association
from mirdist.methods.modules.candidates import Module, pairs_in, targets_of
from mirdist.methods.modules.settings import Settings
from mirdist.methods.modules.shuffles import Shuffles

# Some candidates, and whose expression profile each miRNA has: its own, or a swapped one.
Block = tuple[list[Module], np.ndarray]


@dataclass(frozen=True)
class Evidence:
    predicted: csr_array  # miRNAs x genes
    association: Association
    settings: Settings


def bootstrap_test(evidence: Evidence, block: Block) -> dict[str, np.ndarray]:
    """The paper's test: associated pairs, against those of random gene clusters of that size."""
    modules, profile_of = block
    predicted, association, settings = evidence.predicted, evidence.association, evidence.settings
    n_genes = predicted.shape[1]

    @cache
    def associated_targets(mirna: int) -> np.ndarray:
        genes = targets_of(predicted, mirna)
        correlations = association.correlations(profile_of[[mirna]], genes)[0]
        return genes[association.associated(correlations)]

    @cache
    def sets_of(size: int) -> np.ndarray:
        return random_sets(n_genes, size, settings.draws, key_of(settings.seed, "bootstrap", size))

    p_values = []
    for module in modules:
        linked = np.concatenate([associated_targets(mirna) for mirna in module.mirnas])
        counts = np.bincount(linked, minlength=n_genes)
        by_chance = counts[sets_of(len(module.genes))].sum(axis=1)
        p_values.append(settings.p_value(np.sum(by_chance >= counts[list(module.genes)].sum())))
    return {"p": np.array(p_values)}


def shuffle_test(
    evidence: Evidence, shuffles: Shuffles, most: int, block: Block
) -> dict[str, np.ndarray]:
    """The mean correlation of the predicted pairs, against shuffles of the miRNAs' samples."""
    modules, profile_of = block
    association = evidence.association
    mirnas, genes, owners = [], [], []
    for owner, module in enumerate(modules):
        for mirna, own in zip(module.mirnas, pairs_in(evidence.predicted, module), strict=True):
            targets = association.genes[:, np.array(module.genes)[own]]
            if not association.both:  # a sum of correlations is one product with a sum
                targets = targets.sum(axis=1, keepdims=True)
            genes.append(targets)
            mirnas += [profile_of[mirna]] * targets.shape[1]
            owners += [owner] * targets.shape[1]
    columns = association.mirnas[:, mirnas], np.hstack(genes), np.array(owners)
    return {"p": shuffles.p_values(*columns, association.both, most, evidence.settings.seed)}


def describe(evidence: Evidence, block: Block) -> dict[str, np.ndarray]:
    """Each module's predicted pairs, and the share of other miRNAs that fit its genes as well."""
    association = evidence.association
    pairs, specific = [], []
    for module in block[0]:
        mirnas, genes = np.array(module.mirnas), np.array(module.genes)
        inside = pairs_in(evidence.predicted, module)
        correlations = association.correlations(block[1], genes)
        rows, columns = np.nonzero(inside)
        own = correlations[mirnas[rows], columns]
        pairs.append((mirnas[rows], genes[columns], own))
        others = association.strength(np.delete(correlations, mirnas, axis=0))
        fits = (others * inside.sum(axis=0)).sum(axis=1) >= association.strength(own).sum() - 1e-9
        specific.append(fits.mean() if len(fits) else np.nan)
    mirnas, genes, correlations = map(np.concatenate, zip(*pairs, strict=True))
    return {
        "n_pairs": np.array([len(one[0]) for one in pairs]),
        "p_specific": np.array(specific),
        "mirna": mirnas,
        "gene": genes,
        "correlation": correlations,
    }
