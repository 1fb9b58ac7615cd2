"""What a person may see of themselves, across the course's challenges."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection

from server.challenges import times
from server.challenges.challenge import Challenge
from server.course.actors import Actor, Role
from server.course.course import Course
from server.groups import keys
from server.groups.groups import Group
from server.people import accounts, credentials, person
from server.publications import boards, snapshots
from server.uploads import records
from server.views import own, public

_ORDER: tuple[public.Phase, ...] = ("open", "upcoming", "closed", "archived")


class Result(BaseModel):
    """A group's row on the latest published board."""

    round: int
    final: bool
    rank: int
    groups: int
    score: float


class OwnChallenge(BaseModel):
    slug: str
    title: str
    metric_title: str
    phase: public.Phase
    opens: datetime | None
    extended: bool  # The group's deadline, or its next round's, is not everyone's.
    group: own.OwnGroup
    result: Result | None


class Me(BaseModel):
    name: str
    email: str
    role: Role
    has_key: bool
    challenges: list[OwnChallenge]  # Staff take part in none.


def me(course: Course, actor: Actor) -> Me:
    now = course.now()
    challenges = course.catalog().challenges
    with course.read() as connection:
        who = accounts.whoever_asks(connection, actor, now)
        taken = [] if who.is_staff else challenges
        listed = [_own_challenge(connection, challenge, actor, now) for challenge in taken]
        has_key = who.id in credentials.holders(connection, credentials.Kind.KEY)
    listed = [one for one in listed if one.phase != "archived" or one.group.submissions]
    return Me(
        name=who.label,
        email=who.email,
        role=who.role,
        has_key=has_key,
        challenges=sorted(listed, key=_urgency),
    )


def has_a_roster(course: Course) -> bool:
    with course.read() as connection:
        return person.has_a_roster(connection)


def _own_challenge(
    connection: Connection, challenge: Challenge, actor: Actor, now: float
) -> OwnChallenge:
    rules = challenge.rules
    group = keys.group_of(connection, challenge, actor, now)
    seen = own.describe(connection, challenge, actor, group, now)
    usual = (challenge.deadline, challenge.next_round_end(now))
    usual_ends = [times.local(end, rules.zone) if end else None for end in usual]
    return OwnChallenge(
        slug=challenge.slug,
        title=rules.title,
        metric_title=challenge.task.metric.title,
        phase=public.phase(challenge, now),
        opens=rules.opens and rules.opens.astimezone(rules.zone),
        extended=[seen.deadline, seen.round_deadline] != usual_ends,
        group=seen,
        result=_result(connection, challenge, group),
    )


def _result(connection: Connection, challenge: Challenge, group: Group) -> Result | None:
    on_show = boards.on_show(challenge)
    if not on_show:
        return None
    latest = on_show[-1]
    own_uploads = records.of_group(group)
    rows = snapshots.by_present_group(connection, challenge, latest, own_uploads)[group.id]
    if not rows:
        return None
    entries = boards.published(connection, challenge, latest.number).entries
    entry = next(one for one in entries if one.codename == rows[-1].codename)
    return Result(
        round=latest.number,
        final=boards.is_the_final(challenge, latest),
        rank=entry.rank,
        groups=len(entries),
        score=entry.score,
    )


def _urgency(one: OwnChallenge) -> tuple[int, float]:
    """What is due next comes first, and of what is over the latest."""
    group = one.group
    is_running = group.on_time and one.phase == "closed"
    order = _ORDER.index("open" if is_running else one.phase)
    due = group.round_deadline or group.deadline
    if due is None:
        return order, float("inf")
    return order, due.timestamp() if group.on_time else -due.timestamp()
