"""Who is in which group. A person is in at most one group of a challenge.

An export can name a person in a second group all the same. That membership is kept as disputed:
it gives no grade row, and staff see a flag and settle it by merging or removing a group.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from scoring.refusal import Refusal
from scoring.wording import fold, quoted
from server.challenges.challenge import Challenge
from server.course.course import Change
from server.groups import groups
from server.groups.groups import Group
from server.people import person
from server.people.members import Directory, IdentityKind, Member, typed
from server.people.person import Person
from server.store import tables
from server.store.tables import memberships

_OF_GROUP = (
    select(memberships)
    .where(memberships.c.group_id == bindparam("group"))
    .order_by(memberships.c.position)
)
_LAST_POSITION = select(func.max(memberships.c.position)).where(
    memberships.c.group_id == bindparam("group")
)
_GROUP_ID = select(memberships.c.group_id).where(
    memberships.c.challenge_id == bindparam("challenge"),
    memberships.c.person_id == bindparam("person"),
    ~memberships.c.disputed,
)
_INSERT = insert(memberships)


class Seat(NamedTuple):
    """One person's place in a group."""

    group_id: str
    person_id: str
    disputed: bool
    member: Member


def seats(connection: Connection, challenge: Challenge) -> list[Seat]:
    query = select(memberships).filter_by(challenge_id=challenge.id)
    return [
        Seat(row.group_id, row.person_id, row.disputed, Member(row.name, row.email, row.sid))
        for row in connection.execute(query.order_by(memberships.c.position))
    ]


def by_group(connection: Connection, challenge: Challenge) -> defaultdict[str, list[Member]]:
    """Each group's members from rosters and exports, by the group's id."""
    found = defaultdict(list)
    for seat in seats(connection, challenge):
        found[seat.group_id].append(seat.member)
    return found


def with_typed(group: Group, members: Sequence[Member]) -> list[Member]:
    """A group's known people or, only if it has none, those whom it typed itself."""
    return list(members) or typed(group.typed_members)


def placed(connection: Connection, challenge: Challenge) -> dict[str, str]:
    """The id of each person's group, by the person's id."""
    query = select(memberships.c.person_id, memberships.c.group_id)
    return dict(
        connection.execute(query.filter_by(challenge_id=challenge.id, disputed=False)).all()
    )


def people_in(connection: Connection, group: Group) -> list[str]:
    return [row.person_id for row in connection.execute(_OF_GROUP, {"group": group.id})]


def group_of(connection: Connection, challenge: Challenge, person_id: str) -> Group | None:
    group_id = connection.scalar(_GROUP_ID, {"challenge": challenge.id, "person": person_id})
    return groups.by_id(connection, challenge, group_id) if group_id else None


def group_for(connection: Connection, challenge: Challenge, who: Person, now: float) -> Group:
    """A person's group, which is made if they have none yet."""
    if group := group_of(connection, challenge, who.id):
        return group
    group = team_of(connection, challenge, who, now)
    if group is None:
        group = groups.create(connection, challenge, now=now, team=_team_name(challenge, who, now))
    seat_all(connection, challenge, [(group, who.id, who.member)])
    return group


def team_of(connection: Connection, challenge: Challenge, who: Person, now: float) -> Group | None:
    """The group that the roster would put someone in who has none."""
    team = _team_name(challenge, who, now)
    everyone = groups.of_challenge(connection, challenge) if team else []
    return next((one for one in everyone if fold(one.team or "") == fold(team)), None)


def _team_name(challenge: Challenge, who: Person, now: float) -> str:
    """Nobody joins a team whose time is up."""
    return "" if challenge.rules.team_size or challenge.has_ended(now) else who.team


def named(change: Change, name: str) -> Group:
    """The group that staff name by its codename or id, or by a member's email or id."""
    connection = change.connection
    challenge = change.challenge
    who = person_named(change, name)
    if who is None:
        return groups.find(connection, challenge, name)
    return group_for(connection, challenge, who, change.now)


def described(connection: Connection, some: Sequence[Group]) -> tuple[str, list[str]]:
    """How the audit log names groups, and whom that names. One with no name goes by its person."""
    labelled = []
    about = []
    for group in some:
        own = [] if group.codename or group.team else people_in(connection, group)
        who = person.by_id(connection, own[0]) if own else None
        labelled.append(group._replace(codename=f"{who.label}'s group") if who else group)
        about += own[:1]
    return groups.names(labelled), list(dict.fromkeys(about))


def all_named(change: Change, names: Sequence[str]) -> list[Group]:
    if not names:
        raise Refusal("bad_request", "No group was named. Select at least one.")
    return list(dict.fromkeys(named(change, name) for name in names))


def person_named(change: Change, name: str) -> Person | None:
    """The student of this challenge who has this email or id, if any."""
    connection = change.connection
    challenge = change.challenge
    who = person.called(connection, name)
    if who is None or who.is_staff:
        return None
    own = group_of(connection, challenge, who.id)
    if own is None and not who.is_enrolled:
        return None
    namesake = groups.by_codename(connection, challenge, name)
    if namesake and namesake != own:
        raise Refusal(
            "bad_request",
            f"{quoted(name)} is both a student and another group's codename. Name the student as"
            f" {who.id}, or the group as {namesake.id}.",
        )
    return who


