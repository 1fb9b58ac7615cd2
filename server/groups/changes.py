"""Renaming, hiding and removing groups. None of it changes which of a group's uploads counts."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, select

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge, is_closing, revise, touch_board
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import codenames, groups, keys, memberships
from server.groups.groups import Group
from server.store import tables


def rename(course: Course, actor: Actor, slug: str, name: str, codename: str) -> str:
    with course.chore(actor, slug) as change:
        group = memberships.named(change, name)
        codename = _give_codename(change.connection, change.challenge, group, codename)
        # A publication that is being made starts again, so that it does not show the old name.
        revise(change.connection, change.challenge)
        return change.log(f"Renamed {groups.names([group])} to {codename}.")


def rename_own(course: Course, actor: Actor, slug: str, codename: str) -> str:
    """A group of known people may do this until a publication has shown it."""
    course.current(slug)  # Reading its labels can take long, so that holds up no writer.
    with course.write() as connection:
        now = course.now()
        challenge = course.challenge(connection, slug)
        group = keys.group_of(connection, challenge, actor, now)
        if group is keys.NO_GROUP_YET:
            who = keys.student_of(connection, actor, now)
            group = memberships.group_for(connection, challenge, who, now)
        if not may_rename(connection, challenge, group) or is_closing(connection, challenge, now):
            raise Refusal("not_allowed", "Only your instructor can change this codename now.")
        codename = _give_codename(connection, challenge, group, codename)
        touch_board(connection, challenge)
        return f"Your codename is {codename}."


def may_rename(connection: Connection, challenge: Challenge, group: Group) -> bool:
    shown = select(tables.uploads.c.id).filter_by(group_id=group.id, published=True).limit(1)
    is_known = group is keys.NO_GROUP_YET or bool(memberships.people_in(connection, group))
    return is_known and not challenge.archived and connection.scalar(shown) is None


def _give_codename(connection: Connection, challenge: Challenge, group: Group, text: str) -> str:
    codename = codenames.clean(text)
    other = groups.by_codename(connection, challenge, codename)
    if other and other.id != group.id:
        raise Refusal("codename_taken", f"{other.codename} is taken. Choose another.")
    groups.store(connection, group, codename=codename)
    return codename


def hide(course: Course, actor: Actor, slug: str, names: Sequence[str], *, hidden: bool) -> str:
    with course.chore(actor, slug) as change:
        found = groups.find_all(change.connection, change.challenge, names)
        for group in found:
            groups.store(change.connection, group, hidden=hidden)
        revise(change.connection, change.challenge)
        return change.log(f"{'Hid' if hidden else 'Showed'} {groups.names(found)}.")


def remove(course: Course, actor: Actor, slug: str, names: Sequence[str]) -> str:
    with course.change(actor, slug) as change:
        found = groups.find_all(change.connection, change.challenge, names)
        delete_groups(change, found)
        return change.log(f"Removed {groups.names(found)}, uploads included.")


def delete_groups(change: Change, doomed: Sequence[Group]) -> None:
    connection = change.connection
    for group in doomed:
        connection.execute(delete(tables.groups).filter_by(id=group.id))
    memberships.tidy(connection, change.challenge)
    left = select(func.coalesce(func.sum(tables.uploads.c.size), 0)).join(tables.groups)
    stored_bytes = connection.scalar(left.filter_by(challenge_id=change.challenge.id))
    # A publication that is being made may name these groups. A new revision makes it start again.
    revise(connection, change.challenge, stored_bytes=stored_bytes)
