"""The reply to an upload. It reads only `feedback`, the score that a group may be told."""

import time
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, bindparam, func, select

from scoring.refusal import Refusal
from server.challenges import times as clock
from server.challenges.challenge import Challenge
from server.groups import keys
from server.store.tables import groups, uploads
from server.uploads import admission

# What became of a file that came without its key.
HELD = "Your file is held with its time, and counts if your instructor accepts it."
NOT_HELD = "Too many files are waiting under this codename to hold yours: tell your instructor."
STORED = "This very file is already held as the group's latest upload."
_NO_GUESS = "Your earlier guess was for another file: send this one again with an estimate."

_AFTER = (
    select(groups, *uploads.c["at", "late", "excluded", "feedback", "improved", "estimate"])
    .join(uploads)
    .where(uploads.c.id == bindparam("id"))
)
_RIVALS = select(func.count()).where(groups.c.slug == bindparam("slug"), ~groups.c.hidden)
_AHEAD = {
    True: _RIVALS.where(groups.c.leading_score > bindparam("score")),
    False: _RIVALS.where(groups.c.leading_score < bindparam("score")),
}


class Receipt(BaseModel):
    id: str
    codename: str
    key: str | None = Field(default=None, exclude_if=lambda key: key is None)
    score: float | None
    rank: int | None
    late: bool
    new: bool
    received_at: datetime
    uploads_left: int
    resets_at: datetime
    notes: tuple[str, ...]
    message: str


class Rehearsal(BaseModel):
    codename: str
    notes: tuple[str, ...]
    message: str


def receipt(
    connection: Connection,
    challenge: Challenge,
    before: Row[Any],
    upload_id: str,
    key: str | None,
    new: bool,
    notes: tuple[str, ...],
) -> Receipt:
    after = connection.execute(_AFTER, {"id": upload_id}).one()
    quota = admission.quota(challenge, after.day, after.spent, time.time())
    place = None if after.feedback is None else rank(connection, challenge, after)
    arrived = clock.local(after.at, challenge.rules.zone)
    opening = "Received" if new else "No upload was spent: this is the file that you sent"
    sentences = [
        f"{opening} for {after.codename} at {clock.spoken(arrived)}.",
        _verdict(challenge, before, after, upload_id, place),
        _NO_GUESS if after.estimate is None and before.latest_estimate is not None else None,
        key and "Save your key now: later uploads need it, in the form or as a Bearer token.",
        challenge.rules.receipt,
    ]
    return Receipt(
        id=upload_id,
        codename=after.codename,
        key=key,
        score=after.feedback,
        rank=place,
        late=after.late,
        new=new,
        received_at=arrived,
        uploads_left=quota.left,
        resets_at=quota.resets_at,
        notes=notes,
        message=" ".join(filter(None, sentences)),
    )


def rank(connection: Connection, challenge: Challenge, group: Row[Any]) -> int | None:
    """A group's place on the live board, while there is one."""
    if group.leading_score is None or group.hidden or challenge.closed_at is not None:
        return None
    ahead = _AHEAD[challenge.task.metric.higher_is_better]
    given = {"slug": challenge.slug, "score": group.leading_score}
    return 1 + connection.execute(ahead, given).scalar_one()


def _verdict(
    challenge: Challenge, before: Row[Any], after: Row[Any], upload_id: str, place: int | None
) -> str:
    if after.excluded:
        return "Your instructor has excluded it, so it does not count."
    if after.late:
        earlier = " Your on-time upload still counts." if after.leading_id else ""
        return f"It is late: it is kept, but counts only if you get an extension.{earlier}"
    if not challenge.rules.live and after.leading_id != upload_id:
        return "A later upload of yours counts instead."
    if challenge.closed_at is not None and after.at > challenge.closed_at:
        return "Your extension covers it. The board changes when your instructor publishes again."
    if not challenge.rules.live:
        replaces = ""
        if before.leading_id not in (None, upload_id) and before.leading_id == before.latest_id:
            earlier = clock.spoken(clock.local(before.latest_at, challenge.rules.zone))
            replaces = f", and replaces your upload of {earlier}"
        elif before.leading_id not in (None, upload_id):
            replaces = ", and replaces your earlier upload"
        return f"It counts{replaces}. Its score is sealed until your instructor publishes."
    told = f"Its public {challenge.task.metric.title} is {after.feedback}"
    if challenge.rules.feedback == "ladder" and not after.improved:
        told = f"It is not clearly better than your best, so your score stays {after.feedback}"
    ranked = f", and your group ranks {place}" if place else ""
    if (after.chosen_id or after.leading_id) == upload_id:
        counts = "It counts for the final ranking, unless you choose another on your group's page"
    elif after.chosen_id:
        counts = "The upload that you chose still counts"
    else:
        counts = "Your best upload still counts, unless you choose this one on your group's page"
    return f"{told}{ranked}. {counts}."


def rehearsal(sender: admission.Sender, notes: tuple[str, ...]) -> Rehearsal:
    needs_key = sender.group is not None and not sender.proven
    warning = " That codename is claimed, so the upload will need its key." if needs_key else ""
    message = f"The file is valid for {sender.codename}. Nothing was stored.{warning}"
    return Rehearsal(codename=sender.codename, notes=notes, message=message)


def taken(codename: str, fate: str) -> Refusal:
    return Refusal(
        "codename_taken",
        f"The codename {codename} is claimed. If it is yours, send your key: {keys.HOW_TO_SEND}."
        f" If not, choose another. Lost the key? {fate}",
    )
