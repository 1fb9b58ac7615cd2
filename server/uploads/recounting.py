"""Keeping the stored standings and scores true to `standing` when something changes under them."""

from functools import partial

from sqlalchemy import Connection

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge, Subset, touch_board
from server.course.course import Course
from server.groups import groups
from server.groups.groups import Group
from server.store import site
from server.store.tables import uploads
from server.uploads import records, standing
from server.uploads.incoming import Scored, score, scores_of
from server.uploads.standing import Terms
from server.uploads.upload import Timing, Upload

UNREAD = "unread_uploads"  # A migration leaves this in `site` for `keep_old_values`.
BATCH_NUMBERS = 2**21  # So many old values are held in memory at a time.


def terms_of(challenge: Challenge, group: Group | None = None) -> Terms:
    return Terms(
        deadline=challenge.deadline,
        extension=group.extension if group else None,
        public=challenge.public,
        ladder=challenge.rules.feedback == "ladder",
        chosen_id=group.chosen_id if group else None,
    )


def is_over(challenge: Challenge, group: Group | None, now: float) -> bool:
    """Whether an upload sent now would be late."""
    timing = Timing.TIMED if challenge.closed_at is None else Timing.AFTER_FINAL
    return terms_of(challenge, group).is_late(now, timing)


def recount(
    connection: Connection, challenge: Challenge, group: Group, *, rescored: bool = False
) -> Group:
    """Decide a group's standing again, from all of its uploads."""
    own = records.of_group(group)
    stored = records.where(connection, challenge, own)
    result, decided = standing.decide(
        stored,
        terms_of(challenge, group),
        records.scores_where(connection, challenge, Subset.PUBLIC, own) if challenge.public else {},
        partial(records.read_values, connection, challenge),
        rescored=rescored,
    )
    for upload in set(decided).difference(stored):
        records.store(
            connection, upload, status=upload.status, told=upload.told, improved=upload.improved
        )
    groups.store(connection, group, **result._asdict())
    touch_board(connection, challenge)
    return group._replace(**result._asdict())


def rescore(connection: Connection, challenge: Challenge, upload: Upload) -> None:
    """Score an upload by the present labels and metric. It is refused if it does not fit them."""
    values = None
    if upload.read_for == challenge.task_digest:
        values = records.read_values(connection, challenge, upload.id)
    if values is None:
        scored = score(challenge, records.read_file(connection, upload.id), upload.filename)
        records.replace_values(connection, challenge, upload, scored)
        new = scored.scores
    else:
        new = scores_of(challenge, values)
    records.replace_scores(connection, challenge, upload, new)


def rescore_all(connection: Connection, challenge: Challenge) -> None:
    """Rescore every upload, or refuse and name one that counts and does not fit."""
    codenames = {group.id: group.codename for group in groups.of_challenge(connection, challenge)}
    for upload in records.where(connection, challenge):
        try:
            rescore(connection, challenge, upload)
        except Refusal as refusal:
            if not (upload.held or upload.excluded):
                raise Refusal(
                    refusal.code,
                    f"Nothing was changed, because {codenames[upload.group_id]}'s upload"
                    f" {upload.filename} does not fit the new labels or metric, and is not"
                    f" excluded. {refusal}",
                ) from None
            # It has no score now, and is checked again if it comes to count.
            records.replace_scores(connection, challenge, upload, {})


def keep_old_values(course: Course) -> None:
    """After an upgrade, read the uploads that were stored without their values.

    One that no longer gives its stored score keeps that score, and stays without values. The work
    is committed in batches, so it goes on where it stopped.
    """
    with course.read() as connection:
        if site.get(connection, UNREAD) is None:
            return
    for challenge, _ in course.catalog():
        with course.read() as connection:
            unread = records.where(connection, challenge, uploads.c.read_for.is_(None))
        step = max(1, min(500, BATCH_NUMBERS // (challenge.task.rows * challenge.task.columns)))
        for start in range(0, len(unread), step):
            _keep_values(course, challenge, [upload.id for upload in unread[start : start + step]])
    with course.write() as connection:
        site.remove(connection, UNREAD)


def _keep_values(course: Course, challenge: Challenge, upload_ids: list[str]) -> None:
    # Another process may be doing the same, or may have removed or rescored some of them.
    still_unread = uploads.c.id.in_(upload_ids) & uploads.c.read_for.is_(None)
    read: dict[str, Scored | None] = {}
    with course.read() as connection:
        for upload in records.where(connection, challenge, still_unread):
            read[upload.id] = records.read_old_upload(connection, challenge, upload.id)
    with course.write() as connection:
        for upload in records.where(connection, challenge, still_unread):
            if scored := read[upload.id]:
                records.replace_values(connection, challenge, upload, scored)
