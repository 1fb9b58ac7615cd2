"""The instructor's view: members, times and exact scores. No public route may call this."""

from datetime import datetime, tzinfo
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Row, func, select

from server.challenges import times as clock
from server.challenges.challenge import Challenge
from server.course.course import Course
from server.groups import keys
from server.people.members import Member, joined, typed
from server.store.tables import audit, challenges, groups, refusals, uploads
from server.uploads.corrections import find
from server.uploads.standing import COUNTED_ID
from server.views.flags import Flag, find_flags

LISTED = 200  # the latest refusals, or lines of the audit log


class Submission(BaseModel):
    id: str
    group_id: str
    codename: str
    received_at: datetime | None  # none for an import with no hand-in time
    filename: str
    size: int
    address: str | None
    score: float
    public_score: float | None
    estimate: float | None
    note: str
    late: bool
    held: bool
    excluded: bool
    counts: bool


class Group(BaseModel):
    id: str
    codename: str | None
    members: list[Member]
    hidden: bool
    extension: datetime | None
    uploads: int
    counted: Submission | None
    latest: Submission | None


class Refused(BaseModel):
    at: datetime
    codename: str | None
    filename: str
    code: str
    message: str


class Overview(BaseModel):
    groups: list[Group]
    held: list[Submission]
    refusals: list[Refused]
    flags: list[Flag]
    stored_bytes: int


class GroupDetail(BaseModel):
    group: Group
    submissions: list[Submission]
    refusals: list[Refused]


class Action(BaseModel):
    at: datetime
    door: str
    challenge: str | None
    action: str


_SUBMISSIONS = select(
    uploads, groups.c.codename, (uploads.c.id == COUNTED_ID).label("counts")
).join(groups)


def overview(course: Course, slug: str) -> Overview:
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        zone = challenge.rules.zone
        held = _SUBMISSIONS.where(groups.c.slug == slug, uploads.c.held).order_by(uploads.c.at)
        waiting = [_submission(row, zone) for row in connection.execute(held)]
        stored = select(challenges.c.stored_bytes).filter_by(slug=slug)
        return Overview(
            groups=list_groups(connection, challenge),
            held=waiting,
            refusals=_refusals(connection, zone, refusals.c.slug == slug),
            flags=find_flags(connection, challenge),
            stored_bytes=connection.execute(stored).scalar_one(),
        )


def flags(course: Course, slug: str) -> list[Flag]:
    with course.read() as connection:
        return find_flags(connection, course.challenge(connection, slug))


def group_counts(course: Course) -> dict[str, int]:
    """How many groups have uploaded, by challenge."""
    query = select(groups.c.slug, func.count(groups.c.latest_id)).group_by(groups.c.slug)
    with course.read() as connection:
        return dict(connection.execute(query).all())


def group_detail(course: Course, slug: str, name: str) -> GroupDetail:
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        zone, group_id = challenge.rules.zone, find(connection, slug, name).id
        own = _SUBMISSIONS.where(groups.c.id == group_id).order_by(uploads.c.at.desc())
        return GroupDetail(
            group=list_groups(connection, challenge, groups.c.id == group_id)[0],
            submissions=[_submission(row, zone) for row in connection.execute(own)],
            refusals=_refusals(connection, zone, refusals.c.group_id == group_id),
        )


def audit_log(course: Course, page: int = 1) -> list[Action]:
    query = select(audit).order_by(audit.c.id.desc()).offset((page - 1) * LISTED).limit(LISTED)
    with course.read() as connection:
        return [
            Action(at=clock.local(row.at), door=row.door, challenge=row.slug, action=row.action)
            for row in connection.execute(query)
        ]


def list_groups(connection: Connection, challenge: Challenge, *only: Any) -> list[Group]:
    zone, wanted = challenge.rules.zone, (groups.c.slug == challenge.slug, *only)
    shown = _SUBMISSIONS.where(*wanted, uploads.c.id.in_([COUNTED_ID, groups.c.latest_id]))
    found = {row.id: _submission(row, zone) for row in connection.execute(shown)}
    count = select(func.count()).where(uploads.c.group_id == groups.c.id, ~uploads.c.held)
    query = select(groups, count.scalar_subquery().label("uploads")).where(*wanted)
    rows = sorted(connection.execute(query), key=lambda r: (r.folded is None, r.folded, r.id))
    return [
        Group(
            id=row.id,
            codename=row.codename,
            members=members(row),
            hidden=row.hidden,
            extension=row.extension and clock.local(row.extension, zone),
            uploads=row.uploads,
            counted=found.get(row.chosen_id or row.leading_id),
            latest=found.get(row.latest_id),
        )
        for row in rows
    ]


def members(group: Row[Any]) -> list[Member]:
    """Those from a roster or an export, and any others whom the group typed."""
    return joined(keys.listed(group), typed(group.typed_members))


def _submission(row: Row[Any], zone: tzinfo) -> Submission:
    at = clock.local(row.at, zone) if row.timed else None
    return Submission(**{**row._asdict(), "counts": bool(row.counts), "received_at": at})


def _refusals(connection: Connection, zone: tzinfo, wanted: Any) -> list[Refused]:
    query = select(refusals, groups.c.codename).outerjoin(groups).where(wanted)
    rows = connection.execute(query.order_by(refusals.c.id.desc()).limit(LISTED))
    return [Refused(**{**row._asdict(), "at": clock.local(row.at, zone)}) for row in rows]
