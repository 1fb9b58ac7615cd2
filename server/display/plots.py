"""The plots of a board and of a report. Each stands beside a table of the same figures."""

import math
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from markupsafe import Markup

from scoring.board import DayBest, Entry
from server.display import svg
from server.display.scales import Scale, around, usual

if TYPE_CHECKING:
    from scoring.diagnostics import CalibrationBin, ResidualBin
    from scoring.judging import Difference

DIAGONAL = svg.line((0, 0), (100, 100), "guide")


def guesses(entries: Sequence[Entry]) -> Markup | None:
    pairs = [(e.codename, e.estimate, e.score) for e in entries if e.estimate is not None]
    if len(pairs) < 2:
        return None
    # Both axes have one scale, so that a right guess lies on the diagonal.
    scale = around([*usual([pair[1] for pair in pairs]), *usual([pair[2] for pair in pairs])])
    dots = "".join(
        svg.dot(
            (scale.at(guess), scale.at(score)),
            codename,
            "" if scale.holds(guess) and scale.holds(score) else "beyond",
        )
        for codename, guess, score in pairs
    )
    name = "Each group's guess against its result, as in the board's table"
    ticks = scale.ticks()
    return svg.plot(name, ("Guess", ticks), ("Result", ticks), DIAGONAL + dots)


def progress(days: Sequence[DayBest]) -> Markup | None:
    if len(days) < 2:
        return None
    numbers = [date.fromisoformat(best.day).toordinal() for best in days]
    across = around(numbers)
    up = around((best.score for best in days), margin=0.1)
    points = [(across.at(n), up.at(best.score)) for n, best in zip(numbers, days, strict=True)]
    steps = points[:1]
    for x, y in points[1:]:  # A best score stands until the day that beats it.
        steps += [(x, steps[-1][1]), (x, y)]
    dates = map(date.fromordinal, _whole_steps(numbers[0], numbers[-1]))
    ticks = [(across.at(day.toordinal()), f"{day.day} {day:%b}") for day in dates]
    marks = svg.path(steps) + "".join(map(svg.dot, points))
    name = f"The best public score went from {days[0].score} to {days[-1].score}"
    return svg.plot(name, ("Day", ticks), ("Best public score", up.ticks()), marks)


def calibration(bins: "Sequence[CalibrationBin]") -> Markup:
    points = [(100 * one.predicted, 100 * one.observed) for one in bins]
    marks = DIAGONAL + svg.path(points) + "".join(map(svg.dot, points))
    ticks = Scale(0, 1).ticks()
    name = "The share observed against the probability predicted"
    return svg.plot(name, ("Predicted probability", ticks), ("Observed share", ticks), marks)


def residuals(bins: "Sequence[ResidualBin]") -> Markup:
    across = around(one.predicted for one in bins)
    up = around([0, *(one.residual + side * one.spread for one in bins for side in (-1, 1))])
    marks = svg.line((0, up.at(0)), (100, up.at(0)), "guide")
    for one in bins:
        x = across.at(one.predicted)
        low = one.residual - one.spread
        high = one.residual + one.spread
        marks += svg.line((x, up.at(low)), (x, up.at(high)), "whisker")
        marks += svg.dot((x, up.at(one.residual)))
    name = "The mean residual and its spread against the prediction"
    return svg.plot(name, ("Prediction", across.ticks()), ("Residual", up.ticks()), marks)


def attempts(public: Sequence[float], private: Sequence[float]) -> Markup:
    across = around([1, len(public)])
    up = around(usual([*public, *private]), margin=0.1)

    def series(scores: Sequence[float]) -> str:
        points = [(across.at(n), up.at(score)) for n, score in enumerate(scores, 1)]
        return svg.path(points) + "".join(map(svg.dot, points))

    ticks = [(across.at(n), str(n)) for n in _whole_steps(1, len(public))]
    marks = f'<g class="second">{series(public)}</g>{series(private)}'
    name = "The public and the private score of each upload"
    return svg.plot(name, ("Upload", ticks), ("Score", up.ticks()), marks)


def differences(gaps: "Sequence[Difference]") -> list[Markup]:
    """One interval each, on a shared scale that shows zero."""
    scale = around([0, *(end for gap in gaps for end in (gap.low, gap.value, gap.high))])
    return [svg.interval(scale, gap.value, gap.low, gap.high, zero=True) for gap in gaps]


def _whole_steps(first: int, last: int, most: int = 4) -> range:
    return range(first, last + 1, max(1, math.ceil((last - first) / most)))
