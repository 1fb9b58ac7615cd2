"""Making and withdrawing publications, while uploads go on."""

from sqlalchemy import Connection, delete, insert, update

from scoring.board import Board
from scoring.refusal import Refusal
from scoring.wording import counted
from server.challenges import lifecycle
from server.challenges.challenge import Challenge, revise
from server.course import actors
from server.course.actors import Actor
from server.course.course import Course
from server.publications import snapshots
from server.store.tables import new_id, publications, rounds

GRACE_SECONDS = 60  # This lets every upload that arrived in time reach the disk.


def preview(course: Course, actor: Actor, slug: str, *, final: bool = False) -> Board:
    """The board that `publish` would make now."""
    actor.require_instructor()
    now = course.now()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        final = final or _must_be_final(challenge, now)
        return snapshots.take(connection, challenge, final=final, now=now).board


def publish(course: Course, actor: Actor, slug: str, *, final: bool = False) -> Board:
    while True:
        if board := _try_publishing(course, actor, slug, final=final):
            return board


def publish_due(course: Course) -> None:
    """Every process calls this, and each deadline is published once.

    A try that another change overtakes is left for the next call.
    """
    for challenge, _ in course.catalog():
        if _is_due(challenge, course.now()):
            _try_publishing(course, actors.SITE, challenge.slug, final=True)


def withdraw(course: Course, actor: Actor, slug: str, number: int | None = None) -> str:
    """Delete a publication: the latest, unless its number is given."""
    with course.change(actor, slug) as change:
        connection = change.connection
        challenge = change.challenge
        named = [one for one in challenge.publications if number in (None, one.number)]
        if not named:
            raise Refusal("not_found", f"{slug} has no such publication to withdraw.")
        gone = named[-1]
        key = {"challenge_id": challenge.id, "number": gone.number}
        connection.execute(delete(publications).filter_by(**key))
        revise(connection, challenge)
        done = f"Withdrew round {gone.number} of {slug}."
        still_final = any(one.round.final for one in challenge.publications if one != gone)
        if challenge.closed_at is None or still_final:
            return change.log(done)
        if gone.round.final and _past_deadline(challenge, change.now):
            # The empty round stands for this deadline, which is then not published again.
            emptied = update(rounds).filter_by(id=gone.round.id)
            connection.execute(emptied.values(deadline=challenge.deadline))
        lifecycle.move(connection, challenge, lifecycle.REOPEN, change.now)
        return change.log(f"{done} It is no longer final.")


def describe(board: Board) -> str:
    kind = "the final board" if board.final else f"round {board.round}"
    return f"Published {kind} of {board.challenge}, with {counted(len(board.entries), 'group')}."


def _try_publishing(course: Course, actor: Actor, slug: str, *, final: bool) -> Board | None:
    """None if the challenge was corrected or published meanwhile, or is no longer due."""
    with course.change(actor, slug) as change:
        if actor is actors.SITE and not _is_due(change.challenge, change.now):
            return None
        final = final or _must_be_final(change.challenge, change.now)
        if change.challenge.rules.live and not final:
            raise Refusal(
                "bad_request",
                f"{slug} is live, so its one publication shows the private rows and ends it."
                " Wait for the deadline, or publish as final (--final, or ?final=true).",
            )
        if final:
            # Closing comes first, so that no upload is told that it counts and is then left out.
            lifecycle.move(change.connection, change.challenge, lifecycle.CLOSE, change.now)
        challenge = course.challenge(change.connection, slug)

    # Judging takes long, so it holds up no writer.
    with course.read() as connection:
        if course.challenge(connection, slug).revision != challenge.revision:
            return None
        snapshot = snapshots.take(connection, challenge, final=final, now=course.now())

    with course.change(actor, slug) as change:
        if change.challenge.revision != challenge.revision:
            return None
        connection = change.connection
        round_id = _round_for(connection, challenge, final=final, now=change.now)
        snapshots.store(connection, challenge, snapshot, round_id=round_id, now=change.now)
        revise(connection, challenge)
        if final:
            lifecycle.move(connection, challenge, lifecycle.FINISH, change.now)
        change.log(describe(snapshot.board))
    return snapshot.board


def _round_for(connection: Connection, challenge: Challenge, *, final: bool, now: float) -> str:
    """The final publications share a round. Any other makes one, which ends as it is published."""
    if final and challenge.finished:
        return challenge.publications[-1].round.id
    ends = [now, challenge.closed_at, challenge.deadline]
    row = {
        "id": new_id(),
        "challenge_id": challenge.id,
        "deadline": min(end for end in ends if end is not None),
        "final": final,
    }
    connection.execute(insert(rounds), row)
    return str(row["id"])


def _past_deadline(challenge: Challenge, now: float) -> bool:
    return challenge.deadline is not None and now > challenge.deadline


def _must_be_final(challenge: Challenge, now: float) -> bool:
    return challenge.closed_at is not None or _past_deadline(challenge, now)


def _is_due(challenge: Challenge, now: float) -> bool:
    if not challenge.rules.publish_at_deadline or challenge.archived or challenge.finished:
        return False
    withdrawn = set(challenge.rounds) - {one.round for one in challenge.publications}
    if any(round.deadline == challenge.deadline for round in withdrawn):
        return False
    return _past_deadline(challenge, now - GRACE_SECONDS)
