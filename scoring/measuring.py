"""The long part of judging: everyone's exact score, and their scores on the same resamples."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scoring import wild
from scoring.board import shown
from scoring.custom import workers
from scoring.custom.functions import Failure
from scoring.intervals import DRAWS, FEW_DRAWS, Losses, multiplied, resamples
from scoring.metrics import Floats, Values
from scoring.parts import Part
from scoring.refusal import Refusal
from scoring.weights import Table, unit_sums

BATCH = 2**20  # predicted numbers in memory at a time, or one file if that is larger
CUSTOM_BATCH = 4 * workers.USUAL  # So many files keep the workers busy, and progress moving.

Progress = Callable[[str, int, int], None]  # It is told the work, how much is done, and of what.


@dataclass(frozen=True)
class Contender:
    """A group or a baseline.

    An old upload whose values can no longer be read has only a stored `score`. It is ranked by
    that, and the others are compared with it as with a fixed number. It gets no intervals and no
    differences of its own. Nor does one that a custom metric cannot score on resamples.
    """

    name: str
    read: Callable[[], Values] | None  # the prediction for the whole test set; called once
    estimate: float | None = None
    score: float | None = None  # A custom metric needs it, since calling that again could fail.


@dataclass
class Measured:
    """The groups, and then the baselines. Scores are signed so that lower is better."""

    everyone: Sequence[Contender]
    units: int  # Comparisons rest on so many independent things. With no resamples it is 0.
    sign: int
    exact: Floats
    resampled: Floats
    is_resampled: NDArray[np.bool_]
    also: list[dict[str, float] | None]
    losses: Losses | None = None
    may_be_wild: bool = False
    perfect: float = -np.inf  # No interval needs to reach past this score.


def measure(
    part: Part, everyone: Sequence[Contender], progress: Progress | None, *, resample: bool
) -> Measured:
    sign = -1 if part.metric.higher_is_better else 1
    for one in everyone:
        if one.score is None and (one.read is None or part.metric.is_custom):
            raise ValueError(f"{one.name!r} needs a stored score.")
    exact = sign * np.array([np.nan if one.score is None else one.score for one in everyone])
    measured = Measured(
        everyone=everyone,
        units=part.unit_count if resample else 0,
        sign=sign,
        exact=exact,
        resampled=np.repeat(exact[:, None], DRAWS, axis=1),
        is_resampled=np.zeros(len(everyone), np.bool_),
        also=[None] * len(everyone),
    )
    batches = _batches(part, measured, progress)
    if not resample:
        for _ in batches:
            pass
    elif part.metric.is_custom:
        _resample_by_calls(part, measured, batches)
    else:
        _resample_by_weights(part, measured, batches)
    return measured


def baselines_of(part: Part, baselines: Mapping[str, Values]) -> list[Contender]:
    contenders = []
    for name, values in baselines.items():
        try:
            contenders.append(Contender(name, values.view, score=part.score(values)))
        except Failure as failure:
            message = f"{part.metric.name} fails on the baseline {name}. {failure}"
            raise Refusal("bad_request", message) from None
    return contenders


def further_scores(part: Part, own: Values) -> dict[str, float]:
    """By the name of each metric of `also`. One that fails is left out, since it ranks nothing."""
    scores = {}
    for metric in part.task.also:
        with suppress(Failure):
            scores[metric.name] = part.score_own(own, metric)
    return scores


def as_shown(scores: dict[str, float]) -> dict[str, float] | None:
    return {name: shown(score) for name, score in scores.items()} or None


def _batches(
    part: Part, measured: Measured, progress: Progress | None
) -> Iterator[tuple[list[int], Values]]:
    """Read some files at a time, and note the scores that need no resamples."""
    readers = {i: one.read for i, one in enumerate(measured.everyone) if one.read}
    readable = list(readers)
    step = max(1, BATCH // (part.rows * part.task.columns))
    if part.metric.is_custom:
        step = min(max(step, workers.USUAL), CUSTOM_BATCH)
    for start in range(0, len(readable), step):
        chosen = readable[start : start + step]
        batch = np.array([part.scored(readers[i]()) for i in chosen])
        for i, own in zip(chosen, batch, strict=True):
            if not part.metric.is_custom:
                measured.exact[i] = measured.sign * part.score_own(own)
            measured.also[i] = as_shown(further_scores(part, own))
        yield chosen, batch
        if progress:
            progress("Resampling", start + len(batch), len(readable))


def _resample_by_weights(
    part: Part, measured: Measured, batches: Iterator[tuple[list[int], Values]]
) -> None:
    weights = resamples(part)
    has_losses = part.has_losses and part.unit_count >= wild.FEWEST_UNITS
    by_unit = np.full((len(measured.everyone), weights.table.shape[1]), np.nan)
    for chosen, batch in batches:
        measured.resampled[chosen] = measured.sign * part.under(weights, batch)
        measured.is_resampled[chosen] = True
        if has_losses:
            by_unit[chosen] = unit_sums(part.losses(batch), weights.units)
    measured.may_be_wild = part.metric.losses is not None
    if has_losses and measured.is_resampled.any():
        constant = np.broadcast_to(part.perfect.mean(axis=0), part.perfect.shape)
        measured.losses = Losses(by_unit, float(part.losses(constant[None]).mean()))


def _resample_by_calls(
    part: Part, measured: Measured, batches: Iterator[tuple[list[int], Values]]
) -> None:
    draws: Table = resamples(part, FEW_DRAWS)
    with ThreadPoolExecutor(workers.USUAL) as threads:
        for chosen, batch in batches:
            results = threads.map(lambda own: part.resample(draws, own), batch)
            for i, few in zip(chosen, results, strict=True):
                many = multiplied(measured.exact[i], measured.sign * few)
                if many is not None:
                    measured.resampled[i] = many
                    measured.is_resampled[i] = True
    measured.units = min(part.unit_count, FEW_DRAWS)
    measured.may_be_wild = True
    with suppress(Failure):
        perfect = measured.sign * part.score_own(part.perfect)
        # Some metrics want their predictions in another form than the labels have.
        if (perfect <= measured.exact).all():
            measured.perfect = perfect
