"""What only staff may see: members, times, exact scores, refusals and the audit log.

A TA sees the same groups, with only those scores that their students have seen.
"""

from collections import defaultdict
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, func, select

from scoring.board import Board, shown
from scoring.wording import fold
from server.challenges import times
from server.challenges.challenge import Challenge, Subset
from server.course.actors import Actor, Kind
from server.course.course import Course
from server.groups import extensions, groups, memberships
from server.groups.groups import Group
from server.people import person
from server.people.members import Member
from server.publications import boards, snapshots
from server.store import tables
from server.store.tables import audit, challenges, people, refusals
from server.uploads import records, scores, waiting
from server.uploads.recounting import terms_of
from server.uploads.upload import Status, Upload
from server.uploads.waiting import Waiting
from server.views.flags import Flag, find_flags, find_outdated
from server.views.paging import Page, page_of

LISTED = 200  # So many of the latest refusals, or lines of the audit log, are listed.
_UNNAMED = {Kind.ADMIN: "the admin", Kind.SITE: "the site", Kind.PERSON: "a deleted person"}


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


class WaitingView(BaseModel):
    id: str
    received_at: datetime | None
    filename: str
    whose: str
    reason: str
    late: bool
    can_count: bool  # An export's bad file is only listed.


class GroupView(BaseModel):
    id: str
    codename: str | None
    team: str | None  # This is the roster's name for it.
    members: list[Member]
    self_reported: bool  # The group typed these members itself.
    person_ids: list[str]  # These go with `members`, unless those are self-reported.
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


class ToReview(BaseModel):
    held: list[UploadView]
    waiting: list[WaitingView]
    refusals: list[Refused]
    flags: list[Flag]
    stored_bytes: int


class Overview(ToReview):
    groups: list[GroupView]


class Summary(ToReview):
    """The overview with counts in place of its groups, of which there may be thousands."""

    groups: int
    to_be_ranked: int
    uploads: int
    late: int  # So many groups' latest upload is late.


class GroupDetail(BaseModel):
    group: GroupView
    guest_ids: list[str]  # These members are not enrolled in the course itself.
    submissions: list[UploadView]
    refusals: list[Refused]


class Action(BaseModel):
    at: datetime
    who: str
    door: str  # This is the actor's channel, under the name that the API was released with.
    challenge: str | None
    action: str


def whole_challenge(course: Course, actor: Actor, slug: str) -> Challenge:
    """With its secret rules, such as the join code, and the names of all of its files."""
    actor.require_instructor()
    return course.current(slug)


def overview(course: Course, actor: Actor, slug: str) -> Overview:
    actor.require_staff()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        everyone = groups.in_listed_order(groups.of_challenge(connection, challenge))
        to_review = _to_review(connection, actor, challenge, everyone, course.now())
        return Overview(
            **vars(to_review), groups=_group_views(connection, actor, challenge, everyone)
        )


def summary(course: Course, actor: Actor, slug: str) -> Summary:
    actor.require_staff()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        everyone = groups.of_challenge(connection, challenge)
        to_review = _to_review(connection, actor, challenge, everyone, course.now())
        counts = records.count_by_group(connection, challenge, ~records.IS_HELD)
        is_latest = tables.uploads.c.id == tables.groups.c.latest_id
        may_be_late = tables.uploads.c.status != Status.ON_TIME.value
        latest = _upload_views(connection, actor, challenge, everyone, is_latest, may_be_late)
    return Summary(
        **vars(to_review),
        groups=len(everyone),
        to_be_ranked=sum(bool(_counted_id(actor, g)) and not g.hidden for g in everyone),
        uploads=sum(counts.values()),
        late=sum(upload.late for upload in latest),
    )


def some_groups(
    course: Course, actor: Actor, slug: str, query: str, number: int
) -> Page[GroupView]:
    """Those with each word of the query in their codename, team or members."""
    actor.require_staff()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        found = groups.in_listed_order(groups.of_challenge(connection, challenge))
        if words := fold(query).split():
            members = memberships.by_group(connection, challenge)
            found = [group for group in found if _has_words(group, members[group.id], words)]
        page = page_of(found, number)
        only = tables.groups.c.id.in_([group.id for group in page.items])
        return page.holding(_group_views(connection, actor, challenge, page.items, only))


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
    actor.require_staff()
    query = select(challenges.c.slug, func.count(tables.groups.c.latest_id)).join(tables.groups)
    with course.read() as connection:
        return dict(connection.execute(query.group_by(challenges.c.slug)).all())


def group_detail(course: Course, actor: Actor, slug: str, name: str) -> GroupDetail:
    actor.require_staff()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        who = person.called(connection, name)
        group = memberships.group_of(connection, challenge, who.id) if who else None
        group = group or groups.find(connection, challenge, name)
        own = records.of_group(group)
        is_member = people.c.id.in_(memberships.people_in(connection, group))
        return GroupDetail(
            guest_ids=[one.id for one in person.where(connection, is_member, ~person.IS_ENROLLED)],
            group=_group_views(connection, actor, challenge, [group], own)[0],
            submissions=_upload_views(connection, actor, challenge, [group], own)[::-1],
            refusals=_refusals(connection, challenge, refusals.c.group_id == group.id),
        )


def audit_log(course: Course, actor: Actor, page: int = 1) -> list[Action]:
    actor.require_instructor()
    query = select(audit, challenges.c.slug).outerjoin(challenges).order_by(audit.c.id.desc())
    with course.read() as connection:
        rows = connection.execute(query.offset((page - 1) * LISTED).limit(LISTED)).all()
        acted = person.where(connection, people.c.id.in_({row.person_id for row in rows}))
    names = {one.id: " ".join(filter(None, (one.name, one.email))) or one.label for one in acted}
    return [
        Action(
            at=times.local(row.at),
            who=names.get(row.person_id) or _UNNAMED[Kind(row.actor)],
            door=row.channel,
            challenge=row.slug,
            action=row.action,
        )
        for row in rows
    ]


