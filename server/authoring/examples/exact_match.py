"""Exact match and token F1 of short answers, whatever their case, punctuation and articles.

A label may list several right answers with | between them, and the closest one counts.
An empty cell says that there is no answer.
"""

import string
from collections import Counter
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Cells = NDArray[np.object_]
Weights = NDArray[np.float64] | None

ARTICLES = {"a", "an", "the"}
NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def exact_match(y_true: Cells, y_pred: Cells, sample_weight: Weights = None) -> float:
    rows = [matches(true, pred) for true, pred in zip(y_true, y_pred, strict=True)]
    return float(np.average(rows, weights=sample_weight))


def token_f1(y_true: Cells, y_pred: Cells, sample_weight: Weights = None) -> float:
    rows = [best_f1(true, pred) for true, pred in zip(y_true, y_pred, strict=True)]
    return float(np.average(rows, weights=sample_weight))


# To rank by token F1, name it here. In challenge.toml, then change metric_title, and set
# also = ["score.py:exact_match"].
score = exact_match


@lru_cache(maxsize=100_000)  # Intervals score the same rows many times.
def matches(true: str, pred: str) -> bool:
    return words(pred) in map(words, true.split("|"))


@lru_cache(maxsize=100_000)
def best_f1(true: str, pred: str) -> float:
    return max(f1(words(answer), words(pred)) for answer in true.split("|"))


def f1(true: list[str], pred: list[str]) -> float:
    if not true and not pred:
        return 1.0
    shared = Counter(true) & Counter(pred)
    return 2 * shared.total() / (len(true) + len(pred))


def words(text: str) -> list[str]:
    plain = text.lower().translate(NO_PUNCTUATION)
    return [word for word in plain.split() if word not in ARTICLES]
