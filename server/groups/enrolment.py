"""Keys that the instructor hands out: invites, imported groups', and new ones."""

from typing import NamedTuple

from sqlalchemy import func, select

from scoring.refusal import Refusal
from scoring.wording import counted
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import groups, keys, memberships
from server.groups.groups import Group
from server.people import accounts
from server.people.members import Member
from server.store.tables import imported, uploads, waiting_files

SHOWN_ONCE = "Save this now: keys are stored hashed, and cannot be shown again."
KeyRow = dict[str, str | None]  # It is one member's line in a table of keys.


class NewKey(NamedTuple):
    key: str
    advice: str


def invite(course: Course, actor: Actor, slug: str, count: int) -> list[str]:
    with course.change(actor, slug) as change:
        check_takes_shared_keys(change.challenge)
        groups.check_room(change.connection, change.challenge, count)
        change.log(f"Made {counted(count, 'invite key')}.")
        made = (
            groups.create(change.connection, change.challenge, now=change.now) for _ in range(count)
        )
        return [keys.issue(change.connection, group) for group in made]


def keys_for_imported(course: Course, actor: Actor, slug: str) -> list[KeyRow]:
    """One more key for each group that an import made or joined. Older keys keep working."""
    rows: list[KeyRow] = []
    with course.change(actor, slug) as change:
        connection = change.connection
        check_takes_shared_keys(change.challenge)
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


def reset_key(course: Course, actor: Actor, slug: str, name: str) -> NewKey:
    """Of a group or, by an email or id, of one person. The old ones stop working."""
    with course.chore(actor, slug) as change:
        connection = change.connection
        who = memberships.person_named(change, name)
        if who and who.is_enrolled:
            key = accounts.reset_key(connection, actor, who, change.now)
            group = memberships.group_of(connection, change.challenge, who.id)
        else:
            group = memberships.named(change, name)
            check_takes_shared_keys(change.challenge)
            keys.revoke_all(connection, group)
            change.log(f"Reset the key of {groups.names([group])}.")
            key = keys.issue(connection, group)
        return NewKey(key, " ".join([SHOWN_ONCE, *_files_that_wait(change, group)]))


def check_takes_shared_keys(challenge: Challenge) -> None:
    if challenge.rules.roster_only:
        raise Refusal(
            "bad_request",
            f"In {challenge.slug} each student has a personal key, so a group's key would not work."
            " Name one student by their email, or use `labboard people --keys`.",
        )


def advice(course: Course, slug: str) -> str:
    """What to tell someone who has just made keys for new groups."""
    if course.current(slug).rules.invite_only:
        return SHOWN_ONCE
    return (
        f"{SHOWN_ONCE} Anyone can still upload without one: set enrolment to invite to stop that."
    )


def _files_that_wait(change: Change, group: Group | None) -> list[str]:
    """Who has lost a key may well have uploaded without it."""
    own = select(func.count()).where(uploads.c.status == "held")
    held = change.connection.scalar(own.where(uploads.c.group_id == (group.id if group else "")))
    keyless = select(func.count()).where(waiting_files.c.address.is_not(None))
    keyless = keyless.where(waiting_files.c.challenge_id == change.challenge.id)
    unplaced = change.connection.scalar(keyless)
    where = f"the console or `labboard held {change.challenge.slug}`"
    said = []
    if held:
        said.append(f"This group has {counted(held, 'held file')}, to decide on in {where}.")
    if unplaced:
        said.append(f"With no key or group: {counted(unplaced, 'file')}, to place in {where}.")
    return said