def seat_all(
    connection: Connection, challenge: Challenge, arrivals: Sequence[tuple[Group, str, Member]]
) -> None:
    """Each is a group, the id of a person who is in none, and how the grade sheet names them."""
    positions: dict[str, int] = {}
    rows = []
    for group, person_id, member in arrivals:
        if group.id not in positions:
            last = connection.scalar(_LAST_POSITION, {"group": group.id})
            positions[group.id] = -1 if last is None else last
            if last is not None:
                void_invitations(connection, challenge, people_in(connection, group))
        positions[group.id] += 1
        seat = {"group_id": group.id, "position": positions[group.id], "person_id": person_id}
        rows.append(seat | vars(member) | {"challenge_id": challenge.id, "disputed": False})
    if rows:
        connection.execute(_INSERT, rows)


def unseat(connection: Connection, challenge: Challenge, person_id: str) -> None:
    """From a disputed seat too."""
    if group := group_of(connection, challenge, person_id):
        void_invitations(connection, challenge, people_in(connection, group))
    connection.execute(
        delete(memberships).filter_by(challenge_id=challenge.id, person_id=person_id)
    )


def add(
    connection: Connection,
    challenge: Challenge,
    group: Group,
    members: Iterable[Member],
    id_kind: IdentityKind | None,
) -> None:
    """Put those in the group who are not in it yet."""
    present, position = _present(connection, group)
    for member in members:
        if present.find([member]):
            continue
        has_an_identity = member.email or (member.sid and id_kind)
        person_id = None if has_an_identity else _seated_as(connection, challenge, member)
        person_id = person_id or person.find_or_add(connection, member, id_kind).id
        row = {
            "group_id": group.id,
            "position": position,
            "challenge_id": challenge.id,
            "person_id": person_id,
            "disputed": _is_placed(connection, challenge, person_id),
        }
        connection.execute(_INSERT, row | vars(member))
        present.add([member], value=True)
        position += 1


def move(connection: Connection, challenge: Challenge, source: Group, target: Group) -> None:
    """Those who are in the target already stay behind, to be deleted with the source."""
    everyone = people_in(connection, source) + people_in(connection, target)
    void_invitations(connection, challenge, everyone)
    on_the_roster = select(tables.people.c.id).where(person.IS_ON_THE_ROSTER)
    distinct = set(connection.scalars(on_the_roster.where(tables.people.c.id.in_(everyone))))
    distinct -= set(people_in(connection, target))
    present, position = _present(connection, target)
    for row in connection.execute(_OF_GROUP, {"group": source.id}).all():
        member = Member(row.name, row.email, row.sid)
        if row.person_id not in distinct and present.find([member]):
            continue
        moved = update(memberships).filter_by(group_id=source.id, position=row.position)
        connection.execute(moved.values(group_id=target.id, position=position))
        present.add([member], value=True)
        position += 1


def tidy(connection: Connection, challenge: Challenge) -> None:
    """After groups are deleted, end the disputes that they were part of and forget their people."""
    settle_disputes(connection, challenge)
    person.forget_unlisted(connection)


def settle_disputes(connection: Connection, challenge: Challenge) -> None:
    disputed = select(memberships).filter_by(challenge_id=challenge.id, disputed=True)
    for row in connection.execute(disputed.order_by("group_id", "position")).all():
        if not _is_placed(connection, challenge, row.person_id):
            settled = update(memberships).filter_by(group_id=row.group_id, position=row.position)
            connection.execute(settled.values(disputed=False))


def void_invitations(connection: Connection, challenge: Challenge, person_ids: list[str]) -> None:
    """Consent was given to a team as it stood, so it ends when that team changes."""
    sent = tables.invitations
    concerned = sent.c.inviter_id.in_(person_ids) | sent.c.invitee_id.in_(person_ids)
    connection.execute(delete(sent).filter_by(challenge_id=challenge.id).where(concerned))


def _present(connection: Connection, group: Group) -> tuple[Directory[bool], int]:
    """Who is in a group, and the position of the next member."""
    rows = connection.execute(_OF_GROUP, {"group": group.id}).all()
    present = Directory[bool]()
    present.add((Member(row.name, row.email, row.sid) for row in rows), value=True)
    return present, rows[-1].position + 1 if rows else 0


def _seated_as(connection: Connection, challenge: Challenge, member: Member) -> str | None:
    """The id of the person whom an export has named in just this way before."""
    named = select(memberships.c.person_id).filter_by(challenge_id=challenge.id, **vars(member))
    found: str | None = connection.scalar(named.limit(1))
    return found


def _is_placed(connection: Connection, challenge: Challenge, person_id: str) -> bool:
    return bool(connection.scalar(_GROUP_ID, {"challenge": challenge.id, "person": person_id}))
