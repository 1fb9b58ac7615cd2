"""Who may have a challenge's downloads and handout, where they are for the enrolled only."""

from collections.abc import Iterable

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.course.actors import Actor, Kind
from server.course.course import Course
from server.groups import keys
from server.people import access


def allows(course: Course, visitors: Iterable[Actor], challenge: Challenge) -> bool:
    """`visitors` has an actor for each key or sign-in that one request shows."""
    if challenge.rules.downloads == "public":
        return True
    return any(_is_enrolled(course, visitor, challenge) for visitor in visitors)


def refusal(challenge: Challenge, *, showed_a_key: bool) -> Refusal:
    what = f"The downloads of {challenge.slug} are for the course's people."
    how = f"Sign in, or send your personal key or a key from your instructor: {keys.HOW_TO_SEND}."
    if not showed_a_key:
        return Refusal("key_required", f"{what} {how}")
    why = "The key that came does not work, or is one that anyone gets with a first upload."
    return Refusal("wrong_key", f"{what} {why} {how}")


def _is_enrolled(course: Course, visitor: Actor, challenge: Challenge) -> bool:
    if access.by_token(course, visitor, visitor.key or "").kind in (Kind.PERSON, Kind.ADMIN):
        return True
    try:
        with course.read() as connection:
            group = keys.group_of(connection, challenge, visitor, course.now())
    except Refusal:
        return False
    # A group has an address only if someone claimed its codename, as anyone may in open enrolment.
    return group.address is None or challenge.rules.invite_only
