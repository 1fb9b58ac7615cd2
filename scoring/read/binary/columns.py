"""Typed columns as the text that CSV would have. Parquet's and R's readers share this."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
from numpy.typing import NDArray

from scoring.read.frames import Budget, Frame, check_width
from scoring.read.paths import hints_at_prediction
from scoring.refusal import Refusal
from scoring.wording import quoted

_SPACE = re.compile(r"\s")


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str] | None  # It is None where a row holds more than a cell could say.


def frame_of(columns: list[Column], rows: int, advice: str) -> Frame:
    """A nested column is blanked where it is plainly an extra. `advice` says how to flatten one."""
    check_width(len(columns))
    if not (rows and columns):
        raise Refusal(
            "wrong_length",
            "Expected a table with rows of data, but it is empty. Check what was saved.",
        )
    plain = [column for column in columns if column.name and column.cells is not None]
    for column in columns:
        if column.cells is not None:
            if len(column.cells) != rows:
                raise ValueError("Only a damaged file has columns of different lengths.")
        elif len(plain) < 2 or _may_be_predicted(column.name):
            raise Refusal(
                "unreadable_file",
                "Expected a number, a word or a list of single words in each cell, but the column "
                f"{quoted(column.name)} holds something else. {advice}, or leave it out.",
            )
    names = [column.name for column in columns]
    return Frame(names, [column.cells or [""] * rows for column in columns])


def _may_be_predicted(name: str) -> bool:
    return hints_at_prediction(name) or name.lower().startswith(("prob", "label", "target"))


def looked_up(labels: list[str], codes: list[int | None], budget: Budget) -> list[str]:
    """A factor's cells. A long label costs its length each time, as it would in CSV."""
    cells = ["" if code is None else labels[code] for code in codes]
    budget.spend_bytes(sum(map(len, cells)))
    return cells


def joined(lists: list[list[str]]) -> list[str] | None:
    """Each list with spaces between its items, unless that would lose where an item ends."""
    for items in lists:
        if not all(items) or _SPACE.search("".join(items)):
            return None
    return [" ".join(items) for items in lists]


def moment_cells(moments: NDArray[np.datetime64]) -> list[str]:
    """Dates and times, with no more digits than the column needs, as pandas and R write them."""
    known = moments[~np.isnat(moments)]
    for unit in "D", "s", "ms", "us":
        coarser = f"datetime64[{unit}]"
        if (known.astype(coarser) == known).all():
            moments = moments.astype(coarser)
            break
    texts: list[str] = np.datetime_as_string(moments).tolist()
    return ["" if text == "NaT" else text.replace("T", " ") for text in texts]


def offsets_in(zone: tzinfo, moments: NDArray[np.datetime64]) -> NDArray[np.timedelta64]:
    """What the zone's clocks are ahead of UTC at each moment."""
    naive: list[datetime | None] = moments.astype("datetime64[s]").tolist()
    offsets = [
        moment.replace(tzinfo=UTC).astimezone(zone).utcoffset() if moment else timedelta()
        for moment in naive
    ]
    return np.array(offsets, "timedelta64[s]")
