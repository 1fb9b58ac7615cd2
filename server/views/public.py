"""What may be seen: stored results become the public's or a group's view here, and only here.

Pages, JSON, CSV and exports render these views. `receipts` and `reports` are the same gate for
the reply to an upload and for the final report.
"""

import time
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import BigInteger, Connection, Row, cast, func, select

from scoring.board import Baseline, Board, DayBest, Entry, places, shown
from scoring.refusal import Refusal
from server.challenges import times as clock
from server.challenges.challenge import Challenge, Round, read_materials
from server.challenges.folders import Folder
from server.course.course import Course
from server.groups import keys
from server.store.tables import groups, materials, publications, uploads
from server.uploads import admission, receipts, standing
from server.views import downloads
from server.views.downloads import Download

BOARD = TypeAdapter(Board)
Phase = Literal["upcoming", "open", "closed", "archived"]


class Published(BaseModel):
    round: int
    at: datetime
    final: bool


class About(BaseModel):
    slug: str
    title: str
    metric: str
    higher_is_better: bool
    takes: Literal["probabilities", "classes", "values"]
    expected_length: int
    columns: int
    classes: tuple[str, ...]
    has_ids: bool
    max_bytes: int
    feedback: Literal["sealed", "live", "ladder"]
    enrolment: Literal["open", "invite"]
    needs_join_code: bool
    public_rows: int | None
    uploads_per_day: int
    timezone: str
    opens: datetime | None
    deadline: datetime | None
    publish_at_deadline: bool
    phase: Phase
    state: Literal["sealed", "live", "published"]
    publications: list[Published]
    downloads: list[Download]
    url: str


class OwnUpload(BaseModel):
    id: str
    filename: str
    received_at: datetime
    score: float | None
    released: bool  # false where the Ladder repeats an earlier score
    late: bool
    excluded: bool
    counts: bool
    estimate: float | None
    note: str


class OwnGroup(BaseModel):
    codename: str | None
    members: str
    rank: int | None
    deadline: datetime | None
    on_time: bool  # an upload now would be
    chosen: bool
    uploads_left: int
    resets_at: datetime
    report_ready: bool
    submissions: list[OwnUpload]


def rounds(challenge: Challenge) -> tuple[Round, ...]:
    """None while live play goes on, as after a reopening: they rest on the private rows."""
    return () if challenge.rules.live and not challenge.final else challenge.rounds


def state(challenge: Challenge) -> Literal["sealed", "live", "published"]:
    return "published" if rounds(challenge) else "live" if challenge.rules.live else "sealed"


def phase(challenge: Challenge) -> Phase:
    """All that the clock alone can change."""
    now = time.time()
    if challenge.archived:
        return "archived"
    if challenge.upcoming(now):
        return "upcoming"
    return "closed" if standing.is_over(challenge, None, now) else "open"


def about(challenge: Challenge, site: str) -> About:
    rules, task, now = challenge.rules, challenge.task, time.time()
    return About(
        slug=challenge.slug,
        title=rules.title,
        metric=rules.metric,
        higher_is_better=task.metric.higher_is_better,
        takes=task.metric.takes,
        expected_length=task.rows,
        columns=task.columns,
        classes=task.classes,
        has_ids=task.ids is not None,
        max_bytes=task.max_bytes,
        feedback=rules.feedback,
        enrolment="invite" if rules.invite_only else "open",
        needs_join_code=bool(rules.join_code) and not rules.invite_only,
        public_rows=challenge.public.rows if challenge.public else None,
        uploads_per_day=rules.daily_limit,
        timezone=str(rules.zone),
        opens=rules.opens and rules.opens.astimezone(rules.zone),
        deadline=clock.local(challenge.deadline, rules.zone) if challenge.deadline else None,
        publish_at_deadline=rules.publish_at_deadline,
        phase=phase(challenge),
        state=state(challenge),
        publications=[
            Published(
                round=r.number,
                at=clock.local(r.at, rules.zone),
                final=_is_final(challenge, r.number),
            )
            for r in rounds(challenge)
        ],
        downloads=[] if challenge.upcoming(now) else downloads.listing(challenge, site),
        url=f"{site}/challenges/{challenge.slug}",
    )


def board(course: Course, slug: str, round: int | None = None) -> Board:
    """The board as it stands, or an earlier publication."""
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        if round is not None:
            return published(connection, challenge, round)
        if state(challenge) == "published":
            return published(connection, challenge, challenge.rounds[-1].number)
        return live_board(connection, challenge)


def board_to_export(course: Course, slug: str) -> Board:
    if (found := board(course, slug)).state == "sealed":
        raise Refusal(
            "bad_request",
            f"{slug} is sealed, so its public board is empty. Publish it first, or export the"
            " grade sheet (--full).",
        )
    return found


