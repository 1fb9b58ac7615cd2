"""What only staff may see: members, times, exact scores, refusals and the audit log."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, func, select

from scoring.board import Board
from server.challenges import times
from server.challenges.challenge import Challenge, Subset
from server.course.actors import Actor
from server.course.course import Course
from server.groups import extensions, groups, memberships
from server.groups.groups import Group
from server.people.members import Member
from server.publications import boards
from server.store import tables
from server.store.tables import audit, challenges, refusals
from server.uploads import records, scores
from server.uploads.recounting import terms_of
from server.views.flags import Flag, find_flags, find_outdated

LISTED = 200  # So many of the latest refusals, or lines of the audit log, are listed.


class UploadView(BaseModel):
    id: str
    group_id: str
    codename: str
    received_at: datetime | None  # An import with no hand-in time has none.
    filename: str
    size: int
    address: str | None
    score: float | None  # It has none before the labels, or if it could not be read or scored.
    public_score: float | None
    failures: dict[str, str]  # These say why, by step. They may quote labels.
    estimate: float | None
    note: str
    late: bool
    held: bool
    excluded: bool
    counts: bool


class GroupView(BaseModel):
    id: str
    codename: str | None
    members: list[Member]
    hidden: bool
    extension: datetime | None
    round_extensions: dict[int, datetime]  # These are by the round's position in `rounds`.
    uploads: int
    counted: UploadView | None
    latest: UploadView | None


class Refused(BaseModel):
    at: datetime
    codename: str | None
    filename: str
    code: str
    message: str


class Overview(BaseModel):
    groups: list[GroupView]
    held: list[UploadView]
    refusals: list[Refused]
    flags: list[Flag]
    stored_bytes: int


class GroupDetail(BaseModel):
    group: GroupView
    submissions: list[UploadView]
    refusals: list[Refused]


class Action(BaseModel):
    at: datetime
    door: str  # This is the actor's channel, under the name that the API was released with.
    challenge: str | None
    action: str


def whole_challenge(course: Course, actor: Actor, slug: str) -> Challenge:
    """With its secret rules, such as the join code, and the names of all of its files."""
    actor.require_instructor()
    return course.current(slug)


def overview(course: Course, actor: Actor, slug: str) -> Overview:
    actor.require_instructor()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        everyone = groups.in_listed_order(groups.of_challenge(connection, challenge))
        stored_bytes = select(challenges.c.stored_bytes).filter_by(id=challenge.id)
        return Overview(
            groups=_group_views(connection, challenge, everyone),
            held=_upload_views(connection, challenge, everyone, records.IS_HELD),
            refusals=_refusals(connection, challenge, refusals.c.challenge_id == challenge.id),
            flags=[
                *find_outdated(connection, challenge, course.now()),
                *find_flags(connection, challenge, course.now()),
            ],
            stored_bytes=connection.execute(stored_bytes).scalar_one(),
        )


def flags(course: Course, actor: Actor, slug: str) -> list[Flag]:
    actor.require_instructor()
    with course.read() as connection:
        return find_flags(connection, course.challenge(connection, slug), course.now())


def outdated_flags(
    course: Course, actor: Actor, slug: str, number: int | None = None
) -> list[Flag]:
    actor.require_instructor()
    with course.read() as connection:
        return find_outdated(connection, course.challenge(connection, slug), course.now(), number)


def board(course: Course, actor: Actor, slug: str, number: int) -> Board:
    """Any publication's, also one that is off show while live play goes on."""
    actor.require_instructor()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        publication = boards.numbered(challenge, number, challenge.publications)
        return boards.stored(connection, challenge, publication)


def group_counts(course: Course, actor: Actor) -> dict[str, int]:
    """How many groups have uploaded, by the challenge's slug."""
    actor.require_instructor()
    query = select(challenges.c.slug, func.count(tables.groups.c.latest_id)).join(tables.groups)
    with course.read() as connection:
        return dict(connection.execute(query.group_by(challenges.c.slug)).all())


def group_detail(course: Course, actor: Actor, slug: str, name: str) -> GroupDetail:
    actor.require_instructor()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        group = groups.find(connection, challenge, name)
        own = records.of_group(group)
        return GroupDetail(
            group=_group_views(connection, challenge, [group], own)[0],
            submissions=_upload_views(connection, challenge, [group], own)[::-1],
            refusals=_refusals(connection, challenge, refusals.c.group_id == group.id),
        )


def audit_log(course: Course, actor: Actor, page: int = 1) -> list[Action]:
    actor.require_instructor()
    query = select(audit, challenges.c.slug).outerjoin(challenges).order_by(audit.c.id.desc())
    with course.read() as connection:
        return [
            Action(at=times.local(row.at), door=row.channel, challenge=row.slug, action=row.action)
            for row in connection.execute(query.offset((page - 1) * LISTED).limit(LISTED))
        ]


def _group_views(
    connection: Connection, challenge: Challenge, some: list[Group], *only: ColumnElement[bool]
) -> list[GroupView]:
    shown = _upload_views(connection, challenge, some, records.IS_COUNTED_OR_LATEST, *only)
    by_id: dict[str | None, UploadView] = {upload.id: upload for upload in shown}
    counts = records.count_by_group(connection, challenge, ~records.IS_HELD, *only)
    members = memberships.by_group(connection, challenge)
    extended = extensions.by_group(connection, challenge)
    zone = challenge.rules.zone
    return [
        GroupView(
            id=group.id,
            codename=group.codename,
            members=memberships.with_typed(group, members[group.id]),
            hidden=group.hidden,
            extension=None if group.extension is None else times.local(group.extension, zone),
            round_extensions={n: times.local(end, zone) for n, end in extended[group.id].items()},
            uploads=counts.get(group.id, 0),
            counted=by_id.get(group.counted_id),
            latest=by_id.get(group.latest_id),
        )
        for group in some
    ]


def _upload_views(
    connection: Connection, challenge: Challenge, some: list[Group], *only: ColumnElement[bool]
) -> list[UploadView]:
    by_id = {group.id: group for group in some}
    exact = scores.where(connection, challenge, challenge.ranked_subset, *only)
    public_scores = scores.where(connection, challenge, Subset.PUBLIC, *only)
    failures = scores.failures_where(connection, challenge, *only)
    zone = challenge.rules.zone
    views = []
    for upload in records.where(connection, challenge, *only):
        group = by_id[upload.group_id]
        view = UploadView(
            id=upload.id,
            group_id=group.id,
            codename=group.codename or "",
            received_at=upload.received_at(zone),
            filename=upload.filename,
            size=upload.size,
            address=upload.address,
            score=exact.get(upload.id),
            public_score=public_scores.get(upload.id),
            failures=failures.get(upload.id, {}),
            estimate=upload.estimate,
            note=upload.note,
            late=terms_of(challenge, group).is_late(upload.at, upload.timing),
            held=upload.held,
            excluded=upload.excluded,
            counts=upload.id == group.counted_id,
        )
        views.append(view)
    return views


def _refusals(
    connection: Connection, challenge: Challenge, wanted: ColumnElement[bool]
) -> list[Refused]:
    query = select(refusals, tables.groups.c.codename).outerjoin(tables.groups).where(wanted)
    return [
        Refused(
            at=times.local(row.at, challenge.rules.zone),
            codename=row.codename,
            filename=row.filename,
            code=row.code,
            message=row.message,
        )
        for row in connection.execute(query.order_by(refusals.c.id.desc()).limit(LISTED))
    ]
