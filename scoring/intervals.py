"""95% intervals for scores and ranks, from one set of resamples that all groups share."""

import zlib

import numpy as np

from scoring.parts import Part
from scoring.weights import Floats, Indices, Table

DRAWS = 1000
BUNDLES = 2000  # With this many, bundling moves an interval less than the luck of the draws does.
FEWEST_UNITS = 6  # Winning on each of 5 rows happens by chance more than 1 time in 20.


def resamples(part: Part) -> Table:
    """How often each row is drawn in each resample. Clusters are drawn whole."""
    # The same labels always give the same draws, and students cannot work out which they were.
    seed = zlib.crc32(part.y.astype("<f8").tobytes())
    units = part.bundles(BUNDLES, seed + 1)
    count = min(part.unit_count, BUNDLES)
    table = np.empty((DRAWS, count))
    drawn = np.random.default_rng(seed).integers(count, size=table.shape, dtype=np.uint16)
    for counts, picks in zip(table, drawn, strict=True):
        counts[:] = np.bincount(picks, minlength=count)
    return Table(table, units)


def percentiles(resampled: Floats) -> tuple[Floats, Floats]:
    """The ends of the middle 95% of each line."""
    ordered = np.sort(resampled, axis=1)
    tail = DRAWS // 40
    return ordered[:, tail - 1], ordered[:, -tail]


def rank_intervals(losses: Floats, resampled: Floats, units: int) -> tuple[Indices, Indices]:
    """Each group's best and worst plausible rank (Mogstad, Romano, Shaikh and Wilhelm, 2024).

    `losses` are the shown scores, signed so that lower is better, and `resampled` has a line of
    exact scores for each. `units` is the number of independent rows or clusters behind them.
    """
    groups = len(losses)
    best = np.ones(groups, dtype=np.intp)
    worst = np.full(groups, groups)
    if units < FEWEST_UNITS or groups < 2:
        return best, worst
    spreads, noise = _standardised(resampled)
    errors = _paired_errors(spreads, noise)
    critical = _widened(_critical_values(spreads, noise, errors), units)
    for j in range(groups):
        # Equal shown scores have no gap, so they are never told apart.
        gaps = losses[j] - losses
        margins = critical[j] * errors[j]
        best[j] += np.count_nonzero(gaps > margins)
        worst[j] -= np.count_nonzero(-gaps > margins)
    return best, worst


def _standardised(resampled: Floats) -> tuple[Floats, Floats]:
    """Each line's standard deviation, and the line at mean 0 and standard deviation 1.

    Scores on one board can be hundreds of powers of ten apart, so none is squared unscaled.
    """
    noise = resampled - resampled.mean(axis=1, keepdims=True)
    scales = np.abs(noise).max(axis=1)
    noise /= _nonzero(scales)[:, None]
    spreads = np.sqrt(np.square(noise).mean(axis=1))
    noise /= _nonzero(spreads)[:, None]
    return scales * spreads, noise


def _paired_errors(spreads: Floats, noise: Floats) -> Floats:
    """The standard error of the difference between each two groups."""
    errors = noise @ noise.T / DRAWS  # Errors replace these correlations line by line.
    for spread, line in zip(spreads, errors, strict=True):
        larger = np.maximum(spread, spreads)
        own = spread / _nonzero(larger)
        other = spreads / _nonzero(larger)
        # The floor keeps rounding error between near-identical files from passing for evidence.
        line[:] = larger * np.sqrt(np.maximum(own**2 + other**2 - 2 * own * other * line, 1e-8))
    return errors


def _critical_values(spreads: Floats, noise: Floats, errors: Floats) -> Floats:
    """For each group, the 95th percentile of its largest standardised difference to any other."""
    # This loop is groups² × draws. Single precision is safe in it: the noise is of size 1 and the
    # floor on the errors holds the factors to 10,000, so a result is off by about 0.001 at most.
    single = noise.astype(np.float32)
    largest = np.zeros_like(single)
    for j in range(len(single) - 1):
        later = slice(j + 1, None)
        error = _nonzero(errors[j, later])[:, None]
        differences = (spreads[later, None] / error).astype(np.float32) * single[later]
        differences -= (spreads[j] / error).astype(np.float32) * single[j]
        np.abs(differences, out=differences)
        np.maximum(largest[j], differences.max(axis=0), out=largest[j])
        np.maximum(largest[later], differences, out=largest[later])
    return np.sort(largest, axis=1)[:, -(DRAWS // 20)].astype(np.float64)


def _widened(z: Floats, units: int) -> Floats:
    """From normal quantiles to Student's t, since a few clusters understate their own spread."""
    df = units - 1
    t = z + (z**3 + z) / (4 * df) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * df**2)
    widened: Floats = t * np.sqrt(units / df)
    return widened


def _nonzero(divisors: Floats) -> Floats:
    return np.where(divisors > 0, divisors, 1.0)
