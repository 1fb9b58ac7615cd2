"""Whatever happens to a challenge, and in whatever order, the documented rules hold.

The model below is written from the docs. It keeps only what happened, and works everything out
afresh each time. The course keeps caches and updates them step by step, so the two can differ.
"""

import itertools
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from scoring.refusal import Refusal
from server.course import actors
from server.groups import enrolment
from server.publications import publishing
from server.uploads import corrections
from server.views import staff
from tests.harness import guess, labels
from tests.server.databases import sqlite_only
from tests.server.term import HOUR, iso, refused, with_usage

ROWS = 120
Y = labels(rows=ROWS)
PUBLIC = np.arange(ROWS) % 2 == 0
# The skills lie close enough for some gains to be too small for the Ladder.
FILES = [guess(Y, skill, seed) for seed, skill in enumerate((0, 0.3, 0.5, 0.6, 1.5, 1.7, 4))]
CORRECTED = np.where(np.arange(ROWS) % 3 == 0, 1 - Y, Y)
NAMES = ("otter", "heron", "lynx")
SLUGS = (f"lab{number}" for number in itertools.count())

files = st.sampled_from(range(len(FILES)))
picks = st.integers(0, 50)
hours = st.sampled_from([-30.3, -2.3, -0.3, 0.7, 2.7, 30.7])


@dataclass
class Sent:
    id: str
    file: int
    at: float
    after_the_final: bool
    held: bool = False
    excluded: bool = False


@dataclass
class Team:
    name: str
    key: str
    sent: list = field(default_factory=list)
    extension: float | None = None
    choice: str | None = None


class Model:
    def __init__(self, feedback):
        self.feedback = feedback
        self.y = Y
        self.deadline = None
        self.closed_at = None  # A final was published then, and nobody has reopened since.
        self.finished = False
        self.had_a_round = False
        self.teams = []

    def losses(self, sent, rows):
        values = FILES[sent.file]
        return -np.log(np.where(self.y, values, 1 - values))[rows]

    def public_score(self, sent):
        return float(f"{self.losses(sent, PUBLIC).mean():.5g}")

    def final_score(self, sent):
        all_rows = self.feedback == "sealed" and not self.had_a_round
        return self.losses(sent, slice(None) if all_rows else ~PUBLIC).mean()

    def after_the_final(self, at):
        return self.closed_at is not None and at > self.closed_at

    def past_deadline(self, at):
        return self.deadline is not None and at > self.deadline

    def is_late(self, team, sent):
        if team.extension is not None and sent.at <= team.extension:
            return False
        return sent.after_the_final or self.after_the_final(sent.at) or self.past_deadline(sent.at)

    def own(self, team):
        return sorted((sent for sent in team.sent if not sent.held), key=lambda sent: sent.at)

    def on_time(self, team):
        return [s for s in self.own(team) if not s.excluded and not self.is_late(team, s)]

    def leader(self, team):
        on_time = self.on_time(team)
        if not on_time:
            return None
        if self.feedback == "sealed":
            return on_time[-1]
        if self.feedback == "live":
            return min(on_time, key=self.public_score)
        best = on_time[0]
        for sent in on_time[1:]:
            gains = self.losses(best, PUBLIC) - self.losses(sent, PUBLIC)
            if gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)):
                best = sent
        return best

    def choice(self, team):
        return next((sent for sent in self.on_time(team) if sent.id == team.choice), None)

    def counted(self, team):
        return self.choice(team) or self.leader(team)


