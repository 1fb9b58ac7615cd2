"""This challenge's metric. As it stands, it is the mean absolute error.

In challenge.toml, `takes` says what the arrays hold, `higher_is_better` gives the direction, and
`metric_title` is what pages call it. This file may import installed packages, but no other file
of the folder. Students never see it.
"""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


def score(y_true: Values, y_pred: Values, sample_weight: Values | None = None) -> float:
    """The arrays are in the labels' order. Only staff see an error that this raises.

    `metric_args` come as keyword arguments, and `sample_weight` if the labels have a Weight
    column. It is called on the public rows, on the private rows, and on many resamples for the
    intervals, so cache slow work on single rows with functools.lru_cache.
    """
    return float(np.average(np.abs(y_true - y_pred), weights=sample_weight))


# This is optional. It sees no labels, and a student whose file it refuses reads its ValueError.
#
# def check(y_pred: Values) -> None:
#     if (y_pred < 0).any():
#         raise ValueError("A price cannot be negative.")