def _to_review(
    connection: Connection, actor: Actor, challenge: Challenge, everyone: list[Group], now: float
) -> ToReview:
    stored_bytes = select(challenges.c.stored_bytes).filter_by(id=challenge.id)
    flags = find_flags(connection, challenge, now, by_the_labels=actor.is_instructor)
    if actor.is_instructor:
        flags = find_outdated(connection, challenge, now) + flags
    unplaced = waiting.of_challenge(connection, challenge)
    return ToReview(
        held=_upload_views(connection, actor, challenge, everyone, records.IS_HELD),
        waiting=[_waiting_view(challenge, one) for one in unplaced],
        refusals=_refusals(connection, challenge, refusals.c.challenge_id == challenge.id),
        flags=flags,
        stored_bytes=connection.execute(stored_bytes).scalar_one(),
    )


def _has_words(group: Group, members: list[Member], words: list[str]) -> bool:
    names = [f"{one.name} {one.email} {one.sid}" for one in members] or [group.typed_members]
    text = fold(" ".join([group.codename or "", group.team or "", *names]))
    return all(word in text for word in words)


def _group_views(
    connection: Connection,
    actor: Actor,
    challenge: Challenge,
    some: list[Group],
    *only: ColumnElement[bool],
) -> list[GroupView]:
    uploads = tables.uploads.c
    wanted = records.IS_COUNTED_OR_LATEST | (uploads.id == tables.groups.c.leading_id)
    views = _upload_views(connection, actor, challenge, some, wanted, *only)
    by_id: dict[str | None, UploadView] = {upload.id: upload for upload in views}
    counts = records.count_by_group(connection, challenge, ~records.IS_HELD, *only)
    seats = defaultdict(list)
    for seat in memberships.seats(connection, challenge):
        seats[seat.group_id].append(seat)
    extended = extensions.by_group(connection, challenge)
    zone = challenge.rules.zone
    return [
        GroupView(
            id=group.id,
            codename=group.codename,
            team=group.team or None,
            members=memberships.with_typed(group, [seat.member for seat in seats[group.id]]),
            self_reported=bool(group.typed_members) and not seats[group.id],
            person_ids=[seat.person_id for seat in seats[group.id]],
            hidden=group.hidden,
            extension=None if group.extension is None else times.local(group.extension, zone),
            round_extensions={n: times.local(end, zone) for n, end in extended[group.id].items()},
            uploads=counts.get(group.id, 0),
            counted=by_id.get(_counted_id(actor, group)),
            latest=by_id.get(group.latest_id),
        )
        for group in some
    ]


def _counted_id(actor: Actor, group: Group) -> str | None:
    """Which of several choices counts goes by the private rows, so a TA sees the leading one."""
    return group.counted_id if actor.is_instructor or len(group.chosen) < 2 else group.leading_id


def _upload_views(
    connection: Connection,
    actor: Actor,
    challenge: Challenge,
    some: list[Group],
    *only: ColumnElement[bool],
) -> list[UploadView]:
    by_id = {group.id: group for group in some}
    uploads = records.where(connection, challenge, *only)
    if not uploads:
        return []
    if actor.is_instructor:
        ranked = scores.where(connection, challenge, challenge.ranked_subset, *only)
        public = scores.where(connection, challenge, Subset.PUBLIC, *only)
        failures = scores.failures_where(connection, challenge, *only)
    else:
        ranked = _on_the_final(connection, challenge, *only)
        public = _told(challenge, uploads)
        failures = {}
    zone = challenge.rules.zone
    views = []
    for upload in uploads:
        group = by_id[upload.group_id]
        view = UploadView(
            id=upload.id,
            group_id=group.id,
            codename=group.codename or "",
            received_at=upload.received_at(zone),
            filename=upload.filename,
            size=upload.size,
            address=upload.address,
            score=ranked.get(upload.id),
            public_score=public.get(upload.id),
            failures=failures.get(upload.id, {}),
            estimate=upload.estimate,
            note=upload.note,
            late=terms_of(challenge, group).is_late(upload.at, upload.timing),
            held=upload.held,
            excluded=upload.excluded,
            counts=upload.id == _counted_id(actor, group),
        )
        views.append(view)
    return views


def _on_the_final(
    connection: Connection, challenge: Challenge, *only: ColumnElement[bool]
) -> dict[str, float]:
    if not challenge.finished:
        return {}
    rows = snapshots.by_present_group(connection, challenge, challenge.publications[-1], *only)
    return {row.upload_id: shown(row.score) for own in rows.values() for row in own}


def _told(challenge: Challenge, uploads: list[Upload]) -> dict[str, float]:
    """The public scores that groups were given. The Ladder gives only some."""
    is_ladder = challenge.rules.feedback == "ladder"
    released = (one for one in uploads if one.improved or not is_ladder)
    return {one.id: one.feedback for one in released if one.feedback is not None}


def _waiting_view(challenge: Challenge, file: Waiting) -> WaitingView:
    return WaitingView(
        id=file.id,
        received_at=times.local(file.at, challenge.rules.zone) if file.timing.has_time else None,
        filename=file.filename,
        whose=file.whose,
        reason=file.reason,
        late=terms_of(challenge).is_late(file.at, file.timing),
        can_count=file.size > 0,
    )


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
