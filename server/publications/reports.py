"""A group's private report, once the challenge is finished and only then."""

from datetime import datetime

from pydantic import BaseModel

from scoring.board import Entry, shown
from scoring.diagnostics import Diagnostics, diagnose
from scoring.judging import Difference
from scoring.refusal import Refusal
from server.challenges import times
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Course
from server.groups import keys
from server.groups.groups import Group
from server.publications import boards, snapshots
from server.uploads import records, scores, unscored
from server.uploads.recounting import is_over


class Attempt(BaseModel):
    received_at: datetime
    public: float | None
    private: float
    counted: bool


class Report(BaseModel):
    upload: str  # This is the id of the upload that it describes.
    metric: str
    metric_title: str
    higher_is_better: bool
    groups: int
    entry: Entry
    differences: list[Difference]
    diagnostics: Diagnostics | None  # There are none between a correction and its publication.
    attempts: list[Attempt]  # Only live play has these.


def is_due(challenge: Challenge, group: Group, now: float) -> bool:
    """It is not while an extension still lets the group act on what the report shows."""
    return challenge.finished and is_over(challenge, group, now)


def report(course: Course, actor: Actor, slug: str) -> Report:
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        group = keys.group_of(connection, challenge, actor, course.now())
        if not is_due(challenge, group, course.now()):
            raise Refusal(
                "not_open",
                "Your report comes with the final publication, once any extension has run out.",
            )
        final = challenge.publications[-1]
        own = records.of_group(group)
        uploads = records.where(connection, challenge, own)
        rows = snapshots.by_present_group(connection, challenge, final, own)[group.id]
        if not rows and group.counted_id in unscored.find(connection, challenge, own):
            raise Refusal("not_found", "The metric gave your upload no score. Ask your instructor.")
        if not rows:
            raise Refusal(
                "not_found", "No upload of yours is in the final publication, so it has no report."
            )
        counted = rows[-1]  # After a merge there may be several, and this is the latest upload's.
        board = boards.published(connection, challenge, final.number)
        values = None
        exact = {}
        # After a correction, the stored scores tell of labels that are not published yet.
        if final.labels_digest == challenge.labels_digest and final.subset in challenge.parts:
            values = records.read_values(connection, challenge, counted.upload_id)
            exact = scores.where(connection, challenge, challenge.ranked_subset, own)
    return Report(
        upload=counted.upload_id,
        metric=board.metric,
        metric_title=board.metric_title,
        higher_is_better=board.higher_is_better,
        groups=len(board.entries),
        entry=next(entry for entry in board.entries if entry.codename == counted.codename),
        differences=list(counted.differences),
        diagnostics=None if values is None else diagnose(challenge.ranked, values),
        attempts=[
            Attempt(
                received_at=times.local(upload.at, challenge.rules.zone),
                public=upload.feedback,
                private=shown(exact[upload.id]),
                counted=upload.id == counted.upload_id,
            )
            for upload in uploads
            if upload.id in exact and upload.feedback is not None and upload.at <= final.at
        ],
    )
