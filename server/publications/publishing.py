"""Making and withdrawing publications while uploads go on, and reopening after the final.

A publication takes what had arrived when it began. It waits for every server to store that, judges
it outside the writers' turn, and then writes all that shows in one transaction. If the challenge
has changed by then, it begins again.

A final that comes before the deadline also decides which uploads are late, and only if it comes
out. So it first marks the challenge as closing for a short pause, in which later uploads wait for
their answer and choices are refused. If the publisher is killed, the pause runs out and they go on
as before. If judging outlasts the pause and an upload gets in, the next try has a longer one.
"""

from dataclasses import asdict

from sqlalchemy import Connection, delete, insert, or_

from scoring.board import Board
from scoring.measuring import Progress
from scoring.refusal import Refusal
from scoring.wording import counted
from server.challenges import lifecycle
from server.challenges.challenge import (
    Challenge,
    Round,
    is_current,
    revise,
    set_closing,
    store_split,
)
from server.course import actors
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import groups
from server.publications import rounds, snapshots
from server.publications.snapshots import Snapshot
from server.store import tables
from server.store.tables import new_id, publications
from server.uploads import records, unscored
from server.uploads.recounting import recount
from server.uploads.rescoring import Rescoring
from server.uploads.upload import Status, Timing

FIRST_PAUSE_SECONDS = 2
MAX_TRIES = 10


def preview(course: Course, actor: Actor, slug: str, *, final: bool | None = None) -> Board:
    """The board that `publish` would make now."""
    actor.require_instructor()
    now = course.now()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        check_has_labels(challenge)
        round = rounds.asked_for(challenge, now, final=final)
        return snapshots.take(connection, challenge, round, now).board


def publish(
    course: Course,
    actor: Actor,
    slug: str,
    *,
    final: bool | None = None,
    number: int | None = None,
    progress: Progress | None = None,
) -> Board:
    """`final` and `number` say what to publish, as for `rounds.asked_for`."""
    actor.require_instructor()
    check_has_labels(course.current(slug))
    # A failure may have been due to the machine's load, and would now cost a group its place.
    unscored.catch_up(course, slug, retry=records.IS_COUNTED_OR_LATEST)
    pause = float(FIRST_PAUSE_SECONDS)
    for _ in range(MAX_TRIES):
        challenge = course.current(slug)
        now = course.now()
        round = rounds.asked_for(challenge, now, final=final, number=number)
        final = round.final  # A round does not become the final because a deadline passes.
        board = _try_publishing(
            course, actor, challenge, round, now=now, pause=pause, progress=progress
        )
        if board:
            return board
        pause = max(pause, 2 * (course.now() - now))
    raise Refusal(
        "bad_request",
        f"{slug} kept changing while its board was being made, so nothing was published. Is an"
        " import running? Try again when it is done.",
    )


def publish_due(course: Course) -> None:
    """Every process calls this, and each deadline is published once.

    A try that another change overtakes is left for the next call. One challenge's failure is
    raised only after the others have had their turn.
    """
    failures = []
    for challenge in course.catalog().challenges:
        now = course.now()
        if round := rounds.due(challenge, now):
            try:
                unscored.catch_up(course, challenge.slug, retry=records.IS_COUNTED_OR_LATEST)
                _try_publishing(course, actors.SITE, challenge, round, now=now, pause=0)
            except Exception as error:
                error.add_note(f"This was at a deadline of {challenge.slug}.")
                failures.append(error)
    if failures:
        raise failures[0]


def ends_uploads(challenge: Challenge, round: Round, now: float) -> bool:
    """Whether it is this publication, and not a deadline, that makes later uploads late."""
    is_open = challenge.closed_at is None and not rounds.has_passed(challenge.deadline, now)
    return round.final and is_open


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
        if not challenge.finished or still_final:
            return change.log(done)
        if challenge.rules.shows_all_rows:
            _reopen(course, change)
            return change.log(f"{done} It is no longer final.")
        lifecycle.move(connection, challenge, lifecycle.WITHDRAW, change.now)
        return change.log(f"{done} It stays closed, since its final scores may have been seen.")


def reopen(course: Course, actor: Actor, slug: str, *, reuse_rows: bool) -> str:
    """Let uploads count again, although the final has shown scores on the rows that rank them."""
    with course.change(actor, slug) as change:
        challenge = change.challenge
        if challenge.closed_at is None:
            return f"{slug} is open, so there is nothing to reopen."
        if not (reuse_rows or challenge.rules.shows_all_rows):
            raise Refusal(
                "bad_request",
                f"The final of {slug} has shown scores on the rows that rank it, and a crafted file"
                " can read labels from those. For a ranking that counts, start a fresh challenge."
                " To go on all the same, confirm with --reuse-rows (in the API, reuse_rows=true).",
            )
        _reopen(course, change)
        done = f"Reopened {slug}, with rows whose scores were shown."
        if rounds.has_passed(challenge.deadline, change.now):
            done += " Its deadline has passed, so uploads are late until you move that."
        return change.log(done)


