"""Moving people between the groups of one challenge, and what becomes of uploads and quota.

- Uploads stay with their group. If all of its people go, it goes along with most of them.
- Nobody gains an upload: who moves takes along what their old group has spent today, and groups
  that become one add theirs up.
- Who leaves loses all access, so the old group's shared keys end.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from scoring.wording import fold, listed
from server.challenges.challenge import revise
from server.course.course import Change
from server.groups import groups, keys, memberships
from server.groups.groups import Group
from server.people.members import Member
from server.people.person import Person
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


def arrange(change: Change, places: Sequence[Place]) -> list[str]:
    """Put these people where a roster says. Returns what that does to uploads and keys."""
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
    leaving = []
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
            if source.latest_id:
                leaving.append(place.member.name or place.member.email)
    memberships.seat_all(connection, change.challenge, arrivals)
    remarks = [f"{listed(leaving)} leave their team's uploads behind"] if leaving else []
    for key, carried in going.items():
        if others := [_now(change, group) for group in carried if group.id != targets[key].id]:
            merged = merge_into(change, _now(change, targets[key]), others)
            if busy := [group for group in others if group.latest_id]:
                remarks.append(
                    f"the uploads of {groups.names(busy)} join those of {merged.team},"
                    " and may count in their place"
                )
            revise(connection, change.challenge)  # A publication that is being made starts again.
    if locked_out:
        remarks.append(f"the shared keys of {groups.names(list(locked_out.values()))} end")
    return remarks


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
            # While anyone stays in the team, so does the group.
            own = (fold(group.team or ""), "")
            going[max(votes, key=lambda key: (key == own, votes[key]))].append(group)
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
