"""Uploads that have no score: a custom metric failed on them, or has not been run on them yet."""

from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import ColumnElement, Connection

from scoring.custom import workers
from server.challenges.challenge import Challenge, Subset, is_current
from server.course.course import Course
from server.groups import groups
from server.store.tables import uploads
from server.uploads import records, scores
from server.uploads.recounting import recount
from server.uploads.upload import Status

_CAN_COUNT = uploads.c.status.in_([Status.ON_TIME.value, Status.LATE.value])


def find(
    connection: Connection, challenge: Challenge, *only: ColumnElement[bool]
) -> dict[str, list[Subset]]:
    """The subsets that each upload lacks a score on, unless it is held or excluded."""
    wanted = (_CAN_COUNT, *only)
    known = {one: scores.where(connection, challenge, one, *wanted) for one in challenge.parts}
    lacking = {
        upload.id: [subset for subset, scored in known.items() if upload.id not in scored]
        for upload in records.where(connection, challenge, *wanted)
    }
    return {upload_id: subsets for upload_id, subsets in lacking.items() if subsets}


def catch_up(course: Course, slug: str, *, retry: ColumnElement[bool] | None = None) -> None:
    """Score those that were never tried, and try again the failed ones that `retry` picks.

    Each is committed by itself, so after a kill the next call goes on with the others.
    """
    challenge = course.current(slug)
    if not challenge.scores_slowly:
        return
    with course.read() as connection:
        failed = scores.failures_where(connection, challenge)
        again = {} if retry is None else scores.failures_where(connection, challenge, retry)
        due = {
            upload_id: subsets
            for upload_id, subsets in find(connection, challenge).items()
            if upload_id in again or not set(subsets) <= set(failed.get(upload_id, ()))
        }
    with ThreadPoolExecutor(workers.USUAL) as threads:
        list(threads.map(lambda one: _score_one(course, challenge, one, due[one]), due))


def _score_one(course: Course, challenge: Challenge, upload_id: str, subsets: list[Subset]) -> None:
    own = uploads.c.id == upload_id
    with course.read() as connection:
        if not records.where(connection, challenge, own):
            return
        values = records.read_values(connection, challenge, upload_id)
    if values is None:
        return  # It does not fit the labels, and its failure says so.
    more = scores.of(challenge, values, subsets)
    with course.write() as connection:
        # Another process may have scored, removed or rescored it meanwhile.
        still_lacking = find(connection, challenge, own).get(upload_id)
        if is_current(connection, challenge) and still_lacking == subsets:
            scores.complete(connection, challenge, upload_id, more)
            upload = records.find(connection, challenge, upload_id)
            recount(connection, challenge, groups.find(connection, challenge, upload.group_id))
