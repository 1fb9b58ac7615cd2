"""From labels and hand-ins to a board, with no server and no database.

It places files in groups, and decides what counts, by the same functions as an import.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from functools import partial
from pathlib import Path
from typing import Any, Literal

from scoring import ladder, parts
from scoring.board import Board, empty_board, live_entries, with_public_places
from scoring.custom import calls
from scoring.custom.definitions import Definition, define
from scoring.custom.functions import SCRIPT, Failure
from scoring.judging import judge
from scoring.measuring import Contender, Progress, baselines_of
from scoring.metrics import Floats, Values
from scoring.parts import Part
from scoring.read.doubts import refuse_doubtful
from scoring.read.labels import read_labels
from scoring.read.predictions import read_prediction
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import counted, fold
from server.challenges import times, trials
from server.grading.rows import Grade, grade_rows
from server.people.members import Directory, Member
from server.platforms import intake
from server.platforms.grouping import Grouping
from server.platforms.handins import HandIn, open_export
from server.platforms.intake import Line, Valid
from server.uploads import standing
from server.uploads.standing import Standing, Terms
from server.uploads.upload import Status, Upload

KEPT_NUMBERS = 20_000_000  # With more predictions than this in all, files are read twice.


@dataclass(frozen=True)
class Setting:
    """What a challenge folder brings. Bare labels get the defaults."""

    ranked: Part
    terms: Terms = field(default_factory=Terms)
    scored_on: Literal["all", "public", "private"] = "all"
    slug: str = "offline"
    title: str = "Leaderboard"
    zone: tzinfo = UTC
    baselines: dict[str, Values] = field(default_factory=dict)
    intervals: bool = True


@dataclass(frozen=True)
class Outcome:
    board: Board
    grades: list[dict[str, Any]]
    lines: list[Line]
    message: str


def score(
    y_test: Path,
    paths: Sequence[Path],
    metric: str | None,
    *,
    now: float,
    round: int | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """`round` counts a folder's `rounds` from 1."""
    setting = _setting(y_test, metric, round)
    task = setting.ranked.task
    with open_export(paths, task.max_bytes, setting.zone) as export:
        lines = intake.missing(export)
        fits_in_memory = len(export.handins) * task.rows * task.columns <= KEPT_NUMBERS
        ledger = _Ledger(setting, keep_values=fits_in_memory)
        for file in intake.read_files(export, task, progress):
            lines.append(ledger.take(file, now) if isinstance(file, Valid) else file.line)
        standings = ledger.standings()
        ranked = [ledger.uploads[one.counted_id] for one in standings.values() if one.counted_id]
        ranked.sort(key=lambda upload: upload.order)
        contenders = [
            Contender(upload.group_id, ledger.readers[upload.id], score=ledger.scores[upload.id])
            for upload in ranked
            if upload.id in ledger.scores
        ]
        baselines = baselines_of(setting.ranked, setting.baselines)
        results = judge(
            setting.ranked, contenders, baselines, progress, intervals=setting.intervals
        )

    # With no choice to make, the upload that counts is also the one on the live board.
    public_scores = [
        (upload.group_id, standings[upload.group_id].leading_score) for upload in ranked
    ]
    leaders = [(codename, score, None) for codename, score in public_scores if score is not None]
    live = live_entries(leaders, higher_is_better=task.metric.higher_is_better)
    round_end = setting.terms.deadline if round else None
    board = replace(
        empty_board(setting.slug, setting.title, task),
        state="published",
        intervals=setting.intervals,
        entries=with_public_places(results.entries, () if round else live),
        baselines=results.baselines,
        rows=setting.ranked.rows,
        scored_on=setting.scored_on,
        round=round,
        final=round is None,
        uploads_until=times.local(round_end, setting.zone).isoformat() if round_end else None,
        published_at=times.local(now, setting.zone).isoformat(),
    )
    grades = ledger.grades(standings, board)
    grades += [Grade(None, members) for members, _ in intake.left_out(export, ledger.senders)]
    message = intake.summary(lines, export)
    return Outcome(board, grade_rows(grades, setting.zone), lines, message)


@dataclass
class _Group:
    members: list[Member] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)
    latest: Upload | None = None
    by_digest: dict[str, Upload] = field(default_factory=dict)


