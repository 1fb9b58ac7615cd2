"""What anyone may see: a challenge's rules, and its boards."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from scoring.board import Board, Column
from scoring.metrics import Takes
from scoring.read.cells import canonical
from scoring.refusal import Refusal
from server.challenges import times
from server.challenges.challenge import Challenge
from server.course.course import Course
from server.publications import boards
from server.uploads.recounting import is_over
from server.views import downloads, sample
from server.views.downloads import Download

Phase = Literal["upcoming", "open", "closed", "archived"]
BoardState = Literal["sealed", "live", "published"]


class Published(BaseModel):
    round: int
    at: datetime
    final: bool
    scored_on: Literal["all", "public", "private"]


class About(BaseModel):
    slug: str
    title: str
    metric: str
    higher_is_better: bool
    takes: Takes
    expected_length: int
    columns: int
    classes: tuple[str, ...]
    has_ids: bool
    max_bytes: int
    feedback: Literal["sealed", "live", "ladder"]
    enrolment: Literal["open", "invite", "roster"]
    team_size: int | None
    needs_join_code: bool
    public_rows: int | None
    rounds_use_all_rows: bool
    uploads_per_day: int
    timezone: str
    opens: datetime | None
    rounds: list[datetime]
    next_round: datetime | None
    deadline: datetime | None
    publish_at_deadline: bool
    phase: Phase
    ended: bool  # A final was published, though it may have been withdrawn since.
    state: BoardState
    publications: list[Published]
    downloads: list[Download]
    downloads_for: Literal["public", "enrolled"]
    downloads_withheld: bool  # They are not listed, because no enrolled person's key came.
    url: str
    metric_title: str
    metric_args: dict[str, Any]
    also: list[Column]
    id_columns: tuple[str, ...]
    target_columns: tuple[str, ...]
    sample: str  # This is a CSV's header and first row, with made-up values.
    positive_class: str | None
    takes_any_classes: bool
    takes_any_scores: bool
    takes_clusters: bool
    weighted: bool
    choices: int
    intervals: bool
    labels_pending: bool


def phase(challenge: Challenge, now: float) -> Phase:
    if challenge.archived:
        return "archived"
    if challenge.upcoming(now):
        return "upcoming"
    return "closed" if is_over(challenge, None, now) else "open"


def by_the_clock(challenge: Challenge, now: float) -> tuple[Phase, float | None]:
    """All that the clock alone can change in a public view."""
    return phase(challenge, now), challenge.next_round_end(now)


def about(challenge: Challenge, site: str, now: float, *, is_enrolled: bool = False) -> About:
    rules = challenge.rules
    withheld = rules.downloads != "public" and not is_enrolled
    task = challenge.task
    next_round = challenge.next_round_end(now)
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
        enrolment=rules.enrolment or ("invite" if rules.invite_only else "open"),
        team_size=rules.team_size,
        needs_join_code=bool(rules.join_code) and not rules.invite_only,
        public_rows=challenge.public.rows if challenge.public else None,
        rounds_use_all_rows=rules.shows_all_rows,
        uploads_per_day=rules.daily_limit,
        timezone=str(rules.zone),
        opens=rules.opens and rules.opens.astimezone(rules.zone),
        rounds=[times.local(deadline, rules.zone) for deadline in challenge.round_deadlines],
        next_round=times.local(next_round, rules.zone) if next_round else None,
        deadline=times.local(challenge.deadline, rules.zone) if challenge.deadline else None,
        publish_at_deadline=rules.publish_at_deadline,
        phase=phase(challenge, now),
        ended=challenge.closed_at is not None,
        state=_board_state(challenge),
        publications=[
            Published(
                round=publication.number,
                at=times.local(publication.at, rules.zone),
                final=boards.is_the_final(challenge, publication),
                scored_on=publication.subset.value,
            )
            for publication in boards.on_show(challenge)
        ],
        downloads=[] if withheld or challenge.upcoming(now) else downloads.listing(challenge, site),
        downloads_for=rules.downloads,
        downloads_withheld=withheld,
        url=f"{site}/challenges/{challenge.slug}",
        metric_title=task.metric.title,
        metric_args=rules.metric_args or {},
        also=[Column(metric.name, metric.title) for metric in task.also],
        id_columns=sample.id_columns(task),
        target_columns=task.targets,
        sample=sample.first_lines(task),
        positive_class=_positive_class(challenge),
        takes_any_classes=task.takes_any_classes,
        takes_any_scores=task.takes_any_scores,
        takes_clusters=task.metric.of_clusters,
        weighted=challenge.labels.weights is not None,
        choices=rules.choices,
        intervals=rules.intervals,
        labels_pending=challenge.labels.are_pending,
    )


def board(course: Course, slug: str, number: int | None = None) -> Board:
    """The board as it stands, or an earlier publication."""
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        if number is None:
            return boards.current(connection, challenge)
        return boards.published(connection, challenge, number)


def board_to_export(course: Course, slug: str, number: int | None = None) -> Board:
    found = board(course, slug, number)
    if found.state == "sealed":
        raise Refusal(
            "bad_request",
            f"{slug} is sealed, so its public board is empty. Publish it first, or export the"
            " grade sheet (--full).",
        )
    return found


def _positive_class(challenge: Challenge) -> str | None:
    """The class whose probability is asked for, or that a metric such as F1 is about."""
    metric = challenge.task.metric
    classes = challenge.task.classes
    if len(classes) != 2 or not (metric.binary_only or metric.takes == "probabilities"):
        return None
    named = canonical(str((challenge.rules.metric_args or {}).get("pos_label")))
    return named if metric.takes == "classes" and named in classes else classes[-1]


def _board_state(challenge: Challenge) -> BoardState:
    if boards.is_live(challenge):
        return "live"
    return "published" if challenge.publications else "sealed"
