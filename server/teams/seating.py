"""Moving people between the groups of one challenge, and what becomes of uploads and quota.

- Uploads stay with their group. If all of its people go, it goes along with most of them.
- Nobody gains an upload: who moves takes along what their old group has spent today, and groups
  that become one add theirs up.
- Who leaves loses all access, so the old group's shared keys end.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete

from scoring.wording import fold
from server.challenges.challenge import revise
from server.course.course import Change
from server.groups import groups, keys, memberships
from server.groups.groups import Group
from server.people import person
from server.people.members import Member
from server.people.person import Person
from server.store import tables
from server.uploads import admission
from server.uploads.merging import merge_into


class Place(NamedTuple):
    """Where a roster puts someone. With an empty team, they work alone."""

    person_id: str
    member: Member
    team: str

    @property
    def key(self) -> tuple[str, str]:
        """It is the same for those who are to share a group."""
        return (fold(self.team), "") if self.team else ("", self.person_id)


def seed(change: Change) -> None:
    """Give the roster's teams their groups, so that a later move does not reach back to them."""
    students = person.where(change.connection, person.IS_ON_THE_ROSTER, tables.people.c.team != "")
    seated = memberships.placed(change.connection, change.challenge)
    follow_the_roster(change, [one for one in students if one.id not in seated])


def follow_the_roster(change: Change, changed: Sequence[Person]) -> list[Group]:
    """Seat new people and move others, as far as this challenge still follows the roster.

    Returns the groups whose shared keys have ended.
    """
    challenge = change.challenge
    if challenge.rules.team_size or not changed:
        return []
    seated = memberships.placed(change.connection, challenge)
    # Who works alone gets a group with their first upload.
    places = [Place(p.id, p.member, p.team) for p in changed if p.team or p.id in seated]
    if challenge.has_ended(change.now):
        # Hand-ins may still be imported, but nobody joins work that is done.
        everyone = groups.of_challenge(change.connection, challenge)
        done = {fold(group.team) for group in everyone if group.team and group.latest_id}
        places = [p for p in places if p.person_id not in seated and fold(p.team) not in done]
    return arrange(change, places)


def arrange(change: Change, places: Sequence[Place]) -> list[Group]:
    """Put these people where a roster says. Returns the groups whose shared keys have ended."""
    connection = change.connection
    everyone = {group.id: group for group in groups.of_challenge(connection, change.challenge)}
    seated = memberships.placed(connection, change.challenge)
    going = _groups_that_go_along(everyone, seated, places)
    gone = {group.id for carried in going.values() for group in carried}
    targets = {
        (fold(group.team), ""): group
        for group in everyone.values()
        if group.team and group.id not in gone
    }
    for place in places:
        if place.key not in targets:
            targets[place.key] = _group_for(change, place, going[place.key])

    locked_out = {}
    arrivals = []
    for place in places:
        target = targets[place.key]
        source = everyone.get(seated.get(place.person_id, ""))
        if source is None:
            arrivals.append((target, place.person_id, place.member))
        elif source.id != target.id and source not in going[place.key]:
            has_ended_keys = _change_seat(change, place.person_id, place.member, source, target)
            if has_ended_keys:
                locked_out[source.id] = source
    memberships.seat_all(connection, change.challenge, arrivals)
    for key, carried in going.items():
        if others := [_now(change, group) for group in carried if group.id != targets[key].id]:
            merge_into(change, _now(change, targets[key]), others)
            revise(connection, change.challenge)  # A publication that is being made starts again.
    return list(locked_out.values())


def move(change: Change, who: Person, target: Group | None) -> bool:
    """Into a group or, with None, into a new one of their own. Says if shared keys have ended."""
    connection = change.connection
    source = memberships.group_of(connection, change.challenge, who.id)
    if source and target and source.id == target.id:
        return False
    if source and is_theirs_alone(change, source):
        if target:
            merge_into(change, target, [source])
        else:
            groups.store(connection, source, team="")
        return False
    target = target or groups.create(connection, change.challenge, now=change.now, team="")
    if source is None:
        memberships.seat_all(connection, change.challenge, [(target, who.id, who.member)])
        return False
    return _change_seat(change, who.id, who.member, source, target)


def take_out(change: Change, who: Person) -> bool:
    """For someone who is dropped. Work that is theirs alone stays theirs, in case they return.

    Says if shared keys have ended.
    """
    connection = change.connection
    group = memberships.group_of(connection, change.challenge, who.id)
    if group is None:
        return False
    has_ended_keys = end_shared_keys(change, group)
    if not is_theirs_alone(change, group):
        memberships.unseat(connection, change.challenge, who.id)
    elif group.latest_id is None:
        connection.execute(delete(tables.groups).filter_by(id=group.id))
    return has_ended_keys


def is_theirs_alone(change: Change, group: Group) -> bool:
    """Whether it is one known person's. A group that a key made may have others behind it."""
    return group.team is not None and len(memberships.people_in(change.connection, group)) == 1


def end_shared_keys(change: Change, group: Group) -> bool:
    had_any = keys.count(change.connection, group) > 0
    keys.revoke_all(change.connection, group)
    return had_any


def _groups_that_go_along(
    everyone: dict[str, Group], seated: dict[str, str], places: Sequence[Place]
) -> defaultdict[tuple[str, str], list[Group]]:
    """The groups whose people all have a place, by where most of them go. Busy ones come first."""
    sizes = Counter(seated.values())
    destinations: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for place in places:
        if place.person_id in seated:
            destinations[seated[place.person_id]][place.key] += 1
    going = defaultdict(list)
    for group_id, votes in destinations.items():
        group = everyone[group_id]
        if votes.total() == sizes[group_id] and group.address is None:
            # In a tie, the group stays with its own name.
            own = (fold(group.team or ""), "")
            going[max(votes, key=lambda key: (votes[key], key == own))].append(group)
    for carried in going.values():
        carried.sort(key=lambda group: group.latest_id is None)
    return going


def _group_for(change: Change, place: Place, carried: list[Group]) -> Group:
    if not carried:
        return groups.create(change.connection, change.challenge, now=change.now, team=place.team)
    if carried[0].team != place.team:
        groups.store(change.connection, carried[0], team=place.team)
    return carried[0]


def _change_seat(
    change: Change, person_id: str, member: Member, source: Group, target: Group
) -> bool:
    connection = change.connection
    memberships.unseat(connection, change.challenge, person_id)
    memberships.seat_all(connection, change.challenge, [(target, person_id, member)])
    old = admission.quota(change.challenge, source, change.now)
    new = admission.quota(change.challenge, _now(change, target), change.now)
    if old.spent > new.spent:
        groups.store(connection, target, day=old.day, spent=old.spent)
    return end_shared_keys(change, source)


def _now(change: Change, group: Group) -> Group:
    """As it is stored after the steps so far."""
    return groups.find(change.connection, change.challenge, group.id)
