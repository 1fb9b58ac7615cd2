"""From everyone's predictions to the results of a publication, offline or on the server."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from scoring import wild
from scoring.board import DIGITS, Baseline, Entry, places, shown
from scoring.intervals import NORMAL, Comparison, certain_share, compare, percentiles, widened
from scoring.measuring import Contender, Measured, Progress, measure
from scoring.parts import Part


@dataclass(frozen=True)
class Difference:
    """A group's score minus another, with a 95% interval from the same resamples for both."""

    against: str
    kind: Literal["baseline", "winner"]
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Results:
    entries: tuple[Entry, ...]  # best first
    baselines: tuple[Baseline, ...]  # best first
    optimism: float | None
    differences: dict[str, tuple[Difference, ...]]  # by group, for its private report


def judge(
    part: Part,
    groups: Sequence[Contender],
    baselines: Sequence[Contender],
    progress: Progress | None = None,
    *,
    intervals: bool = True,
) -> Results:
    """Rank groups, given in order of upload."""
    everyone = [*groups, *baselines]
    count = len(groups)
    higher_is_better = part.metric.higher_is_better
    measured = measure(part, everyone, progress, resample=intervals)
    scores = [shown(measured.sign * score) for score in measured.exact]
    losses = measured.losses and replace(measured.losses, by_unit=measured.losses.by_unit[:count])
    comparison = compare(
        measured.exact[:count],
        measured.resampled[:count],
        measured.units,
        losses,
        may_be_wild=measured.may_be_wild,
    )
    best, worst = comparison.rank_intervals()
    ends = _score_intervals(measured, comparison)

    ranked = places(scores[:count], higher_is_better=higher_is_better)
    entries = []
    for i, rank in ranked:
        group = groups[i]
        estimate = None if group.estimate is None else shown(group.estimate)
        entry = Entry(rank, group.name, scores[i], estimate, *ends[i], also=measured.also[i])
        if measured.is_resampled[i]:
            entry = replace(
                entry,
                rank_low=int(best[i]),
                rank_high=int(worst[i]),
                tied_with_first=bool(best[i] == 1),
            )
        entries.append(entry)

    references = [count + i for i, _ in places(scores[count:], higher_is_better=higher_is_better)]
    rivals = references + [i for i, _ in ranked[:1]]
    return Results(
        entries=tuple(entries),
        baselines=tuple(
            Baseline(everyone[i].name, scores[i], *ends[i], also=measured.also[i])
            for i in references
        ),
        optimism=_optimism(entries, higher_is_better=higher_is_better),
        differences=_differences(measured, comparison, rivals),
    )


def _score_intervals(
    measured: Measured, comparison: Comparison
) -> list[tuple[float | None, float | None]]:
    """The ends of each one's interval, stretched where needed to agree with scores and ranks."""
    if measured.units < wild.FEWEST_UNITS:
        return [(None, None)] * len(measured.everyone)
    lows, highs = percentiles(measured.resampled, measured.units)
    lows = np.minimum(lows.clip(min=measured.perfect), measured.exact)
    highs = np.maximum(highs, measured.exact)
    # Ranks allow for the luck of many comparisons, and score intervals do not. A gap
    # between two intervals would claim a difference that the rank intervals deny.
    groups = len(comparison.trails)
    told_apart = comparison.trails > 0
    for j, rivals in enumerate(measured.is_resampled[:groups] & ~told_apart):
        lows[j] = highs[:groups].min(where=rivals, initial=lows[j])
    if measured.sign < 0:
        lows, highs = -highs, -lows
    return [
        (shown(low), shown(high)) if is_resampled else (None, None)
        for is_resampled, low, high in zip(measured.is_resampled, lows, highs, strict=True)
    ]


def _differences(
    measured: Measured, comparison: Comparison, rivals: list[int]
) -> dict[str, tuple[Difference, ...]]:
    """Each group against each rival, which is a baseline or the winner."""
    count = len(comparison.trails)
    groups = measured.everyone[:count]
    found: dict[str, tuple[Difference, ...]] = {group.name: () for group in groups}
    if measured.units < wild.FEWEST_UNITS:
        return found
    for k in rivals:
        kind: Literal["baseline", "winner"] = "winner" if k < count else "baseline"
        paired = measured.resampled[:count] - measured.resampled[k]
        lows, highs = percentiles(paired, measured.units)
        for j, (low, high) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
            if j == k or not measured.is_resampled[j]:
                continue
            if kind == "winner":
                least = float(comparison.trails[j, k])
                if (comparison.trails[j] <= 0).all():
                    low = min(low, 0.0)  # The board says that this group could be first.
            else:
                least = _least_behind(measured, j, k) if low <= 0 else 0.0
            if low <= 0 < least:
                low = least  # Many resamples miss a wild row, and so understate the gap.
            ends = _as_shown(measured, j, k, low, high, told_apart=least > 0)
            found[groups[j].name] += (Difference(measured.everyone[k].name, kind, *ends),)
    return found


def _least_behind(measured: Measured, j: int, k: int) -> float:
    """The least by which a group trails a baseline even if its wild values were luck, or 0."""
    gap = shown(measured.exact[j]) - shown(measured.exact[k])
    if measured.losses is None or gap <= 0 or not measured.is_resampled[k]:
        return 0.0
    critical = widened(np.array([NORMAL]), measured.units)
    return gap * float(certain_share(measured.losses, j, np.array([k]), critical)[0])


def _as_shown(
    measured: Measured, j: int, k: int, low: float, high: float, *, told_apart: bool
) -> tuple[float, float, float]:
    """A difference and the ends of its interval, rounded and in the metric's own direction."""
    own = shown(measured.exact[j])
    other = shown(measured.exact[k])
    # Five digits of a small difference would give away further digits of the scores.
    decimals = _shown_decimals(max(abs(own), abs(other)))
    value = _rounded(own - other, decimals)
    high = max(_rounded(high, decimals), value)
    if told_apart and _rounded(low, decimals) <= 0:
        # Rounding must not turn "worse" into "too close to tell". Beside a wild score, the near
        # end needs the decimals that a score at that end would have.
        decimals = _shown_decimals(max(abs(other + low), abs(other)))
        low = max(low, 10.0**-decimals)
    low = min(_rounded(low, decimals), value)
    if measured.sign < 0:
        return 0.0 - value, 0.0 - high, 0.0 - low  # Plain negation would give -0.0.
    return value, low, high


def _shown_decimals(score: float) -> int:
    exponent = int(f"{score:e}".partition("e")[2])
    return DIGITS - 1 - exponent


def _rounded(value: float, decimals: int) -> float:
    return shown(round(value, decimals)) + 0.0  # Adding 0.0 turns -0.0 into 0.0.


def _optimism(entries: Sequence[Entry], *, higher_is_better: bool) -> float | None:
    gaps = sorted(
        entry.estimate - entry.score if higher_is_better else entry.score - entry.estimate
        for entry in entries
        if entry.estimate is not None
    )
    if not gaps:
        return None
    return shown(gaps[(len(gaps) - 1) // 2] / 2 + gaps[len(gaps) // 2] / 2)
