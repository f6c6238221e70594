"""The forest of docs/methods/mate.md, written slowly and plainly, with floats and whole trees.

It shares only the definition of the random draws with the kernel.
"""

import math

import numpy as np

TOLERANCE = 1e-9
WORD = 2**64 - 1


def subkey(key, counter):
    bits = (key + (counter + 1) * 0x9E3779B97F4A7C15) & WORD
    bits = ((bits ^ bits >> 30) * 0xBF58476D1CE4E5B9) & WORD
    bits = ((bits ^ bits >> 27) * 0x94D049BB133111EB) & WORD
    return bits ^ bits >> 31


def below(key, counter, limit):
    return (subkey(key, counter) >> 32) * limit >> 32


def entropy(flags):
    share = np.count_nonzero(flags) / len(flags)
    return -sum(p * math.log2(p) for p in (share, 1 - share) if p)


def best_threshold(column, labels):
    """The gain ratio and threshold of the cut with the most gain, or None."""
    values, best = np.unique(column), None
    for threshold in (values[:-1] + values[1:]) / 2:
        left = column <= threshold
        after = left.mean() * entropy(labels[left]) + (~left).mean() * entropy(labels[~left])
        gain = entropy(labels) - after
        if best is None or gain > best[0] + TOLERANCE:
            best = gain, gain / entropy(left), threshold
    return best and best[1:]


def grow(x, labels, key, tree):
    best, pool = None, list(range(x.shape[1]))
    for draw in range(len(pool) if 0 < labels.sum() < len(labels) else 0):
        if best and draw >= math.isqrt(len(pool)):
            break
        pick = draw + below(key, draw, len(pool) - draw)
        pool[draw], pool[pick] = pool[pick], pool[draw]
        found = best_threshold(x[:, pool[draw]], labels)
        if found and (best is None or found[0] > best[0] + TOLERANCE):
            best = *found, pool[draw]
    if best is None:
        return bool(tree % 2) if labels.mean() == 0.5 else bool(labels.mean() > 0.5)
    _, threshold, gene = best
    left = x[:, gene] <= threshold
    return (
        gene,
        threshold,
        grow(x[left], labels[left], subkey(key, 2**32), tree),
        grow(x[~left], labels[~left], subkey(key, 2**32 + 1), tree),
    )


def answer(node, sample):
    while isinstance(node, tuple):
        gene, threshold, left, right = node
        node = left if sample[gene] <= threshold else right
    return node


def plain_votes(x, labels, tests, key, set_key, n_trees):
    x, tests = (np.asarray(part, np.float32).astype(float) for part in (x, tests))
    votes = np.zeros(len(tests), int)
    for tree in range(n_trees):
        drawn = [below(subkey(key, tree), draw, len(x)) for draw in range(len(x))]
        root = grow(x[drawn], labels[drawn], subkey(key ^ set_key, tree), tree)
        votes += [answer(root, sample) for sample in tests]
    return votes
