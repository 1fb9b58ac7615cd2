"""Whether uploads can be stored. On a full disk, reading still works and so says nothing."""

import secrets

from sqlalchemy import delete, insert

from server.course.course import Course
from server.store.tables import site

TRIAL_BYTES = 1_000_000  # a smaller write may fit where an upload does not


def try_writing(course: Course) -> None:
    """After a failed write: raises `Unavailable` for as long as that lasts."""
    with course.write() as connection:
        trial = secrets.token_hex(TRIAL_BYTES // 2)  # random, or PostgreSQL would compress it
        connection.execute(insert(site), {"name": "trial", "value": trial})
        connection.execute(delete(site).filter_by(name="trial"))
    course.writer.has_failed = False
