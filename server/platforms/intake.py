"""Reading a class's hand-ins, and reporting on each. Offline scoring and imports share this."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from scoring.measuring import Progress
from scoring.read.predictions import Prediction
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import counted
from server.people.members import Directory, IdentityKind, Member, whose
from server.platforms.grouping import Placement
from server.platforms.handins import Empty, Export, HandIn, platform_of
from server.uploads.reading import Reader
from server.uploads.upload import Timing

OUTCOMES = ("on time", "late", "unchanged", "waiting", "refused", "missing")
NO_SCORE = "The metric gave it no score."


@dataclass(frozen=True)
class Line:
    """What became of one file."""

    file: str
    whose: str
    codename: str
    outcome: str
    detail: str


@dataclass(frozen=True)
class Valid:
    """A hand-in that is a valid prediction."""

    handin: HandIn
    data: bytes
    digest: str
    prediction: Prediction

    @property
    def timing(self) -> Timing:
        if self.handin.at is not None:
            return Timing.TIMED
        return Timing.UNTIMED_LATE if self.handin.late else Timing.UNTIMED

    @property
    def in_order(self) -> bool:
        """Whether its platform numbers hand-ins as they come."""
        return self.handin.serial > 0

    def at(self, now: float) -> float:
        """A hand-in with no time takes its place among a group's uploads as of now."""
        return now if self.handin.at is None else self.handin.at


@dataclass(frozen=True)
class Bad:
    """A hand-in that was refused."""

    handin: HandIn
    digest: str  # It is empty if the file could not even be unpacked.
    reason: str

    @property
    def line(self) -> Line:
        return line(self.handin, "", "refused", self.reason)


class Reverts:
    """Points out a copy of an old file that takes the place of a newer one.

    The latest hand-in counts, but a partner may hand in an outdated copy without knowing it.
    """

    def __init__(self, counted: Mapping[str, str], *, live: bool) -> None:
        self._counted = dict(counted)  # It has the digest of the file that counts, by codename.
        self._live = live  # In live play the best file counts, so a copy replaces nothing.

    def remark(self, valid: Valid, placed: Placement, outcome: str) -> str:
        """Call it for each hand-in, in order."""
        if self._live or outcome != "on time":
            return ""
        replaced = self._counted.get(placed.codename, valid.digest)
        self._counted[placed.codename] = valid.digest
        if not (valid.in_order and placed.is_copy) or replaced == valid.digest:
            return ""
        return (
            "This copy of an older file was handed in later, so it replaces another file of this"
            " group."
        )


def missing(export: Export) -> list[Line]:
    return [
        Line(empty.path, whose(empty.members), "", "missing", "No prediction file.")
        for empty in export.empty
    ]


def read_files(export: Export, task: Task, progress: Progress | None) -> Iterator[Valid | Bad]:
    """In the order of handing in."""
    with closing(Reader()) as reader:
        for done, handin in enumerate(export.handins, 1):
            digest = ""
            try:
                data = handin.read()
                digest = hashlib.sha256(data).hexdigest()
                prediction = reader.read_and_wait(data, handin.filename, task)
            except Refusal as refusal:
                yield Bad(handin, digest, refusal.message)
            else:
                yield Valid(handin, data, digest, prediction)
            if progress:
                progress("Reading files", done, len(export.handins))


def left_out(
    export: Export, accounted_for: Iterable[Member]
) -> Iterator[tuple[list[Member], IdentityKind | None]]:
    """The others who handed something in, by hand-in. They still get a row in the grade sheet."""
    known = Directory[bool]()
    known.add(accounted_for, value=True)
    handins: list[HandIn | Empty] = [*export.handins, *export.empty]
    for handin in handins:
        new = [member for member in handin.members if not known.find([member])]
        if new:
            known.add(new, value=True)
            yield new, platform_of(handin).id_kind


def line(handin: HandIn, codename: str, outcome: str, *details: str) -> Line:
    detail = " ".join(filter(None, details))
    return Line(handin.path, whose(handin.members), codename, outcome, detail)


def failure(cause: object, *, of_the_check: bool) -> str:
    """A remark on a file that a custom metric failed on."""
    what = "The check broke, so it was accepted without it." if of_the_check else NO_SCORE
    return f"{what} {cause}"


def outcome(*, is_new: bool, late: bool) -> str:
    if not is_new:
        return "unchanged"
    return "late" if late else "on time"


def summary(lines: Sequence[Line], export: Export) -> str:
    skipped = export.skipped
    outcomes = [line.outcome for line in lines]
    counts = [f"{outcomes.count(outcome)} {outcome}" for outcome in OUTCOMES if outcome in outcomes]
    others = f" Skipped {counted(skipped, 'other file')}." if skipped else ""
    told = f"Prediction files: {', '.join(counts) or 'none found'}.{others}"
    return " ".join([told, *export.notes])
