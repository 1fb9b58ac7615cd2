"""95% intervals for scores and ranks, from one set of resamples that all groups share."""

import math
import zlib
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from scoring import packing, rounding, wild
from scoring.board import shown
from scoring.parts import Part
from scoring.weights import Floats, Indices, Table

DRAWS = 1000
FEW_DRAWS = 64  # A custom metric is called for each resample, so it gets only so many.
BUNDLES = 2000  # With this many, bundling moves an interval less than the luck of the draws does.
NORMAL = 1.96  # A 95% interval reaches so many standard errors each way.
MANY_UNITS = 16  # With fewer, plain percentiles give intervals that are far too narrow.
PEAKS = 16  # With more wild values than this, the plain test sees them.
DOMINANT_SHARE = 0.85  # Units that make up this share of a standard error dominate it.
OUTLIER_RATIO = 10  # A loss this many times anyone else's worst is an outlier.
SPREAD_RATIO = 2  # A score with this many times another's spread dominates their difference.


@dataclass(frozen=True)
class Losses:
    """For a metric with a loss for each row, what each group lost on each unit of the resamples."""

    by_unit: Floats  # A group with only a stored score has NaN.
    ordinary: float  # A row costs this much on average when the mean label is predicted.

    @cached_property
    def worst(self) -> Floats:
        """Each group's largest loss on one unit, or an ordinary loss if that is more."""
        worst: Floats = np.fmax(self.by_unit.max(axis=1), self.ordinary)
        return worst


@dataclass(frozen=True)
class Comparison:
    """The least by which each group plausibly trails, and leads, each other one.

    Line j holds for all of group j's rivals at once. A number above 0 tells two groups apart.
    """

    trails: Floats
    leads: Floats

    def rank_intervals(self) -> tuple[Indices, Indices]:
        """Each group's best and worst plausible rank."""
        best = 1 + np.count_nonzero(self.trails > 0, axis=1)
        worst = len(self.leads) - np.count_nonzero(self.leads > 0, axis=1)
        return best, worst


def resamples(part: Part, draws: int = DRAWS) -> Table:
    """How often each row is drawn in each resample. Clusters are drawn whole."""
    # The same labels always give the same draws, and students cannot work out which they were.
    seed = zlib.crc32(packing.as_bytes(part.y))
    units = part.bundles(BUNDLES, seed + 1)
    count = min(part.unit_count, BUNDLES)
    table = np.empty((draws, count))
    drawn = np.random.default_rng(seed).integers(count, size=table.shape, dtype=np.uint16)
    for counts, picks in zip(table, drawn, strict=True):
        counts[:] = np.bincount(picks, minlength=count)
    return Table(table, units)


def deviations(few: Floats) -> Floats | None:
    """How far a few resampled scores lie from their mean, scaled to a standard error's length.

    A resample with no score counts as the mean. None if most have none.
    """
    known = np.isfinite(few)
    if 2 * known.sum() < len(few):
        return None
    centred: Floats = np.where(known, few - few[known].mean(), 0.0) / np.sqrt(known.sum() - 1)
    return centred


def multiplied(score: float, few: Floats) -> Floats | None:
    """As many draws as a built-in metric gets, from a few. Lower scores must be the better ones.

    Each draw is a random mix of the few, the same mix for every group. So the draws are normal,
    with the spreads and the correlations between groups that the few resamples showed.
    """
    centred = deviations(few)
    if centred is None:
        return None
    allowance = widened(np.array([NORMAL]), FEW_DRAWS)[0] / NORMAL
    draws: Floats = score + allowance * centred @ _mixes()
    # A wild value gives a long tail on the bad side only, which normal draws would mirror.
    least, quartile = np.nanquantile(few, [0, 0.25])
    return draws.clip(min=min(score, least) - (quartile - least))


@cache
def _mixes() -> Floats:
    """They are made orthogonal, so that the draws add no luck of their own to a spread."""
    basis, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(DRAWS, FEW_DRAWS)))
    mixes: Floats = np.sqrt(DRAWS) * basis.T
    return mixes


def percentiles(resampled: Floats, units: int) -> tuple[Floats, Floats]:
    """The ends of the middle 95% of each line, or of more if there are few rows or clusters."""
    ordered = np.sort(resampled, axis=1)
    tail = DRAWS // 40
    if units < MANY_UNITS:
        # A few units understate their own spread, so the ends move out as far as Student's t.
        reach = widened(np.array([NORMAL]), units)[0]
        tail = max(1, round(DRAWS * math.erfc(reach / math.sqrt(2)) / 2))
    return ordered[:, tail - 1], ordered[:, -tail]


