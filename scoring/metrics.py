"""The metrics, each defined once, as its value under row weights.

A formula takes the labels `y` as (1, rows), predictions `p` as (files, rows) or, for multiclass
probabilities, (files, rows, classes), and sets of weights `w`. It returns (files, sets), all
finite. Scores, intervals and the Ladder call it with different weights. To add a metric, write
its formula and give it a line in METRICS. If it only depends on the mean of a loss for each row,
name that loss too, so that comparisons can see past wild predictions.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from scoring.custom.functions import Function
from scoring.weights import Equal, Weights
from scoring.weights import Floats as Floats

Takes = Literal["probabilities", "classes", "values", "text"]
Values = NDArray[Any]  # These are floats or, for a metric that takes text, strings as objects.
Formula = Callable[[Floats, Floats, Weights], Floats]
Losses = Callable[[Floats, Floats], Floats]

EPS = float(np.finfo(np.float64).eps)
BLOCK = 2**17  # row weights at a time for ROC AUC: few enough to stay in the processor's cache


@dataclass(frozen=True)
class Metric:
    name: str
    title: str  # as it reads in the middle of a sentence
    takes: Takes
    formula: Formula | Function
    higher_is_better: bool = False
    binary_only: bool = False
    from_means: bool = True  # False if the formula needs `w.spelled_out()`, which is slower
    # Each row's loss as (files, rows), never negative, if a lower mean is always a better score.
    losses: Losses | None = None
    is_mean_loss: bool = False  # The score is the mean of those losses itself.
    ranks_only: bool = False  # Only the order of the predictions matters, as for ROC AUC.
    of_clusters: bool = False  # Only which rows share a prediction matters, not what it is called.

    @property
    def is_custom(self) -> bool:
        """Whether it is scikit-learn's or the instructor's, and so can be slow, or fail."""
        return isinstance(self.formula, Function)

    def under(self, weights: Weights, y: Floats, predictions: Floats) -> Floats:
        """The score of each of several predictions under each set of weights."""
        assert not isinstance(self.formula, Function), "a part calls these, in worker processes"
        if y.ndim == 1:
            return self.formula(y[None], predictions, weights)
        # Several targets are averaged. Yes-or-no targets are the classes of a macro F1.
        formula = _f1 if self.formula is _f1_macro and y.max() == 1 else self.formula
        each = [formula(y[None, :, t], predictions[..., t], weights) for t in range(y.shape[1])]
        average: Floats = np.mean(each, axis=0)
        return average

    def score(self, y: Floats, prediction: Floats) -> float:
        return float(self.under(Equal(len(y)), y, prediction[None])[0, 0])


def _log_losses(y: Floats, p: Floats) -> Floats:
    if p.ndim == 2:
        given = p - (1 - y)  # Up to its sign, this is the probability given to the true class.
        np.abs(given, out=given)
    else:
        given = np.take_along_axis(p, y.astype(np.intp)[..., None], axis=2)[..., 0]
    given.clip(EPS, 1 - EPS, out=given)
    np.log(given, out=given)
    return np.negative(given, out=given)


def _squared_errors(y: Floats, p: Floats) -> Floats:
    if p.ndim == 2:
        return np.square(p - y)
    errors = p - (y[..., None] == np.arange(p.shape[2]))
    summed: Floats = np.einsum("frk,frk->fr", errors, errors)
    return summed


def _absolute_errors(y: Floats, p: Floats) -> Floats:
    return np.abs(p - y)


def _mean_of(losses: Losses, y: Floats, p: Floats, w: Weights) -> Floats:
    return w.mean(losses(y, p))


def _mean_loss(name: str, title: str, takes: Takes, losses: Losses) -> Metric:
    return Metric(name, title, takes, partial(_mean_of, losses), losses=losses, is_mean_loss=True)


def _roc_auc(y: Floats, p: Floats, w: Weights) -> Floats:
    """The share of (positive, negative) pairs in the right order, with half for a tie."""
    table, units = w.spelled_out()
    positive_rows = np.flatnonzero(y == 1)
    negative_rows = np.flatnonzero(y == 0)
    step = max(1, BLOCK // y.size)
    scores = np.empty((len(p), len(table)))
    for line, out in zip(p, scores, strict=True):
        positives = positive_rows[line[positive_rows].argsort()]
        negatives = negative_rows[line[negative_rows].argsort()]
        below = line[negatives].searchsorted(line[positives], "left")
        not_above = line[negatives].searchsorted(line[positives], "right")
        positive_units = units[positives]
        negative_units = units[negatives]
        for start in range(0, len(table), step):
            block = table[start : start + step].T.copy()
            running = np.zeros((len(negatives) + 1, block.shape[1]))
            negative_weights = block.take(negative_units, axis=0)
            weights = block.take(positive_units, axis=0)
            if w.factors is not None:
                negative_weights *= w.factors[negatives, None]
                weights *= w.factors[positives, None]
            negative_weights.cumsum(axis=0, out=running[1:])
            beaten = running.take(below, axis=0) + running.take(not_above, axis=0)
            wins = np.einsum("rs,rs->s", weights, beaten) / 2
            pairs = np.einsum("rs->s", weights) * running[-1]
            # With one class there are no pairs, and every order is as good as a coin.
            out[start : start + step] = _ratio(wins, pairs, otherwise=0.5)
    return scores


def _accuracy(y: Floats, p: Floats, w: Weights) -> Floats:
    return w.mean(p == y)


def _f1_of_class(k: float, y: Floats, p: Floats, w: Weights) -> tuple[Floats, NDArray[np.bool_]]:
    """F1 with class k as positive, and whether k is among the labels or predictions at all."""
    actual = y == k
    predicted = p == k
    either = w.mean(actual) + w.mean(predicted)
    return _ratio(2 * w.mean(actual & predicted), either, otherwise=0.0), either > 0


def _f1(y: Floats, p: Floats, w: Weights) -> Floats:
    return _f1_of_class(1, y, p, w)[0]


def _f1_macro(y: Floats, p: Floats, w: Weights) -> Floats:
    total = np.zeros((1, 1))
    classes = np.zeros((1, 1))
    highest = int(y.max())
    for k in (*range(highest + 1), *np.unique(p[p > highest])):
        f1, present = _f1_of_class(k, y, p, w)
        total = total + f1
        classes = classes + present
    return total / classes


def _mse(y: Floats, p: Floats, w: Weights) -> Floats:
    return w.mean(_squared_errors(y, p))


def _rmse(y: Floats, p: Floats, w: Weights) -> Floats:
    return np.sqrt(_mse(y, p, w))


def _r2(y: Floats, p: Floats, w: Weights) -> Floats:
    error = _mse(y, p, w)
    centred = y - y.mean()
    square = w.mean(np.square(centred))
    variance = square - np.square(w.mean(centred))
    constant = variance <= 1e-12 * square  # A variance this small is only rounding error.
    # Huge errors against a tiny variance would overflow, so R² stops at -1e250.
    unexplained = _ratio(error, np.maximum(variance, 1e-250 * error), otherwise=0.0)
    # On constant labels R² is 1 or 0, as in scikit-learn.
    return np.where(constant, error == 0, 1 - unexplained)


def _ratio(top: Floats, bottom: Floats, otherwise: float) -> Floats:
    ratio = np.full(top.shape, otherwise)
    np.divide(top, bottom, out=ratio, where=bottom > 0)
    return ratio


METRICS = {
    metric.name: metric
    for metric in (
        _mean_loss("log_loss", "log loss", "probabilities", _log_losses),
        _mean_loss("brier", "Brier score", "probabilities", _squared_errors),
        Metric(
            "roc_auc",
            "ROC AUC",
            "probabilities",
            _roc_auc,
            higher_is_better=True,
            binary_only=True,
            from_means=False,
            ranks_only=True,
        ),
        Metric("accuracy", "accuracy", "classes", _accuracy, higher_is_better=True),
        Metric("f1", "F1", "classes", _f1, higher_is_better=True, binary_only=True),
        Metric("f1_macro", "macro F1", "classes", _f1_macro, higher_is_better=True),
        _mean_loss("mse", "mean squared error", "values", _squared_errors),
        Metric("rmse", "root mean squared error", "values", _rmse, losses=_squared_errors),
        _mean_loss("mae", "mean absolute error", "values", _absolute_errors),
        Metric("r2", "R²", "values", _r2, higher_is_better=True, losses=_squared_errors),
    )
}
