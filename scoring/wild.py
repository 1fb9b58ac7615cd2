"""Paired comparisons that a few wild predictions cannot blur.

One huge loss adds as much to the standard error of a difference as to the difference itself. A
t-test then never gets past 1 standard error, however the other rows went. Capping the largest
losses of the worse side can only flatter it, so if it is still clearly worse, it is worse.

`gaps` has a line for each pair and a column for each unit, with the worse side's loss minus the
better side's. A bound is the least that a line's sum could plausibly be, at `critical` standard
errors. The pair is told apart if it is above 0.
"""

import numpy as np

from scoring.weights import Floats

FEWEST_UNITS = 6  # Winning on each of 5 rows happens by chance more than 1 time in 20.
CAPPED = (1, 4, 16, 64)  # So many of the largest gaps are capped in turn, up to a quarter of all.
DISCOUNT = 0.025  # This is one tail of a 95% interval.


def capped_bound(gaps: Floats, critical: Floats) -> Floats:
    """Cap more and more gaps until the bound is above 0. It is -inf if no cap can help."""
    bounds = np.full(len(gaps), -np.inf)
    units = gaps.shape[1]
    lines = np.flatnonzero(np.count_nonzero(gaps > 0, axis=1) >= FEWEST_UNITS)
    capped = gaps[lines]
    totals, errors = _total_and_error(capped)
    for count in CAPPED:
        # A lower cap takes more from the sum than from the margin, unless one gap dominates.
        helps = (totals > 0) & (critical[lines] * capped.max(axis=1) > errors)
        helps &= bounds[lines] <= 0
        if not helps.any():
            break
        lines = lines[helps]
        capped = capped[helps]
        place = units - 1 - min(count, units // 4)
        capped = np.minimum(capped, np.partition(capped, place, axis=1)[:, place, None])
        totals, errors = _total_and_error(capped)
        # Capped units say nothing of the spread, so the margin grows, as in a winsorised t-test.
        margins = critical[lines] * errors * (units - 1) / (place - 1)
        bounds[lines] = np.maximum(bounds[lines], totals - margins)
    return bounds


def discounted_bound(gaps: Floats, critical: Floats, caps: Floats) -> Floats:
    """A bound that counts what exceeds each line's cap at a fortieth of its size.

    A row that came up once may be rare, but it is not impossible. By Markov's inequality, the
    excess is more than 40 times its expected value at most 1 time in 40.
    """
    capped = np.minimum(gaps, caps[:, None])
    totals, errors = _total_and_error(capped)
    bounds: Floats = totals - critical * errors + DISCOUNT * (gaps - capped).sum(axis=1)
    return bounds


def _total_and_error(lines: Floats) -> tuple[Floats, Floats]:
    """The sum of each line, and its standard error."""
    units = lines.shape[1]
    totals = lines.sum(axis=1)
    centred = lines - totals[:, None] / units
    # Unscaled squares could overflow.
    scales = np.maximum(centred.max(axis=1), -centred.min(axis=1))
    centred /= np.where(scales > 0, scales, 1.0)[:, None]
    squares = np.einsum("lu,lu->l", centred, centred)
    return totals, scales * np.sqrt(squares * units / (units - 1))
