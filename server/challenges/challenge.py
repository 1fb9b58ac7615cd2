"""An installed challenge, as it stood at one revision."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, true, update

from scoring import packing, parts
from scoring.custom.functions import SCRIPT, Function
from scoring.metrics import Values
from scoring.parts import Mask, Part
from scoring.task import Labels, Task
from server.challenges.folders import LABEL_FILES, README, Folder, draw_split, table_room
from server.challenges.rules import OF_THE_TASK, Rules
from server.store.tables import challenges, materials, new_id, publications, rounds, splits

RoundExtensions = Mapping[int, float]  # These are a group's, by the position of their round.
_UPDATE = update(challenges).where(challenges.c.id == bindparam("challenge"))


class State(StrEnum):
    """Only `lifecycle` moves a challenge from one to another."""

    OPEN = "open"  # Uploads count, between the times that the rules give.
    FINISHED = "finished"  # The final publication is out, and uploads are late.
    CLOSED = "closed"  # The final was withdrawn. It may have been seen, so uploads are still late.
    # An archived challenge is off the home page, and takes no uploads.
    ARCHIVED = "archived"  # It was finished.
    ARCHIVED_CLOSED = "archived_closed"
    ARCHIVED_UNFINISHED = "archived_unfinished"


class Subset(StrEnum):
    """The test rows that a score rests on."""

    ALL = "all"
    PUBLIC = "public"
    PRIVATE = "private"


@dataclass(frozen=True)
class Material:
    size: int
    digest: str


@dataclass(frozen=True)
class Round:
    """A deadline that was published. It stays on record when its publications are withdrawn."""

    id: str
    deadline: float
    final: bool


@dataclass(frozen=True)
class Publication:
    number: int  # Addresses and boards call this `round`.
    round: Round
    at: float
    labels_digest: str
    subset: Subset


@dataclass(frozen=True, eq=False)
class Challenge:
    """It holds the labels, so it goes to no template or reply. Those get `server.views`."""

    id: str
    revision: str
    rules: Rules
    state: State
    closed_at: float | None  # The final took the uploads up to then.
    rounds: tuple[Round, ...]
    publications: tuple[Publication, ...]
    materials: dict[str, Material]
    texts: dict[str, bytes]  # These are the handout and the notebooks, which may name the site.
    labels: Labels
    labels_digest: str
    split: Mask | None  # There is none until a score on the public rows can have been shown.

    @property
    def slug(self) -> str:
        return self.rules.slug

    @cached_property
    def deadline(self) -> float | None:
        return self.rules.deadline.timestamp() if self.rules.deadline else None

    @cached_property
    def cutoff(self) -> float | None:
        """Later uploads are late. Moving the deadline past a final that was shown admits none."""
        return min(filter(None, (self.deadline, self.closed_at)), default=None)

    @cached_property
    def round_deadlines(self) -> list[float]:
        return [moment.timestamp() for moment in self.rules.rounds or ()]

    @property
    def task(self) -> Task:
        return self.labels.task

    @cached_property
    def parts(self) -> dict[Subset, Part]:
        """The rows that each upload has a score on."""
        if self.labels.are_pending:
            return {}
        if self.split is None:
            return {Subset.ALL: parts.whole(self.labels)}
        public, private = parts.public_and_private(self.labels, self.split)
        return {Subset.PUBLIC: public, Subset.PRIVATE: private}

    @cached_property
    def scores_slowly(self) -> bool:
        """Whether checking or scoring an upload waits for a worker process."""
        also = self.task.also if self.rules.live else ()
        return any(metric.is_custom for metric in (self.task.metric, *also))

    @property
    def finished(self) -> bool:
        return self.state in (State.FINISHED, State.ARCHIVED)

    @property
    def archived(self) -> bool:
        return self.state in (State.ARCHIVED, State.ARCHIVED_CLOSED, State.ARCHIVED_UNFINISHED)

    @property
    def ranked_subset(self) -> Subset:
        """The rows that the final ranks by."""
        return Subset.ALL if self.split is None else Subset.PRIVATE

    @property
    def round_subset(self) -> Subset:
        return Subset.ALL if self.rules.shows_all_rows else Subset.PUBLIC

    @property
    def ranked(self) -> Part:
        return self.parts[self.ranked_subset]

    @property
    def public(self) -> Part | None:
        return self.parts.get(Subset.PUBLIC)

    @cached_property
    def task_digest(self) -> str:
        """It changes when the same file could be read as other values."""
        return hashlib.sha256(_describe(self.labels)).hexdigest()[:16]

    def upcoming(self, now: float) -> bool:
        return self.rules.opens is not None and now < self.rules.opens.timestamp()

    def has_ended(self, now: float) -> bool:
        """Whether its deadline has passed, its final is out, or it is archived."""
        is_past = self.deadline is not None and now > self.deadline
        return is_past or self.closed_at is not None or self.archived

    def round_position(self, deadline: float) -> int | None:
        """Which of `rounds` this is, counted from 1."""
        deadlines = self.round_deadlines
        return deadlines.index(deadline) + 1 if deadline in deadlines else None

    def round_extended_by(self, until: float) -> int | None:
        """An extension is of the last deadline before it. None if that is the final's."""
        if self.cutoff is not None and until > self.cutoff:
            return None
        return sum(deadline < until for deadline in self.round_deadlines) or None

    def round_end(self, deadline: float, extensions: RoundExtensions) -> float:
        """When a round ends for a group."""
        return max(deadline, extensions.get(self.round_position(deadline) or 0, deadline))

    def next_round_end(self, now: float, extensions: RoundExtensions | None = None) -> float | None:
        """The end of the first of `rounds` that an upload at this time is on time for."""
        if self.closed_at is not None:
            return None
        ends = (self.round_end(deadline, extensions or {}) for deadline in self.round_deadlines)
        return next((end for end in ends if now <= end), None)

    def ready_for_a_round(self) -> "Challenge":
        """This challenge, or what it becomes when its first round fixes the public rows."""
        if self.split is not None or self.rules.shows_all_rows:
            return self
        return replace(self, split=draw_split(self.labels, self.rules))


