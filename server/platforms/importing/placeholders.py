"""With no roster, a group with no codename lists those who handed in nothing valid."""

from sqlalchemy import Connection, delete, select

from server.challenges.challenge import Challenge
from server.course.course import Change, Course
from server.groups import changes, groups, memberships
from server.groups.groups import Group
from server.people.members import Directory, Member, joined
from server.platforms import intake
from server.platforms.handins import Export, HandIn
from server.store import tables


class Unnamed:
    """The groups that had people and no codename when the import began."""

    def __init__(self, connection: Connection, challenge: Challenge) -> None:
        self.challenge = challenge
        self.members = memberships.by_group(connection, challenge)
        self.placeholders = {group.id for group in _placeholders(connection, challenge)}
        self.filled: set[str] = set()  # These placeholders have got a codename in this import.
        self._by_member = Directory[str]()
        for group in groups.of_challenge(connection, challenge):
            if not group.codename:
                self._by_member.add(self.members[group.id], group.id)

    def group_of(self, handin: HandIn) -> str | None:
        """The id of a group that takes its codename from this hand-in, or from a partner's."""
        for group_id in self._by_member.find(handin.members):
            if group_id not in self.placeholders:
                return group_id  # Staff made it, so it takes all of its members' hand-ins.
            # A placeholder must not change who is grouped with whom, or `score` would disagree.
            own = self.members[group_id]
            adds_nobody = joined(handin.members, own) == list(handin.members)
            if own and adds_nobody and group_id not in self.filled:
                return group_id
        return None

    def make_way(self, course: Course, handin: HandIn, codename: str, chosen: str | None) -> None:
        """Take its members off the placeholders that the hand-in will not fill.

        A person is graded with their first group, and that must not be a placeholder.
        """
        listed_in = self.placeholders.intersection(self._by_member.find(handin.members))
        if not listed_in:
            return
        senders = Directory[bool]()
        senders.add(handin.members, value=True)
        with course.write() as connection:
            is_new = groups.by_codename(connection, self.challenge, codename) is None
            for group_id in listed_in - {chosen if is_new else None}:
                group = groups.by_id(connection, self.challenge, group_id)
                if group and not group.codename:
                    self.members[group_id] = _unlist(
                        connection, group, self.members[group_id], senders
                    )


def unlist_the_placed(change: Change) -> None:
    """Those who have joined a group leave their placeholder, which goes once it is empty."""
    connection = change.connection
    members = memberships.by_group(connection, change.challenge)
    placed = Directory[bool]()
    for group in groups.of_challenge(connection, change.challenge):
        if group.codename:
            placed.add(members[group.id], value=True)
    emptied = []
    for group in _placeholders(connection, change.challenge):
        if not _unlist(connection, group, members[group.id], placed):
            emptied.append(group)
    memberships.tidy(connection, change.challenge)
    if emptied:
        changes.delete_groups(change, emptied)


def list_the_others(change: Change, export: Export, scored: list[Member]) -> None:
    connection = change.connection
    # Those who were scored are known even with no group, since staff may have removed it.
    known = scored + [seat.member for seat in memberships.seats(connection, change.challenge)]
    for others, id_kind in intake.left_out(export, known):
        group = groups.create(connection, change.challenge, now=change.now)
        memberships.add(connection, change.challenge, group, others, id_kind)


def with_keys(connection: Connection, challenge: Challenge) -> set[str]:
    """The ids of the groups that have a shared key."""
    keys = select(tables.keys.c.group_id).join(tables.groups).filter_by(challenge_id=challenge.id)
    return set(connection.scalars(keys))


def _placeholders(connection: Connection, challenge: Challenge) -> list[Group]:
    """Staff's own groups with no codename have a key or a team."""
    invited = with_keys(connection, challenge)
    return [
        group
        for group in groups.of_challenge(connection, challenge)
        if not group.codename and group.team is None and group.id not in invited
    ]


def _unlist(
    connection: Connection, group: Group, members: list[Member], leaving: Directory[bool]
) -> list[Member]:
    """Returns those who stay."""
    staying = []
    for member in members:
        if leaving.find([member]):
            seat = delete(tables.memberships).filter_by(group_id=group.id, **vars(member))
            connection.execute(seat)
        else:
            staying.append(member)
    return staying
