"""Keys that the instructor hands out: invites, a roster's, imported groups', and new ones."""

from sqlalchemy import select

from scoring.refusal import Refusal
from scoring.wording import counted
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import groups, keys, memberships
from server.groups.groups import Group
from server.people.members import Directory, IdentityKind, Member, whose
from server.people.rosters import Team, read_roster
from server.store.tables import imported

MAX_ROSTER = 5_000_000
SHOWN_ONCE = "Save this now: keys are stored hashed, and cannot be shown again."
KeyRow = dict[str, str | None]  # It is one member's line in a table of keys.


def invite(course: Course, actor: Actor, slug: str, count: int) -> list[str]:
    with course.change(actor, slug) as change:
        groups.check_room(change.connection, change.challenge, count)
        change.log(f"Made {counted(count, 'invite key')}.")
        return [keys.issue(change.connection, _new_group(change)) for _ in range(count)]


def enrol_roster(course: Course, actor: Actor, slug: str, data: bytes) -> list[KeyRow]:
    """Make a group of each team.

    Someone who is enrolled already stays in their group and gets one more key to it, so that a
    longer roster can be sent again.
    """
    actor.require_instructor()
    if len(data) > MAX_ROSTER:
        raise Refusal("too_large", f"Expected a roster of at most {MAX_ROSTER:,} bytes.")
    teams = read_roster(data)
    rows: list[KeyRow] = []
    with course.change(actor, slug) as change:
        connection = change.connection
        existing = _existing_groups(change, teams)
        groups.check_room(connection, change.challenge, existing.count(None))
        for team, found in zip(teams, existing, strict=True):
            group = found or _new_group(change)
            memberships.add(
                connection, change.challenge, group, team.members, IdentityKind.STUDENT_ID
            )
            key = keys.issue(connection, group)
            rows += [vars(member) | {"group": team.name, "key": key} for member in team.members]
        change.log(f"Enrolled a roster of {len(rows)} in {len(teams)} groups.")
    return rows


def keys_for_imported(course: Course, actor: Actor, slug: str) -> list[KeyRow]:
    """One more key for each group that an import made or joined. Older keys keep working."""
    rows: list[KeyRow] = []
    with course.change(actor, slug) as change:
        connection = change.connection
        query = select(imported.c.group_id).filter_by(challenge_id=change.challenge.id)
        imported_ids = set(connection.scalars(query))
        members = memberships.by_group(connection, change.challenge)
        for group in groups.in_listed_order(groups.of_challenge(connection, change.challenge)):
            if group.id in imported_ids:
                result = {"codename": group.codename, "key": keys.issue(connection, group)}
                rows += [vars(member) | result for member in members[group.id] or [Member("")]]
        if not rows:
            raise Refusal("not_found", f"No group of {slug} came from an import.")
        change.log("Made keys for the imported groups.")
    return rows


def reset_key(course: Course, actor: Actor, slug: str, name: str) -> str:
    with course.change(actor, slug) as change:
        group = groups.find(change.connection, change.challenge, name)
        keys.revoke_all(change.connection, group)
        # Whoever has the secret of the first upload could get a key with that.
        groups.store(change.connection, group, claim_digest=None)
        change.log(f"Reset the key of {groups.names([group])}.")
        return keys.issue(change.connection, group)


def advice(course: Course, slug: str) -> str:
    """What to tell someone who has just made keys for new groups."""
    if course.current(slug).rules.invite_only:
        return SHOWN_ONCE
    return (
        f"{SHOWN_ONCE} Anyone can still upload without one: set enrolment to invite to stop that."
    )


def _new_group(change: Change) -> Group:
    return groups.create(change.connection, change.challenge, now=change.now)


def _existing_groups(change: Change, teams: list[Team]) -> list[Group | None]:
    """The group that each team is already. Mixing groups would give one the other's key."""
    members = memberships.by_group(change.connection, change.challenge)
    enrolled = Directory[Group]()
    for group in groups.of_challenge(change.connection, change.challenge):
        enrolled.add(members[group.id], group)
    existing: list[Group | None] = []
    taken: set[Group] = set()
    for team in teams:
        found = enrolled.find(team.members)
        if len(found) > 1 or taken.intersection(found):
            raise Refusal(
                "bad_request",
                f"Nothing was changed: the roster groups {whose(team.members)} otherwise"
                " than they are enrolled. Merge or remove their groups in the console first.",
            )
        taken.update(found)
        existing.append(found[0] if found else None)
    return existing