def load(
    connection: Connection,
    challenge_id: str,
    *,
    before: Challenge | None = None,
    instead: Folder | None = None,
) -> Challenge:
    """`before` is an earlier revision. `instead` stands in for the stored rules and labels."""
    row = connection.execute(select(challenges).filter_by(id=challenge_id)).one()
    rules = instead.rules if instead else Rules.model_validate(row.rules)
    stored = _materials(connection, challenge_id)
    if instead:
        labels = instead.check()
        digest = ""  # Nothing is known of the labels that the uploads were scored by.
    elif before and _labels_source(before.rules, before.materials) == _labels_source(rules, stored):
        labels = before.labels  # Large ones take seconds to read.
        digest = before.labels_digest
    else:
        wanted = materials.c.path.in_([*LABEL_FILES, SCRIPT])
        files = read_materials(connection, challenge_id, wanted)
        labels = Folder(rules, files, _sizes(stored)).labels()
        digest = labels_digest(labels)
    is_text = (materials.c.path == README) | materials.c.path.endswith(".ipynb")
    own_rounds = _rounds(connection, challenge_id)
    return Challenge(
        id=challenge_id,
        revision=row.revision,
        rules=rules,
        state=State(row.state),
        closed_at=row.closed_at,
        rounds=tuple(own_rounds.values()),
        publications=_publications(connection, challenge_id, own_rounds),
        materials=stored,
        texts=read_materials(connection, challenge_id, is_text),
        labels=labels,
        labels_digest=digest,
        split=_split(connection, challenge_id),
    )