class Challenge(RuleBasedStateMachine):
    def __init__(self, term, feedback):
        super().__init__()
        self.term = term
        self.model = Model(feedback)
        self.arrivals = itertools.count(1)
        term.add(
            files=with_usage(Y, PUBLIC), slug=next(SLUGS), feedback=feedback, uploads_per_day=999
        )
        for name, key in zip(NAMES, term.do(enrolment.invite, len(NAMES)), strict=True):
            team = Team(name, key)
            self.model.teams.append(team)
            self.send(team, file=0, delay=0)

    def team(self, pick):
        return self.model.teams[pick % len(self.model.teams)]

    def arrival(self, file, delay):
        """No two uploads come at the same moment."""
        self.term.wait(1)
        at = self.term.now - delay - 1 / (1 + next(self.arrivals))
        return Sent(
            "", file, at, self.model.after_the_final(at) and not self.model.past_deadline(at)
        )

    def send(self, team, file, delay):
        model = self.model
        new = self.arrival(file, delay)
        own = model.own(team)
        latest = own[-1] if own else None
        now_on_time = latest and model.is_late(team, latest) and not model.is_late(team, new)
        repeats = bool(latest and latest.file == file and not now_on_time)
        receipt = self.term.upload(team.name, FILES[file], team.key, at=new.at)
        assert receipt.new != repeats
        if repeats:
            assert receipt.id == latest.id
            return
        new.id = receipt.id
        team.sent.append(new)
        assert receipt.late == model.is_late(team, new)
        if receipt.late or model.feedback == "sealed":
            assert receipt.score is None
        else:
            told = new if model.feedback == "live" else model.leader(team)
            assert receipt.score == model.public_score(told)

    @rule(pick=picks, several=st.lists(files, min_size=1, max_size=3))
    def upload(self, pick, several):
        for file in several:
            self.send(self.team(pick), file, delay=0)

    @rule(pick=picks, file=files, delay=st.sampled_from([2, HOUR]))
    def upload_out_of_turn(self, pick, file, delay):
        self.send(self.team(pick), file, delay)

    @rule(pick=picks, file=files)
    def upload_without_the_key(self, pick, file):
        team = self.team(pick)
        new = self.arrival(file, delay=0)
        held = sorted((sent for sent in team.sent if sent.held), key=lambda sent: sent.at)
        if len(held) >= 5:
            return
        latest = self.model.own(team)[-1]
        is_stored = file == latest.file and not (held and held[-1].at > latest.at)
        assert self.term.upload(team.name, FILES[file], at=new.at).code == "codename_taken"
        if not is_stored and not (held and held[-1].file == file):
            new.id = self.term.overview().held[-1].id
            new.held = True
            team.sent.append(new)

    @rule(pick=picks, which=picks, action=st.sampled_from(["exclude", "restore", "accept"]))
    def correct_an_upload(self, pick, which, action):
        team = self.team(pick)
        sent = team.sent[which % len(team.sent)]
        self.term.do(getattr(corrections, action), sent.id)
        if action == "accept":
            sent.held = False
        else:
            sent.excluded = action == "exclude"

    @rule()
    def let_an_hour_pass(self):
        self.term.wait(HOUR)

    @rule(shift=st.none() | hours)
    def move_the_deadline(self, shift):
        deadline = None if shift is None else round(self.term.now + shift * HOUR)
        is_ahead = deadline != self.model.deadline and shift is not None and shift > 0
        if is_ahead and self.model.closed_at:
            refused(self.term.edit, deadline=iso(deadline))
            return
        self.term.edit(deadline=deadline and iso(deadline))
        self.model.deadline = deadline

    @rule(pick=picks, shift=st.none() | hours)
    def extend(self, pick, shift):
        team = self.team(pick)
        until = None if shift is None else round(self.term.now + shift * HOUR)
        ends = [end for end in (self.model.deadline, self.model.closed_at) if end]
        if until and ends and until <= min(ends):
            return
        self.term.do(corrections.extend, [team.name], until and iso(until))
        team.extension = until

    @precondition(lambda self: self.model.feedback != "sealed")
    @rule(pick=picks, which=st.none() | picks)
    def choose(self, pick, which):
        model = self.model
        team = self.team(pick)
        sent = None if which is None else team.sent[which % len(team.sent)]
        is_over = model.is_late(team, Sent("", 0, self.term.now, bool(model.closed_at)))
        allowed = not is_over and (sent is None or sent in model.on_time(team))
        try:
            self.term.do(
                corrections.choose, [sent.id] if sent else [], actor=actors.visitor(team.key)
            )
        except Refusal:
            assert not allowed
        else:
            assert allowed
            team.choice = sent and sent.id

    @precondition(lambda self: len(self.model.teams) > 1)
    @rule()
    def merge(self):
        model = self.model
        other = model.teams.pop()
        team = model.teams[0]
        self.term.do(corrections.merge, [other.name], team.name)
        in_force = model.choice(team) or model.choice(other)
        team.choice = in_force.id if in_force else team.choice or other.choice
        team.extension = max(filter(None, (team.extension, other.extension)), default=None)
        team.sent += other.sent

    @rule()
    def rescore(self):
        self.model.y = CORRECTED if self.model.y is Y else Y
        self.term.edit(with_usage(self.model.y, PUBLIC), rescore=True)

    @rule()
    def publish_or_withdraw_the_final(self):
        model = self.model
        if model.finished:
            self.term.do(publishing.withdraw)
            model.finished = False
            return
        board = self.term.publish(final=True)
        model.finished = True
        model.closed_at = model.closed_at or self.term.now
        over = [team for team in model.teams if (team.extension or 0) < self.term.now]
        counted = {team.name: model.counted(team) for team in over}
        expected = {name: model.final_score(sent) for name, sent in counted.items() if sent}
        scores = {entry.codename: entry.score for entry in board.entries}
        assert scores == pytest.approx(expected, rel=1e-4)
        assert not any(self.term.own(team.key).board_differs for team in model.teams)
        self.term.wait(3)

    @precondition(lambda self: self.model.closed_at)
    @rule()
    def reopen(self):
        self.term.reopen()
        self.model.closed_at = None
        self.model.finished = False

    @precondition(lambda self: not self.model.closed_at)
    @rule()
    def publish_a_round(self):
        model = self.model
        board = self.term.publish(final=False)
        model.had_a_round = True
        leaders = {team.name: model.leader(team) for team in model.teams}
        expected = {name: model.public_score(sent) for name, sent in leaders.items() if sent}
        assert {entry.codename: entry.score for entry in board.entries} == expected

    @invariant()
    def each_group_stands_where_the_rules_say(self):
        model = self.model
        for team in model.teams:
            counted = model.counted(team)
            seen = self.term.own(team.key)
            assert [(u.id, u.late, u.excluded, u.counts) for u in reversed(seen.submissions)] == [
                (sent.id, model.is_late(team, sent), sent.excluded, sent is counted)
                for sent in model.own(team)
            ]
            assert seen.chosen == (model.choice(team) is not None)
            told = {u.id: u.score for u in seen.submissions if u.score is not None}
            scores = {sent.id: model.public_score(sent) for sent in model.on_time(team)}
            if model.feedback == "ladder":
                assert told.keys() == scores.keys()
                leader = model.leader(team)
                assert leader is None or told[leader.id] == scores[leader.id]
            else:
                assert told == (scores if model.feedback == "live" else {})
            graded = self.term.do(staff.group_detail, team.name).group.counted
            exact = counted and pytest.approx(model.final_score(counted))
            assert (graded and graded.score) == exact

    @precondition(lambda self: self.model.feedback != "sealed" and not self.model.finished)
    @invariant()
    def the_live_board_has_each_groups_leader(self):
        leaders = {team.name: self.model.leader(team) for team in self.model.teams}
        expected = {name: self.model.public_score(s) for name, s in leaders.items() if s}
        assert {entry.codename: entry.score for entry in self.term.board().entries} == expected


