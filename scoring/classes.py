"""Classes as indices, which is how labels and predictions hold them.

A prediction may name a class that no test row has. Its index comes after those of the known ones.
Among words, the others are simply numbered on. Among whole numbers, the index keeps the number,
since a metric such as Cohen's kappa asks how far off it is.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.read.cells import is_number
from scoring.weights import Floats

MAX_OTHER = 1_000_000  # An unknown class that is a number may be at most this far from 0.
FEW_CLASSES = 20  # So many are never too many for labels, however few the rows.


def are_whole_numbers(classes: Sequence[str]) -> bool:
    return all(re.fullmatch(r"-?\d{1,15}", name, re.ASCII) for name in classes)


def index_of_other(numbers: Floats, known: int) -> Floats:
    """After the `known` classes come 0, -1, 1, -2 and so on."""
    return known + np.where(numbers < 0, -2 * numbers - 1, 2 * numbers)


def spelled(indices: Floats, classes: Sequence[str]) -> NDArray[Any]:
    """The classes as the labels' file has them: numbers if all of them are, or else strings."""
    whole = indices.astype(np.int64)
    if not classes:
        return whole
    beyond = whole - len(classes)
    if are_whole_numbers(classes):
        known = np.array([int(name) for name in classes]).take(whole, mode="clip")
        others = np.where(beyond % 2, -(beyond + 1) // 2, beyond // 2)
        return np.where(beyond < 0, known, others)
    if all(map(is_number, classes)):
        return np.array([*map(float, classes), np.nan]).take(whole, mode="clip")
    unknown = [f"(unknown class {n})" for n in range(1, int(beyond.max()) + 2)]
    return np.array([*classes, *unknown]).take(whole)
