"""Submitting a course platform's export, file by file, through `submit`."""

import hashlib
import shutil
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection, select

from scoring.grouping import Grouping, Known
from scoring.handins import open_export
from scoring.refusal import Refusal
from server.course import audit, intake, overview
from server.course.challenge import Challenge
from server.course.course import Course
from server.course.intake import Line, Progress, Valid
from server.course.submit import submit
from server.course.upload import Upload, Vouched, base_name
from server.store.tables import groups, imported, uploads


@dataclass(frozen=True)
class Imported:
    lines: list[Line]
    message: str


def from_path(course: Course, slug: str, path: Path, progress: Progress | None = None) -> Imported:
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        grouping = Grouping(_known(connection, slug))
        seen = set(connection.scalars(select(imported.c.fingerprint).filter_by(slug=slug)))
    lines: list[Line] = []
    with open_export([path], challenge.task.max_bytes) as export:
        for valid in intake.valid_files(export, challenge.task, lines, progress):
            if _fingerprint(valid) in seen:
                lines.append(intake.line(valid.handin, "", "unchanged"))
            else:
                lines.append(_submit(course, challenge, grouping, valid))
    with course.write() as connection:
        message = f"Imported into {slug}. {intake.summary(lines, export.skipped)}"
        return Imported(lines, audit.log(connection, slug, message))


def from_stream(course: Course, slug: str, stream: BinaryIO, filename: str) -> Imported:
    with tempfile.TemporaryDirectory() as directory:
        name = base_name(filename).strip(". ").encode()[-200:].decode(errors="ignore")
        path = Path(directory) / (name or "export.zip")
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        return from_path(course, slug, path)


def _submit(course: Course, challenge: Challenge, grouping: Grouping, valid: Valid) -> Line:
    handin, placed = valid.handin, grouping.place(valid.handin, valid.digest)
    timed = handin.at is not None
    upload = Upload(
        valid.data,
        handin.filename,
        at=handin.at or time.time(),
        codename=placed.codename,
        vouched=Vouched(handin.members, timed, handin.late, _fingerprint(valid)),
    )
    try:
        receipt = submit(course, challenge, upload).result()
    except Refusal as refusal:
        return intake.line(handin, placed.codename, "refused", refusal.message)
    outcome = "unchanged" if not receipt.new else "late" if receipt.late else "on time"
    return intake.line(handin, receipt.codename, outcome, placed.remark, *receipt.notes)


def _fingerprint(valid: Valid) -> str:
    """Stays when a group is renamed, merged or removed, so that a repeat does not undo that."""
    handin = valid.handin
    facts = (valid.digest, handin.filename, handin.members, handin.at, handin.late)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _known(connection: Connection, slug: str) -> list[Known]:
    named = (groups.c.slug == slug, groups.c.codename.is_not(None))
    digests = defaultdict(set)
    files = select(groups.c.id, uploads.c.digest).join(uploads).where(*named, ~uploads.c.held)
    for group_id, digest in connection.execute(files):
        digests[group_id].add(digest)
    return [
        Known(group.codename, tuple(overview.members(group)), digests[group.id])
        for group in connection.execute(select(groups).where(*named).order_by(groups.c.id))
    ]
