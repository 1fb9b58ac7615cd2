"""Submitting a course platform's export, file by file, through `submit`."""

import hashlib
import math
import shutil
import tempfile
from collections import defaultdict, namedtuple
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection, delete, select

from scoring.measuring import Progress
from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import changes, groups, memberships
from server.groups.groups import Group
from server.people.members import Directory, Member, joined
from server.platforms import intake
from server.platforms.grouping import Grouping, Known
from server.platforms.handins import Export, HandIn, open_export, platform_of
from server.platforms.intake import Line, Valid
from server.store import tables
from server.uploads import records, scores
from server.uploads.incoming import Imported, Incoming, stored_name
from server.uploads.receipts import Receipt
from server.uploads.submit import submit
from server.uploads.upload import Timing

AFTER_THE_FINAL = (
    "It has no hand-in time, and is new since the final. An extension or reopening lets it count."
)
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
    last: dict[str, tuple[Line, str]] = {}  # It has each group's last numbered, punctual file.
    scored: list[Member] = []
    with open_export([path], challenge.task.max_bytes) as export:
        for valid in intake.valid_files(export, challenge.task, lines, progress):
            line = _submit(course, actor, challenge, history, valid)
            lines.append(line)
            brought[line.codename].add(valid.digest)
            if valid.in_order and not valid.handin.late:
                last[line.codename] = (line, valid.digest)
            if line.outcome != "refused":
                scored += valid.handin.members
    with course.change(actor, slug) as change:
        _unlist_the_placed(change)
        _list_the_others(change, export, scored)
        counted = _counted_digests(change.connection, change.challenge)
        message = change.log(f"Imported into {slug}. {intake.summary(lines, export.skipped)}")
    # In live play the best file counts, so nobody expects the last one to.
    passed_over = {
        line
        for line, digest in last.values()
        if line.outcome == "unchanged"
        and counted.get(line.codename, digest) != digest
        and not challenge.rules.live
    }
    remarked = [
        _with_remark(
            line,
            brought[line.codename],
            was=history.counted.get(line.codename),
            now=counted.get(line.codename),
            passed_over=line in passed_over,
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
    """What the challenge held when the import began, and what the import has learned since."""

    def __init__(self, connection: Connection, challenge: Challenge) -> None:
        everyone = groups.of_challenge(connection, challenge)
        self.members = memberships.by_group(connection, challenge)
        self.counted = _counted_digests(connection, challenge)
        self.reverts = intake.Reverts(self.counted, live=challenge.rules.live)
        digests = defaultdict(set)
        stored_at = {}  # It has the time of a group's last untimed upload of each content.
        for upload in records.where(connection, challenge, ~records.IS_HELD):
            digests[upload.group_id].add(upload.digest)
            if not upload.timing.has_time:
                content = _content(upload.digest, None, late=upload.timing is Timing.UNTIMED_LATE)
                stored_at[upload.group_id, content] = upload.at
        named = []
        self.unnamed = Directory[str]()
        for group in everyone:
            if group.codename:
                members = memberships.with_typed(group, self.members[group.id])
                named.append(Known(group.codename, tuple(members), digests[group.id]))
            else:
                self.unnamed.add(self.members[group.id], group.id)
        self.grouping = Grouping(named)
        self.placeholders = {group.id for group in _placeholders(connection, challenge)}
        self.filled: set[str] = set()  # These placeholders have got a codename in this import.
        self.past_format_0001: set[tuple[Member, ...]] = set()

        # Fingerprints outlast a rename, a merge or a removal, so that a repeat undoes none.
        codenames = {group.id: group.codename for group in everyone}
        self.by_fingerprint: dict[str, str] = {}
        self.by_sender: dict[str, str] = {}
        # By codename, these are the number and the upload's time of each numbered hand-in.
        self.numbered: dict[str, list[tuple[int, float]]] = defaultdict(list)
        earlier = select(tables.imported).filter_by(challenge_id=challenge.id)
        for row in connection.execute(earlier):
            codename = codenames.get(row.group_id) or ""
            self.by_fingerprint[row.fingerprint] = codename
            sender, content, *serial = row.fingerprint.split(":")
            if codename:
                self.by_sender[sender] = codename
            if serial and (row.group_id, content) in stored_at:
                self.numbered[codename].append((int(serial[0]), stored_at[row.group_id, content]))

    def imported_into(self, handin: HandIn, fingerprint: str, unnumbered: str) -> str | None:
        """The codename of a hand-in that was imported before. It is empty for a removed group."""
        # Format 0001 stored no numbers, so it cannot tell a file from a later copy of it. But it
        # never saw what a student handed in after a file that it does not know.
        if unnumbered not in self.by_fingerprint and handin.serial:
            self.past_format_0001.add(handin.members)
        if fingerprint in self.by_fingerprint or handin.members in self.past_format_0001:
            return self.by_fingerprint.get(fingerprint)
        return self.by_fingerprint.get(unnumbered)

    def unnamed_group(self, handin: HandIn) -> str | None:
        """The id of a group that takes its codename from this hand-in, or from a partner's."""
        for group_id in self.unnamed.find(handin.members):
            if group_id not in self.placeholders:
                return group_id  # A roster made it, so it takes all of its members' hand-ins.
            # A placeholder must not change who is grouped with whom, or `score` would disagree.
            adds_nobody = joined(handin.members, self.members[group_id]) == list(handin.members)
            if adds_nobody and group_id not in self.filled:
                return group_id
        return None

    def backdated(self, handin: HandIn, codename: str) -> float | None:
        """A time just before the group's uploads that were handed in after this file, if any.

        They are there already when an older export is imported after a newer one.
        """
        numbered = self.numbered[codename]
        later = [at for serial, at in numbered if 0 < handin.serial < serial]
        if not later:
            return None
        end = min(later)
        start = max((at for _, at in numbered if at < end), default=end - 1)
        # Halfway leaves room for a third export, but may round up to the end.
        return min((start + end) / 2, math.nextafter(end, start))


def _submit(
    course: Course, actor: Actor, challenge: Challenge, history: _History, valid: Valid
) -> Line:
    handin = valid.handin
    members = tuple(_PrintedMember(one.name, one.email, one.sid) for one in handin.members)
    sender = _digest(members, handin.filename)
    unnumbered = f"{sender}:{_content(valid.digest, handin.at, late=handin.late)}"
    # The platform's number tells a file that was handed in again from the same hand-in again.
    fingerprint = f"{unnumbered}:{handin.serial}" if valid.in_order else unnumbered
    codename = history.imported_into(handin, fingerprint, unnumbered)
    if codename is not None:
        history.grouping.recall(handin, codename)
        return intake.line(handin, codename, "unchanged")

    # A roster's group takes its codename from its first hand-in, and brings its other members.
    group_id = history.unnamed_group(handin)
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
    backdated = history.backdated(handin, placed.codename)
    at = backdated or valid.at(course.now())
    incoming = Incoming(valid.data, handin.filename, at, placed.codename, imported=imported)
    try:
        receipt = submit(course, actor, challenge, incoming, valid.prediction)
    except Refusal as refusal:
        return intake.line(handin, "", "refused", refusal.message)
    assert isinstance(receipt, Receipt), "an import needs no key, so it is never held"
    if group_id:
        history.filled.add(group_id)
    outcome = intake.outcome(is_new=receipt.new, late=receipt.late)
    revert = "" if backdated else history.reverts.remark(valid, placed, outcome)
    why_late = AFTER_THE_FINAL if outcome == "late" and valid.timing is Timing.UNTIMED else ""
    details = (
        placed.remark,
        revert,
        why_late,
        *_failures(course, challenge, receipt),
        *receipt.notes,
    )
    return intake.line(handin, receipt.codename, outcome, *details)


def _failures(course: Course, challenge: Challenge, receipt: Receipt) -> list[str]:
    """A receipt is for students, so it does not say why a custom metric failed."""
    if not challenge.scores_slowly:
        return []
    with course.read() as connection:
        found = scores.failures_where(connection, challenge, tables.uploads.c.id == receipt.id)
    causes = found.get(receipt.id, {}).items()
    return sorted(
        {intake.failure(cause, of_the_check=step == scores.CHECK) for step, cause in causes}
    )


def _placeholders(connection: Connection, challenge: Challenge) -> list[Group]:
    """The groups that only list students with no valid file. A roster's groups have keys."""
    has_key = (
        select(tables.keys.c.group_id).join(tables.groups).filter_by(challenge_id=challenge.id)
    )
    with_key = set(connection.scalars(has_key))
    everyone = groups.of_challenge(connection, challenge)
    return [group for group in everyone if not group.codename and group.id not in with_key]


def _unlist_the_placed(change: Change) -> None:
    """Those who have joined a group leave their placeholder, which would be a second grade row."""
    connection = change.connection
    members = memberships.by_group(connection, change.challenge)
    placed = Directory[bool]()
    for group in groups.of_challenge(connection, change.challenge):
        if group.codename:
            placed.add(members[group.id], value=True)
    emptied = []
    for group in _placeholders(connection, change.challenge):
        leaving = [member for member in members[group.id] if placed.find([member])]
        if leaving and leaving == members[group.id]:
            emptied.append(group)
        for member in leaving:
            listed = delete(tables.memberships).filter_by(group_id=group.id, **vars(member))
            connection.execute(listed)
    memberships.tidy(connection, change.challenge)
    if emptied:
        changes.delete_groups(change, emptied)


def _list_the_others(change: Change, export: Export, scored: list[Member]) -> None:
    """Those with no valid file get a placeholder, which is a group with no codename."""
    connection = change.connection
    members = memberships.by_group(connection, change.challenge)
    # Those who were scored are known even with no group, since staff may have removed it.
    known = list(scored)
    for group in groups.of_challenge(connection, change.challenge):
        known += memberships.with_typed(group, members[group.id])
    for others, id_kind in intake.left_out(export, known):
        group = groups.create(connection, change.challenge, now=change.now)
        memberships.add(connection, change.challenge, group, others, id_kind)


def _with_remark(
    line: Line, brought: set[str], *, was: str | None, now: str | None, passed_over: bool
) -> Line:
    """`was` and `now` are the digests of the file that counts for the line's group.

    `passed_over` says that this is the group's last punctual hand-in, and that it does not count.
    """
    if passed_over:
        remark = (
            "The group had this file already, so it is not taken as a new hand-in, and another"
            " upload counts instead. If that one should not, exclude it."
        )
    elif now and now not in brought and line.outcome != "late":
        remark = "Another upload of this group counts instead. If it should not, exclude it."
    elif was and was not in brought and was != now:
        remark = "It replaces the upload that counted for this group."
    else:
        return line
    return replace(line, detail=f"{line.detail} {remark}".strip())


def _counted_digests(connection: Connection, challenge: Challenge) -> dict[str, str]:
    """By codename."""
    codenames = {group.id: group.codename for group in groups.of_challenge(connection, challenge)}
    counted = records.where(connection, challenge, records.IS_COUNTED)
    return {codenames[upload.group_id] or "": upload.digest for upload in counted}


def _content(digest: str, at: float | None, *, late: bool) -> str:
    """The part of a fingerprint that says what was handed in, and when."""
    return _digest(digest, at, late)


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
