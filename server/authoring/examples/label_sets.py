"""F1 for rows that have any number of labels. A cell lists them in any order, as "cat dog".

It equals scikit-learn's f1_score on a column of 0 and 1 for each label that is true or predicted
anywhere. As there, `average` is "macro", "micro", "weighted" or "samples".
"""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Cells = NDArray[np.object_]
Weights = NDArray[np.float64] | None


def score(
    y_true: Cells, y_pred: Cells, average: str = "macro", sample_weight: Weights = None
) -> float:
    weights = [1.0] * len(y_true) if sample_weight is None else sample_weight.tolist()
    trues = [labels(cell) for cell in y_true]
    preds = [labels(cell) for cell in y_pred]
    hits = [true & pred for true, pred in zip(trues, preds, strict=True)]
    if average == "samples":
        rows = [f1(*map(len, row)) for row in zip(hits, trues, preds, strict=True)]
        return float(np.average(rows, weights=weights))

    hit = totals(hits, weights)
    true = totals(trues, weights)
    pred = totals(preds, weights)
    each = {label: f1(hit[label], true[label], pred[label]) for label in sorted({*true, *pred})}
    if average == "macro":
        return share(sum(each.values()), len(each))
    if average == "weighted":
        return share(sum(each[label] * true[label] for label in each), sum(true.values()))
    if average == "micro":
        return f1(sum(hit.values()), sum(true.values()), sum(pred.values()))
    raise ValueError(f"average is macro, micro, weighted or samples, not {average!r}.")


def check(y_pred: Cells) -> None:
    """Students see this error. Without it, a set written as "[cat, dog]" would just score 0."""
    for cell in y_pred:
        labels(cell)


@lru_cache(maxsize=100_000)  # Intervals score the same rows many times.
def labels(cell: str) -> frozenset[str]:
    if re.search(r"[,;|\[\]{}]", cell):
        raise ValueError(f"Put only spaces between labels, as in 'cat dog', not {cell[:40]!r}.")
    # A column of floats writes 12 as 12.0.
    return frozenset(re.sub(r"\A(\d+)\.0+\Z", r"\1", label) for label in cell.split())


def totals(rows: list[frozenset[str]], weights: list[float]) -> dict[str, float]:
    """For each label, the weight of the rows that have it."""
    found: dict[str, float] = defaultdict(float)
    for row, weight in zip(rows, weights, strict=True):
        for label in row:
            found[label] += weight
    return found


def f1(hits: float, true: float, predicted: float) -> float:
    return share(2 * hits, true + predicted)


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