def run(term, feedback, examples):
    patient = settings(
        derandomize=True,
        deadline=None,
        max_examples=examples,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Challenge(term, feedback), settings=patient)


@sqlite_only
@pytest.mark.parametrize("feedback", ["sealed", "live", "ladder"])
def test_the_course_follows_the_documented_rules(term, feedback):
    run(term, feedback, examples=8)


@pytest.mark.slow
@pytest.mark.parametrize("feedback", ["sealed", "live", "ladder"])
def test_it_does_so_over_many_histories_and_on_both_databases(term, feedback):
    run(term, feedback, examples=60)


def test_a_choice_outlasts_a_mistyped_deadline_and_an_exclusion(term):
    deadline = iso(term.now + HOUR)
    term.add(feedback="live", enrolment="open", deadline=deadline)
    y = labels()
    chosen = term.upload("otter", guess(y, 0.5))
    best = term.upload("otter", guess(y, 2), chosen.key)
    term.do(corrections.choose, [chosen.id], actor=actors.visitor(chosen.key))

    def counted():
        return [upload.id for upload in term.own(chosen.key).submissions if upload.counts]

    term.edit(deadline=iso(term.now - HOUR))
    assert counted() == []
    term.edit(deadline=deadline)
    assert counted() == [chosen.id]
    term.do(corrections.exclude, chosen.id)
    assert counted() == [best.id]
    assert not term.own(chosen.key).chosen
    term.do(corrections.restore, chosen.id)
    assert counted() == [chosen.id]


def test_what_the_ladder_told_outlasts_a_mistyped_deadline(term):
    term.add(feedback="ladder", enrolment="open")
    y = labels()
    key = term.upload("otter", guess(y, 0.2)).key
    for skill in (0.1, 1, 2.5):
        term.upload("otter", guess(y, skill), key)
    before = term.own(key).submissions
    assert [upload.released for upload in before] == [True, True, False, True]
    term.edit(deadline=iso(term.now - HOUR))
    assert {upload.score for upload in term.own(key).submissions} == {None}
    term.edit(deadline=None)
    assert term.own(key).submissions == before
