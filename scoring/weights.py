"""Sets of row weights. A score, a resample and a left-out row differ only in these.

A unit is some rows that always share one weight, such as a cluster.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class Weights(Protocol):
    """Several sets of weights, each with one weight a row."""

    def mean(self, x: NDArray[Any]) -> Floats:
        """The mean of each line of x under each set: (lines, rows) in, (lines, sets) out."""

    def spelled_out(self) -> tuple[Floats, Indices]:
        """The weights as (sets, units) and each row's unit, for a metric that is not a mean."""

    @property
    def factors(self) -> Floats | None:
        """What each row's weight must still be multiplied by, after `spelled_out`."""


class Equal:
    """One set, in which every row counts once."""

    factors = None

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def mean(self, x: NDArray[Any]) -> Floats:
        total: Floats = x.sum(axis=1, keepdims=True)
        return total / self.rows

    def spelled_out(self) -> tuple[Floats, Indices]:
        return np.ones((1, 1)), np.zeros(self.rows, dtype=np.intp)


class Table:
    """Any weights, as (sets, units). `units` has the unit of each row."""

    factors = None

    def __init__(self, table: Floats, units: Indices) -> None:
        self.table = table
        self.units = units
        self.totals: Floats = table @ np.bincount(units).astype(np.float64)

    def mean(self, x: NDArray[Any]) -> Floats:
        return unit_sums(x, self.units) @ self.table.T / self.totals

    def spelled_out(self) -> tuple[Floats, Indices]:
        return self.table, self.units


class LeftOut:
    """One set for each unit, in which all other rows count once: the jackknife."""

    factors = None

    def __init__(self, units: Indices) -> None:
        self.units = units
        self.totals = len(units) - np.bincount(units)

    def mean(self, x: NDArray[Any]) -> Floats:
        sums = unit_sums(x, self.units)
        others: Floats = sums.sum(axis=1, keepdims=True) - sums
        return others / self.totals

    def spelled_out(self) -> tuple[Floats, Indices]:
        return 1 - np.eye(len(self.totals)), self.units


class Weighted:
    """Other sets, times the weight that the labels give each row."""

    def __init__(self, sets: Weights, factors: Floats) -> None:
        self.sets = sets
        self.factors = factors
        self.totals = sets.mean(factors[None])

    def mean(self, x: NDArray[Any]) -> Floats:
        return self.sets.mean(x * self.factors) / self.totals

    def spelled_out(self) -> tuple[Floats, Indices]:
        return self.sets.spelled_out()


def unit_sums(x: NDArray[Any], units: Indices) -> Floats:
    """(lines, rows) in, (lines, units) out."""
    return np.array([np.bincount(units, line) for line in x], dtype=np.float64)
