"""Refused requests: kept for the instructor to see, and counted for the throttle."""

import time
from concurrent.futures import Future
from contextlib import suppress

from sqlalchemy import Connection, delete, func, insert, select

from scoring.refusal import Refusal
from scoring.wording import fold, printable
from server.course.course import Course
from server.groups import keys
from server.store.tables import challenges, new_id, refusals
from server.uploads import admission
from server.uploads.incoming import Upload, stored_name

KEPT = 20_000


def record(
    course: Course, refusal: Refusal, address: str, slug: str | None, upload: Upload | None
) -> Future[None]:
    """The future raises `throttled` past the limit. Only a request that fails anyway is ever
    throttled, so one student's loop cannot block a neighbour's valid upload."""

    def write(connection: Connection) -> None:
        now, limit = time.time(), course.settings.throttle
        recent = select(func.count()).where(refusals.c.address == address, refusals.c.at > now - 60)
        if limit and connection.execute(recent).scalar_one() >= limit:
            raise Refusal(
                "throttled",
                f"Your network has had {limit} refusals in a minute: is a loop running? Valid"
                f" uploads still get through. This request's own fault: {refusal}",
                retry_after=60,
            )
        known = slug and slug in connection.scalars(select(challenges.c.slug)).all()
        row = {
            "id": new_id(),
            "slug": slug if known else None,
            "group_id": _sender(connection, slug, upload) if slug and known and upload else None,
            "at": now,
            "address": address,
            "filename": stored_name(upload.filename) if upload else "",
            "code": refusal.code,
            "message": printable(refusal.message[:1000], multiline=True),
        }
        connection.execute(insert(refusals), row)
        if str(row["id"]).endswith("00"):  # one time in 256
            oldest = select(refusals.c.id).order_by(refusals.c.id.desc()).offset(KEPT).limit(1)
            connection.execute(delete(refusals).where(refusals.c.id < oldest.scalar_subquery()))

    return course.writer.put(write)


def _sender(connection: Connection, slug: str, upload: Upload) -> str | None:
    with suppress(Refusal):
        return str(keys.owner(connection, slug, upload.key).id)
    with suppress(Refusal):
        group = keys.named(connection, slug, fold(admission.given_codename(upload)))
        return str(group.id) if group else None
    return None
