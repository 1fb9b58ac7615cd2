"""Submitting a course platform's export, file by file, through `submit`."""

import hashlib
import shutil
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection, select

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.course import audit
from server.course.course import Course
from server.groups import keys
from server.people.members import Directory, Member, joined
from server.platforms import intake
from server.platforms.grouping import Grouping, Known, Placement
from server.platforms.handins import Export, open_export
from server.platforms.intake import Line, Progress, Valid
from server.store.tables import groups, imported, uploads
from server.uploads.incoming import Upload, Vouched, stored_name
from server.uploads.standing import COUNTED_ID
from server.uploads.submit import submit
from server.views import staff as overview


@dataclass(frozen=True)
class Imported:
    lines: list[Line]
    message: str


def from_path(course: Course, slug: str, path: Path, progress: Progress | None = None) -> Imported:
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        before = _Before(connection, slug)
    lines: list[Line] = []
    brought: dict[str, set[str]] = defaultdict(set)  # the export's files, by codename
    scored: list[Member] = []
    with open_export([path], challenge.task.max_bytes) as export:
        for valid in intake.valid_files(export, challenge.task, lines, progress):
            lines.append(_submit(course, challenge, before, valid))
            brought[lines[-1].codename].add(valid.digest)
            scored += valid.handin.members if lines[-1].outcome != "refused" else ()
    with course.write() as connection:
        _list_the_others(connection, slug, export, scored)
        counted = _counted(connection, slug)
        message = audit.log(
            connection, slug, f"Imported into {slug}. {intake.summary(lines, export.skipped)}"
        )
    for number, line in enumerate(lines):
        ours, was, now = (
            brought[line.codename],
            before.counted.get(line.codename),
            counted.get(line.codename),
        )
        if now and now not in ours and line.outcome != "late":
            remark = "Another upload of this group counts instead. If it should not, exclude it."
        elif was and was not in ours and was != now:
            remark = "It replaces the upload that counted for this group."
        else:
            continue
        lines[number] = replace(line, detail=f"{line.detail} {remark}".strip())
    return Imported(lines, message)


def from_stream(course: Course, slug: str, stream: BinaryIO, filename: str) -> Imported:
    with tempfile.TemporaryDirectory() as directory:
        name = stored_name(filename).strip(". ").encode()[-200:].decode(errors="ignore")
        path = Path(directory) / (name or "export.zip")
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        return from_path(course, slug, path)


class _Before:
    """What the challenge held when the import began."""

    def __init__(self, connection: Connection, slug: str) -> None:
        rows = connection.execute(select(groups).filter_by(slug=slug).order_by("id")).all()
        digests = defaultdict(set)
        files = select(groups.c.id, uploads.c.digest).join(uploads).where(~uploads.c.held)
        for group_id, digest in connection.execute(files.where(groups.c.slug == slug)):
            digests[group_id].add(digest)
        self.grouping = Grouping(
            Known(g.codename, tuple(overview.members(g)), digests[g.id]) for g in rows if g.codename
        )
        self.counted = _counted(connection, slug)
        self.unnamed = {group.id: keys.listed(group) for group in rows if not group.codename}
        self.enrolled = Directory[str]()
        for group_id, members in self.unnamed.items():
            self.enrolled.add(members, group_id)
        # These outlast a rename, a merge or a removal, so that a repeat does not undo one.
        codenames = {group.id: group.codename for group in rows}
        earlier = select(imported.c.fingerprint, imported.c.group_id).filter_by(slug=slug)
        self.seen = {mark: codenames.get(id_, "") for mark, id_ in connection.execute(earlier)}
        self.senders = {mark.partition(":")[0]: name for mark, name in self.seen.items() if name}


def _submit(course: Course, challenge: Challenge, before: _Before, valid: Valid) -> Line:
    handin = valid.handin
    sender = _digest(handin.members, handin.filename)
    fingerprint = f"{sender}:{_digest(valid.digest, handin.at, handin.late)}"
    if fingerprint in before.seen:
        return intake.line(handin, before.seen[fingerprint], "unchanged")

    # A roster's group takes its codename from its first hand-in, and brings its other members.
    home = next(iter(before.enrolled.find(handin.members)), None)
    team = tuple(joined(handin.members, before.unnamed[home] if home else ()))
    if handin.members and sender in before.senders:
        placed = Placement(before.senders[sender])
    else:
        placed = before.grouping.place(replace(handin, members=team), valid.digest)
    vouched = Vouched(handin.members, handin.at is not None, handin.late, fingerprint, home)
    at = handin.at or time.time()
    upload = Upload(valid.data, handin.filename, at, codename=placed.codename, vouched=vouched)
    try:
        receipt = submit(course, challenge, upload).result()
    except Refusal as refusal:
        return intake.line(handin, "", "refused", refusal.message)
    outcome = "unchanged" if not receipt.new else "late" if receipt.late else "on time"
    return intake.line(handin, receipt.codename, outcome, placed.remark, *receipt.notes)


def _list_the_others(
    connection: Connection, slug: str, export: Export, scored: list[Member]
) -> None:
    """Those with no valid file get a group with no codename, and so a row in the grade sheet."""
    known = Directory[bool]()
    known.add(scored, True)  # their group may have been removed on purpose
    for group in connection.execute(select(groups).filter_by(slug=slug)):
        known.add(overview.members(group), True)
    for members in export.senders:
        if new := [member for member in members if not known.find([member])]:
            keys.new_group(connection, slug, members=[vars(member) for member in new])
            known.add(new, True)


def _counted(connection: Connection, slug: str) -> dict[str, str]:
    query = select(groups.c.codename, uploads.c.digest).join(uploads, uploads.c.id == COUNTED_ID)
    return dict(connection.execute(query.where(groups.c.slug == slug)).all())


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
