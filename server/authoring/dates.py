"""The order of a table's rows in time. A date that has two readings is refused, never guessed."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import numpy as np

from scoring.metrics import Floats
from scoring.read.cells import GAPS, is_number, numbers
from scoring.refusal import Refusal
from scoring.wording import quoted

# Slashes, dots, dashes and commas are made spaces before these are tried.
_DAYS = [
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%y %m %d", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"),
    *("%Y %m", "%m %Y", "%b %Y", "%B %Y"),
]
_CLOCK = re.compile(r"[ T](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)?\Z", re.IGNORECASE)


def moments(cells: list[str], column: str, delimiter: str) -> Floats:
    """A number for each cell that grows with time."""
    distinct = list(dict.fromkeys(cells))
    gaps = [cell for cell in distinct if cell.lower() in GAPS]
    if gaps:
        raise _refusal(cells, gaps[0], column, "is empty")
    if all(map(is_number, distinct)):
        return numbers(cells, delimiter)

    readers: list[Callable[[str], float]] = [partial(_iso, zoned=False), partial(_iso, zoned=True)]
    readers += [partial(_written, form=form) for form in _DAYS]
    attempts = [_read_all(distinct, reader) for reader in readers]
    complete = [found for found in attempts if len(found) == len(distinct)]
    if not complete:
        stuck = distinct[max(map(len, attempts))]
        raise _refusal(cells, stuck, column, "is not a date, or not written like those above it")
    orders = [np.argsort(found, kind="stable") for found in complete]
    for other, order in zip(complete, orders, strict=True):
        if (order != orders[0]).any():
            ambiguous = distinct[int(np.argmax(np.not_equal(other, complete[0])))]
            raise _refusal(cells, ambiguous, column, "is ambiguous: day and month could be swapped")
    seconds = dict(zip(distinct, complete[0], strict=True))
    return np.array([seconds[cell] for cell in cells])


def _read_all(cells: list[str], reader: Callable[[str], float]) -> list[float]:
    """As many cells as can be read before one fails."""
    found = []
    with suppress(ValueError):
        for cell in cells:
            found.append(reader(cell))
    return found


def _iso(cell: str, *, zoned: bool) -> float:
    moment = datetime.fromisoformat(re.sub(r" (?=[-+Z])", "", cell.replace(" UTC", "Z")))
    if (moment.tzinfo is not None) != zoned:  # Times with and without a zone do not compare.
        raise ValueError(cell)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _written(cell: str, form: str) -> float:
    seconds = 0.0
    if clock := _CLOCK.search(cell):
        hour = int(clock[1])
        if clock[4]:
            hour = hour % 12 + (12 if clock[4].upper() == "PM" else 0)
        seconds = 3600 * hour + 60 * int(clock[2]) + float(clock[3] or 0)
        cell = cell[: clock.start()]
    day = re.sub(r"[-/., ]+", " ", cell).strip()
    return datetime.strptime(day, form).replace(tzinfo=UTC).timestamp() + seconds


def _refusal(cells: list[str], cell: str, column: str, fault: str) -> Refusal:
    return Refusal(
        "bad_request",
        f"Expected a date or a number in the column {quoted(column)}, but {quoted(cell)} in row "
        f"{cells.index(cell) + 1} {fault}. Write dates year first, as 2027-02-09.",
    )
