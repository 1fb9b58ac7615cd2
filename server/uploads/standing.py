"""Which of a group's uploads are late, which one counts, and what score the group is told.

These rules are pure. An upload, an import, a recount and offline scoring all go by them, and what
the database holds of their results is a cache.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from scoring import ladder
from scoring.board import shown
from scoring.metrics import Floats
from scoring.parts import Part
from server.uploads.upload import Status, Timing, Upload

# It takes an upload's id, and gives what `ladder.released` compares of that upload.
ReadValues = Callable[[str], Floats | None]
NO_SCORES: Mapping[str, float] = MappingProxyType({})


class Terms(NamedTuple):
    """The rules that one group plays under."""

    deadline: float | None = None
    extension: float | None = None
    public: Part | None = None  # Live play scores these rows at once. A sealed challenge has none.
    ladder: bool = False
    chosen: tuple[str, ...] = ()  # These are uploads' ids.
    closed_at: float | None = None
    has_rounds: bool = False

    def is_late(self, at: float, timing: Timing) -> bool:
        if not timing.has_time:
            # With no time to go by, any extension past the deadline covers it.
            is_extended = self.extension is not None and self.extension > (self.deadline or 0)
            return self._may_be_late(at, timing) and not is_extended
        if self.extension is not None and at <= self.extension:
            return False
        return timing is Timing.AFTER_FINAL or self._is_past_the_deadline(at)

    def _may_be_late(self, imported_at: float, timing: Timing) -> bool:
        if timing is Timing.UNTIMED_LATE:
            # While the deadline is ahead, the platform's mark can only be for a round.
            return not self.has_rounds or self._is_past_the_deadline(imported_at)
        if timing is Timing.UNTIMED_AFTER_FINAL:
            return self.closed_at is not None and imported_at > self.closed_at
        return False

    def _is_past_the_deadline(self, at: float) -> bool:
        return self.deadline is not None and at > self.deadline

    def status(self, at: float, timing: Timing) -> Status:
        return Status.LATE if self.is_late(at, timing) else Status.ON_TIME


class Standing(NamedTuple):
    latest_id: str | None = None
    leading_id: str | None = None  # This one counts unless the group chose another.
    leading_score: float | None = None  # The live board shows this.
    counted_id: str | None = None


NO_UPLOADS = Standing()


def decide(
    uploads: Iterable[Upload],
    terms: Terms,
    public_scores: Mapping[str, float],
    read_values: ReadValues,
    *,
    before: Standing = NO_UPLOADS,
    rescored: bool = False,
    private_scores: Mapping[str, float] = NO_SCORES,
) -> tuple[Standing, list[Upload]]:
    """A group's standing, and its uploads in order, each with its status and what it is told.

    Give all of the group's uploads, or only those that come after the ones behind `before`. The
    standing is the same either way. `rescored` says that scores told so far no longer hold.
    Only several choices need `private_scores`. An upload with no public score cannot lead.
    """
    latest_id = before.latest_id
    leading_id = before.leading_id
    leading_score = before.leading_score
    choices = [one for one in terms.chosen if one == before.counted_id]
    verdicts = []
    for upload in sorted(uploads, key=lambda upload: upload.order):
        status = upload.status
        if status in (Status.ON_TIME, Status.LATE):
            status = terms.status(upload.at, upload.timing)
        if not upload.held:
            latest_id = upload.id
        told = None
        improved = False
        if status is Status.ON_TIME:
            if upload.id in terms.chosen:
                choices.append(upload.id)
            if terms.public is None:
                # The latest counts while sealed, since the best of many would be selection bias.
                leading_id = upload.id
            elif upload.id in public_scores:
                score = shown(public_scores[upload.id])
                improved = _improves(upload, score, leading_id, leading_score, terms, read_values)
                if improved:
                    leading_id = upload.id
                    leading_score = score
                told = leading_score if terms.ladder else score
        verdicts.append((upload, status, told, improved))

    decided = []
    for upload, status, told, improved in verdicts:
        if terms.ladder and not rescored and upload.id != leading_id:
            # Going through the uploads again, as after an exclusion, can make others lead for a
            # while. Their scores were never released, so only the last leader's is. Every other
            # upload keeps what it was told, or is told the leader's score.
            improved = upload.improved
            told = upload.told
            if told is None and status is Status.ON_TIME and upload.id in public_scores:
                told = leading_score
        decided.append(upload._replace(status=status, told=told, improved=improved))
    counted_id = best_choice(choices, terms, private_scores) or leading_id
    return Standing(latest_id, leading_id, leading_score, counted_id), decided


def best_choice(
    ids: Sequence[str], terms: Terms, private_scores: Mapping[str, float]
) -> str | None:
    """Of some on-time choices, given in order of upload, the first with the best private score."""
    sign = -1 if terms.public and terms.public.metric.higher_is_better else 1
    losses = {one: sign * private_scores[one] for one in ids if one in private_scores}
    return min(ids, key=lambda one: losses.get(one, math.inf), default=None)


def repeated(
    new: Upload, terms: Terms, *, latest: Upload | None, copy: Upload | None, in_order: bool
) -> Upload | None:
    """The upload that a new one only repeats, if any. A repeat is not kept, and changes nothing.

    `copy` is one of the group's uploads with the same bytes, which only an untimed upload needs.
    `in_order` says that its platform gives hand-ins in the order in which they came.
    """
    if latest is None:
        return None
    if not new.timing.has_time and (latest.timing.has_time or not in_order):
        # Nothing says that this copy came after the latest upload, or that it came on time.
        return copy
    if new.digest != latest.digest:
        return None
    # A file that was late is a new upload when it comes again on time.
    now_on_time = terms.is_late(latest.at, latest.timing) and not terms.is_late(new.at, new.timing)
    return None if now_on_time else latest


def _improves(
    upload: Upload,
    score: float,
    leading_id: str | None,
    leading_score: float | None,
    terms: Terms,
    read_values: ReadValues,
) -> bool:
    """Whether an on-time upload takes its group's lead in live play."""
    if leading_id is None or leading_score is None or terms.public is None:
        return True
    higher = terms.public.metric.higher_is_better
    better = score > leading_score if higher else score < leading_score
    if not (better and terms.ladder):
        return better
    # An old file that can no longer be read keeps its release, and holds no later one back.
    values = read_values(upload.id)
    if values is None:
        return upload.improved
    leader = read_values(leading_id)
    return leader is None or ladder.released(terms.public, values, leader)
