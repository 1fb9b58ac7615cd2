"""From everyone's predictions to the results of a publication, offline or on the server."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scoring.board import DIGITS, Baseline, Entry, places, shown
from scoring.intervals import DRAWS, percentiles, rank_intervals, resamples
from scoring.metrics import Floats
from scoring.parts import Part

BATCH = 2**20  # predicted numbers in memory at a time, or one file if that is larger


@dataclass(frozen=True)
class Contender:
    name: str
    read: Callable[[], Floats]  # the prediction for the whole test set; called once
    estimate: float | None = None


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
    progress: Callable[[int], None] | None = None,
) -> Results:
    """Rank groups, given in order of upload. `progress` hears how many more files are done."""
    everyone, count, higher = [*groups, *baselines], len(groups), part.metric.higher_is_better
    exact, resampled = _scores(part, everyone, progress)
    scores = [shown(score) for score in exact]
    lows, highs = percentiles(resampled)
    ends = [
        (min(score, shown(low)), max(score, shown(high)))
        for score, low, high in zip(scores, lows.tolist(), highs.tolist(), strict=True)
    ]
    losses = np.array(scores[:count]) * (-1 if higher else 1)
    best, worst = rank_intervals(losses, resampled[:count], part.unit_count)
    ranked = places(scores[:count], higher)
    entries = tuple(
        Entry(
            rank=rank,
            codename=groups[i].name,
            score=scores[i],
            estimate=None if (guess := groups[i].estimate) is None else shown(guess),
            score_low=ends[i][0],
            score_high=ends[i][1],
            rank_low=int(best[i]),
            rank_high=int(worst[i]),
            tied_with_first=bool(best[i] == 1),
        )
        for i, rank in ranked
    )
    references = [count + i for i, _ in places(scores[count:], higher)]
    rivals = references + [i for i, _ in ranked[:1]]
    return Results(
        entries=entries,
        baselines=tuple(Baseline(everyone[i].name, scores[i], *ends[i]) for i in references),
        optimism=_optimism(entries, higher),
        differences=_differences([c.name for c in everyone], count, rivals, scores, resampled),
    )


def _scores(
    part: Part, everyone: Sequence[Contender], progress: Callable[[int], None] | None
) -> tuple[list[float], Floats]:
    """Each one's exact score, and its score on each resample."""
    weights = resamples(part)
    exact: list[float] = []
    resampled = np.empty((len(everyone), DRAWS))
    step = max(1, BATCH // (part.rows * part.task.columns))
    for start in range(0, len(everyone), step):
        batch = np.array([part.select(one.read()) for one in everyone[start : start + step]])
        exact += [part.metric.score(part.y, prediction) for prediction in batch]
        resampled[start : start + step] = part.metric.under(weights, part.y, batch)
        if progress:
            progress(len(batch))
    return exact, resampled


def _differences(
    names: list[str], groups: int, rivals: list[int], scores: list[float], resampled: Floats
) -> dict[str, tuple[Difference, ...]]:
    """Each group against each rival. The lists have the groups first, then the baselines."""
    found: dict[str, tuple[Difference, ...]] = dict.fromkeys(names[:groups], ())
    for k in rivals:
        kind: Literal["baseline", "winner"] = "winner" if k < groups else "baseline"
        lows, highs = percentiles(resampled[:groups] - resampled[k])
        for j, (low, high) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
            if j == k:
                continue
            # Five digits of a small difference would give away further digits of the scores.
            decimals = DIGITS - 1 - int(f"{max(abs(scores[j]), abs(scores[k])):e}".split("e")[1])
            value, low, high = (
                shown(round(x, decimals)) + 0.0  # adding 0.0 turns -0.0 into 0.0
                for x in (scores[j] - scores[k], low, high)
            )
            found[names[j]] += (
                Difference(names[k], kind, value, min(low, value), max(high, value)),
            )
    return found


def _optimism(entries: Sequence[Entry], higher_is_better: bool) -> float | None:
    gaps = sorted(
        entry.estimate - entry.score if higher_is_better else entry.score - entry.estimate
        for entry in entries
        if entry.estimate is not None
    )
    if not gaps:
        return None
    return shown(gaps[(len(gaps) - 1) // 2] / 2 + gaps[len(gaps) // 2] / 2)
