"""A group's private report, once the challenge is final and only then."""

import time
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import select

from scoring.board import Entry, shown
from scoring.diagnostics import Diagnostics, diagnose
from scoring.judging import Difference
from scoring.refusal import Refusal
from server.challenges import times as clock
from server.challenges.challenge import read_values
from server.course.course import Course
from server.groups import keys
from server.store.tables import publications, uploads
from server.views import public as visible


class Attempt(BaseModel):
    received_at: datetime
    public: float | None
    private: float
    counted: bool


class Report(BaseModel):
    metric: str
    groups: int
    entry: Entry
    differences: list[Difference]
    diagnostics: Diagnostics | None  # none between a correction and the next publication
    attempts: list[Attempt]  # for live play


def report(course: Course, slug: str, key: str | None) -> Report:
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        group = keys.owner(connection, slug, key)
        if not visible.report_is_due(challenge, group, time.time()):
            raise Refusal(
                "not_open",
                "Your report comes with the final publication, once any extension has run out.",
            )
        round = challenge.rounds[-1].number
        board = visible.published(connection, challenge, round)
        query = select(*publications.c["at", "basis", "details"]).filter_by(slug=slug, round=round)
        publication = connection.execute(query).one()
        own = select(uploads).filter_by(group_id=group.id, held=False).order_by("at", "id")
        rows = connection.execute(own).all()
        counted = next((row for row in reversed(rows) if row.id in publication.details), None)
        if counted is None:
            raise Refusal(
                "not_found", "No upload of yours is in the final publication, so it has no report."
            )
        values = read_values(connection, challenge.task, counted.id)
    details = publication.details[counted.id]
    # After a correction, stored scores tell of labels that are not published yet.
    current = publication.basis == challenge.basis
    return Report(
        metric=board.metric,
        groups=len(board.entries),
        entry=next(entry for entry in board.entries if entry.codename == details["codename"]),
        differences=details["differences"],
        diagnostics=diagnose(challenge.ranked, values) if current else None,
        attempts=[
            Attempt(
                received_at=clock.local(row.at, challenge.rules.zone),
                public=row.feedback,
                private=shown(row.score),
                counted=row is counted,
            )
            for row in rows
            if current and row.feedback is not None and row.at <= publication.at
        ],
    )
