"""An installed challenge, as it stood at one revision."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Row, bindparam, select, true

from scoring import parts
from scoring.metrics import Floats
from scoring.parts import Part
from scoring.read.predictions import read_prediction
from scoring.task import Labels, Task
from server.challenges.folders import LABEL_FILES, README, Folder
from server.challenges.rules import Rules
from server.store.tables import materials, publications, splits, upload_files

_FILE = select(upload_files.c.data).where(upload_files.c.upload_id == bindparam("id"))


@dataclass(frozen=True)
class Material:
    size: int
    digest: str


@dataclass(frozen=True)
class Round:
    number: int
    at: float
    final: bool


@dataclass(frozen=True, eq=False)
class Challenge:
    """Holds the labels, so it goes to no template or reply: `visible` makes the views."""

    slug: str
    rules: Rules
    revision: str
    archived: bool
    closed_at: float | None
    settled_deadline: float | None
    rounds: tuple[Round, ...]
    materials: dict[str, Material]
    texts: dict[str, bytes]  # the handout and the notebooks, which may name the site
    task: Task
    basis: str
    ranked: Part  # the rows that a publication ranks by
    public: Part | None

    @property
    def deadline(self) -> float | None:
        return self.rules.deadline.timestamp() if self.rules.deadline else None

    @property
    def final(self) -> bool:
        """Its final publication is out."""
        return self.closed_at is not None and bool(self.rounds) and self.rounds[-1].final

    def upcoming(self, now: float) -> bool:
        return self.rules.opens is not None and now < self.rules.opens.timestamp()


def load(connection: Connection, row: Row[Any]) -> Challenge:
    rules, path = Rules.model_validate(row.rules), materials.c.path
    wanted = path.in_((README, *LABEL_FILES)) | path.endswith(".ipynb")
    files = read_materials(connection, row.slug, wanted)
    labels = Folder(rules, files).labels()
    split = read_split(connection, row.slug)
    public, ranked = (
        (None, parts.whole(labels)) if split is None else parts.public_and_private(labels, split)
    )
    sizes = select(path, materials.c.size, materials.c.digest).filter_by(slug=row.slug)
    rounds = select(publications.c.round, publications.c.at, publications.c.final)
    return Challenge(
        slug=row.slug,
        rules=rules,
        revision=row.revision,
        archived=row.archived,
        closed_at=row.closed_at,
        settled_deadline=row.settled_deadline,
        rounds=tuple(
            Round(*r) for r in connection.execute(rounds.filter_by(slug=row.slug).order_by("round"))
        ),
        materials={
            p: Material(size, digest) for p, size, digest in sorted(connection.execute(sizes))
        },
        texts={name: data for name, data in files.items() if name not in LABEL_FILES},
        task=labels.task,
        basis=basis(labels),
        ranked=ranked,
        public=public,
    )


def basis(labels: Labels) -> str:
    """Changes exactly when stored scores would."""
    task = labels.task
    digest = hashlib.sha256(repr((task.metric.name, task.classes, task.ids)).encode())
    for column in (labels.y, labels.ignored):
        digest.update(b"" if column is None else column.tobytes())
    return digest.hexdigest()


def read_materials(
    connection: Connection, slug: str, wanted: ColumnElement[bool] | None = None
) -> dict[str, bytes]:
    query = select(materials.c.path, materials.c.data).filter_by(slug=slug)
    return dict(connection.execute(query.where(true() if wanted is None else wanted)).all())


def read_split(connection: Connection, slug: str) -> NDArray[np.bool_] | None:
    stored = connection.scalar(select(splits.c.public).filter_by(slug=slug))
    return None if stored is None else np.frombuffer(stored, dtype=np.bool_)


def read_upload(connection: Connection, upload_id: str) -> bytes:
    return bytes(connection.execute(_FILE, {"id": upload_id}).scalar_one())


def read_values(connection: Connection, task: Task, upload_id: str) -> Floats:
    return read_prediction(read_upload(connection, upload_id), "the stored file", task).values
