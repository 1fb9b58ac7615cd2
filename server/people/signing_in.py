"""How a person's browser gets a sign-in, and gives it up.

In these rules the visitor's key is the sign-in that the browser has so far, if it has one.
"""

from dataclasses import dataclass, field

from sqlalchemy import Connection

from scoring.refusal import Refusal
from server.course import audit
from server.course.actors import Actor
from server.course.course import Course
from server.people import access, credentials
from server.people.person import Person


@dataclass(frozen=True)
class SignIn:
    person: Person
    secret: str = field(repr=False)


def signed_in(course: Course, visitor: Actor) -> Person | None:
    if not visitor.key:
        return None
    with course.read() as connection:
        return credentials.owner(connection, visitor.key, course.now())


def owner_of_link(course: Course, code: str) -> Person:
    """Mail scanners open links, so looking uses nothing up."""
    with course.read() as connection:
        return _owner_of_link(connection, code, course.now())


def by_link(course: Course, visitor: Actor, code: str) -> SignIn:
    owner_of_link(course, code)  # A wrong code then never takes the writers' turn.
    with course.write() as connection:
        now = course.now()
        who = _owner_of_link(connection, code, now)
        credentials.end(connection, code)
        return begin(connection, visitor, who, now, how="a link")


def by_key(course: Course, visitor: Actor, key: str, *, staff_only: bool = False) -> SignIn:
    with course.write() as connection:
        now = course.now()
        # A sign-in is not taken here, or a stolen one could be renewed for ever.
        who = credentials.owner(connection, key, now) if credentials.is_key(key) else None
        if who is None:
            raise Refusal(
                "wrong_key",
                f"That is not a personal key that works. One begins with `{credentials.Kind.KEY}`,"
                " and stops working when it is replaced or you leave the course. A group's key"
                " goes on its challenge's page.",
            )
        if staff_only and not who.is_staff:
            raise Refusal("not_allowed", "That is a student's key, and the console is for staff.")
        return begin(connection, visitor, who, now, how="their key", by_key=True)


def sign_out(course: Course, visitor: Actor) -> None:
    if visitor.key:
        with course.write() as connection:
            credentials.end_sign_in(connection, visitor.key)


def begin(
    connection: Connection,
    visitor: Actor,
    who: Person,
    now: float,
    *,
    how: str,
    by_key: bool = False,
) -> SignIn:
    """For a visitor who has proved to be this person. The browser's old sign-in ends."""
    if visitor.key:
        credentials.end_sign_in(connection, visitor.key)
    if who.is_staff:
        audit.log(connection, access.as_actor(who, visitor), f"Signed in with {how}.", at=now)
    return SignIn(who, credentials.sign_in(connection, who, now, by_key=by_key))


def _owner_of_link(connection: Connection, code: str, now: float) -> Person:
    who = credentials.owner_of_link(connection, code, now)
    if who is None:
        raise Refusal(
            "wrong_key",
            "This link was used already, has expired, or is for someone who has left the course."
            " Sign in another way below, or ask your instructor or a TA for a new link.",
        )
    return who
