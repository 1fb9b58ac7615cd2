"""What a group may see of itself."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection

from server.challenges import times
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Course
from server.groups import changes, extensions, groups, keys, memberships
from server.groups.groups import Group
from server.people import credentials, person
from server.publications import boards, outdated, reports
from server.store.tables import people
from server.teams import invitations
from server.teams.invitations import Invitation
from server.uploads import admission, records
from server.uploads.recounting import is_over, terms_of
from server.uploads.upload import Status


class OwnUpload(BaseModel):
    id: str
    filename: str
    received_at: datetime
    score: float | None
    released: bool  # This is false where the Ladder repeats an earlier score.
    late: bool
    excluded: bool
    counts: bool  # Until the report is due, this is true of each of several choices.
    estimate: float | None
    note: str


class HeldUpload(BaseModel):
    """It came under the group's codename without a key, so anyone may have sent it."""

    filename: str
    received_at: datetime
    late: bool
    rejected: bool


class Team(BaseModel):
    """Only a person of the group gets this. A shared key may be in anyone's hands."""

    teammates: list[str]
    can_change: bool
    invitations: list[Invitation]


class OwnGroup(BaseModel):
    codename: str | None
    members: str
    rank: int | None
    deadline: datetime | None
    round_deadline: datetime | None  # This is the end of the next round, if there is one.
    on_time: bool  # An upload that is sent now would be on time.
    chosen: bool
    uploads_left: int
    resets_at: datetime
    report_ready: bool
    board_differs: str | None  # It says why the published board does not match this page.
    submissions: list[OwnUpload]
    held: list[HeldUpload]
    known: bool  # The course knows who is in it, so it types no members.
    may_rename: bool
    team: Team | None


def own_group(course: Course, actor: Actor, slug: str) -> OwnGroup:
    now = course.now()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        group = keys.group_of(connection, challenge, actor, now)
        return describe(connection, challenge, actor, group, now)


def describe(
    connection: Connection, challenge: Challenge, actor: Actor, group: Group, now: float
) -> OwnGroup:
    """`group` is the one that `keys.group_of` gave for this actor."""
    everything = records.where(connection, challenge, records.of_group(group))
    uploads = [upload for upload in everything if not upload.held]
    rank = groups.live_rank(connection, challenge, group)
    differences = outdated.find(connection, challenge, boards.latest(challenge), now, group)
    extended = extensions.of_group(connection, challenge, group)
    member_ids = memberships.people_in(connection, group)
    team = _team(connection, challenge, actor, member_ids, now)
    zone = challenge.rules.zone
    terms = terms_of(challenge, group)
    quota = admission.quota(challenge, group, now)
    is_extended = group.extension is not None and group.extension > (challenge.cutoff or 0)
    deadline = group.extension if is_extended else challenge.deadline
    round_end = challenge.next_round_end(now, extended)
    report_is_due = reports.is_due(challenge, group, now)
    counting = {group.counted_id}
    if group.counted_id in terms.chosen and not report_is_due:
        # Which of them counts goes by the private rows.
        counting = {u.id for u in uploads if u.id in terms.chosen and u.status is Status.ON_TIME}
    return OwnGroup(
        codename=group.codename,
        # A roster's names are left out, because they would go to whoever finds the key.
        members=group.typed_members,
        rank=rank,
        deadline=None if deadline is None else times.local(deadline, zone),
        round_deadline=None if round_end is None else times.local(round_end, zone),
        on_time=not is_over(challenge, group, now),
        chosen=group.choice_counts,
        uploads_left=quota.left,
        resets_at=quota.resets_at,
        report_ready=report_is_due and group.counted_id is not None,
        board_differs=differences[0].cause.sentence if differences else None,
        submissions=[
            OwnUpload(
                id=upload.id,
                filename=upload.filename,
                received_at=times.local(upload.at, zone),
                score=upload.feedback,
                released=upload.feedback is not None and (upload.improved or not terms.ladder),
                late=terms.is_late(upload.at, upload.timing),
                excluded=upload.excluded,
                counts=upload.id in counting,
                estimate=upload.estimate,
                note=upload.note,
            )
            for upload in reversed(uploads)
        ],
        held=[
            HeldUpload(
                filename=upload.filename,
                received_at=times.local(upload.at, zone),
                late=terms.is_late(upload.at, upload.timing),
                rejected=upload.excluded,
            )
            for upload in reversed(everything)
            if upload.held
        ],
        known=bool(team or member_ids),
        may_rename=changes.may_rename(connection, challenge, group),
        team=team,
    )


def _team(
    connection: Connection, challenge: Challenge, actor: Actor, member_ids: list[str], now: float
) -> Team | None:
    me = credentials.owner(connection, actor.key or "", now)
    if me is None:
        return None
    others = [one for one in member_ids if one != me.id]
    teammates = person.where(connection, people.c.id.in_(others)) if others else []
    can_change = invitations.can_change(challenge, now)
    return Team(
        teammates=[one.label for one in teammates],
        can_change=can_change,
        invitations=invitations.visible_to(connection, challenge, me) if can_change else [],
    )
