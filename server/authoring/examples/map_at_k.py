"""Mean average precision at k. A cell lists items with spaces between them, as "12 7 31".

The labels list each row's relevant items in any order, and a prediction lists its best first.
"""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Cells = NDArray[np.object_]
Weights = NDArray[np.float64] | None


def score(y_true: Cells, y_pred: Cells, k: int = 5, sample_weight: Weights = None) -> float:
    rows = [average_precision(true, pred, k) for true, pred in zip(y_true, y_pred, strict=True)]
    return float(np.average(rows, weights=sample_weight))


def check(y_pred: Cells) -> None:
    """Students see this error. Without it, a list written as "[12, 7]" would just score 0."""
    for cell in y_pred:
        items(cell)


@lru_cache(maxsize=100_000)  # Intervals score the same rows many times.
def average_precision(true: str, pred: str, k: int) -> float:
    missing = set(items(true))
    most = min(len(missing), k)
    hits = 0
    total = 0.0
    for place, item in enumerate(items(pred)[:k], 1):
        if item in missing:
            missing.remove(item)  # A repeat takes up a place, and earns nothing.
            hits += 1
            total += hits / place
    return total / most if most else 0.0


def items(cell: str) -> list[str]:
    if re.search(r"[,;|\[\]{}]", cell):
        raise ValueError(f"Put only spaces between items, as in '12 7 31', not {cell[:40]!r}.")
    # A column of floats writes 12 as 12.0.
    return [re.sub(r"\A(\d+)\.0+\Z", r"\1", item) for item in cell.split()]
