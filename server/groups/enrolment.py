"""Keys that the instructor hands out: invites, a roster's, and those of imported groups."""

from typing import Any

from sqlalchemy import select

from scoring.refusal import Refusal
from scoring.wording import counted
from server.course import audit
from server.course.course import Course
from server.groups import keys
from server.people.members import Directory, Member
from server.people.rosters import Team, read_roster
from server.platforms import intake
from server.store.tables import groups, imported
from server.uploads import admission

MAX_ROSTER = 5_000_000
SHOWN_ONCE = "Save this now: keys are stored hashed, and cannot be shown again."


def invite(course: Course, slug: str, count: int) -> list[str]:
    with course.write() as connection:
        admission.check_room_for_groups(connection, course.challenge(connection, slug), count)
        audit.log(connection, slug, f"Made {counted(count, 'invite key')}.")
        return [keys.issue(connection, keys.new_group(connection, slug).id) for _ in range(count)]


def roster(course: Course, slug: str, data: bytes) -> list[dict[str, Any]]:
    """One group for each of the roster's. Someone who is enrolled already stays in their group,
    and gets one more key to it, so that a longer roster can be sent again."""
    if len(data) > MAX_ROSTER:
        raise Refusal("too_large", f"Expected a roster of at most {MAX_ROSTER:,} bytes.")
    teams, rows = read_roster(data), []
    with course.write() as connection:
        challenge = course.challenge(connection, slug)
        enrolled = Directory[str]()
        for group in connection.execute(select(groups).filter_by(slug=slug)):
            enrolled.add(keys.listed(group), group.id)
        homes = _homes(teams, enrolled)
        admission.check_room_for_groups(connection, challenge, homes.count(None))
        for team, home in zip(teams, homes, strict=True):
            group = keys.by_id(connection, home or "") or keys.new_group(connection, slug)
            members = keys.with_members(group, team.members)
            connection.execute(groups.update().filter_by(id=group.id).values(members=members))
            key = keys.issue(connection, group.id)
            rows += [vars(member) | {"group": team.name, "key": key} for member in team.members]
        audit.log(connection, slug, f"Enrolled a roster of {len(rows)} in {len(teams)} groups.")
    return rows


def imported_keys(course: Course, slug: str) -> list[dict[str, Any]]:
    """One more key for each group that an import made or joined. Older keys keep working."""
    rows = []
    with course.write() as connection:
        course.challenge(connection, slug)
        came = groups.c.id.in_(select(imported.c.group_id).filter_by(slug=slug))
        for group in connection.execute(select(groups).where(came).order_by("folded")).all():
            result = {"codename": group.codename, "key": keys.issue(connection, group.id)}
            rows += [member | result for member in group.members or [vars(Member(""))]]
        if not rows:
            raise Refusal("not_found", f"No group of {slug} came from an import.")
        audit.log(connection, slug, "Made keys for the imported groups.")
    return rows


def advice(course: Course, slug: str) -> str:
    """For whoever just made keys for new groups."""
    if course.current(slug).rules.invite_only:
        return SHOWN_ONCE
    return (
        f"{SHOWN_ONCE} Anyone can still upload without one: set enrolment to invite to stop that."
    )


def _homes(teams: list[Team], enrolled: Directory[str]) -> list[str | None]:
    """The group that each team is already. Mixing groups would give one the other's key."""
    homes: list[str | None] = []
    for team in teams:
        found = enrolled.find(team.members)
        if len(found) > 1 or (found and found[0] in homes):
            raise Refusal(
                "bad_request",
                f"Nothing was changed: the roster groups {intake.whose(team.members)} otherwise"
                " than they are enrolled. Merge or remove their groups in the console first.",
            )
        homes.append(found[0] if found else None)
    return homes
