"""Which rows are held out for testing: by class, by group, by time, or by group and time."""

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats

Rows = NDArray[np.intp]


def hold_out(
    strata: Rows,
    groups: Rows | None,
    times: Floats | None,
    fraction: float,
    rng: np.random.Generator,
) -> tuple[Rows, Rows]:
    """Training and test rows. Both are shuffled, since tables often come sorted by the target."""
    order = rng.permutation(len(strata))
    kept = np.ones(len(strata), bool)
    if times is not None:
        order = order[np.argsort(times[order], kind="stable")]
        test = _last(np.unique(times, return_inverse=True)[1], fraction)
        if groups is not None:
            # A group with rows on both sides of the cut keeps one side's, chosen by a coin.
            share = np.bincount(groups, test) / np.bincount(groups)
            kept = (rng.uniform(size=len(share)) < np.where(share % 1, 0.5, share))[groups] == test
    elif groups is not None:
        test = _last(rng.permutation(int(groups.max()) + 1)[groups], fraction)
    else:
        test = np.zeros(len(strata), bool)
        for stratum in np.unique(strata):
            rows = order[strata[order] == stratum]
            test[rows[: min(max(1, round(fraction * len(rows))), len(rows) - 1)]] = True
        order = rng.permutation(len(strata))  # again, or small classes would bunch at one end
    return order[(kept & ~test)[order]], order[(kept & test)[order]]


def _last(blocks: Rows, fraction: float) -> NDArray[np.bool_]:
    """The rows of the last blocks, as near to `fraction` of all rows as whole blocks come."""
    after = 1 - np.cumsum(np.bincount(blocks))[:-1] / len(blocks)
    return blocks > (np.abs(after - fraction).argmin() if len(after) else 0)