def labels_digest(labels: Labels) -> str:
    """It changes exactly when stored scores would. Publications store it, so it must not vary."""
    digest = hashlib.sha256(_describe(labels))
    digest.update(packing.as_bytes(labels.y))
    for column in (labels.ignored, labels.weights):
        digest.update(b"" if column is None else column.tobytes())
    metric = labels.task.metric
    if isinstance(metric.formula, Function):
        digest.update(
            repr((metric.name, metric.formula.arguments, metric.higher_is_better)).encode()
        )
        # An editor or Git may change a script's line ends, and nothing else.
        digest.update((metric.formula.source or b"").replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def read_materials(
    connection: Connection, challenge_id: str, wanted: ColumnElement[bool] | None = None
) -> dict[str, bytes]:
    query = select(materials.c.path, materials.c.data).filter_by(challenge_id=challenge_id)
    return dict(connection.execute(query.where(true() if wanted is None else wanted)).all())


def read_baselines(connection: Connection, challenge: Challenge) -> dict[str, Values]:
    files = read_materials(connection, challenge.id, materials.c.path.startswith("baselines/"))
    return Folder(challenge.rules, files).baselines(challenge.task)


def store_split(connection: Connection, challenge_id: str, split: Mask | None) -> None:
    connection.execute(delete(splits).filter_by(challenge_id=challenge_id))
    if split is not None:
        row = {"challenge_id": challenge_id, "public": split.tobytes()}
        connection.execute(insert(splits), row)


def is_current(connection: Connection, challenge: Challenge) -> bool:
    """Whether nobody has changed, published or deleted it since it was loaded."""
    stored = connection.scalar(select(challenges.c.revision).filter_by(id=challenge.id))
    return bool(stored == challenge.revision)


def revise(connection: Connection, challenge: Challenge, **columns: Any) -> None:
    """Change a challenge's row, and make every process load it again."""
    connection.execute(_UPDATE, {"challenge": challenge.id, "revision": new_id(), **columns})


def touch_board(connection: Connection, challenge: Challenge, **columns: Any) -> None:
    """Make every process draw the live board again."""
    connection.execute(_UPDATE, {"challenge": challenge.id, "board_stamp": new_id(), **columns})


def set_closing(
    connection: Connection, challenge: Challenge, at: float | None, until: float | None
) -> None:
    """Say that a final is being made. `server.publications.publishing` explains what that does."""
    closing = {"closing_at": at, "closing_until": until}
    connection.execute(_UPDATE, {"challenge": challenge.id, **closing})


def is_closing(connection: Connection, challenge: Challenge, now: float) -> bool:
    until = connection.scalar(select(challenges.c.closing_until).filter_by(id=challenge.id))
    return until is not None and now < until


def set_stored_bytes(connection: Connection, challenge: Challenge, stored_bytes: int) -> None:
    connection.execute(_UPDATE, {"challenge": challenge.id, "stored_bytes": stored_bytes})


def _describe(labels: Labels) -> bytes:
    """All that reading a file depends on. Digests of it are stored, so it only ever grows."""
    task = labels.task
    metric = task.metric
    kind = (
        (metric.takes, metric.ranks_only, metric.of_clusters) if metric.is_custom else metric.name
    )
    facts: list[object] = [kind, task.classes, task.ids]
    if task.has_several_targets:
        facts.append(task.targets)
    if metric.ranks_only and not task.takes_any_scores:
        facts.append("probabilities")
    if labels.are_pending:
        facts.append("pending")
    return repr(tuple(facts)).encode()


def _labels_source(rules: Rules, stored: dict[str, Material]) -> tuple[object, ...]:
    """All that reading the labels depends on."""
    files = map(stored.get, (*LABEL_FILES, SCRIPT))
    return rules.model_dump(include=set(OF_THE_TASK)), table_room(_sizes(stored)), *files


def _sizes(stored: dict[str, Material]) -> dict[str, int]:
    return {path: material.size for path, material in stored.items()}


def _split(connection: Connection, challenge_id: str) -> Mask | None:
    stored = connection.scalar(select(splits.c.public).filter_by(challenge_id=challenge_id))
    return None if stored is None else np.frombuffer(stored, dtype=np.bool_)


def _materials(connection: Connection, challenge_id: str) -> dict[str, Material]:
    query = select(*materials.c["path", "size", "digest"]).filter_by(challenge_id=challenge_id)
    return {row.path: Material(row.size, row.digest) for row in sorted(connection.execute(query))}


def _rounds(connection: Connection, challenge_id: str) -> dict[str, Round]:
    query = select(rounds).filter_by(challenge_id=challenge_id).order_by("final", "deadline")
    return {row.id: Round(row.id, row.deadline, row.final) for row in connection.execute(query)}


def _publications(
    connection: Connection, challenge_id: str, own_rounds: dict[str, Round]
) -> tuple[Publication, ...]:
    query = select(*publications.c["number", "round_id", "at", "labels_digest", "subset"])
    return tuple(
        Publication(
            number=row.number,
            round=own_rounds[row.round_id],
            at=row.at,
            labels_digest=row.labels_digest,
            subset=Subset(row.subset),
        )
        for row in connection.execute(query.filter_by(challenge_id=challenge_id).order_by("number"))
    )
