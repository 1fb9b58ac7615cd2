"""From labels and hand-ins to a board, with no server and no database."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import partial
from pathlib import Path
from typing import Any

from scoring import parts
from scoring.board import Board
from scoring.judging import Contender, judge
from scoring.metrics import METRICS, Floats
from scoring.parts import Part
from scoring.read.labels import read_labels
from scoring.read.predictions import read_prediction
from scoring.refusal import Refusal
from scoring.task import Task
from server.challenges import times as clock
from server.people.members import Member, joined
from server.platforms import intake
from server.platforms.grouping import Grouping
from server.platforms.handins import Export, HandIn, open_export
from server.platforms.intake import Line, Progress

KEPT_NUMBERS = 20_000_000  # with more predictions than this in all, files are read twice


@dataclass(frozen=True)
class Setting:
    """What a challenge folder brings; bare labels get the defaults."""

    part: Part
    slug: str = "offline"
    title: str = "Leaderboard"
    zone: tzinfo = UTC
    deadline: float | None = None
    baselines: dict[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True)
class Scored:
    board: Board
    grades: list[dict[str, Any]]
    lines: list[Line]
    message: str


@dataclass(frozen=True)
class _File:
    order: int
    at: float | None
    late: bool
    score: float
    read: Callable[[], Floats]


def score(
    y_test: Path, paths: Sequence[Path], metric: str | None, progress: Progress | None = None
) -> Scored:
    setting = _setting(y_test, metric)
    part, lines = setting.part, list[Line]()
    with open_export(paths, part.task.max_bytes) as export:
        files, members = _gather(export, setting, lines, progress)
        on_time = sorted((file.order, name) for name, file in files.items() if not file.late)
        judged = 0

        def advance(more: int) -> None:
            nonlocal judged
            judged += more
            if progress:
                progress("Resampling", judged, len(on_time) + len(setting.baselines))

        baselines = setting.baselines
        results = judge(
            part,
            [Contender(name, files[name].read) for _, name in on_time],
            [Contender(name, partial(baselines.__getitem__, name)) for name in baselines],
            advance,
        )
    board = Board(
        setting.slug,
        setting.title,
        part.metric.name,
        "published",
        entries=results.entries,
        baselines=results.baselines,
        rows=part.rows,
        final=True,
        published_at=clock.local(time.time(), setting.zone).isoformat(),
    )
    ranks, grades = {entry.codename: entry.rank for entry in board.entries}, []
    for name, file in sorted(files.items()):
        at = None if file.at is None else clock.local(file.at, setting.zone)
        status = "late" if file.late else "on time"
        grades += intake.grade_rows(name, members[name], status, at, file.score, ranks.get(name))
    graded = [member for group in members.values() for member in group]
    everyone = [member for sender in export.senders for member in sender]
    if unscored := joined(graded, everyone)[len(graded) :]:
        grades += intake.grade_rows(None, unscored, "no valid file")
    return Scored(board, grades, lines, intake.summary(lines, export.skipped))


def _gather(
    export: Export, setting: Setting, lines: list[Line], progress: Progress | None
) -> tuple[dict[str, _File], dict[str, list[Member]]]:
    """Each group's latest on-time file, or failing that its latest, and its members."""
    task, grouping = setting.part.task, Grouping()
    keep = len(export.handins) * task.rows * task.columns <= KEPT_NUMBERS
    files: dict[str, _File] = {}
    members: dict[str, list[Member]] = {}
    digests: dict[str, str] = {}
    for order, valid in enumerate(intake.valid_files(export, task, lines, progress)):
        handin, placed = valid.handin, grouping.place(valid.handin, valid.digest)
        name, deadline = placed.codename, setting.deadline
        late = handin.late or bool(deadline and handin.at and handin.at > deadline)
        members[name] = joined(members.get(name, []), handin.members)
        # A partner's copy changes nothing, as on the server.
        copy = digests.get(name) == valid.digest and late >= files[name].late
        if not copy and (name not in files or files[name].late or not late):
            read = valid.values.view if keep else partial(_read, handin, task)
            files[name] = _File(order, handin.at, late, setting.part.score(valid.values), read)
            digests[name] = valid.digest
        outcome = "unchanged" if copy else "late" if late else "on time"
        lines.append(intake.line(handin, name, outcome, placed.remark, *valid.notes))
    return files, members


def _read(handin: HandIn, task: Task) -> Floats:
    return read_prediction(handin.read(), handin.filename, task).values


def _setting(y_test: Path, metric: str | None) -> Setting:
    if metric is not None and metric not in METRICS:
        raise Refusal("bad_request", f"Expected a metric of {', '.join(METRICS)}, not {metric!r}.")
    if not y_test.is_dir():
        labels = read_labels(y_test.read_bytes(), y_test.name, METRICS[metric or "log_loss"])
        return Setting(parts.whole(labels))

    from server.challenges import folders  # only a folder pays for importing pydantic

    folder = folders.read(y_test, sections=("baselines",))
    rules = folder.rules.model_copy(update={"metric": metric or folder.rules.metric})
    folder = folders.Folder(rules, folder.files)
    labels = folder.labels()
    # A split that the server drew is its secret, so without a Usage column all rows count.
    public = labels.public if rules.live else None
    return Setting(
        parts.whole(labels) if public is None else parts.public_and_private(labels, public)[1],
        rules.slug,
        rules.title,
        rules.zone,
        rules.deadline.timestamp() if rules.deadline else None,
        folder.baselines(labels.task),
    )
