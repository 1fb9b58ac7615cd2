"""The boards that the public sees: the live one, and those that were published."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter
from sqlalchemy import BigInteger, Connection, cast, func, select

from scoring.board import Board, DayBest, empty_board, live_entries, shown
from scoring.refusal import Refusal
from server.challenges import times
from server.challenges.challenge import Challenge, Publication, Subset
from server.publications import baselines
from server.store.tables import groups, publications, scores, uploads
from server.uploads.upload import Status

_BOARD = TypeAdapter(Board)


def on_show(challenge: Challenge) -> tuple[Publication, ...]:
    """While live play goes on, as after a reopening, none is that rests on the private rows."""
    if is_live(challenge):
        return tuple(one for one in challenge.publications if one.subset is Subset.PUBLIC)
    return challenge.publications


def latest(challenge: Challenge) -> Publication | None:
    shown_now = on_show(challenge)
    return shown_now[-1] if shown_now else None


def is_the_final(challenge: Challenge, publication: Publication) -> bool:
    return challenge.finished and publication == challenge.publications[-1]


def is_live(challenge: Challenge) -> bool:
    return challenge.rules.live and not challenge.finished


def current(connection: Connection, challenge: Challenge) -> Board:
    if challenge.publications and not is_live(challenge):
        return published(connection, challenge, challenge.publications[-1].number)
    return live(connection, challenge)


def numbered(challenge: Challenge, number: int, among: Sequence[Publication]) -> Publication:
    by_number = {one.number: one for one in among}
    if number not in by_number:
        known = (
            f"Its rounds: {', '.join(map(str, by_number))}." if by_number else "It has none yet."
        )
        raise Refusal("not_found", f"{challenge.slug} has no publication {number}. {known}")
    return by_number[number]


def published(connection: Connection, challenge: Challenge, number: int) -> Board:
    return stored(connection, challenge, numbered(challenge, number, on_show(challenge)))


def stored(connection: Connection, challenge: Challenge, publication: Publication) -> Board:
    """Whether it is on show or not."""
    key = {"challenge_id": challenge.id, "number": publication.number}
    board = connection.execute(select(publications.c.board).filter_by(**key)).scalar_one()
    present = {"final": is_the_final(challenge, publication), "scored_on": publication.subset.value}
    return _BOARD.validate_python(board | present)


def live(connection: Connection, challenge: Challenge) -> Board:
    """A sealed challenge has a board with nobody on it."""
    sealed = empty_board(challenge.slug, challenge.rules.title, challenge.task)
    public = challenge.public
    if public is None or not challenge.rules.live:
        return sealed
    leaders = connection.execute(
        select(groups.c.codename, groups.c.leading_score, uploads.c.estimate)
        .join(uploads, uploads.c.id == groups.c.leading_id)
        .where(groups.c.challenge_id == challenge.id, ~groups.c.hidden)
        .order_by(uploads.c.at, uploads.c.id)
    ).all()
    also = _further_scores(connection, challenge)
    return replace(
        sealed,
        state="live",
        entries=live_entries(leaders, higher_is_better=sealed.higher_is_better, also=also),
        baselines=tuple(baselines.scored(connection, challenge, Subset.PUBLIC)),
        rows=public.rows,
        scored_on="public",
        progress=_progress(connection, challenge),
    )


def _further_scores(connection: Connection, challenge: Challenge) -> dict[str, dict[str, float]]:
    """Those of each group's leading upload, by codename."""
    names = [metric.name for metric in challenge.task.also]
    if not names:
        return {}
    query = (
        select(groups.c.codename, scores.c.metric, scores.c.value)
        .join(scores, scores.c.upload_id == groups.c.leading_id)
        .where(groups.c.challenge_id == challenge.id, scores.c.metric.in_(names))
        .where(scores.c.subset == Subset.PUBLIC.value)
        .order_by(scores.c.metric)
    )
    found: dict[str, dict[str, float]] = {}
    for codename, metric, value in connection.execute(query):
        found.setdefault(codename, {})[metric] = shown(value)
    return found


def _progress(connection: Connection, challenge: Challenge) -> tuple[DayBest, ...]:
    """It goes by the day and names no group, so that it gives away nobody's upload times."""
    higher = challenge.task.metric.higher_is_better
    # Every zone's midnight falls on a quarter of an hour.
    quarter = (cast(uploads.c.at, BigInteger) // 900).label("quarter")
    gains = (
        select(quarter, (func.max if higher else func.min)(uploads.c.told))
        .join_from(groups, uploads)
        .where(groups.c.challenge_id == challenge.id, ~groups.c.hidden)
        .where(uploads.c.improved, uploads.c.status == Status.ON_TIME.value)
        .group_by("quarter")
        .order_by("quarter")
    )
    days: dict[str, float] = {}
    best = None
    for start, score in connection.execute(gains):
        best = score if best is None else (max if higher else min)(best, score)
        days[times.local(start * 900, challenge.rules.zone).date().isoformat()] = best
    return tuple(DayBest(day, score) for day, score in days.items())