def compare(
    scores: Floats,
    resampled: Floats,
    units: int,
    losses: Losses | None = None,
    *,
    may_be_wild: bool = False,
) -> Comparison:
    """Compare all groups in pairs (Mogstad, Romano, Shaikh and Wilhelm, 2024).

    `scores` are exact, and signed so that lower is better. `resampled` has a line for each.
    `units` is the number of independent rows or clusters behind them. `may_be_wild` is for a metric
    that has no `losses` to look at, and may still be one of unbounded errors.
    """
    groups = len(scores)
    if units < wild.FEWEST_UNITS or groups < 2:
        return Comparison(np.zeros((groups, groups)), np.zeros((groups, groups)))
    gaps = scores[:, None] - scores
    # Scores that are shown as equal, or differ by rounding error, are never told apart.
    seen = np.array([shown(score) for score in scores])
    gaps[seen[:, None] == seen] = 0
    for line, score in zip(gaps, scores, strict=True):
        line[np.abs(line) <= rounding.SINGLE * np.maximum(abs(score), np.abs(scores))] = 0
    spreads, noise = _standardised(resampled)
    errors = _paired_errors(spreads, noise)
    critical = widened(_critical_values(spreads, noise, errors), units)
    least = None if losses is None else _past_wild_values(gaps, errors, critical, losses)
    # A table of pairs takes 72 MB at 3,000 groups, so each is written over one that is done with.
    margins = np.multiply(errors, critical[:, None], out=errors)
    trails = gaps - margins
    if least is not None:
        np.maximum(trails, least, out=trails)
    if least is not None or may_be_wild:
        _raise_to_gaps_between_intervals(trails, gaps, resampled, spreads, units)
    leads = np.negative(np.add(gaps, margins, out=margins), out=margins)
    if least is not None:
        np.maximum(leads, least.T, out=leads)
    # The winner's rank interval must not hold a place behind a group that surely trails it.
    first = seen == seen.min()
    leads[first] = np.maximum(leads[first], trails.T[first])
    return Comparison(trails, leads)


def certain_share(losses: Losses, worse: int, better: Indices, critical: Floats) -> Floats:
    """The share of its gap to each better one that a group keeps even if wild values were luck."""
    rivals = losses.by_unit[better]
    gaps = losses.by_unit[worse] - rivals
    bounds = wild.capped_bound(gaps, critical)
    # If others have such values too, anyone might, and a rival without one may only be lucky.
    if losses.worst[worse] > OUTLIER_RATIO * np.delete(losses.worst, worse).max():
        bounds = np.maximum(bounds, wild.discounted_bound(gaps, critical, losses.worst[better]))
    is_sure = bounds > rounding.SINGLE * rivals.sum(axis=1)
    return np.where(is_sure, bounds, 0.0) / _nonzero(gaps.sum(axis=1))


def _raise_to_gaps_between_intervals(
    trails: Floats, gaps: Floats, resampled: Floats, spreads: Floats, units: int
) -> None:
    """A group trails a much steadier one by at least the gap between their score intervals.

    Such a comparison rests on the unsteady group's own luck, however many rivals there are, so
    its best rank needs no allowance for their number.
    """
    lows, highs = percentiles(resampled, units)
    for line, own_gaps, spread, low in zip(trails, gaps, spreads, lows, strict=True):
        applies = (own_gaps > 0) & (spread > SPREAD_RATIO * spreads)
        np.maximum(line, np.where(applies, low - highs, 0.0), out=line)


def _past_wild_values(gaps: Floats, errors: Floats, critical: Floats, losses: Losses) -> Floats:
    """The least by which each group trails each other one whose lead its wild values blur."""
    least = np.zeros_like(gaps)
    totals = losses.by_unit.sum(axis=1)
    excess = losses.by_unit - np.fmin.reduce(losses.by_unit)
    peak_units = excess.argpartition(-min(PEAKS, excess.shape[1]), axis=1)[:, -PEAKS:]
    peaks = np.take_along_axis(excess, peak_units, axis=1)
    for j, own in enumerate(excess):
        strict = np.maximum(critical[j], critical)
        undecided = (gaps[j] > 0) & (gaps[j] <= strict * errors[j]) & (totals[j] > totals)
        better = np.flatnonzero(undecided)
        # Two quick checks save most of the time. The group's own peaks must dominate the error,
        # and its gap must outweigh the rival's peaks, which no cap takes out of the error.
        behind = totals[j] - totals[better]
        lost = _norms(peaks[j] - excess[np.ix_(better, peak_units[j])], behind)
        won = _norms(peaks[better] - own[peak_units[better]], behind)
        # R² also moves with the labels' variance, which can make its error exceed a wild gap.
        is_dominated = lost > DOMINANT_SHARE * np.minimum(errors[j, better] / gaps[j, better], 1)
        better = better[is_dominated & (strict[better] * won < 1)]
        if len(better):
            share = certain_share(losses, j, better, strict[better])
            least[j, better] = share * gaps[j, better]
    return least


def _norms(lines: Floats, scales: Floats) -> Floats:
    """The Euclidean length of each line's positive part, as a multiple of its scale."""
    with np.errstate(over="ignore"):
        norms: Floats = np.linalg.norm(lines.clip(min=0) / scales[:, None], axis=1)
    return norms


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


def widened(z: Floats, units: int) -> Floats:
    """From normal quantiles to Student's t, since a few clusters understate their own spread."""
    df = units - 1
    t = z + (z**3 + z) / (4 * df) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * df**2)
    widened: Floats = t * np.sqrt(units / df)
    return widened


def _nonzero(divisors: Floats) -> Floats:
    return np.where(divisors > 0, divisors, 1.0)
