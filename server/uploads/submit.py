"""The one way in for a prediction, from a browser, curl, the command or an import."""

from concurrent.futures import Future

from sqlalchemy import Connection

from scoring.read.predictions import Prediction, read_prediction
from server.challenges.challenge import Challenge
from server.course.actors import Actor
from server.course.course import Course
from server.uploads import admission, receipts
from server.uploads.admission import Sender
from server.uploads.arrival import Arrival
from server.uploads.incoming import Incoming, remarks, score
from server.uploads.receipts import DryRun, Receipt, Taken

AGAIN_SECONDS = 0.1


class Again:
    """Nothing was stored, because the challenge changed or is being ended. Offer it again."""


def submit(
    course: Course, actor: Actor, challenge: Challenge, incoming: Incoming
) -> Receipt | Taken:
    """Check, score and store an upload. The server takes the same steps without blocking."""
    while True:
        check(actor, challenge, incoming)
        prediction = read_prediction(incoming.data, incoming.filename, challenge.task)
        outcome = offer(course, actor, challenge, incoming, prediction).result()
        if not isinstance(outcome, Again):
            return outcome
        course.sleep(AGAIN_SECONDS)
        challenge = course.current(challenge.slug)


def check(actor: Actor, challenge: Challenge, incoming: Incoming) -> None:
    """Refuse what can be refused before the file is read."""
    if incoming.imported:
        actor.require_instructor()
    else:
        admission.check_open(challenge, incoming.at)
    if not actor.key:
        incoming.given_codename()
    remarks(incoming, challenge.task.metric)


def offer(
    course: Course, actor: Actor, challenge: Challenge, incoming: Incoming, prediction: Prediction
) -> Future[Receipt | Taken | Again]:
    """Score a checked upload now. The future has the outcome once that is on disk."""
    said = remarks(incoming, challenge.task.metric)
    scored = score(challenge, incoming.data, prediction)

    def commit(connection: Connection) -> Receipt | Taken | Again:
        now = course.now()
        sender = admission.identify(connection, actor, challenge, incoming)
        if sender.revision != challenge.revision or _must_wait(sender, incoming, now):
            return Again()
        arrival = Arrival(connection, actor, challenge, incoming, said, scored, sender, now)
        return arrival.take(throttle=course.settings.throttle)

    return course.writer.put(commit)


def dry_run(
    course: Course, actor: Actor, challenge: Challenge, incoming: Incoming, prediction: Prediction
) -> DryRun:
    """Say whose a checked upload would be, and store nothing."""
    with course.read() as connection:
        sender = admission.identify(connection, actor, challenge, incoming)
        if sender.group is None:
            admission.check_claim(connection, actor, challenge, incoming, throttle=0)
    return receipts.dry_run(sender, prediction.notes)


def _must_wait(sender: Sender, incoming: Incoming, now: float) -> bool:
    """An upload that came after a final was begun is late only if that final comes out."""
    if sender.closing_at is None or sender.closing_until is None:
        return False
    return incoming.at > sender.closing_at and now < sender.closing_until
