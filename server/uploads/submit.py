"""The one way in for a prediction, from a browser, curl, the command or an import."""

from concurrent.futures import Future
from dataclasses import dataclass

from sqlalchemy import Connection

from scoring.custom import calls
from scoring.custom.functions import Failure
from scoring.read.predictions import Prediction, read_prediction
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Course
from server.uploads import admission, receipts, scores
from server.uploads.admission import Sender
from server.uploads.arrival import Arrival
from server.uploads.incoming import Incoming, Remarks, as_read, remarks
from server.uploads.receipts import DryRun, Receipt, Taken
from server.uploads.scores import Scores
from server.uploads.upload import Status

AGAIN_SECONDS = 0.1


class Again:
    """Nothing was stored, because the challenge changed or is being ended. Offer it again."""


def submit(
    course: Course,
    actor: Actor,
    challenge: Challenge,
    incoming: Incoming,
    prediction: Prediction | None = None,
) -> Receipt | Taken:
    """Check, score and store an upload. The server takes the same steps without blocking.

    `prediction` is the file as it was read for this challenge, if it has been.
    """
    offer = None
    while True:
        if offer is None or offer.challenge is not challenge:
            said = check(actor, challenge, incoming)
            if prediction is None or (offer and offer.challenge.task is not challenge.task):
                prediction = read_prediction(incoming.data, incoming.filename, challenge.task)
            offer = Offer(course, actor, challenge, incoming, said, prediction)
        outcome = offer.make().result()
        if not isinstance(outcome, Again):
            return outcome
        course.sleep(AGAIN_SECONDS)
        challenge = course.current(challenge.slug)


def check(actor: Actor, challenge: Challenge, incoming: Incoming) -> Remarks:
    """Refuse what can be refused before the file is read."""
    if incoming.imported:
        actor.require_staff()
    else:
        admission.check_open(challenge, incoming.at)
    is_placed = incoming.imported and incoming.imported.is_placed
    if not (actor.key or is_placed or challenge.rules.invite_only):
        incoming.given_codename()
    return remarks(incoming, challenge.task.metric)


@dataclass
class Offer:
    """A checked upload for one revision of its challenge. It is scored once, however often made."""

    course: Course
    actor: Actor
    challenge: Challenge
    incoming: Incoming
    said: Remarks
    prediction: Prediction
    scored: Scores | None = None

    def make(self) -> Future[Receipt | Taken | Again]:
        """Score it now. The future has the outcome once that is on disk."""
        challenge = self.challenge
        incoming = self.incoming
        read = as_read(challenge, incoming.data, self.prediction)
        if self.scored is None and challenge.scores_slowly:
            self.scored = self._score_if_needed(read.digest)
        elif self.scored is None:
            self.scored = scores.of(challenge, read.values)

        def commit(connection: Connection) -> Receipt | Taken | Again:
            now = self.course.now()
            sender = admission.identify(connection, self.actor, challenge, incoming)
            if sender.revision != challenge.revision or _must_wait(sender, incoming, now):
                return Again()
            if self.scored is None and _is_new(sender, incoming, read.digest):
                return Again()
            scored = self.scored or Scores()
            arrival = Arrival(
                connection, self.actor, challenge, incoming, self.said, read, scored, sender, now
            )
            return arrival.take(throttle=self.course.settings.throttle)

        return self.course.writer.put(commit)

    def dry_run(self) -> DryRun:
        """Say whose it would be, and store nothing."""
        sender = self._identify(throttle=0)
        self._custom_check()
        return receipts.dry_run(sender, self.prediction.notes)

    def _score_if_needed(self, digest: str) -> Scores | None:
        """A slow metric is not run for a file that will be refused, held or only repeated."""
        challenge = self.challenge
        at = self.incoming.at
        sender = self._identify(throttle=self.course.settings.throttle)
        is_new = _is_new(sender, self.incoming, digest)
        if is_new and sender.group and not self.incoming.imported and not _repeats(sender, digest):
            admission.check_quota(challenge, admission.quota(challenge, sender.group, at), at)
        broken_check = self._custom_check()
        if not is_new:
            return None
        scored = scores.of(challenge, self.prediction.values)
        if broken_check:
            scored.failures[scores.CHECK] = broken_check
        return scored

    def _identify(self, *, throttle: int) -> Sender:
        with self.course.read() as connection:
            sender = admission.identify(connection, self.actor, self.challenge, self.incoming)
            if sender.group is None and not (sender.person or sender.fault):
                admission.check_claim(
                    connection, self.actor, self.challenge, self.incoming, throttle=throttle
                )
        return sender

    def _custom_check(self) -> str | None:
        """Refuses what the metric's own check does. If that breaks, it gives the cause."""
        try:
            calls.check(self.challenge.task, self.prediction.values)
        except Failure as failure:
            return str(failure)
        return None


def _is_new(sender: Sender, incoming: Incoming, digest: str) -> bool:
    """Whether it may become one of its group's uploads at once."""
    if sender.fault:
        return False
    if sender.group is None or sender.person:
        return True
    is_on_time = sender.latest is not None and sender.latest.status is Status.ON_TIME
    is_a_repeat = is_on_time and not incoming.imported and _repeats(sender, digest)
    return sender.proven and not is_a_repeat


def _repeats(sender: Sender, digest: str) -> bool:
    return sender.latest is not None and sender.latest.digest == digest


def _must_wait(sender: Sender, incoming: Incoming, now: float) -> bool:
    """An upload that came after a final was begun is late only if that final comes out."""
    if sender.closing_at is None or sender.closing_until is None:
        return False
    return incoming.at > sender.closing_at and now < sender.closing_until
