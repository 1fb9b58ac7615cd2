"""Publishing: a snapshot of the board, made while uploads go on."""

import time
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from scoring.board import Board
from scoring.judging import Contender, judge
from scoring.refusal import Refusal
from scoring.wording import counted
from server.challenges import times as clock
from server.challenges.challenge import Challenge, read_values
from server.course import audit
from server.course.course import Course, reopen, revise
from server.store.tables import groups, publications, uploads
from server.uploads.standing import COUNTED_ID
from server.views import public as visible

GRACE_SECONDS = 60  # lets every upload that arrived in time reach the disk


@dataclass(frozen=True)
class Draft:
    board: Board
    details: dict[str, Any]


def preview(course: Course, slug: str, final: bool = False) -> Board:
    """The board that `publish` would make now."""
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        return _draft(connection, challenge, final or _must_be_final(challenge)).board


def publish(course: Course, slug: str, final: bool = False) -> Board:
    board = _publish(course, slug, final, automatic=False)
    assert board is not None
    return board


def publish_due(course: Course) -> None:
    """Every process calls this; each deadline is published once."""
    for challenge, _ in course.catalog():
        if _is_due(challenge):
            _publish(course, challenge.slug, final=True, automatic=True)


def withdraw(course: Course, slug: str, round: int | None = None) -> str:
    with course.write() as connection:
        challenge = course.challenge(connection, slug)
        gone = [r for r in challenge.rounds if round in (None, r.number)][-1:]
        if not gone:
            raise Refusal("not_found", f"{slug} has no such publication to withdraw.")
        connection.execute(delete(publications).filter_by(slug=slug, round=gone[0].number))
        left = [r for r in challenge.rounds if r not in gone]
        # Or the deadline would publish it again.
        settled = challenge.final and _past_deadline(challenge)
        revise(
            connection,
            slug,
            settled_deadline=challenge.deadline if settled else challenge.settled_deadline,
        )
        done = f"Withdrew round {gone[0].number} of {slug}."
        if challenge.closed_at and not (left and left[-1].final):
            reopen(connection, slug)
            done += " It is no longer final."
        return audit.log(connection, slug, done)


def _publish(course: Course, slug: str, final: bool, automatic: bool) -> Board | None:
    while True:
        # A final publication closes first, so that no upload is told that it counts and
        # is then left out.
        with course.write() as connection:
            challenge = course.challenge(connection, slug)
            if automatic and not _is_due(challenge):
                return None
            final = final or _must_be_final(challenge)
            if challenge.rules.live and not final:
                raise Refusal(
                    "bad_request",
                    f"{slug} is live, so its one publication shows the private rows and ends it."
                    " Wait for the deadline, or publish as final (--final, or ?final=true).",
                )
            if final and challenge.closed_at is None:
                revise(connection, slug, closed_at=time.time())
        with course.read() as connection:
            challenge = course.challenge(connection, slug)
            draft = _draft(connection, challenge, final)
        with course.write() as connection:
            unchanged = course.challenge(connection, slug).revision == challenge.revision
            agreed = final == (challenge.closed_at is not None)
            if unchanged and agreed and (not automatic or _is_due(challenge)):
                _store(connection, challenge, draft)
                return draft.board
        # The challenge was corrected or published meanwhile, so the draft is out of date.


def _draft(connection: Connection, challenge: Challenge, final: bool) -> Draft:
    rules = challenge.rules
    ranked = connection.execute(
        select(groups.c.codename, uploads.c.id, uploads.c.estimate)
        .join(uploads, uploads.c.id == COUNTED_ID)
        .where(groups.c.slug == challenge.slug, ~groups.c.hidden)
        .order_by(uploads.c.at, uploads.c.id)
    ).all()
    read = partial(read_values, connection, challenge.task)
    baselines = visible.read_baselines(connection, challenge)
    results = judge(
        challenge.ranked,
        [Contender(row.codename, partial(read, row.id), row.estimate) for row in ranked],
        [Contender(name, partial(baselines.__getitem__, name)) for name in baselines],
    )
    live = visible.live_board(connection, challenge)
    before = {e.codename: {"public_rank": e.rank, "public_score": e.score} for e in live.entries}
    board = replace(
        live,
        state="published",
        entries=tuple(replace(e, **before.get(e.codename, {})) for e in results.entries),  # type: ignore[arg-type]
        baselines=results.baselines,
        rows=challenge.ranked.rows,
        round=challenge.rounds[-1].number + 1 if challenge.rounds else 1,
        final=final or rules.live,
        published_at=clock.local(time.time(), rules.zone).isoformat(),
        optimism=results.optimism,
    )
    details = {
        row.id: {
            "codename": row.codename,
            "differences": [vars(d) for d in results.differences[row.codename]],
        }
        for row in ranked
    }
    return Draft(board, details)


def _store(connection: Connection, challenge: Challenge, draft: Draft) -> None:
    board = draft.board
    row = {"slug": challenge.slug, "round": board.round, "at": time.time(), "final": board.final}
    contents = {"basis": challenge.basis, "board": asdict(board), "details": draft.details}
    connection.execute(insert(publications), row | contents)
    revise(connection, challenge.slug)
    audit.log(connection, challenge.slug, describe(board))


def describe(board: Board) -> str:
    kind = "the final board" if board.final else f"round {board.round}"
    return f"Published {kind} of {board.challenge}, with {counted(len(board.entries), 'group')}."


def _past_deadline(challenge: Challenge, by: float = 0) -> bool:
    return challenge.deadline is not None and time.time() > challenge.deadline + by


def _must_be_final(challenge: Challenge) -> bool:
    return challenge.closed_at is not None or _past_deadline(challenge)


def _is_due(challenge: Challenge) -> bool:
    wanted = challenge.rules.publish_at_deadline and not challenge.archived
    done = challenge.final or challenge.settled_deadline == challenge.deadline
    return wanted and not done and _past_deadline(challenge, by=GRACE_SECONDS)
