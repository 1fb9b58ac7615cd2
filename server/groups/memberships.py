"""Who is in which group. A person is in at most one group of a challenge.

An export can name a person in a second group all the same. That membership is kept as disputed:
staff see a flag and a second grade row, and settle it by merging or removing a group.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from server.challenges.challenge import Challenge
from server.groups.groups import Group
from server.people import person
from server.people.members import Directory, IdentityKind, Member, joined, typed
from server.store.tables import groups, memberships

_OF_GROUP = (
    select(memberships)
    .where(memberships.c.group_id == bindparam("group"))
    .order_by(memberships.c.position)
)
_IS_PLACED = select(func.count()).where(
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
    query = select(memberships).join(groups).where(groups.c.challenge_id == challenge.id)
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
    """A group's members, then any others whom it typed itself."""
    return joined(members, typed(group.typed_members))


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
        person_id = person.find_or_add(connection, member, id_kind).id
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


def move(connection: Connection, source: Group, target: Group) -> None:
    """Those who are in the target already stay behind, to be deleted with the source."""
    present, position = _present(connection, target)
    for row in connection.execute(_OF_GROUP, {"group": source.id}).all():
        member = Member(row.name, row.email, row.sid)
        if present.find([member]):
            continue
        moved = update(memberships).filter_by(group_id=source.id, position=row.position)
        connection.execute(moved.values(group_id=target.id, position=position))
        present.add([member], value=True)
        position += 1


def tidy(connection: Connection, challenge: Challenge) -> None:
    """After groups are deleted, end the disputes that they were part of and forget their people."""
    disputed = select(memberships).filter_by(challenge_id=challenge.id, disputed=True)
    for row in connection.execute(disputed.order_by("group_id", "position")).all():
        if not _is_placed(connection, challenge, row.person_id):
            settled = update(memberships).filter_by(group_id=row.group_id, position=row.position)
            connection.execute(settled.values(disputed=False))
    person.forget_unlisted(connection)


def _present(connection: Connection, group: Group) -> tuple[Directory[bool], int]:
    """Who is in a group, and the position of the next member."""
    rows = connection.execute(_OF_GROUP, {"group": group.id}).all()
    present = Directory[bool]()
    present.add((Member(row.name, row.email, row.sid) for row in rows), value=True)
    return present, rows[-1].position + 1 if rows else 0


def _is_placed(connection: Connection, challenge: Challenge, person_id: str) -> bool:
    return bool(connection.scalar(_IS_PLACED, {"challenge": challenge.id, "person": person_id}))
