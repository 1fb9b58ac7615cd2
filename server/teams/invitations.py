"""Teams that students form. Two groups become one when all of their people have agreed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, or_, select

from scoring.refusal import Refusal
from scoring.wording import counted, fold, printable, quoted
from server.challenges.challenge import Challenge, is_closing
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import groups, memberships
from server.groups.groups import Group
from server.people import access, accounts, person
from server.people.person import Person
from server.store import tables
from server.store.tables import consents, invitations, new_id
from server.teams import seating
from server.uploads import admission, records
from server.uploads.merging import merge_into

MAX_OPEN = 10  # One person may have sent so many invitations that are still open.
MAX_CHANGES = 10  # One person may join or leave so many times a day.


@dataclass(frozen=True)
class Invitation:
    """As one person may see it."""

    id: str
    is_from_us: bool
    others: list[str]  # Until the invitee agrees, the inviter sees only what they typed.
    waits_for_me: bool


def can_change(challenge: Challenge, now: float) -> bool:
    size = challenge.rules.team_size or 1
    return size > 1 and not (challenge.has_ended(now) or challenge.upcoming(now))


def invite(course: Course, actor: Actor, slug: str, address: str) -> str:
    """The reply is the same whether or not anyone has that address."""
    address = printable(address.strip()[:200])
    with _as_a_student(course, actor, slug) as (change, me):
        connection = change.connection
        ours = _party(connection, change.challenge, me.id)
        size = change.challenge.rules.team_size or 1
        invitee = person.called(connection, address)
        if not address or (invitee and invitee.id in ours):
            raise Refusal("bad_request", "Give the email of a classmate who is not in your team.")
        if len(ours) >= size:
            raise Refusal("bad_request", f"A team has at most {size} members, so yours is full.")
        own = select(invitations.c.addressed_to).filter_by(inviter_id=me.id)
        sent = connection.scalars(own.filter_by(challenge_id=change.challenge.id)).all()
        if fold(address) not in map(fold, sent):
            if len(sent) >= MAX_OPEN:
                raise Refusal("bad_request", f"You have {MAX_OPEN} open invitations. Withdraw one.")
            is_a_classmate = invitee and invitee.is_enrolled and not invitee.is_staff
            row = {
                "id": new_id(),
                "challenge_id": change.challenge.id,
                "inviter_id": me.id,
                "invitee_id": invitee.id if invitee and is_a_classmate else None,
                "addressed_to": address,
            }
            connection.execute(insert(invitations), row)
            connection.execute(insert(consents), {"invitation_id": row["id"], "person_id": me.id})
        return f"If {quoted(address)} is in the course, they now see your invitation on their page."


def agree(course: Course, actor: Actor, slug: str, invitation_id: str) -> str:
    with _as_a_student(course, actor, slug) as (change, me):
        connection = change.connection
        challenge = change.challenge
        _require_visible(change, me, invitation_id)
        row = connection.execute(select(invitations).filter_by(id=invitation_id)).one()
        agreed = _agreed(connection, invitation_id)
        if me.id not in agreed:
            connection.execute(insert(consents), {"invitation_id": row.id, "person_id": me.id})
            agreed.add(me.id)
        if row.invitee_id not in agreed:
            return "You have agreed. The team is formed when everyone has."
        everyone = _party(connection, challenge, row.inviter_id)
        everyone += _party(connection, challenge, row.invitee_id)
        size = challenge.rules.team_size or 1
        if len(everyone) > size:
            message = f"Together you would be {len(everyone)}, and a team has at most {size}."
            raise Refusal("bad_request", message)
        if not agreed.issuperset(everyone):
            return "You have agreed. The team is formed when everyone has."
        _check_pace(change, me)
        _join(change, row.inviter_id, row.invitee_id)
        change.log("Formed a team.", about=[me.id])
        return "You are one team now, with all of your uploads."


def decline(course: Course, actor: Actor, slug: str, invitation_id: str) -> str:
    """Anyone on either side can end an invitation."""
    with _as_a_student(course, actor, slug) as (change, me):
        _require_visible(change, me, invitation_id)
        change.connection.execute(delete(invitations).filter_by(id=invitation_id))
        return "The invitation is withdrawn."


def leave(course: Course, actor: Actor, slug: str) -> str:
    """The team keeps its uploads. The leaver takes their share of those that are left today."""
    with _as_a_student(course, actor, slug) as (change, me):
        connection = change.connection
        challenge = change.challenge
        size = len(_party(connection, challenge, me.id))
        if size == 1:
            raise Refusal("bad_request", "You are in no team.")
        _check_pace(change, me)
        team = memberships.group_for(connection, challenge, me, change.now)
        seating.move(change, me, None)
        # What is left of today is divided, so that splitting up gains no upload.
        quota = admission.quota(challenge, team, change.now)
        share = quota.left // size
        own = memberships.group_for(connection, challenge, me, change.now)
        groups.store(connection, team, day=quota.day, spent=quota.spent + share)
        groups.store(connection, own, day=quota.day, spent=challenge.rules.daily_limit - share)
        change.log("Left a team.", about=[me.id])
        return "You have left the team. Its uploads stay with it, so upload a file of your own."


def visible_to(connection: Connection, challenge: Challenge, me: Person) -> list[Invitation]:
    ours = _party(connection, challenge, me.id)
    concerns_us = or_(invitations.c.inviter_id.in_(ours), invitations.c.invitee_id.in_(ours))
    query = select(invitations).filter_by(challenge_id=challenge.id).where(concerns_us)
    found = []
    for row in connection.execute(query.order_by(invitations.c.id)).all():
        agreed = _agreed(connection, row.id)
        is_from_us = row.inviter_id in ours
        if row.invitee_id in agreed or row.invitee_id == me.id:
            theirs = _party(connection, challenge, row.invitee_id if is_from_us else row.inviter_id)
            others = [one.label for one in person.where(connection, tables.people.c.id.in_(theirs))]
        elif is_from_us:
            others = [row.addressed_to]
        else:
            continue  # The invitee's teammates are asked once the invitee has agreed.
        found.append(Invitation(row.id, is_from_us, others, waits_for_me=me.id not in agreed))
    return found


@contextmanager
def _as_a_student(course: Course, actor: Actor, slug: str) -> Iterator[tuple[Change, Person]]:
    course.current(slug)  # Reading its labels can take long, so that holds up no writer.
    with course.write() as connection:
        now = course.now()
        challenge = course.challenge(connection, slug)
        me = accounts.whoever_asks(connection, actor, now)
        if me.is_staff:
            raise Refusal("not_allowed", "Staff join no teams.")
        if (challenge.rules.team_size or 1) == 1:
            raise Refusal("not_allowed", "In this challenge, your instructor decides the teams.")
        if not can_change(challenge, now) or is_closing(connection, challenge, now):
            raise Refusal("not_open", "Teams can change only from the opening until the deadline.")
        yield Change(connection, challenge, access.as_actor(me, actor), now), me


def _require_visible(change: Change, me: Person, invitation_id: str) -> None:
    if all(one.id != invitation_id for one in visible_to(change.connection, change.challenge, me)):
        raise Refusal(
            "not_found", "That invitation was withdrawn, or one of its teams has changed."
        )


def _party(connection: Connection, challenge: Challenge, person_id: str) -> list[str]:
    """The ids of a person and their teammates."""
    group = memberships.group_of(connection, challenge, person_id)
    return memberships.people_in(connection, group) if group else [person_id]


def _agreed(connection: Connection, invitation_id: str) -> set[str]:
    query = select(consents.c.person_id).filter_by(invitation_id=invitation_id)
    return set(connection.scalars(query))


def _check_pace(change: Change, me: Person) -> None:
    audit = tables.audit
    own = select(func.count()).where(audit.c.person_id == me.id, audit.c.at > change.now - 86_400)
    if change.connection.execute(own).scalar_one() >= MAX_CHANGES:
        message = f"You have changed teams {MAX_CHANGES} times in a day. Ask your instructor."
        raise Refusal("throttled", message, retry_after=3600)


def _join(change: Change, *person_ids: str) -> None:
    connection = change.connection
    challenge = change.challenge
    pair = person.where(connection, tables.people.c.id.in_(person_ids))
    pair.sort(key=lambda one: person_ids.index(one.id))
    ours, theirs = (memberships.group_for(connection, challenge, one, change.now) for one in pair)
    if ours.hidden or theirs.hidden:
        raise Refusal("not_allowed", "One of the two groups is hidden. Ask your instructor.")
    owed = _used_of_today(change, [ours, theirs])
    merged = merge_into(change, ours, [theirs])
    if owed > merged.spent:
        groups.store(connection, merged, spent=owed)


def _used_of_today(change: Change, pair: list[Group]) -> int:
    """A team may have made no more uploads than one group could have. Refuses if it has."""
    challenge = change.challenge
    own = or_(*map(records.of_group, pair))
    counts = records.count_by_group(change.connection, challenge, own, ~records.IS_HELD)
    first = select(func.min(tables.uploads.c.at)).join(tables.groups)
    start = change.connection.scalar(first.filter_by(challenge_id=challenge.id)) or change.now
    if challenge.rules.opens:
        start = challenge.rules.opens.timestamp()
    first_day, today = (
        datetime.fromtimestamp(t, challenge.rules.zone) for t in (start, change.now)
    )
    limit = challenge.rules.daily_limit
    before_today = limit * max(0, (today.date() - first_day.date()).days)
    total = sum(counts.values())
    if total > before_today + limit:
        days = -((before_today + limit - total) // limit)
        raise Refusal(
            "daily_limit",
            f"Together you have made {total} uploads, and one group could have made only"
            f" {before_today + limit} so far. If neither uploads, you can join in"
            f" {counted(days, 'day')}.",
            retry_after=admission.quota(challenge, pair[0], change.now).resets_at.timestamp()
            - change.now,
        )
    return total - before_today
