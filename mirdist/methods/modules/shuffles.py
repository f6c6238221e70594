"""The test of a module against shuffles of its miRNAs' samples."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mirdist.kernels.resampling import shuffled_products
from mirdist.methods.keys import generator
from mirdist.methods.modules.linear import basis_of, indicators, residuals

# After this many shuffles as extreme as the data, a p-value is known to a tenth of itself.
_ENOUGH = 100
_BATCH = 1000


@dataclass(frozen=True)
class Shuffles:
    """Which rearrangements of the points are as likely as the real one, if nothing is related."""

    kind: str  # "within" conditions, "across" them, or "rotations" of a few means
    strata: np.ndarray  # points keep their stratum
    subjects: np.ndarray
    covariates: np.ndarray

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """Subjects that can change places, as matrices of their points, one subject a row."""
        points = defaultdict(list)
        for point in np.argsort(self.strata, kind="stable"):
            points[self.subjects[point]].append(point)
        alike = defaultdict(list)
        for own in points.values():
            alike[tuple(self.strata[own])].append(own)
        return [np.array(group) for group in alike.values()]

    @property
    def count(self) -> int | None:
        """How many different shuffles there are; None if there are over a million."""
        total = math.prod(math.factorial(len(group)) for group in self.groups)
        if self.kind == "across":
            total *= math.prod(math.factorial(g.shape[1]) ** len(g) for g in self.groups)
        return None if self.kind == "rotations" or total > 10**6 else total

    @cached_property
    def _fixed(self) -> np.ndarray:
        return basis_of(indicators(self.strata))

    @cached_property
    def _nuisance(self) -> np.ndarray:
        return basis_of(self.covariates, beyond=self._fixed)

    def orders(self, random: np.random.Generator, count: int) -> np.ndarray:
        orders = np.empty((count, len(self.strata)), np.int64)
        for group in self.groups:
            moved = group[np.argsort(random.random((count, len(group))), axis=1)]
            if self.kind == "across" and group.shape[1] > 1:
                moved = np.take_along_axis(moved, np.argsort(random.random(moved.shape)), axis=2)
            orders[:, group.ravel()] = moved.reshape(count, -1)
        return orders

    def p_values(
        self,
        mirnas: np.ndarray,
        genes: np.ndarray,
        owners: np.ndarray,
        both: bool,
        most: int,
        seed: int,
    ) -> np.ndarray:
        """(b + 1) / (B + 1) for each owner, numbered from 0 in ascending order.

        Its statistic sums, over its columns, the product of miRNA and gene: minus that, or its
        size if `both`. B is `most`, or fewer once the p-value is plainly large.
        """

        def statistic(products: np.ndarray, owners: np.ndarray) -> np.ndarray:
            firsts = np.flatnonzero(np.diff(owners, prepend=-1))
            return np.add.reduceat(np.abs(products) if both else -products, firsts, axis=-1)

        overall = statistic((mirnas * genes).sum(axis=0), owners)
        basis = np.hstack([self._fixed, self._nuisance])
        mirnas, genes = residuals(mirnas, basis), residuals(genes, basis)
        observed = statistic((mirnas * genes).sum(axis=0), owners)
        extreme, drawn = np.zeros((2, len(observed)), np.int64)
        done = 0
        while done < most and (live := extreme < _ENOUGH).any():
            count = min(_BATCH if done else _BATCH // 4, most - done)
            random, columns = generator(seed, "shuffles", self.kind, done), live[owners]
            draw = self._rotated if self.kind == "rotations" else self._shuffled
            products = draw(mirnas[:, columns], genes[:, columns], random, count)
            extreme[live] += (statistic(products, owners[columns]) >= observed[live] - 1e-9).sum(0)
            done += count
            drawn[live] = done
        # Pairs that fall together within conditions but rise together overall are no module.
        return np.where((overall > 0) | (self.kind != "within"), (extreme + 1) / (drawn + 1), 1.0)

    def _shuffled(
        self, mirnas: np.ndarray, genes: np.ndarray, random: np.random.Generator, count: int
    ) -> np.ndarray:
        orders, mirnas = self.orders(random, count), np.ascontiguousarray(mirnas)

        def products(others: np.ndarray) -> np.ndarray:
            sums = np.zeros((count, mirnas.shape[1]))
            shuffled_products(mirnas, np.array(others, order="C"), orders, sums)
            return sums

        found = products(genes)
        if self._nuisance.size:
            # Freedman and Lane: the covariates are fitted again, and take part of a shuffle.
            terms = (np.broadcast_to(term[:, None], mirnas.shape) for term in self._nuisance.T)
            lost = sum(products(term) ** 2 for term in terms)
            found /= np.sqrt(np.maximum(1 - lost / np.maximum((mirnas**2).sum(0), 1e-30), 1e-12))
        return found

    def _rotated(
        self, mirnas: np.ndarray, genes: np.ndarray, random: np.random.Generator, count: int
    ) -> np.ndarray:
        fitted = np.hstack([self._fixed, self._nuisance])
        free = np.linalg.qr(fitted, mode="complete")[0][:, fitted.shape[1] :]
        turns, triangles = np.linalg.qr(random.standard_normal((count, *[free.shape[1]] * 2)))
        turns *= np.sign(np.diagonal(triangles, axis1=1, axis2=2))[:, None]
        outer = (free.T @ genes)[:, None] * (free.T @ mirnas)
        return turns.reshape(count, -1) @ outer.reshape(-1, mirnas.shape[1])
