"""How far a challenge follows the course's roster: until its deadline, and not with `team_size`."""

from collections.abc import Mapping, Sequence

from sqlalchemy import delete, insert, select

from scoring.wording import counted, fold, listed
from server.course.course import Change
from server.groups import groups, keys, memberships
from server.people import person
from server.people.person import Person, Status
from server.store import tables
from server.store.tables import former_seats
from server.teams import seating
from server.teams.seating import Place


def seed(change: Change) -> None:
    """Give the roster's teams their groups, so that a later move does not reach back to them."""
    if change.challenge.rules.team_size and not change.challenge.has_ended(change.now):
        _dissolve_unused_teams(change)
    students = person.where(change.connection, person.IS_ON_THE_ROSTER, tables.people.c.team != "")
    follow(change, newcomers=students, movers=[])


def follow(change: Change, *, newcomers: Sequence[Person], movers: Sequence[Person]) -> list[str]:
    """Seat those who are new, and move those whose team has changed. Returns what to know of it."""
    challenge = change.challenge
    if challenge.rules.team_size or not (newcomers or movers):
        return []
    seated = memberships.placed(change.connection, challenge)
    placed = seated.keys() | {one.id for one in movers}
    places = [Place(one.id, one.member, one.team) for one in newcomers if one.id not in placed]
    if not challenge.has_ended(change.now):
        # Who works alone gets a group with their first upload.
        places += [Place(p.id, p.member, p.team) for p in movers if p.team or p.id in seated]
        return seating.arrange(change, places)

    # Hand-ins may still be imported, but nobody joins work that is done.
    everyone = groups.of_challenge(change.connection, challenge)
    done = {fold(group.team) for group in everyone if group.team and group.latest_id}
    places = [place for place in places if fold(place.team) not in done]
    # Those who were alone at the deadline stay so.
    places += [Place(p.id, p.member, "") for p in movers if p.team and p.id not in seated]
    return seating.arrange(change, places)


def drop(change: Change, who: Person) -> bool:
    """Work that has ended, or is theirs alone, stays theirs. Says if shared keys have ended."""
    connection = change.connection
    challenge = change.challenge
    memberships.void_invitations(connection, challenge, [who.id])
    group = memberships.group_of(connection, challenge, who.id)
    if group is None:
        return False
    has_ended_keys = seating.end_shared_keys(change, group)
    if challenge.has_ended(change.now):
        return has_ended_keys
    if not seating.is_theirs_alone(change, group):
        memberships.unseat(connection, challenge, who.id)
        key = {"challenge_id": challenge.id, "person_id": who.id}
        connection.execute(delete(former_seats).filter_by(**key))
        connection.execute(insert(former_seats), key | {"group_id": group.id})
    elif group.latest_id is None and group.extension is None:
        connection.execute(delete(tables.groups).filter_by(id=group.id))
    return has_ended_keys


def bring_back(change: Change, returning: Sequence[Person]) -> list[str]:
    """Someone who was dropped by mistake gets their place in a team again, if there is room."""
    connection = change.connection
    challenge = change.challenge
    left_out = []
    for who in returning:
        key = {"challenge_id": challenge.id, "person_id": who.id}
        group_id = connection.scalar(select(former_seats.c.group_id).filter_by(**key))
        group = groups.by_id(connection, challenge, group_id) if group_id else None
        connection.execute(delete(former_seats).filter_by(**key))
        if group is None or memberships.group_of(connection, challenge, who.id):
            continue
        size = challenge.rules.team_size
        if size and len(memberships.people_in(connection, group)) >= size:
            left_out.append(who.label)
        else:
            memberships.seat_all(connection, challenge, [(group, who.id, who.member)])
    return [f"the former team of {listed(left_out)} is full"] if left_out else []


def adopt_teams_hand_ins(
    change: Change, named: Mapping[str, str], students: Sequence[Person]
) -> list[str]:
    """An export that came before the roster may have a team's name where a student's belongs.

    `named` has that name for each group of one that an import made, by the group's id.
    """
    connection = change.connection
    teams = {_squashed(one.team): one.team for one in students if _squashed(one.team)}
    by_team: dict[str, list[str]] = {}
    for group_id, name in named.items():
        if _squashed(name) in teams:
            by_team.setdefault(teams[_squashed(name)], []).append(group_id)
    seated = memberships.placed(connection, change.challenge)
    adopted = {team: ids[0] for team, ids in by_team.items() if len(ids) == 1}
    for team, group_id in adopted.items():
        group = groups.find(connection, change.challenge, group_id)
        [sender] = memberships.people_in(connection, group)
        groups.store(connection, group, team=team)
        own = [one for one in students if fold(one.team) == fold(team) and one.id not in seated]
        memberships.seat_all(connection, change.challenge, [(group, p.id, p.member) for p in own])
        stand_in = person.by_id(connection, sender)
        if stand_in and stand_in.status is Status.EXPORT and not stand_in.identities:
            memberships.unseat(connection, change.challenge, sender)
    return [f"{counted(len(adopted), 'imported group')} now have their teams"] if adopted else []


def imported_singles(change: Change) -> dict[str, str]:
    """The name of the only member of each group that an import made, by the group's id."""
    made = {
        g.id for g in groups.of_challenge(change.connection, change.challenge) if g.team is None
    }
    members = memberships.by_group(change.connection, change.challenge) if made else {}
    return {key: own[0].name for key, own in members.items() if key in made and len(own) == 1}


def _dissolve_unused_teams(change: Change) -> None:
    """The roster's teams give way to those that students form."""
    connection = change.connection
    for group in groups.of_challenge(connection, change.challenge):
        if group.team and not (group.latest_id or group.extension or keys.count(connection, group)):
            connection.execute(delete(tables.groups).filter_by(id=group.id))


def _squashed(name: str) -> str:
    """As Canvas writes a team's name into a file's."""
    return "".join(filter(str.isalnum, fold(name)))
