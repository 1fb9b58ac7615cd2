"""What a group's report says about its errors, as coarse aggregates over many rows.

Instructors reuse test sets, and a file can be crafted to single out a row. So nothing here rests
on few rows, nothing is left out to be found by subtraction, and no figure resolves one row.
"""

import math
from dataclasses import dataclass

import numpy as np

from scoring.board import shown
from scoring.metrics import Values
from scoring.parts import Part
from scoring.weights import Floats, Indices

BINS = 10
BIN_ROWS = 50
CLASS_ROWS = 20
ROUNDING = 5  # rows


@dataclass(frozen=True)
class CalibrationBin:
    predicted: float  # the mean probability of the positive class, or of the likeliest of many
    observed: float  # the share of rows that were of that class
    rows: int


@dataclass(frozen=True)
class ResidualBin:
    predicted: float  # the mean prediction
    residual: float  # the mean of label minus prediction
    spread: float  # the residuals' standard deviation, but no more than the labels' own
    rows: int


@dataclass(frozen=True)
class Confusion:
    classes: tuple[str, ...]  # rare ones are merged into the last, as "a + b"
    counts: tuple[tuple[int, ...], ...]  # [true class][predicted class]
    precision: tuple[float, ...]
    recall: tuple[float, ...]
    f1: tuple[float, ...]


@dataclass(frozen=True)
class Diagnostics:
    """At most one of the three is given: none when there are too few rows to show any."""

    remark: str  # for the reader: how the figures were made, or why there are none
    calibration: tuple[CalibrationBin, ...] | None = None
    confusion: Confusion | None = None
    residuals: tuple[ResidualBin, ...] | None = None


def diagnose(part: Part, values: Values) -> Diagnostics:
    """The diagnostics on this part of a prediction for the whole test set."""
    y = part.y
    p = part.select(values)
    if part.metric.takes == "text" or part.metric.of_clusters or part.task.has_several_targets:
        return Diagnostics("There is no summary of errors for this kind of prediction.")
    if part.metric.takes == "classes":
        return _of_classes(y, p, part.task.classes)
    if part.rows < BIN_ROWS:
        return Diagnostics(
            f"Nothing is shown: a summary of fewer than {BIN_ROWS} rows could give labels away."
        )
    remark = (
        f"To keep the labels hidden, rows with similar predictions are merged into bins of at "
        f"least {BIN_ROWS}, and the figures are rounded."
    )
    if part.metric.takes == "values":
        remark += " A residual is the label minus the prediction."
        return Diagnostics(remark, residuals=tuple(_residuals(y[i], p[i]) for i in _bins(p)))
    if p.ndim == 2:
        remark += " Each row counts by the class that you thought likeliest."
        y = (p.argmax(axis=1) == y).astype(np.float64)
        p = p.max(axis=1)
    return Diagnostics(remark, calibration=tuple(_calibration(y[i], p[i]) for i in _bins(p)))


def _of_classes(y: Floats, p: Floats, names: tuple[str, ...]) -> Diagnostics:
    if p.max() >= len(names):
        p = p.clip(max=len(names))
        names = (*names, "(no test row's class)")
    matrix = confusion(y, p, names)
    if matrix is None:
        return Diagnostics(
            f"The confusion matrix is withheld: a class occurs or is predicted fewer than "
            f"{CLASS_ROWS} times, and its counts could give labels away."
        )
    remark = (
        f"To keep the labels hidden, counts are rounded to the nearest {ROUNDING}, and precision, "
        "recall and F1 come from rounded counts."
    )
    if len(matrix.classes) < len(names):
        remark += f" Classes that occur or are predicted fewer than {CLASS_ROWS} times are merged."
    return Diagnostics(remark, confusion=matrix)


