"""Mean Levenshtein distance: how many characters must be inserted, deleted or replaced."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Cells = NDArray[np.object_]
Weights = NDArray[np.float64] | None

LONGEST = 10_000  # Much longer predictions could use up the time that scoring may take.


def score(y_true: Cells, y_pred: Cells, sample_weight: Weights = None) -> float:
    rows = [distance(true, pred) for true, pred in zip(y_true, y_pred, strict=True)]
    return float(np.average(rows, weights=sample_weight))


def check(y_pred: Cells) -> None:
    """Students see this error."""
    longest = max(y_pred, key=len)
    if len(longest) > LONGEST:
        raise ValueError(
            f"A prediction may have {LONGEST:,} characters, but the one that begins"
            f" {longest[:40]!r} has {len(longest):,}."
        )


@lru_cache(maxsize=100_000)  # Intervals score the same rows many times.
def distance(true: str, pred: str) -> int:
    """The usual table of distances, a whole column at a time (Myers' bit-vector algorithm).

    The table has a row for each character of `pred`, and a column for each of `true`. Neighbours
    differ by at most 1, so two integers hold a column: their bits say where it rises and falls.
    """
    places: dict[str, int] = {}
    for place, character in enumerate(pred):
        places[character] = places.get(character, 0) | (1 << place)
    all_rows = (1 << len(pred)) - 1
    rises = all_rows  # The first column is 0, 1, 2 and so on.
    falls = 0
    for character in true:
        equal = places.get(character, 0)
        # These cells are the same as their upper left neighbour.
        same = (((equal & rises) + rises) ^ rises) | equal | falls
        # These are more, or less, than their left neighbour. The top cell is always more.
        more = ((falls | ~(same | rises)) << 1) | 1
        less = (rises & same) << 1
        rises = (less | ~(same | more)) & all_rows
        falls = more & same & all_rows
    # The last column begins at len(true), and ends at the distance.
    return len(true) + rises.bit_count() - falls.bit_count()
