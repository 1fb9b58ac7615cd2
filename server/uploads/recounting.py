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
from server.uploads import records, scores, standing
from server.uploads.incoming import Read, read_again
from server.uploads.standing import Standing, Terms
from server.uploads.upload import Timing, Upload

UNREAD = "unread_uploads"  # A migration or a rescore leaves this in `site`.
BATCH_NUMBERS = 2**21  # So many old values are held in memory at a time.


def terms_of(challenge: Challenge, group: Group | None = None) -> Terms:
    return Terms(
        deadline=challenge.cutoff,
        extension=group.extension if group else None,
        public=challenge.public if challenge.rules.live else None,
        ladder=challenge.rules.feedback == "ladder",
        chosen=group.chosen[: challenge.rules.choices] if group else (),
        closed_at=challenge.closed_at,
        has_rounds=bool(challenge.round_deadlines),
    )


def is_over(challenge: Challenge, group: Group | None, now: float) -> bool:
    """Whether an upload sent now would be late."""
    timing = Timing.TIMED if challenge.closed_at is None else Timing.AFTER_FINAL
    return terms_of(challenge, group).is_late(now, timing)


def recount(connection: Connection, challenge: Challenge, group: Group) -> Group:
    """Decide a group's standing again, from all of its uploads."""
    stored = records.where(connection, challenge, records.of_group(group))
    result, decided = decide(connection, challenge, group, stored, terms_of(challenge, group))
    records.store_verdicts(connection, list(set(decided) - set(stored)))
    groups.store(connection, group, **result._asdict())
    touch_board(connection, challenge)
    return group._replace(**result._asdict())


def decide(
    connection: Connection, challenge: Challenge, group: Group, some: list[Upload], terms: Terms
) -> tuple[Standing, list[Upload]]:
    """What `standing` makes of some of a group's stored uploads."""
    own = records.of_group(group)
    public = scores.where(connection, challenge, Subset.PUBLIC, own) if terms.public else {}
    private = private_scores(connection, challenge, group, terms)
    read = partial(records.read_for_the_ladder, connection, challenge)
    return standing.decide(some, terms, public, read, private_scores=private)


def private_scores(
    connection: Connection, challenge: Challenge, group: Group, terms: Terms
) -> dict[str, float]:
    """Those that it takes to tell which of a group's choices counts."""
    if len(terms.chosen) < 2:
        return {}
    return scores.where(connection, challenge, Subset.PRIVATE, records.of_group(group))


def read_if_unfit(connection: Connection, challenge: Challenge, upload: Upload) -> None:
    """A correction leaves a held or excluded upload that does not fit it with no scores."""
    own = uploads.c.id == upload.id
    if any(scores.where(connection, challenge, subset, own) for subset in challenge.parts):
        return
    try:
        read = read_again(challenge, records.read_file(connection, upload.id), "The file")
    except Refusal as refusal:
        raise Refusal(
            refusal.code,
            "This upload cannot count, because it does not fit the corrected labels or metric."
            f" Its group would now be told: {refusal}",
        ) from None
    records.replace_values(connection, challenge, upload, read)
    scores.complete(connection, challenge, upload.id, scores.if_quick(challenge, read.values))


def keep_old_values(course: Course) -> None:
    """After an upgrade or a rescore, read the uploads that have no values stored.

    One that no longer gives its stored score keeps that score, and stays without values. The work
    is committed in batches, so it goes on where it stopped.
    """
    with course.read() as connection:
        note = site.get(connection, UNREAD)
    if note is None:
        return
    for challenge in course.catalog().challenges:
        with course.read() as connection:
            unread = records.where(connection, challenge, uploads.c.read_for.is_(None))
        step = max(1, min(500, BATCH_NUMBERS // (challenge.task.rows * challenge.task.columns)))
        for start in range(0, len(unread), step):
            _keep_values(course, challenge, [upload.id for upload in unread[start : start + step]])
    with course.write() as connection:
        if site.get(connection, UNREAD) == note:  # Otherwise a later rescore has left more to do.
            site.remove(connection, UNREAD)


def _keep_values(course: Course, challenge: Challenge, upload_ids: list[str]) -> None:
    # Another process may be doing the same, or may have removed or rescored some of them.
    still_unread = uploads.c.id.in_(upload_ids) & uploads.c.read_for.is_(None)
    read: dict[str, Read | None] = {}
    with course.read() as connection:
        for upload in records.where(connection, challenge, still_unread):
            read[upload.id] = records.read_old_upload(connection, challenge, upload.id)
    with course.write() as connection:
        current = course.find(connection, challenge.slug)
        if current is None or current.task_digest != challenge.task_digest:
            return
        for upload in records.where(connection, challenge, still_unread):
            if found := read.get(upload.id):
                records.replace_values(connection, challenge, upload, found)
