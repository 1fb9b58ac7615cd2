"""From everyone's predictions to the results of a publication, offline or on the server."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from scoring.board import DIGITS, Baseline, Entry, places, shown
from scoring.intervals import DRAWS, percentiles, rank_intervals, resamples
from scoring.metrics import Floats
from scoring.parts import Part

BATCH = 2**20  # predicted numbers in memory at a time, or one file if that is larger


@dataclass(frozen=True)
class Contender:
    """A group or a baseline.

    An old upload whose values can no longer be read has a stored `score` in place of `read`. It is
    ranked by that score, and the others are compared with it as with a fixed number. It gets no
    intervals and no differences of its own.
    """

    name: str
    read: Callable[[], Floats] | None  # the prediction for the whole test set; called once
    estimate: float | None = None
    score: float | None = None  # used only when `read` is None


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
    everyone = [*groups, *baselines]
    count = len(groups)
    higher_is_better = part.metric.higher_is_better
    exact, resampled = _scores(part, everyone, progress)
    scores = [shown(score) for score in exact]
    intervals = _score_intervals(everyone, scores, resampled)
    losses = np.array(scores[:count]) * (-1 if higher_is_better else 1)
    best, worst = rank_intervals(losses, resampled[:count], part.unit_count)

    ranked = places(scores[:count], higher_is_better=higher_is_better)
    entries = []
    for i, rank in ranked:
        group = groups[i]
        estimate = None if group.estimate is None else shown(group.estimate)
        entry = Entry(rank, group.name, scores[i], estimate, *intervals[i])
        if group.read is not None:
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
        baselines=tuple(Baseline(everyone[i].name, scores[i], *intervals[i]) for i in references),
        optimism=_optimism(entries, higher_is_better=higher_is_better),
        differences=_differences(everyone, count, rivals, scores, resampled),
    )


def _scores(
    part: Part, everyone: Sequence[Contender], progress: Callable[[int], None] | None
) -> tuple[list[float], Floats]:
    """Each one's exact score, and its score on each resample."""
    exact = np.empty(len(everyone))
    resampled = np.empty((len(everyone), DRAWS))
    readers = {}
    for i, contender in enumerate(everyone):
        if contender.read is not None:
            readers[i] = contender.read
        elif contender.score is not None:
            exact[i] = contender.score
            resampled[i] = contender.score
            if progress:
                progress(1)
        else:
            raise ValueError(f"{contender.name!r} has neither a prediction nor a stored score.")

    weights = resamples(part)
    readable = list(readers)
    step = max(1, BATCH // (part.rows * part.task.columns))
    for start in range(0, len(readable), step):
        chosen = readable[start : start + step]
        batch = np.array([part.select(readers[i]()) for i in chosen])
        exact[chosen] = [part.metric.score(part.y, prediction) for prediction in batch]
        resampled[chosen] = part.metric.under(weights, part.y, batch)
        if progress:
            progress(len(batch))
    return exact.tolist(), resampled


def _score_intervals(
    everyone: Sequence[Contender], scores: list[float], resampled: Floats
) -> list[tuple[float | None, float | None]]:
    """The ends of each one's interval, widened where needed to hold its shown score."""
    lows, highs = percentiles(resampled)
    return [
        (min(score, shown(low)), max(score, shown(high))) if contender.read else (None, None)
        for contender, score, low, high in zip(everyone, scores, lows, highs, strict=True)
    ]


def _differences(
    everyone: Sequence[Contender],
    groups: int,
    rivals: list[int],
    scores: list[float],
    resampled: Floats,
) -> dict[str, tuple[Difference, ...]]:
    """Each group against each rival. The lists have the groups first, then the baselines."""
    found: dict[str, tuple[Difference, ...]] = {group.name: () for group in everyone[:groups]}
    for k in rivals:
        kind: Literal["baseline", "winner"] = "winner" if k < groups else "baseline"
        lows, highs = percentiles(resampled[:groups] - resampled[k])
        for j, (low, high) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
            if j == k or everyone[j].read is None:
                continue
            # Five digits of a small difference would give away further digits of the scores.
            decimals = _shown_decimals(max(abs(scores[j]), abs(scores[k])))
            value = _rounded(scores[j] - scores[k], decimals)
            difference = Difference(
                against=everyone[k].name,
                kind=kind,
                value=value,
                low=min(_rounded(low, decimals), value),
                high=max(_rounded(high, decimals), value),
            )
            found[everyone[j].name] += (difference,)
    return found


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
