"""The rows of a test set that a score rests on: all of them, the public or the private ones."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scoring import rounding
from scoring.metrics import Floats
from scoring.refusal import Refusal
from scoring.task import Labels
from scoring.weights import Indices

Mask = NDArray[np.bool_]

STRATA = 20  # A regression's labels are cut into this many strata of equal size.


class Part:
    """Some rows of a test set, or all when `mask` is None. Make it once and score many times."""

    def __init__(self, labels: Labels, mask: Mask | None = None) -> None:
        self.task = labels.task
        self.metric = labels.task.metric
        self._index = None if mask is None or mask.all() else np.flatnonzero(mask)
        self.y = self.select(labels.y)
        self.rows = len(self.y)
        # Units are what is split and resampled: clusters if there are any, otherwise rows.
        self.units = np.arange(self.rows)
        if labels.clusters is not None:
            clusters = labels.clusters if mask is None else labels.clusters[mask]
            # Clusters are numbered by first row, so that nothing depends on what they are called.
            _, first, inverse = np.unique(clusters, return_index=True, return_inverse=True)
            self.units = first.argsort().argsort()[inverse]
        self.unit_count = int(self.units.max(initial=-1)) + 1

    def select(self, values: Floats) -> Floats:
        """This part's rows of a prediction for the whole test set."""
        return values if self._index is None else values.take(self._index, axis=0)

    @cached_property
    def perfect(self) -> Floats:
        """The prediction for these rows that has no error."""
        if self.task.columns == 1:
            return self.y
        one_hot: Floats = np.eye(self.task.columns)[self.y.astype(np.intp)]
        return one_hot

    @cached_property
    def tolerance(self) -> Floats:
        """How far rounding may move each number of the perfect prediction."""
        if self.metric.takes == "values":
            return rounding.tolerance(self.y)
        return np.broadcast_to(rounding.SINGLE, self.perfect.shape)

    def is_perfect(self, values: Floats) -> bool:
        """Whether a prediction for the whole test set has only rounding error on these rows."""
        return self.scored(values) is self.perfect

    def scored(self, values: Floats) -> Floats:
        """The rows as they are scored. A prediction with only rounding error counts as perfect."""
        own = self.select(values)
        return self.perfect if rounding.alike(own, self.perfect, self.tolerance) else own

    def score(self, values: Floats) -> float:
        """The exact score on this part of a prediction for the whole test set."""
        return self.metric.score(self.y, self.scored(values))

    def bundles(self, at_most: int, seed: int) -> Indices:
        """Each row's unit, after dealing the units at random into at most so many bundles.

        Bundles of independent units are independent too, so resampling them measures the same
        uncertainty, at a cost that does not grow with the test set.
        """
        if self.unit_count <= at_most:
            return self.units
        return np.random.default_rng(seed).permutation(self.unit_count)[self.units] % at_most


def whole(labels: Labels) -> Part:
    """All rows but the ignored ones."""
    return Part(labels, _scored(labels))


def public_and_private(labels: Labels, public_mask: Mask) -> tuple[Part, Part]:
    scored = _scored(labels)
    return Part(labels, scored & public_mask), Part(labels, scored & ~public_mask)


def draw_public(labels: Labels, fraction: float, seed: int) -> Mask:
    """Which rows are public. It depends on the labels, so draw it once and keep it."""
    scored = _scored(labels)
    part = whole(labels)
    if labels.public is not None:
        public = labels.public & scored
        if not 0 < public.sum() < part.rows:
            raise Refusal(
                "bad_request",
                "Public scores need both Public and Private rows, but the Usage column marks "
                f"{public.sum():,} of {part.rows:,} scored rows as Public. Mark some of each, or "
                "remove the column to have the split drawn for you.",
            )
        return public
    count = round(fraction * part.unit_count)
    if not 0 < count < part.unit_count:
        units = "rows" if labels.clusters is None else "clusters"
        raise Refusal(
            "bad_request",
            f"Public scores need both public and private rows, but public_fraction = {fraction:g} "
            f"makes {count:,} of {part.unit_count:,} {units} public. Choose a fraction nearer to "
            f"0.5, or use a test set with more {units}.",
        )
    public = np.zeros_like(scored)
    public[scored] = _stratified(part, count, np.random.default_rng(seed))[part.units]
    return public


def _stratified(part: Part, count: int, rng: "np.random.Generator") -> Mask:
    """Line the units up by label, then by size, then by chance, and take them at even steps."""
    sizes = np.bincount(part.units)
    label = np.bincount(part.units, part.y) / sizes
    if part.metric.takes == "values":
        strata = np.sort(label).searchsorted(label) * STRATA // len(label)
    else:
        strata = np.rint(10 * label).astype(np.intp)  # A mixed cluster lies between its classes.
    line = np.lexsort((rng.random(len(sizes)), np.log2(sizes).astype(np.intp), strata))
    steps = (np.arange(count) * len(line) + rng.integers(len(line))) // count
    chosen = np.zeros(len(line), dtype=np.bool_)
    chosen[line[steps]] = True
    return chosen


def _scored(labels: Labels) -> Mask:
    return np.ones(len(labels.y), dtype=np.bool_) if labels.ignored is None else ~labels.ignored
