"""The rows of a test set that a score rests on: all of them, the public or the private ones."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scoring import packing, rounding
from scoring.custom import calls
from scoring.metrics import Floats, Metric, Values
from scoring.refusal import Refusal
from scoring.task import Labels
from scoring.weights import Equal, Indices, Table, Weighted, Weights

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
        self.row_weights = None if labels.weights is None else self.select(labels.weights)
        # Units are what is split and resampled: clusters if there are any, otherwise rows.
        self.units = np.arange(self.rows)
        if labels.clusters is not None:
            clusters = labels.clusters if mask is None else labels.clusters[mask]
            # Clusters are numbered by first row, so that nothing depends on what they are called.
            _, first, inverse = np.unique(clusters, return_index=True, return_inverse=True)
            self.units = first.argsort().argsort()[inverse]
        self.unit_count = int(self.units.max(initial=-1)) + 1

    def select(self, values: Values) -> Values:
        """This part's rows of a prediction for the whole test set."""
        return values if self._index is None else values.take(self._index, axis=0)

    @cached_property
    def perfect(self) -> Values:
        """The prediction for these rows that has no error."""
        if self.task.columns == 1 or self.task.has_several_targets:
            return self.y
        one_hot: Floats = np.eye(self.task.columns)[self.y.astype(np.intp)]
        return one_hot

    @cached_property
    def tolerance(self) -> Floats:
        """How far rounding may move each number of the perfect prediction."""
        if self.metric.takes == "values":
            return np.apply_along_axis(rounding.tolerance, 0, self.y)
        return np.broadcast_to(rounding.SINGLE, self.perfect.shape)

    def is_perfect(self, values: Values) -> bool:
        """Whether a prediction for the whole test set has only rounding error on these rows."""
        return self.scored(values) is self.perfect

    def scored(self, values: Values) -> Values:
        """The rows as they are scored. A prediction with only rounding error counts as perfect."""
        own = self.select(values)
        if packing.is_text(own):
            return self.perfect if np.array_equal(own, self.perfect) else own
        return self.perfect if rounding.alike(own, self.perfect, self.tolerance) else own

    def score(self, values: Values, metric: Metric | None = None) -> float:
        """The exact score on this part of a prediction for the whole test set.

        `metric` is one of the task's `also`. A custom metric may raise `Failure`.
        """
        return self.score_own(self.scored(values), metric)

    def score_own(self, own: Values, metric: Metric | None = None) -> float:
        """The same, for a prediction of only these rows."""
        metric = metric or self.metric
        if metric.takes != self.metric.takes:
            own = self._likeliest(own)
        if metric.is_custom:
            return calls.score(metric, self.task, self.y, own, self.row_weights)
        return float(metric.under(self._weighted(Equal(self.rows)), self.y, own[None])[0, 0])

    def under(self, weights: Weights, predictions: Floats) -> Floats:
        """A built-in metric's score of several predictions of these rows, under each set."""
        return self.metric.under(self._weighted(weights), self.y, predictions)

    def resample(self, draws: Table, own: Values) -> Floats:
        """A custom metric's score of one prediction of these rows on each resample, or NaN."""
        return calls.resample(self.metric, self.task, self.y, own, self.row_weights, draws)

    @property
    def has_losses(self) -> bool:
        """Whether a lower sum of `losses` is always a better score."""
        several = self.task.has_several_targets
        return self.metric.is_mean_loss if several else self.metric.losses is not None

    def losses(self, predictions: Floats) -> Floats:
        """Each row's loss in several predictions of these rows, as (files, rows)."""
        assert self.metric.losses is not None
        if self.task.has_several_targets:
            flat = self.metric.losses(
                self.y.reshape(1, -1), predictions.reshape(len(predictions), -1)
            )
            losses: Floats = flat.reshape(predictions.shape).mean(axis=2)
        else:
            losses = self.metric.losses(self.y[None], predictions)
        if self.row_weights is not None:
            losses *= self.row_weights / self.row_weights.mean()
        return losses

    def bundles(self, at_most: int, seed: int) -> Indices:
        """Each row's unit, after dealing the units at random into at most so many bundles.

        Bundles of independent units are independent too, so resampling them measures the same
        uncertainty, at a cost that does not grow with the test set.
        """
        if self.unit_count <= at_most:
            return self.units
        return np.random.default_rng(seed).permutation(self.unit_count)[self.units] % at_most

    def _weighted(self, weights: Weights) -> Weights:
        return weights if self.row_weights is None else Weighted(weights, self.row_weights)

    def _likeliest(self, probabilities: Floats) -> Floats:
        """The classes that probabilities predict. A tie goes to the earlier, as in scikit-learn."""
        found = probabilities > 0.5 if len(self.task.classes) == 2 else probabilities.argmax(axis=1)
        return found.astype(np.float64)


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


def one_number_a_row(y: Values) -> Floats:
    """What to sort rows by to put like labels together: a text's place, or the first target."""
    first = y if y.ndim == 1 else y[:, 0]
    if packing.is_text(first):
        return np.unique(first, return_inverse=True)[1].astype(np.float64)
    return first


def _stratified(part: Part, count: int, rng: "np.random.Generator") -> Mask:
    """Line the units up by label, then by size, then by chance, and take them at even steps."""
    sizes = np.bincount(part.units)
    label = np.bincount(part.units, one_number_a_row(part.y)) / sizes
    if not part.task.classes:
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
