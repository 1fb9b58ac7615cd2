"""Refused requests: kept for the instructor to see, and counted for the throttle."""

from concurrent.futures import Future
from contextlib import suppress

from sqlalchemy import Connection, delete, func, insert, select

from scoring.refusal import Refusal
from scoring.wording import printable
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Course
from server.groups import groups, keys
from server.groups.groups import Group
from server.store.tables import new_id, refusals
from server.uploads.incoming import Incoming, stored_name

KEPT = 20_000


def record(
    course: Course, actor: Actor, refusal: Refusal, slug: str | None, incoming: Incoming | None
) -> Future[None]:
    """The future raises `throttled` past the limit.

    Only a request that fails anyway is ever throttled, so one student's loop cannot block a
    neighbour's valid upload.
    """
    address = actor.address or "unknown"

    def write(connection: Connection) -> None:
        now = course.now()
        limit = course.settings.throttle
        recent = select(func.count()).where(refusals.c.address == address, refusals.c.at > now - 60)
        if limit and connection.execute(recent).scalar_one() >= limit:
            raise Refusal(
                "throttled",
                f"Your network has had {limit} refusals in a minute: is a loop running? Valid"
                f" uploads still get through. This request's own fault: {refusal}",
                retry_after=60,
            )
        challenge = course.find(connection, slug) if slug else None
        group = (
            _sender(connection, actor, challenge, incoming, now) if challenge and incoming else None
        )
        refusal_id = new_id()
        row = {
            "id": refusal_id,
            "challenge_id": challenge.id if challenge else None,
            "group_id": group.id if group else None,
            "at": now,
            "address": address,
            "filename": stored_name(incoming.filename) if incoming else "",
            "code": refusal.code,
            "message": printable(refusal.message[:1000], multiline=True),
        }
        connection.execute(insert(refusals), row)
        # An id ends in random digits, so the oldest refusals are dropped one time in 256.
        if refusal_id.endswith("00"):
            oldest = select(refusals.c.id).order_by(refusals.c.id.desc()).offset(KEPT).limit(1)
            connection.execute(delete(refusals).where(refusals.c.id < oldest.scalar_subquery()))

    return course.writer.put(write)


def _sender(
    connection: Connection, actor: Actor, challenge: Challenge, incoming: Incoming, now: float
) -> Group | None:
    with suppress(Refusal):
        group = keys.group_of(connection, challenge, actor, now)
        return None if group is keys.NO_GROUP_YET else group
    with suppress(Refusal):
        return groups.by_codename(connection, challenge, incoming.given_codename())
    return None
