"""An installed challenge, as it stood at one revision."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, bindparam, select, true, update

from scoring import parts
from scoring.metrics import Floats
from scoring.parts import Mask, Part
from scoring.task import Labels, Task
from server.challenges.folders import LABEL_FILES, README, Folder
from server.challenges.rules import Rules
from server.store.tables import challenges, materials, new_id, publications, rounds, splits

_UPDATE = update(challenges).where(challenges.c.id == bindparam("challenge"))


class State(StrEnum):
    """Only `lifecycle` moves a challenge from one to another."""

    OPEN = "open"  # Uploads count, between the times that the rules give.
    CLOSING = "closing"  # Uploads are late, and the final publication is being made.
    FINISHED = "finished"  # The final publication is out.
    ARCHIVED = "archived"  # It is finished, off the home page, and takes no uploads.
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


@dataclass(frozen=True, eq=False)
class Challenge:
    """It holds the labels, so it goes to no template or reply. Those get `server.views`."""

    id: str
    revision: str
    rules: Rules
    state: State
    closed_at: float | None
    rounds: tuple[Round, ...]
    publications: tuple[Publication, ...]
    materials: dict[str, Material]
    texts: dict[str, bytes]  # These are the handout and the notebooks, which may name the site.
    task: Task
    labels_digest: str
    parts: dict[Subset, Part]

    @property
    def slug(self) -> str:
        return self.rules.slug

    @cached_property
    def deadline(self) -> float | None:
        return self.rules.deadline.timestamp() if self.rules.deadline else None

    @property
    def finished(self) -> bool:
        return self.state in (State.FINISHED, State.ARCHIVED)

    @property
    def archived(self) -> bool:
        return self.state in (State.ARCHIVED, State.ARCHIVED_UNFINISHED)

    @property
    def ranked_subset(self) -> Subset:
        """The rows that a publication ranks by."""
        return Subset.PRIVATE if Subset.PRIVATE in self.parts else Subset.ALL

    @property
    def ranked(self) -> Part:
        return self.parts[self.ranked_subset]

    @property
    def public(self) -> Part | None:
        return self.parts.get(Subset.PUBLIC)

    @cached_property
    def task_digest(self) -> str:
        """It changes when the same file could be read as other values."""
        return hashlib.sha256(_describe(self.task)).hexdigest()[:16]

    def upcoming(self, now: float) -> bool:
        return self.rules.opens is not None and now < self.rules.opens.timestamp()


def load(connection: Connection, challenge_id: str) -> Challenge:
    row = connection.execute(select(challenges).filter_by(id=challenge_id)).one()
    rules = Rules.model_validate(row.rules)
    wanted = materials.c.path.in_((README, *LABEL_FILES)) | materials.c.path.endswith(".ipynb")
    files = read_materials(connection, challenge_id, wanted)
    labels = Folder(rules, files).labels()
    own_rounds = _rounds(connection, challenge_id)
    return Challenge(
        id=challenge_id,
        revision=row.revision,
        rules=rules,
        state=State(row.state),
        closed_at=row.closed_at,
        rounds=tuple(own_rounds.values()),
        publications=_publications(connection, challenge_id, own_rounds),
        materials=_materials(connection, challenge_id),
        texts={path: data for path, data in files.items() if path not in LABEL_FILES},
        task=labels.task,
        labels_digest=labels_digest(labels),
        parts=_parts(labels, read_split(connection, challenge_id)),
    )


def labels_digest(labels: Labels) -> str:
    """It changes exactly when stored scores would. Publications store it, so it must not vary."""
    digest = hashlib.sha256(_describe(labels.task))
    for column in (labels.y, labels.ignored):
        digest.update(b"" if column is None else column.tobytes())
    return digest.hexdigest()


def read_materials(
    connection: Connection, challenge_id: str, wanted: ColumnElement[bool] | None = None
) -> dict[str, bytes]:
    query = select(materials.c.path, materials.c.data).filter_by(challenge_id=challenge_id)
    return dict(connection.execute(query.where(true() if wanted is None else wanted)).all())


def read_baselines(connection: Connection, challenge: Challenge) -> dict[str, Floats]:
    files = read_materials(connection, challenge.id, materials.c.path.startswith("baselines/"))
    return Folder(challenge.rules, files).baselines(challenge.task)


def read_split(connection: Connection, challenge_id: str) -> Mask | None:
    stored = connection.scalar(select(splits.c.public).filter_by(challenge_id=challenge_id))
    return None if stored is None else np.frombuffer(stored, dtype=np.bool_)


def revise(connection: Connection, challenge: Challenge, **columns: Any) -> None:
    """Change a challenge's row, and make every process load it again."""
    connection.execute(_UPDATE, {"challenge": challenge.id, "revision": new_id(), **columns})


def touch_board(connection: Connection, challenge: Challenge, **columns: Any) -> None:
    """Make every process draw the live board again."""
    connection.execute(_UPDATE, {"challenge": challenge.id, "board_stamp": new_id(), **columns})


def set_stored_bytes(connection: Connection, challenge: Challenge, stored_bytes: int) -> None:
    connection.execute(_UPDATE, {"challenge": challenge.id, "stored_bytes": stored_bytes})


def _describe(task: Task) -> bytes:
    return repr((task.metric.name, task.classes, task.ids)).encode()


def _parts(labels: Labels, split: Mask | None) -> dict[Subset, Part]:
    if split is None:
        return {Subset.ALL: parts.whole(labels)}
    public, private = parts.public_and_private(labels, split)
    return {Subset.PUBLIC: public, Subset.PRIVATE: private}


def _materials(connection: Connection, challenge_id: str) -> dict[str, Material]:
    query = select(*materials.c["path", "size", "digest"]).filter_by(challenge_id=challenge_id)
    return {row.path: Material(row.size, row.digest) for row in sorted(connection.execute(query))}


def _rounds(connection: Connection, challenge_id: str) -> dict[str, Round]:
    query = select(rounds).filter_by(challenge_id=challenge_id).order_by("final", "deadline")
    return {row.id: Round(row.id, row.deadline, row.final) for row in connection.execute(query)}


def _publications(
    connection: Connection, challenge_id: str, own_rounds: dict[str, Round]
) -> tuple[Publication, ...]:
    query = select(*publications.c["number", "round_id", "at", "labels_digest"])
    return tuple(
        Publication(row.number, own_rounds[row.round_id], row.at, row.labels_digest)
        for row in connection.execute(query.filter_by(challenge_id=challenge_id).order_by("number"))
    )