def confusion(y: Floats, p: Floats, names: tuple[str, ...]) -> Confusion | None:
    """A confusion matrix in which no class, true or predicted, singles out a few rows.

    None when merging the rare classes would leave only one.
    """
    true = y.astype(np.intp)
    predicted = p.astype(np.intp)
    sizes = np.array([np.bincount(side, minlength=len(names)) for side in (true, predicted)])
    merged = _to_merge(sizes)
    kept = [k for k in range(len(names)) if k not in merged]
    if not kept:
        return None
    classes = [names[k] for k in kept]
    if merged:
        classes.append(" + ".join(names[k] for k in sorted(merged)))
    place = np.full(len(names), len(kept))
    place[kept] = np.arange(len(kept))
    counts = np.zeros((len(classes), len(classes)), dtype=np.intp)
    np.add.at(counts, (place[true], place[predicted]), 1)
    # Exact ratios would undo the rounding. Totals are rounded after summing, or errors that are
    # spread thinly over many classes would vanish.
    right = _rounded(counts.diagonal())
    actual = _rounded(counts.sum(axis=1))
    claimed = _rounded(counts.sum(axis=0))
    return Confusion(
        classes=tuple(classes),
        counts=tuple(map(tuple, _rounded(counts).tolist())),
        precision=_shares(right, claimed),
        recall=_shares(right, actual),
        f1=_shares(2 * right, actual + claimed),
    )


def _to_merge(sizes: Indices) -> set[int]:
    """The rare classes, and as many of the next smallest as it takes to hide them.

    `sizes` has the true and the predicted rows of each class. Leaving rare classes out instead
    would let a reader find their counts by subtraction.
    """
    merged = {k for k in range(sizes.shape[1]) if _few(sizes[:, k])}
    for k in sizes.sum(axis=0).argsort(kind="stable").tolist():
        if _few(sizes[:, list(merged)].sum(axis=1)):
            merged.add(k)
    return merged


def _few(rows: Indices) -> bool:
    return bool(((rows > 0) & (rows < CLASS_ROWS)).any())


def _rounded(counts: Indices) -> Indices:
    return (counts + ROUNDING // 2) // ROUNDING * ROUNDING


def _shares(top: Indices, bottom: Indices) -> tuple[float, ...]:
    return tuple((top / np.maximum(bottom, 1)).round(2).tolist())


def _bins(p: Floats) -> list[Indices]:
    """The rows of each bin, lowest predictions first. Equal predictions stay together."""
    order = p.argsort(kind="stable")
    changes = np.flatnonzero(np.diff(p[order])) + 1
    bins = min(BINS, len(p) // BIN_ROWS)
    cuts = [0]
    for i in range(1, bins):
        allowed = changes[(changes >= cuts[-1] + BIN_ROWS) & (changes <= len(p) - BIN_ROWS)]
        target = i * len(p) // bins
        if len(allowed) and target > cuts[-1]:
            cuts.append(int(allowed[np.abs(allowed - target).argmin()]))
    return np.split(order, cuts[1:])


def _calibration(y: Floats, p: Floats) -> CalibrationBin:
    observed = _coarse(float(y.mean()), len(y), scale=1.0)
    return CalibrationBin(round(float(p.mean()), 3), observed, len(y))


def _residuals(y: Floats, p: Floats) -> ResidualBin:
    # Without the cap, one wild prediction would make the spread a reading of that row's label.
    spread = min(float((y - p).std()), float(y.std()))
    residual = float((y - p).mean())
    scale = spread or abs(residual) or 1.0
    return ResidualBin(
        predicted=shown(float(p.mean())),
        residual=_coarse(residual, len(y), scale),
        spread=_coarse(spread, len(y), scale),
        rows=len(y),
    )


def _coarse(mean: float, rows: int, scale: float) -> float:
    """Round a mean to a step that it takes several rows to cross, each changed by `scale`."""
    least = max(scale * max(ROUNDING / rows, 0.01), 1e-100)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(m * power for m in (1, 2, 5, 10, 20) if m * power >= least)
    return shown(round(mean / step) * step)
