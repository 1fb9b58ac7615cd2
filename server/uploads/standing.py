"""Which of a group's uploads are late, which one leads, and what score the group is told."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, func, select, update

from scoring import ladder
from scoring.board import shown
from scoring.metrics import Floats
from server.challenges.challenge import Challenge, read_upload, read_values
from server.course.course import touch_board
from server.store.tables import groups, uploads
from server.uploads.incoming import Upload, score

COUNTED_ID = func.coalesce(groups.c.chosen_id, groups.c.leading_id)


@dataclass(frozen=True)
class Step:
    leading_id: str | None
    leading_score: float | None
    feedback: float | None = None
    improved: bool = False


def is_late(
    challenge: Challenge, extension: float | None, at: float, timed: bool, marked_late: bool
) -> bool:
    # With no time to go by, any extension past the deadline covers it.
    if extension is not None and (
        at <= extension if timed else extension > (challenge.deadline or 0)
    ):
        return False
    return marked_late or (timed and challenge.deadline is not None and at > challenge.deadline)


def needs_late_mark(challenge: Challenge, upload: Upload) -> bool:
    """Late for a reason other than the deadline, which may yet move and take lateness with it."""
    vouched, closed = upload.vouched, challenge.closed_at
    if vouched and not vouched.timed:
        return vouched.late
    after_final = closed is not None and (not vouched or upload.at > closed)
    return after_final and not is_late(challenge, None, upload.at, True, False)


def is_over(challenge: Challenge, extension: float | None, at: float) -> bool:
    """Whether an upload sent at this time would be late."""
    return is_late(challenge, extension, at, True, challenge.closed_at is not None)


def advance(
    connection: Connection,
    challenge: Challenge,
    before: Step,
    upload_id: str,
    public_score: float | None,
    values: Callable[[], Floats],
) -> Step:
    """A group's standing after one more on-time upload."""
    if challenge.public is None or public_score is None:
        # Sealed: the latest counts, since the best of many would be selection bias.
        return Step(upload_id, None)
    new, best = shown(public_score), before.leading_score
    if before.leading_id is None or best is None:
        return Step(upload_id, new, new, improved=True)
    better = new > best if challenge.task.metric.higher_is_better else new < best
    if challenge.rules.feedback == "ladder":
        leader = partial(read_values, connection, challenge.task, before.leading_id)
        if not (better and ladder.released(challenge.public, values(), leader())):
            return Step(before.leading_id, best, best)
    return Step(upload_id, new, new, True) if better else Step(before.leading_id, best, new)


def rescore(connection: Connection, challenge: Challenge, upload: Any) -> None:
    scored = score(challenge, read_upload(connection, upload.id), upload.filename)
    scores = {name: getattr(scored, name) for name in ("score", "public_score", "likeness")}
    connection.execute(update(uploads).filter_by(id=upload.id), scores)


def recount(
    connection: Connection, challenge: Challenge, group_id: str, rescored: bool = False
) -> None:
    """Derive a group's standing from all of its uploads, after any change but a new latest."""
    group = connection.execute(select(groups).filter_by(id=group_id)).one()
    own = select(uploads).filter_by(group_id=group_id, held=False).order_by("at", "id")
    step, latest_id, chosen_id, history = Step(None, None), None, None, []
    for upload in connection.execute(own).all():
        late = is_late(challenge, group.extension, upload.at, upload.timed, upload.marked_late)
        step, latest_id = Step(step.leading_id, step.leading_score), upload.id
        if not late and not upload.excluded:
            values = partial(read_values, connection, challenge.task, upload.id)
            step = advance(connection, challenge, step, upload.id, upload.public_score, values)
            chosen_id = upload.id if upload.id == group.chosen_id else chosen_id
        history.append((upload, late, step.feedback, step.improved))
    # The Ladder releases the new leader's score, and none that the replay passed on its way.
    as_told = challenge.rules.feedback == "ladder" and not rescored
    for upload, late, feedback, improved in history:
        if as_told and feedback is not None and upload.id != step.leading_id:
            feedback = step.leading_score if upload.feedback is None else upload.feedback
            improved = upload.improved
        _store(connection, upload, late=late, feedback=feedback, improved=improved)
    connection.execute(
        update(groups).filter_by(id=group_id),
        {
            "latest_id": latest_id,
            "chosen_id": chosen_id,
            "leading_id": step.leading_id,
            "leading_score": step.leading_score,
        },
    )
    touch_board(connection, challenge.slug)


def _store(connection: Connection, upload: Row[Any], **derived: Any) -> None:
    if any(getattr(upload, name) != value for name, value in derived.items()):
        connection.execute(update(uploads).filter_by(id=upload.id), derived)
