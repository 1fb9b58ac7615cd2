"""Submitting a course platform's export, file by file, through `submit`."""

import shutil
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection

from scoring.measuring import Progress
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Course
from server.groups import groups
from server.people.members import Member
from server.platforms import intake
from server.platforms.handins import open_export
from server.platforms.importing import placeholders
from server.platforms.importing.importer import Importer
from server.platforms.intake import Bad, Line
from server.uploads import records
from server.uploads.incoming import stored_name

NAMES_NOBODY = (
    "Files that name no student are on the board, but in nobody's grade. Merge their groups with"
    " the students' own, or import an export with names."
)


@dataclass(frozen=True)
class Report:
    lines: list[Line]
    message: str


def from_path(
    course: Course, actor: Actor, slug: str, path: Path, progress: Progress | None = None
) -> Report:
    actor.require_instructor()
    challenge = course.current(slug)
    brought: dict[str, set[str]] = defaultdict(set)  # These are its files' digests, by codename.
    last: dict[str, tuple[Line, str]] = {}  # It has each group's last numbered, punctual file.
    scored: list[Member] = []
    with open_export([path], challenge.task.max_bytes, challenge.rules.zone) as export:
        with course.read() as connection:
            before = _counted_digests(connection, challenge)
            importer = Importer(course, actor, challenge, export, connection, before)
        lines = intake.missing(export)
        for file in intake.read_files(export, challenge.task, progress):
            if isinstance(file, Bad):
                lines.append(importer.refuse(file))
                continue
            line = importer.take(file)
            lines.append(line)
            brought[line.codename].add(file.digest)
            if file.in_order and not file.handin.late:
                last[line.codename] = (line, file.digest)
            if line.outcome != "refused":
                scored += file.handin.members
    summary = intake.summary(lines, export)
    if importer.matcher and not all(handin.members for handin in export.handins):
        summary += f" {NAMES_NOBODY}"
    with course.change(actor, slug) as change:
        placeholders.unlist_the_placed(change)
        if importer.matcher is None:  # A roster gives each of its people a grade row already.
            placeholders.list_the_others(change, export, scored)
        counted = _counted_digests(change.connection, change.challenge)
        message = change.log(f"Imported into {slug}. {summary}")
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
            was=before.get(line.codename),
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
