"""Balanced random splits, and shuffles of the labels, that keep each subject whole."""

import math

import numpy as np

from mirdist.errors import InputError

FEWEST_SUBJECTS = 3  # in each class: one to test, and two to split again
_TRIES = 200


def split(
    positive: np.ndarray,
    subjects: np.ndarray,
    test_fraction: float,
    rng: np.random.Generator,
    subjects_to_keep: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """Training and test samples, each with as many positives as negatives.

    Training keeps at least `subjects_to_keep` subjects of each class.
    """
    counts = np.zeros((subjects.max() + 1, 2), np.int64)
    np.add.at(counts, (subjects, positive.astype(np.int64)), 1)
    wanted = max(1, math.floor(counts.sum(0).min() * test_fraction + 0.5))
    for _ in range(_TRIES):
        held_out = _hold_out(counts, wanted, subjects_to_keep, rng)
        if counts[held_out].sum(0).all():
            in_test = np.bincount(held_out, minlength=len(counts))[subjects] > 0
            sides = np.flatnonzero(~in_test), np.flatnonzero(in_test)
            train, test = (_balanced(side, positive, subjects, rng) for side in sides)
            return train, test
    raise InputError(
        "The subjects cannot be split so that both classes are on both sides. Add samples, "
        "or give --subject none if the samples are independent."
    )


def _hold_out(counts: np.ndarray, wanted: int, keep: int, rng: np.random.Generator) -> list[int]:
    """Take subjects in random order, while they bring a class nearer to its wanted count."""
    order = rng.permutation(len(counts))
    spare_negative, spare_positive = (np.count_nonzero(counts, axis=0) - keep).tolist()
    lack_negative = lack_positive = wanted
    taken = []
    for subject, (negatives, positives) in zip(order.tolist(), counts[order].tolist(), strict=True):
        helps = (negatives and lack_negative > 0) or (positives and lack_positive > 0)
        if helps and spare_negative >= bool(negatives) and spare_positive >= bool(positives):
            taken.append(subject)
            lack_negative, lack_positive = lack_negative - negatives, lack_positive - positives
            spare_negative -= bool(negatives)
            spare_positive -= bool(positives)
            if lack_negative <= 0 and lack_positive <= 0:
                break
    return taken


def _balanced(
    samples: np.ndarray, positive: np.ndarray, subjects: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Under-sample the larger class, keeping as many of its subjects as possible."""
    smaller, larger = sorted((samples[positive[samples]], samples[~positive[samples]]), key=len)
    if len(smaller) == len(larger):
        return samples
    larger = rng.permutation(larger)
    is_repeat = np.ones(len(larger), bool)
    is_repeat[np.unique(subjects[larger], return_index=True)[1]] = False
    kept = larger[np.argsort(is_repeat, kind="stable")][: len(smaller)]
    return np.sort(np.concatenate([smaller, kept]))


def _mixed_subjects(positive: np.ndarray, subjects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each subject, its share of positive samples and whether it is in both classes."""
    share = np.bincount(subjects, positive) / np.bincount(subjects)
    return share, (share > 0) & (share < 1)


def shuffled(positive: np.ndarray, subjects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Subjects of one class swap labels whole; a subject in both shuffles its own."""
    share, mixed = _mixed_subjects(positive, subjects)
    share[~mixed] = rng.permutation(share[~mixed])
    labels = share[subjects] == 1
    for subject in np.flatnonzero(mixed):
        labels[subjects == subject] = rng.permutation(positive[subjects == subject])
    return labels


def smallest_p(positive: np.ndarray, subjects: np.ndarray) -> float:
    """The chance that a shuffle gives the same two groups: no test of them can do better."""
    share, mixed = _mixed_subjects(positive, subjects)
    sizes = np.bincount(subjects)
    pools = [(int((~mixed).sum()), int((share == 1).sum()))]
    pools += [(int(n), round(n * s)) for n, s in zip(sizes[mixed], share[mixed], strict=True)]
    mirrored = all(n == 2 * k for n, k in pools)
    return (1 + mirrored) / math.prod(math.comb(n, k) for n, k in pools)
