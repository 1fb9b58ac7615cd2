"""The reply to an upload. Of its scores, only `Upload.feedback` is ever read here."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from scoring.refusal import Refusal
from server.challenges import lifecycle, times
from server.challenges.challenge import Challenge
from server.groups import extensions, groups, keys
from server.groups.groups import Group
from server.uploads import admission
from server.uploads.admission import Sender
from server.uploads.recounting import terms_of
from server.uploads.upload import Status, Timing, Upload

# These say what became of a file that came without its key.
HELD = "Your file is held with its time, and counts if your instructor accepts it."
NOT_HELD = "Too many files are waiting under this codename to hold yours: tell your instructor."
STORED = "This very file is already held as the group's latest upload."
WAITS = (
    "Your file is kept with its time, and counts if you tell your instructor that it is yours and"
    " they accept it."
)
NO_ROOM_TO_WAIT = "Too many files are waiting to keep yours: send it to your instructor yourself."
BUT_LATE = " It is late, so it would also need an extension."
NAMED_FOR_THEM = "Your group was given a codename. Change it on your group's page if you like."
MEMBERS_ARE_FIXED = (
    "`members` was ignored: the course knows who is in your group, or the deadline has passed."
)
GUESS_IS_FIXED = (
    "Your new guess was not taken. A guess is fixed once the file's score was shown, or the"
    " deadline has passed."
)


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


class DryRun(BaseModel):
    codename: str
    notes: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Taken:
    """The key that it needs did not come. The file may have been held."""

    codename: str
    fate: str
    fault: Refusal | None = None  # With none, it is only that the codename is claimed.

    def refusal(self) -> Refusal:
        if self.fault:
            return Refusal(self.fault.code, f"{self.fault.message} {self.fate}".strip())
        return Refusal(
            "codename_taken",
            f"The codename {self.codename} is claimed. If it is yours, send your key:"
            f" {keys.HOW_TO_SEND}. If not, choose another. Lost the key? {self.fate}",
        )


def receipt(
    connection: Connection,
    challenge: Challenge,
    sender: Sender,
    group: Group,
    upload: Upload,
    *,
    key: str | None,
    is_new: bool,
    notes: tuple[str, ...],
    now: float,
) -> Receipt:
    """`sender` has the group as it was before this upload, and `group` as it is now."""
    quota = admission.quota(challenge, group, now)
    rank = None if upload.feedback is None else groups.live_rank(connection, challenge, group)
    arrived = times.local(upload.at, challenge.rules.zone)
    opening = "Received" if is_new else "No upload was spent: this is the file that you sent"
    sentences = [
        f"{opening} for {sender.codename} at {times.spoken(arrived)}.",
        _verdict(challenge, sender, group, upload, rank),
    ]
    if upload.status is Status.ON_TIME and challenge.closed_at is None:
        sentences += _rounds(connection, challenge, group, upload)
    had_guess = sender.latest is not None and sender.latest.estimate is not None
    if had_guess and upload.estimate is None and not upload.score_was_shown:
        sentences.append(
            "Your earlier guess was for another file: send this one again with an estimate."
        )
    if key:
        sentences.append(
            "Save your key now: later uploads need it, in the form or as a Bearer token."
        )
    if challenge.rules.receipt:
        sentences.append(challenge.rules.receipt)
    return Receipt(
        id=upload.id,
        codename=sender.codename,
        key=key,
        score=upload.feedback,
        rank=rank,
        late=terms_of(challenge, group).is_late(upload.at, upload.timing),
        new=is_new,
        received_at=arrived,
        uploads_left=quota.left,
        resets_at=quota.resets_at,
        notes=notes,
        message=" ".join(sentences),
    )


def dry_run(sender: Sender, notes: tuple[str, ...]) -> DryRun:
    if sender.fault:
        raise sender.fault
    if sender.is_named_for_them:
        return DryRun(codename="", notes=notes, message="The file is valid. Nothing was stored.")
    message = f"The file is valid for {sender.codename}. Nothing was stored."
    if sender.group and not sender.proven:
        message += " That codename is claimed, so the upload will need its key."
    return DryRun(codename=sender.codename, notes=notes, message=message)


def _verdict(
    challenge: Challenge, sender: Sender, group: Group, upload: Upload, rank: int | None
) -> str:
    if upload.status is Status.EXCLUDED:
        return "Your instructor has excluded it, so it does not count."
    if upload.status is Status.LATE:
        earlier = " Your on-time upload still counts." if group.counted_id else ""
        late = f"It is late: it is kept, but counts only if you get an extension.{earlier}"
        if challenge.closed_at is None or upload.timing is not Timing.AFTER_FINAL:
            return late
        return (
            f"{late} Publishing the final board ended this challenge. To go on, the instructor"
            f" can run `{lifecycle.reopen_command(challenge.slug)}`, or start a fresh lab."
        )
    if not challenge.rules.live and group.counted_id != upload.id:
        return "A later upload of yours counts instead."
    if challenge.closed_at is not None and upload.at > challenge.closed_at:
        return "Your extension covers it. The board changes when your instructor publishes again."
    if challenge.rules.live:
        return _live_verdict(challenge, group, upload, rank)
    replaces = _replaces(challenge, sender, upload)
    if challenge.labels.are_pending:
        return f"It counts{replaces}. It is scored when your instructor has the labels."
    return f"It counts{replaces}. Its score is sealed until your instructor publishes."


def _rounds(
    connection: Connection, challenge: Challenge, group: Group, upload: Upload
) -> list[str]:
    """Which of the challenge's rounds an upload is on time for, if it has any."""
    if not challenge.round_deadlines or not upload.timing.has_time:
        return []
    end = challenge.next_round_end(upload.at, extensions.of_group(connection, challenge, group))
    if end is None:
        return ["The rounds are over, so it is for the final ranking only."]
    return [f"The next round ends at {times.spoken(times.local(end, challenge.rules.zone))}."]


def _replaces(challenge: Challenge, sender: Sender, upload: Upload) -> str:
    counted_before = sender.group.counted_id if sender.group else None
    if counted_before in (None, upload.id):
        return ""
    if sender.latest and sender.latest.id == counted_before:
        earlier = times.spoken(times.local(sender.latest.at, challenge.rules.zone))
        return f", and replaces your upload of {earlier}"
    return ", and replaces your earlier upload"


def _live_verdict(challenge: Challenge, group: Group, upload: Upload, rank: int | None) -> str:
    if upload.feedback is None:
        return "It is kept, but the metric gave it no public score. Your instructor can see why."
    told = f"Its public {challenge.task.metric.title} is {upload.feedback}"
    if challenge.rules.feedback == "ladder" and not upload.improved:
        told = f"It is not clearly better than your best, so your score stays {upload.feedback}"
    ranked = f", and your group ranks {rank}" if rank else ""
    # Which of several choices counts goes by the private rows, so that is never said.
    if group.choice_counts and challenge.rules.choices > 1:
        counts = "The best of the uploads that you chose still counts"
    elif group.counted_id == upload.id:
        counts = "It counts for the final ranking, unless you choose another on your group's page"
    elif group.choice_counts:
        counts = "The upload that you chose still counts"
    else:
        counts = "Your best upload still counts, unless you choose this one on your group's page"
    return f"{told}{ranked}. {counts}."
