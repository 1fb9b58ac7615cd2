"""Renaming, hiding and removing groups. None of it changes which of a group's uploads counts."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select

from scoring.refusal import Refusal
from server.challenges.challenge import revise
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import codenames, groups, memberships
from server.groups.groups import Group
from server.store import tables


def rename(course: Course, actor: Actor, slug: str, name: str, codename: str) -> str:
    with course.change(actor, slug) as change:
        codename = codenames.clean(codename)
        group = groups.find(change.connection, change.challenge, name)
        other = groups.by_codename(change.connection, change.challenge, codename)
        if other and other.id != group.id:
            raise Refusal(
                "codename_taken", f"{other.codename} is taken. Choose another, or merge the two."
            )
        groups.store(change.connection, group, codename=codename)
        # A publication that is being made starts again, so that it does not show the old name.
        revise(change.connection, change.challenge)
        return change.log(f"Renamed {groups.names([group])} to {codename}.")


def hide(course: Course, actor: Actor, slug: str, names: Sequence[str], *, hidden: bool) -> str:
    with course.change(actor, slug) as change:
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
