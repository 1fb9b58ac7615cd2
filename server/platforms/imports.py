"""Submitting a course platform's export, file by file, through `submit`."""

import hashlib
import shutil
import tempfile
from collections import defaultdict, namedtuple
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection, select

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import groups, memberships
from server.people.members import Directory, Member, joined
from server.platforms import intake
from server.platforms.grouping import Grouping, Known
from server.platforms.handins import Export, open_export, platform_of
from server.platforms.intake import Line, Progress, Valid
from server.store import tables
from server.uploads import records
from server.uploads.incoming import Imported, Incoming, stored_name
from server.uploads.receipts import Receipt
from server.uploads.submit import submit

# Stored fingerprints hash a member as this prints it, so it must not follow changes to `Member`.
_PrintedMember = namedtuple("Member", ["name", "email", "sid"])  # type: ignore[name-match]


@dataclass(frozen=True)
class Report:
    lines: list[Line]
    message: str


def from_path(
    course: Course, actor: Actor, slug: str, path: Path, progress: Progress | None = None
) -> Report:
    actor.require_instructor()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        history = _History(connection, challenge)
    lines: list[Line] = []
    brought: dict[str, set[str]] = defaultdict(set)  # These are its files' digests, by codename.
    scored: list[Member] = []
    with open_export([path], challenge.task.max_bytes) as export:
        for valid in intake.valid_files(export, challenge.task, lines, progress):
            line = _submit(course, actor, challenge, history, valid)
            lines.append(line)
            brought[line.codename].add(valid.digest)
            if line.outcome != "refused":
                scored += valid.handin.members
    with course.change(actor, slug) as change:
        _list_the_others(change, export, scored)
        counted = _counted_digests(change.connection, change.challenge)
        message = change.log(f"Imported into {slug}. {intake.summary(lines, export.skipped)}")
    remarked = [
        _with_remark(
            line,
            brought[line.codename],
            was=history.counted.get(line.codename),
            now=counted.get(line.codename),
        )
        for line in lines
    ]
    return Report(remarked, message)


def from_stream(course: Course, actor: Actor, slug: str, stream: BinaryIO, filename: str) -> Report:
    actor.require_instructor()
    with tempfile.TemporaryDirectory() as directory:
        name = stored_name(filename).strip(". ").encode()[-200:].decode(errors="ignore")
        path = Path(directory) / (name or "export.zip")
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        return from_path(course, actor, slug, path)


class _History:
    """What the challenge held when the import began."""

    def __init__(self, connection: Connection, challenge: Challenge) -> None:
        everyone = groups.of_challenge(connection, challenge)
        self.members = memberships.by_group(connection, challenge)
        self.counted = _counted_digests(connection, challenge)
        digests = defaultdict(set)
        for upload in records.where(connection, challenge, ~records.IS_HELD):
            digests[upload.group_id].add(upload.digest)
        named = []
        self.unnamed = Directory[str]()
        for group in everyone:
            if group.codename:
                members = memberships.with_typed(group, self.members[group.id])
                named.append(Known(group.codename, tuple(members), digests[group.id]))
            else:
                self.unnamed.add(self.members[group.id], group.id)
        self.grouping = Grouping(named)

        # Fingerprints outlast a rename, a merge or a removal, so that a repeat undoes none.
        codenames = {group.id: group.codename for group in everyone}
        earlier = select(tables.imported).filter_by(challenge_id=challenge.id)
        self.by_fingerprint = {
            row.fingerprint: codenames.get(row.group_id) or ""
            for row in connection.execute(earlier)
        }
        self.by_sender = {
            fingerprint.partition(":")[0]: codename
            for fingerprint, codename in self.by_fingerprint.items()
            if codename
        }


def _submit(
    course: Course, actor: Actor, challenge: Challenge, history: _History, valid: Valid
) -> Line:
    handin = valid.handin
    members = tuple(_PrintedMember(one.name, one.email, one.sid) for one in handin.members)
    sender = _digest(members, handin.filename)
    unnumbered = f"{sender}:{_digest(valid.digest, handin.at, handin.late)}"
    # The platform's number tells a file that was handed in again from the same hand-in again.
    fingerprint = f"{unnumbered}:{handin.serial}" if valid.in_order else unnumbered
    for known in (fingerprint, unnumbered):  # Format 0001 stored no numbers.
        if known in history.by_fingerprint:
            history.grouping.recall(handin, history.by_fingerprint[known])
            return intake.line(handin, history.by_fingerprint[known], "unchanged")

    # A roster's group takes its codename from its first hand-in, and brings its other members.
    group_id = next(iter(history.unnamed.find(handin.members)), None)
    team = joined(handin.members, history.members[group_id] if group_id else ())
    previous = history.by_sender.get(sender) if handin.members else None
    placed = history.grouping.place(replace(handin, members=tuple(team)), valid.digest, previous)
    imported = Imported(
        members=handin.members,
        id_kind=platform_of(handin).id_kind,
        timing=valid.timing,
        in_order=valid.in_order,
        fingerprint=fingerprint,
        group_id=group_id,
    )
    at = valid.at(course.now())
    incoming = Incoming(valid.data, handin.filename, at, placed.codename, imported=imported)
    try:
        receipt = submit(course, actor, challenge, incoming).result()
    except Refusal as refusal:
        return intake.line(handin, "", "refused", refusal.message)
    assert isinstance(receipt, Receipt), "an import needs no key, so it is never held"
    outcome = intake.outcome(is_new=receipt.new, late=receipt.late)
    return intake.line(handin, receipt.codename, outcome, placed.remark, *receipt.notes)


def _list_the_others(change: Change, export: Export, scored: list[Member]) -> None:
    """Those with no valid file get a group with no codename."""
    connection = change.connection
    members = memberships.by_group(connection, change.challenge)
    # Those who were scored are known even with no group, since staff may have removed it.
    known = list(scored)
    for group in groups.of_challenge(connection, change.challenge):
        known += memberships.with_typed(group, members[group.id])
    for others, id_kind in intake.left_out(export, known):
        group = groups.create(connection, change.challenge, now=change.now)
        memberships.add(connection, change.challenge, group, others, id_kind)


def _with_remark(line: Line, brought: set[str], *, was: str | None, now: str | None) -> Line:
    """`was` and `now` are the digests of the file that counts for the line's group."""
    if now and now not in brought and line.outcome != "late":
        remark = "Another upload of this group counts instead. If it should not, exclude it."
    elif was and was not in brought and was != now:
        remark = "It replaces the upload that counted for this group."
    else:
        return line
    return replace(line, detail=f"{line.detail} {remark}".strip())


def _counted_digests(connection: Connection, challenge: Challenge) -> dict[str | None, str]:
    """By codename."""
    codenames = {group.id: group.codename for group in groups.of_challenge(connection, challenge)}
    counted = records.where(connection, challenge, records.IS_COUNTED)
    return {codenames[upload.group_id]: upload.digest for upload in counted}


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