def published(connection: Connection, challenge: Challenge, round: int) -> Board:
    numbers = [r.number for r in rounds(challenge)]
    if round not in numbers:
        known = f"Its rounds: {', '.join(map(str, numbers))}." if numbers else "It has none yet."
        raise Refusal("not_found", f"{challenge.slug} has no publication {round}. {known}")
    query = select(publications.c.board).filter_by(slug=challenge.slug, round=round)
    stored = connection.execute(query).scalar_one()
    return BOARD.validate_python(stored | {"final": _is_final(challenge, round)})


def live_board(connection: Connection, challenge: Challenge) -> Board:
    rules, part = challenge.rules, challenge.public
    if part is None:
        return Board(challenge.slug, rules.title, rules.metric, "sealed")
    higher = part.metric.higher_is_better
    rows = connection.execute(
        select(groups.c.codename, groups.c.leading_score, uploads.c.estimate)
        .join(uploads, uploads.c.id == groups.c.leading_id)
        .where(groups.c.slug == challenge.slug, ~groups.c.hidden)
        .order_by(uploads.c.at, uploads.c.id)
    ).all()
    entries = []
    for index, rank in places([row.leading_score for row in rows], higher):
        codename, score, estimate = rows[index]
        entries.append(Entry(rank, codename, score, estimate and shown(estimate)))
    baselines = [
        Baseline(name, shown(part.score(values)))
        for name, values in read_baselines(connection, challenge).items()
    ]
    return Board(
        challenge.slug,
        rules.title,
        rules.metric,
        "live",
        entries=tuple(entries),
        baselines=tuple(sorted(baselines, key=lambda b: b.score, reverse=higher)),
        rows=part.rows,
        progress=_progress(connection, challenge),
    )


def read_baselines(connection: Connection, challenge: Challenge) -> dict[str, Any]:
    files = read_materials(connection, challenge.slug, materials.c.path.startswith("baselines/"))
    return Folder(challenge.rules, files).baselines(challenge.task)


def own_group(course: Course, slug: str, key: str | None) -> OwnGroup:
    now = time.time()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        group = keys.owner(connection, slug, key)
        own = select(uploads).filter_by(group_id=group.id, held=False)
        rows = connection.execute(own.order_by(uploads.c.at.desc(), uploads.c.id.desc())).all()
        rank = receipts.rank(connection, challenge, group)
    zone, quota = challenge.rules.zone, admission.quota(challenge, group.day, group.spent, now)
    deadline = max(filter(None, (group.extension, challenge.deadline)), default=None)
    counted_id, ladder = group.chosen_id or group.leading_id, challenge.rules.feedback == "ladder"
    return OwnGroup(
        codename=group.codename,
        # Only what the group typed: a roster's names would go to whoever finds the key.
        members=group.typed_members,
        rank=rank,
        deadline=None if deadline is None else clock.local(deadline, zone),
        on_time=not standing.is_over(challenge, group.extension, now),
        chosen=group.chosen_id is not None,
        uploads_left=quota.left,
        resets_at=quota.resets_at,
        report_ready=report_is_due(challenge, group, now) and counted_id is not None,
        submissions=[
            OwnUpload(
                id=row.id,
                filename=row.filename,
                received_at=clock.local(row.at, zone),
                score=row.feedback,
                released=row.feedback is not None and (row.improved or not ladder),
                late=row.late,
                excluded=row.excluded,
                counts=row.id == counted_id,
                estimate=row.estimate,
                note=row.note,
            )
            for row in rows
        ],
    )


def report_is_due(challenge: Challenge, group: Row[Any], now: float) -> bool:
    """Not while an extension still lets the group act on what the report shows."""
    return challenge.final and standing.is_over(challenge, group.extension, now)


def _is_final(challenge: Challenge, round: int) -> bool:
    return challenge.final and round == challenge.rounds[-1].number


def _progress(connection: Connection, challenge: Challenge) -> tuple[DayBest, ...]:
    """By the day, and with no codename, so that it gives away no group's upload times."""
    higher, zone = challenge.task.metric.higher_is_better, challenge.rules.zone
    # Every zone's midnight falls on a quarter of an hour.
    quarter = (cast(uploads.c.at, BigInteger) // 900).label("quarter")
    gains = (
        select(quarter, (func.max if higher else func.min)(uploads.c.feedback))
        .join_from(groups, uploads)
        .where(groups.c.slug == challenge.slug, ~groups.c.hidden, uploads.c.improved)
        .group_by("quarter")
        .order_by("quarter")
    )
    days: dict[str, float] = {}
    best = None
    for start, score in connection.execute(gains):
        best = score if best is None else (max if higher else min)(best, score)
        days[clock.local(start * 900, zone).date().isoformat()] = best
    return tuple(DayBest(day, score) for day, score in days.items())
