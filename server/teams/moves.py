"""What staff do with one person: move them, drop them, or delete them."""

from dataclasses import replace

from sqlalchemy import delete, select, update

from scoring.refusal import Refusal
from server.challenges.challenge import revise
from server.course import audit
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import changes, groups, memberships
from server.people import person
from server.people.person import Person, Status
from server.store import tables
from server.teams import following, seating
from server.uploads import waiting

KEYS_ENDED = " The old group's shared keys have ended, so give it a new one if it needs one."


def move(course: Course, actor: Actor, slug: str, name: str, into: str | None) -> str:
    """`into` names a group, or one of its people. With None, they get a group of their own."""
    with course.chore(actor, slug) as change:
        who = _student(person.require(change.connection, name))
        target = memberships.named(change, into) if into else None
        has_ended_keys = seating.move(change, who, target)
        revise(
            change.connection, change.challenge
        )  # A publication that is being made starts again.
        where, about = memberships.described(change.connection, [target] if target else [])
        moved = f"Moved {who.label} into {where or 'a group of their own'}."
        done = change.log(moved, about={who.id, *about})
        return done + (KEYS_ENDED if has_ended_keys else "")


def drop_from(course: Course, actor: Actor, slug: str, name: str) -> str:
    """Take someone out of their group in one challenge. Its uploads stay."""
    with course.chore(actor, slug) as change:
        connection = change.connection
        who = _student(person.require(connection, name))
        group = memberships.group_of(connection, change.challenge, who.id)
        if group is None:
            raise Refusal("not_found", f"{who.label} is in no group of {slug}.")
        if who.is_enrolled:
            raise Refusal(
                "bad_request",
                f"{who.label} is enrolled in the whole course. Move them into a group of their"
                " own, or drop them from the course.",
            )
        has_ended_keys = seating.end_shared_keys(change, group)
        memberships.unseat(connection, change.challenge, who.id)
        done = change.log(f"Dropped a member of {groups.names([group])}.")
        person.forget_unlisted(connection)
        revise(connection, change.challenge)
        return done + (KEYS_ENDED if has_ended_keys else "")


def drop(course: Course, actor: Actor, name: str) -> str:
    """Their key and sign-ins stop working. Challenges that have ended keep their grades."""
    actor.require_instructor()
    course.catalog()  # Reading labels can take long, so that holds up no writer.
    with course.write() as connection:
        who = _student(person.require(connection, name))
        person.store(connection, replace(who, status=Status.DROPPED))
        has_ended_keys = False
        for change in course.changes_to_all(connection, actor):
            has_ended_keys |= following.drop(change, who)
        done = audit.log(
            connection, actor, f"Dropped {who.label}.", at=course.now(), about=[who.id]
        )
        return done + (KEYS_ENDED if has_ended_keys else "")


def delete_person(course: Course, actor: Actor, name: str) -> str:
    """With all that names them, and the groups in which they were alone. A team keeps its files."""
    actor.require_instructor()
    course.catalog()
    with course.write() as connection:
        who = person.require(connection, name)
        if who.is_staff and who.is_enrolled:
            raise Refusal("bad_request", f"{who.label} is staff. Remove them from that first.")
        for change in course.changes_to_all(connection, actor):
            _delete_from(change, who)
        own_lines = select(tables.audit_subjects.c.line_id).filter_by(person_id=who.id)
        connection.execute(delete(tables.audit).where(tables.audit.c.id.in_(own_lines)))
        connection.execute(delete(tables.people).filter_by(id=who.id))
        audit.log(connection, actor, "Deleted a person with their data.", at=course.now())
        return f"Deleted {who.label} with their data."


def _delete_from(change: Change, who: Person) -> None:
    connection = change.connection
    seats = select(tables.memberships.c.group_id).filter_by(person_id=who.id)
    for group_id in connection.scalars(seats.filter_by(challenge_id=change.challenge.id)).all():
        group = groups.find(connection, change.challenge, group_id)
        # A codename that somebody claimed may be others' work, whom staff moved this person to.
        graded = select(tables.published_members.c.person_id).filter_by(group_id=group.id)
        ever_in_it = {*memberships.people_in(connection, group), *connection.scalars(graded)}
        if group.address is None and ever_in_it == {who.id}:
            changes.delete_groups(change, [group])
        else:
            seating.end_shared_keys(change, group)
            # What the group typed is not shown beside known people, but may name them.
            groups.store(connection, group, typed_members="")
            shown = update(tables.published_uploads).filter_by(group_id=group.id)
            connection.execute(shown.values(typed_members=""))
            revise(connection, change.challenge)
    waiting.forget(connection, change.challenge, who)


def _student(who: Person) -> Person:
    if who.is_staff:
        raise Refusal("bad_request", f"{who.label} is staff, and not a student.")
    return who