def describe(board: Board) -> str:
    kind = "the final board" if board.final else f"round {board.round}"
    who = counted(len(board.entries), "group")
    return f"Published {kind} of {board.challenge}, with {who}, on {board.rows_in_words}."


def what_follows(challenge: Challenge, now: float, command: str = "labboard") -> str:
    """What to tell the instructor after a publication or a withdrawal."""
    if challenge.closed_at is not None:
        reopening = lifecycle.reopen_command(challenge.slug, command)
        return (
            f"Uploads are closed. To go on, reopen it with `{reopening}`, or start a fresh lab"
            f" with `{command} init DIR --lab NAME` and a slug of its own."
        )
    if rounds.count_unpublished(challenge, now):
        return "Another round has ended too. Publish again for its board."
    if challenge.split is not None:
        return f"Uploads go on. The final will rank on the other {challenge.ranked.rows:,} rows."
    return "Uploads go on."


def check_has_labels(challenge: Challenge) -> None:
    if challenge.labels.are_pending:
        raise Refusal(
            "bad_request",
            f"{challenge.slug} has no labels yet, so nothing is scored. Put y_test in its folder"
            " and add that again, or send the labels in the console.",
        )


def _try_publishing(
    course: Course,
    actor: Actor,
    challenge: Challenge,
    round: Round,
    *,
    now: float,
    pause: float,
    progress: Progress | None = None,
) -> Board | None:
    """Publish what had arrived by `now`. None if a change got in the way."""
    closes = ends_uploads(challenge, round, now)
    if closes:
        with course.write() as connection:
            set_closing(connection, challenge, now, now + pause)
    course.wait_for_uploads(now)

    # Judging takes long, so it holds up no writer.
    after = challenge if round.final else challenge.ready_for_a_round()
    rescoring = Rescoring(challenge, after)
    rescoring.prepare(course)
    with course.read() as connection:
        if not is_current(connection, challenge):
            return None
        snapshot = snapshots.take(connection, challenge, round, now, progress)

    with course.change(actor, challenge.slug) as change:
        connection = change.connection
        if change.challenge.revision != challenge.revision:
            return None
        if round.final and not _still_holds(change, snapshot, round, now):
            return None
        if closes and _counts_after(change, now):
            return None
        if after is not challenge:
            store_split(connection, challenge.id, after.split)
            rescoring.store(connection)
        if round not in challenge.rounds:
            _add_round(connection, challenge, round)
        snapshots.store(connection, challenge, snapshot, round, change.now)
        revise(connection, challenge)
        if round.final:
            lifecycle.move(connection, challenge, lifecycle.FINISH, now)
            set_closing(connection, challenge, None, None)
        again = any(one.round == round and not round.final for one in challenge.publications)
        change.log(describe(snapshot.board) + (" It replaces that round's board." if again else ""))
    if after is not challenge:
        unscored.catch_up(course, challenge.slug)
    return snapshot.board


def _still_holds(change: Change, snapshot: Snapshot, round: Round, now: float) -> bool:
    """A choice that a group was told counts, or an extension that was given, must be on it."""
    present = rounds.ranked(change.connection, change.challenge, round, now)
    return [one.upload.id for one in present] == snapshot.judged


def _counts_after(change: Change, end: float) -> bool:
    """Whether an upload from after the final's end was told that it counts, with no extension."""
    uploads = tables.uploads.c
    extension = tables.groups.c.extension
    told = records.where(
        change.connection,
        change.challenge,
        uploads.status == Status.ON_TIME.value,
        uploads.timing == Timing.TIMED.value,
        uploads.at > end,
        uploads.at <= change.now,  # An export may give a time that is still ahead.
        or_(extension.is_(None), extension < uploads.at),
    )
    return bool(told)


def _reopen(course: Course, change: Change) -> None:
    connection = change.connection
    challenge = change.challenge
    deadline = challenge.deadline
    on_record = {round.deadline for round in challenge.rounds}
    if deadline is not None and change.now > deadline and deadline not in on_record:
        # The site publishes a deadline only if it has no round on record. Without this one, it
        # would end the challenge again at once.
        _add_round(connection, challenge, Round(new_id(), deadline, final=False))
    lifecycle.move(connection, challenge, lifecycle.REOPEN, change.now)
    reopened = course.challenge(connection, challenge.slug)
    late = records.count_by_group(
        connection, reopened, tables.uploads.c.status == Status.LATE.value
    )
    for group in groups.of_challenge(connection, reopened):
        if group.id in late:  # The deadline may have been moved while the challenge was closed.
            recount(connection, reopened, group)


def _add_round(connection: Connection, challenge: Challenge, round: Round) -> None:
    connection.execute(insert(tables.rounds), asdict(round) | {"challenge_id": challenge.id})
