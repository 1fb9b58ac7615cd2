"""A class's hand-ins, read and sorted into groups. Offline scoring and imports share this."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from scoring.metrics import Floats
from scoring.read.predictions import read_prediction
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import counted
from server.people.members import Member
from server.platforms.handins import Export, HandIn

Progress = Callable[[str, int, int], None]  # what is being done, how many are done, of how many


@dataclass(frozen=True)
class Line:
    """What became of one file."""

    file: str
    whose: str
    codename: str
    outcome: str  # on time, late, unchanged, refused or missing
    detail: str


@dataclass(frozen=True)
class Valid:
    handin: HandIn
    data: bytes
    digest: str
    values: Floats
    notes: tuple[str, ...]


def valid_files(
    export: Export, task: Task, lines: list[Line], progress: Progress | None
) -> Iterator[Valid]:
    """Each valid file in the order of handing in. The others are added to `lines`."""
    for empty in export.empty:
        lines.append(Line(empty.path, whose(empty.members), "", "missing", "No prediction file."))
    for done, handin in enumerate(export.handins, 1):
        try:
            data = handin.read()
            prediction = read_prediction(data, handin.filename, task)
        except Refusal as refusal:
            lines.append(line(handin, "", "refused", refusal.message))
        else:
            digest = hashlib.sha256(data).hexdigest()
            yield Valid(handin, data, digest, prediction.values, prediction.notes)
        if progress:
            progress("Reading files", done, len(export.handins))


def line(handin: HandIn, codename: str, outcome: str, *details: str) -> Line:
    detail = " ".join(filter(None, details))
    return Line(handin.path, whose(handin.members), codename, outcome, detail)


def whose(members: Sequence[Member]) -> str:
    return "; ".join(member.name or member.email for member in members)


def summary(lines: Sequence[Line], skipped: int) -> str:
    outcomes = [line.outcome for line in lines]
    order = ("on time", "late", "unchanged", "refused", "missing")
    counts = [f"{outcomes.count(outcome)} {outcome}" for outcome in order if outcome in outcomes]
    others = f" Skipped {counted(skipped, 'other file')}." if skipped else ""
    return f"Prediction files: {', '.join(counts) or 'none found'}.{others}"


def grade_rows(
    codename: str | None,
    members: Sequence[Member],
    status: str,
    at: datetime | None = None,
    score: float | None = None,
    rank: int | None = None,
) -> list[dict[str, Any]]:
    """A group's rows of the grade sheet: one for each member, or one if none is known."""
    result = {
        "codename": codename,
        "status": status,
        "handed_in": at and at.isoformat(),
        "score": score,
        "rank": rank,
    }
    return [vars(member) | result for member in members or [Member("")]]