class _Ledger:
    """Holds in memory what an import would store. A group's id is its codename."""

    def __init__(self, setting: Setting, *, keep_values: bool) -> None:
        self.setting = setting
        self.keep_values = keep_values
        self.grouping = Grouping()
        self.reverts = intake.Reverts({}, live=setting.terms.public is not None)
        self.groups: dict[str, _Group] = {}
        self.senders: list[Member] = []
        self.seated = Directory[bool]()
        self.seen: dict[tuple[str, str, float | None], str] = {}
        # These are by the upload's id.
        self.uploads: dict[str, Upload] = {}
        self.readers: dict[str, Callable[[], Values]] = {}
        self.scores: dict[str, float] = {}
        self.public_scores: dict[str, float] = {}
        self.evidence: dict[str, Floats] = {}  # Only the Ladder with a custom metric needs it.

    def take(self, valid: Valid, now: float) -> Line:
        handin = valid.handin
        mark = (handin.path, valid.digest, handin.at)
        if mark in self.seen:  # A later export has the earlier hand-ins again.
            return intake.line(handin, self.seen[mark], "unchanged")
        failures = []
        try:
            calls.check(self.setting.ranked.task, valid.prediction.values)
        except Refusal as refusal:
            return intake.line(handin, "", "refused", refusal.message)
        except Failure as failure:
            failures.append(intake.failure(failure, of_the_check=True))
        placed = self.grouping.place(handin, valid.digest)
        self.seen[mark] = placed.codename
        self.senders += handin.members
        group = self.groups.setdefault(placed.codename, _Group())
        for member in handin.members:
            if not self.seated.find([member]):  # A person is graded with their first group.
                group.members.append(member)
            self.seated.add([member], value=True)
        terms = self.setting.terms
        upload = Upload(
            id=f"{len(self.uploads):09}",
            group_id=placed.codename,
            at=valid.at(now),
            timing=valid.timing,
            status=terms.status(valid.at(now), valid.timing),
            digest=valid.digest,
        )
        copy = group.by_digest.get(upload.digest)
        earlier = standing.repeated(
            upload, terms, latest=group.latest, copy=copy, in_order=valid.in_order
        )
        if earlier is None:
            self._keep(group, upload, valid)
            failures += self._score(upload, valid.prediction.values)
        outcome = intake.outcome(is_new=earlier is None, late=upload.status is Status.LATE)
        remarks = (placed.remark, self.reverts.remark(valid, placed, outcome), *failures)
        return intake.line(handin, placed.codename, outcome, *remarks, *valid.prediction.notes)

    def standings(self) -> dict[str, Standing]:
        """By codename."""
        terms = self.setting.terms
        return {
            codename: standing.decide(group.uploads, terms, self.public_scores, self._read)[0]
            for codename, group in self.groups.items()
        }

    def grades(self, standings: dict[str, Standing], board: Board) -> list[Grade]:
        ranks = {entry.codename: entry.rank for entry in board.entries}
        grades = []
        for codename in sorted(self.groups, key=fold):
            upload_id = standings[codename].counted_id or standings[codename].latest_id or ""
            grade = Grade(
                codename=codename,
                members=self.groups[codename].members,
                upload=self.uploads[upload_id],
                score=self.scores.get(upload_id),
                rank=ranks.get(codename),
            )
            grades.append(grade)
        return grades

    def _keep(self, group: _Group, upload: Upload, valid: Valid) -> None:
        group.uploads.append(upload)
        group.by_digest.setdefault(upload.digest, upload)
        if group.latest is None or group.latest.order < upload.order:
            group.latest = upload
        values = valid.prediction.values
        ranked = self.setting.ranked
        read_again = partial(_read_handin, valid.handin, ranked.task)
        self.uploads[upload.id] = upload
        self.readers[upload.id] = values.view if self.keep_values else read_again

    def _score(self, upload: Upload, values: Values) -> list[str]:
        """Returns a remark on each failure of the metric."""
        terms = self.setting.terms
        failures = set()
        for part, scores in (self.setting.ranked, self.scores), (terms.public, self.public_scores):
            try:
                if part:
                    scores[upload.id] = part.score(values)
            except Failure as failure:
                failures.add(intake.failure(failure, of_the_check=False))
        if (
            terms.ladder
            and terms.public
            and terms.public.metric.is_custom
            and upload.id in self.public_scores
        ):
            score = self.public_scores[upload.id]
            self.evidence[upload.id] = ladder.evidence(terms.public, values, score)
        return sorted(failures)

    def _read(self, upload_id: str) -> Floats:
        if upload_id in self.evidence:
            return self.evidence[upload_id]
        return self.readers[upload_id]()


def _read_handin(handin: HandIn, task: Task) -> Values:
    return read_prediction(handin.read(), handin.filename, task).values


def _setting(y_test: Path, metric: str | None, round: int | None) -> Setting:
    if not y_test.is_dir():
        if round:
            raise Refusal("bad_request", "--round needs a challenge folder that has `rounds`.")
        if metric and metric.startswith(SCRIPT):
            raise Refusal(
                "bad_request", f"For {SCRIPT}, give its challenge folder, not the labels."
            )
        labels = read_labels(
            y_test.read_bytes(), y_test.name, define(Definition(metric or "log_loss"))
        )
        refuse_doubtful(labels)
        if labels.task.metric.is_custom:
            trials.try_metrics(labels, [parts.whole(labels)], {})
        return Setting(parts.whole(labels))

    # Only a folder pays for importing pydantic.
    from server.challenges import folders

    folder = folders.read(y_test, sections=("baselines",))
    if metric not in (None, folder.rules.metric):
        of_the_metric = ("metric_args", "takes", "higher_is_better", "metric_title", "also")
        other = dict.fromkeys(of_the_metric) | {"metric": metric}
        folder = replace(folder, rules=folder.rules.model_copy(update=other))
    rules = folder.rules
    labels = folder.labels()
    refuse_doubtful(labels)
    if labels.are_pending:
        raise Refusal("bad_request", f"{y_test} has no labels yet, so nothing can be scored.")
    deadline = rules.deadline
    if round:
        known = rules.rounds or ()
        if not 1 <= round <= len(known):
            has = counted(len(known), "round")
            raise Refusal("bad_request", f"--round: {y_test} has {has}, so no round {round}.")
        deadline = known[round - 1]
    terms = Terms(
        deadline=deadline.timestamp() if deadline else None,
        ladder=rules.feedback == "ladder",
        has_rounds=bool(rules.rounds),
    )
    baselines = folder.baselines(labels.task)
    trials.try_metrics(labels, folder.final_parts(labels), baselines)
    setting = Setting(
        parts.whole(labels),
        terms,
        "all",
        rules.slug,
        rules.title,
        rules.zone,
        baselines,
        rules.intervals,
    )
    split = folder.final_split(labels)
    if split is None:
        return setting
    public, private = parts.public_and_private(labels, split)
    if rules.live:
        setting = replace(setting, terms=terms._replace(public=public))
    if round:
        return replace(setting, ranked=public, scored_on="public")
    return replace(setting, ranked=private, scored_on="private")
