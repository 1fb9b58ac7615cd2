"""A confusion matrix in which no class, true or predicted, singles out a few rows."""

from dataclasses import dataclass

import numpy as np

from scoring.weights import Floats, Indices

CLASS_ROWS = 20
ROUNDING = 5  # rows


@dataclass(frozen=True)
class Confusion:
    classes: tuple[str, ...]  # rare ones are merged into the last, as "a + b"
    counts: tuple[tuple[int, ...], ...]  # [true class][predicted class]
    precision: tuple[float, ...]
    recall: tuple[float, ...]
    f1: tuple[float, ...]


def confusion(y: Floats, p: Floats, names: tuple[str, ...]) -> Confusion | None:
    """None when merging the rare classes would leave only one."""
    true, predicted = y.astype(np.intp), p.astype(np.intp)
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
    actual, claimed = _rounded(counts.sum(axis=1)), _rounded(counts.sum(axis=0))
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
