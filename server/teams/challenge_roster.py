"""A roster for one challenge. Its people are the course's, but it enrols them in nothing else."""

from typing import NamedTuple

from scoring.refusal import Refusal
from scoring.wording import fold, listed
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import enrolment, groups, keys, memberships
from server.groups.enrolment import KeyRow
from server.people.person import Status
from server.people.rosters import read_roster
from server.teams import seating
from server.teams.matching import match_and_store
from server.teams.seating import Place


class Enrolled(NamedTuple):
    rows: list[KeyRow]
    remarks: list[str]


def enrol(course: Course, actor: Actor, slug: str, data: bytes) -> Enrolled:
    """Make a group of each team, and a key for it. Sent again, it adds and moves people.

    Those who stay get one more key to their group.
    """
    actor.require_instructor()
    roster = read_roster(data)
    with course.change(actor, slug) as change:
        connection = change.connection
        challenge = change.challenge
        enrolment.check_takes_shared_keys(challenge)
        seated = memberships.placed(connection, challenge)
        matches, skipped = match_and_store(
            connection, roster, Status.GUEST, lambda one: one.id in seated or one.is_enrolled
        )
        if unclear := [one for one in skipped if one not in roster.skipped and one.is_a_student]:
            message = f"Nothing was changed, because of {unclear[0].label}. {unclear[0].why}"
            raise Refusal("bad_request", message)
        dropped = [m.row.label for m in matches if m.after.status is Status.DROPPED]
        remarks = [f"{listed(dropped)} have dropped the course, and get no key"] if dropped else []
        matches = [match for match in matches if match.after.status is not Status.DROPPED]
        places = [
            Place(match.after.id, match.row.member, match.row.team or "")
            for match in matches
            if match.row.team is not None or match.after.id not in seated
        ]
        if challenge.has_ended(change.now):
            allowed = _without_moves(change, places, seated)
            if allowed != places:
                remarks.append("nobody moves or joins a team that has uploads, since it has ended")
            places = allowed
        remarks += seating.arrange(change, places)
        groups.check_room(connection, challenge, 0)

        seated = memberships.placed(connection, challenge)
        rows: dict[str, list[KeyRow]] = {}
        for match in matches:
            row: KeyRow = {**vars(match.row.member), "group": match.row.team or ""}
            rows.setdefault(seated[match.after.id], []).append(row)
        for group in groups.of_challenge(connection, challenge):
            if group.id in rows:
                key = keys.issue(connection, group)
                rows[group.id] = [
                    row | {"group": group.team or "", "key": key} for row in rows[group.id]
                ]
        change.log(f"Enrolled a roster of {len(matches)} in {len(rows)} groups.")
    told = [f"In {slug}, {'; '.join(remarks)}."] if remarks else []
    return Enrolled([row for team in rows.values() for row in team], told)


def _without_moves(change: Change, places: list[Place], seated: dict[str, str]) -> list[Place]:
    everyone = {
        group.id: group for group in groups.of_challenge(change.connection, change.challenge)
    }
    done = {fold(group.team) for group in everyone.values() if group.team and group.latest_id}
    allowed = []
    for place in places:
        if place.person_id not in seated:
            allowed.append(place._replace(team="") if fold(place.team) in done else place)
        elif fold(everyone[seated[place.person_id]].team or "") == fold(place.team):
            allowed.append(place)
    return allowed
