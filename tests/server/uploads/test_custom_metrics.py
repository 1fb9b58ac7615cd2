"""A challenge with a score.py, through uploads, corrections, rounds and grades."""

import numpy as np
import pytest

from scoring.custom import workers
from server.authoring import installing
from server.challenges.folders import Folder
from server.course.actors import Actor, Channel, Kind, visitor
from server.uploads import corrections, unscored
from server.uploads.rescoring import Rescoring
from tests.harness import npy
from tests.server.databases import sqlite_only
from tests.server.term import canvas_zip, ranks, refused

RNG = np.random.default_rng(0)
Y = RNG.normal(size=300).round(3)
NOISE = RNG.normal(size=300)
PUBLIC = np.arange(300) % 3 == 0
SCRIPT = b"""
def score(y_true, y_pred):
    if y_pred.max() > 100:
        raise KeyError(f"the first label is {y_true[0]}")
    return abs(y_true - y_pred).mean()

def worst(y_true, y_pred):
    return abs(y_true - y_pred).max()

def check(y_pred):
    if y_pred.min() < -100:
        raise ValueError("Nothing is that cold.")
"""
MENDED = SCRIPT.replace(b"> 100", b"> 1e9")
OWN = {"metric": "score.py", "takes": "values", "higher_is_better": False}
CONSOLE = Actor(Kind.ADMIN, Channel.CONSOLE)


def add(term, script=SCRIPT, files=None, **rules):
    rows = (f"{y},{'Public' if shown else 'Private'}" for y, shown in zip(Y, PUBLIC, strict=True))
    labels = "\n".join(["target,Usage", *rows]).encode()
    files = {"y_test.csv": labels, "score.py": script, **(files or {})}
    return term.add(files=files, **OWN | {"enrolment": "open"} | rules)


def model(noise):
    return Y + noise * NOISE


def failing(where=True):
    return np.where(where, 500.0, model(0.1))


def mae(p, rows=slice(None)):
    return pytest.approx(np.abs(Y - p)[rows].mean(), rel=1e-4)


def flags(term):
    return [str(flag) for flag in term.overview().flags]


@pytest.fixture
def calls(term, monkeypatch):
    """Counts the jobs, and fails one that is run in the writers' turn."""
    jobs = []
    run = workers.run

    def run_while_others_write(job):
        term.course.writer.put(lambda _: None).result(20)
        jobs.append(job)
        return run(job)

    monkeypatch.setattr(workers, "run", run_while_others_write)
    return jobs


def test_it_ranks_with_intervals_further_metrics_and_a_report(term):
    add(term, files={"baselines/Zero.npy": npy(0 * Y)}, also=["score.py:worst", "rmse"])
    key = term.upload("otter", model(0.2)).key
    term.upload("heron", model(2))
    board = term.publish()
    otter = board.entries[0]
    assert (otter.score, otter.rank_low, otter.rank_high) == (mae(model(0.2)), 1, 1)
    assert otter.score_low < otter.score < otter.score_high
    assert otter.also["score.py:worst"] == pytest.approx(np.abs(0.2 * NOISE).max(), rel=1e-4)
    assert board.baselines[0].also["rmse"] == pytest.approx(np.sqrt(np.mean(Y**2)), rel=1e-4)
    assert term.board() == board
    assert term.report(key).differences[0].high < 0


def test_a_failure_is_for_staff_and_costs_no_other_group_its_place(term):
    add(term)
    good = term.upload("otter", model(1))
    bad = term.upload("heron", failing())
    assert bad.message.partition("UTC")[2] == good.message.partition("UTC")[2] != ""
    assert term.own(bad.key).submissions[0].counts
    [flag] = flags(term)
    assert f"the first label is {Y[0]}" in flag and "score.py, line 4" in flag and "heron" in flag
    assert ranks(term.publish()) == [(1, "otter")]
    assert [(row["codename"], row["rank"]) for row in term.grades(1)] == [
        ("heron", None),
        ("otter", 1),
    ]
    assert term.grades()[0]["score"] is None
    assert len(flags(term)) == 1  # Publishing again would not help, so nothing asks for it.

    assert "--rescore" in refused(add, term, MENDED).message
    add(term, MENDED, rescore=True)
    assert "Publish again" in flags(term)[0]
    assert ranks(term.publish()) == [(1, "otter"), (2, "heron")]
    assert flags(term) == []


def test_excluding_a_failed_upload_lets_the_earlier_one_count(term):
    add(term)
    key = term.upload("heron", model(1)).key
    bad = term.upload("heron", failing(), key)
    term.do(corrections.exclude, bad.id)
    assert term.publish().entries[0].score == mae(model(1))


@pytest.mark.parametrize("feedback", ["live", "ladder"])
def test_live_play_tells_only_of_failures_on_public_rows(term, calls, feedback):
    add(term, feedback=feedback, also=["score.py:worst"])
    first = term.upload("otter", model(1))
    assert first.score == mae(model(1), PUBLIC)
    unscored = term.upload("otter", failing(PUBLIC), first.key)
    assert unscored.score is None and "label" not in unscored.message
    assert [one.counts for one in term.own(first.key).submissions] == [False, True]
    quiet = term.upload("heron", failing(~PUBLIC))
    assert (quiet.score, quiet.rank) == (mae(model(0.1), PUBLIC), 1)
    worst = np.abs(0.1 * NOISE)[PUBLIC].max()
    assert term.board().entries[0].also == {"score.py:worst": pytest.approx(worst, rel=1e-4)}
    assert ranks(term.publish(final=False)) == [(1, "heron"), (2, "otter")]
    assert ranks(term.publish(final=True)) == [(1, "otter")]


def test_the_ladder_is_replayed_without_the_script(term, calls):
    add(term, feedback="ladder")
    first = term.upload("otter", model(1))
    lucky = term.upload("otter", np.where(np.arange(300) < 4, Y, model(1)), first.key)
    clear = term.upload("otter", model(0.5), first.key)
    assert (lucky.score, clear.score) == (first.score, mae(model(0.5), PUBLIC))
    term.upload("heron", model(0.2))
    calls.clear()
    term.do(corrections.exclude, clear.id)
    assert term.board().entries[1].score == first.score
    term.do(corrections.merge, ["heron"], "otter")
    assert term.board().entries[0].score == mae(model(0.2), PUBLIC)
    assert calls == []
    add(term, SCRIPT.replace(b"return abs", b"return 2 * abs"), feedback="ladder", rescore=True)
    assert term.board().entries[0].score == mae(model(0.4), PUBLIC)


def test_the_check_refuses_at_no_cost(term):
    add(term, uploads_per_day=1)
    assert "Nothing is that cold." in term.upload("otter", Y - 500).message
    assert term.upload("otter", model(1)).new


def test_a_check_that_breaks_refuses_nothing_and_is_flagged(term):
    add(term, SCRIPT.replace(b"ValueError", b"KeyError"))
    assert term.upload("otter", Y - 500).notes == ()
    assert "The check broke" in flags(term)[0]
    assert term.publish().entries[0].score == 500


def test_nothing_is_scored_for_a_refused_held_or_repeated_file(term, calls):
    add(term, uploads_per_day=1)
    key = term.upload("otter", model(1)).key
    calls.clear()
    assert term.upload("otter", model(2), key).code == "daily_limit"
    assert term.upload("heron", model(2), "lb" + "0" * 32).code == "wrong_key"
    assert not term.upload("otter", model(1), key).new
    assert term.upload("otter", model(0.5)).code == "codename_taken"
    assert [job for job in calls if job.y_true is not None] == []
    term.do(corrections.accept, term.overview().held[0].id)
    assert term.grades()[0]["score"] == mae(model(0.5))


def test_a_kill_before_an_accepted_upload_is_scored_loses_nothing(term, monkeypatch):
    add(term)
    term.upload("otter", model(1))
    term.upload("otter", model(0.5))
    with monkeypatch.context() as killed:
        killed.setattr(unscored, "catch_up", lambda *_: None)
        term.do(corrections.accept, term.overview().held[0].id)
    assert "goes on when you publish" in flags(term)[0]
    assert term.publish().entries[0].score == mae(model(0.5))


def test_an_upload_that_comes_during_a_rescore_is_scored_after_its_turn(term, calls, monkeypatch):
    add(term, feedback="ladder")
    term.upload("otter", model(1))
    prepare = Rescoring.prepare

    def prepare_and_upload(*given):
        prepare(*given)
        term.upload("heron", model(0.5))

    monkeypatch.setattr(Rescoring, "prepare", prepare_and_upload)
    add(term, SCRIPT.replace(b"return abs", b"return 2 * abs"), feedback="ladder", rescore=True)
    assert [one.score for one in term.board().entries] == [mae(model(n), PUBLIC) for n in (1, 2)]


def test_a_first_round_scores_both_kinds_of_rows(term, calls):
    add(term)
    term.upload("otter", model(1))
    term.upload("heron", failing(PUBLIC))
    assert [one.score for one in term.publish(final=False).entries] == [mae(model(1), PUBLIC)]
    assert ranks(term.publish(final=True)) == [(1, "heron"), (2, "otter")]


def test_a_passing_failure_is_tried_again_when_publishing(term, tmp_path):
    busy = tmp_path / "busy"
    add(
        term,
        SCRIPT.replace(b"y_pred.max() > 100", f"__import__('os').path.exists('{busy}')".encode()),
    )
    busy.touch()
    term.upload("otter", model(1))
    busy.unlink()
    assert ranks(term.publish()) == [(1, "otter")]
    assert flags(term) == []


def test_an_import_reports_refusals_and_failures(term, tmp_path):
    add(term)
    files = {"otter": model(1), "heron": failing(), "lynx": Y - 500}
    handins = [(i, False, f"pred_{name}.npy", npy(files[name])) for i, name in enumerate(files)]
    export = canvas_zip(tmp_path / "export.zip", handins).read_bytes()
    otter, heron, lynx = term.import_file(export).lines
    assert (otter.detail, lynx.outcome) == ("", "refused")
    assert heron.outcome == "on time" and "gave it no score. KeyError" in heron.detail
    assert [line.outcome for line in term.import_file(export).lines][:2] == ["unchanged"] * 2


@sqlite_only
@pytest.mark.parametrize(
    ("script", "files", "said"),
    [
        (b"def score(y, p:\n", {}, "cannot be loaded. SyntaxError"),
        (b"import no_such_package", {}, "No module named 'no_such_package' (score.py, line 1)"),
        (b"def grade(y, p): return 1", {}, "has no function score(y_true, y_pred)"),
        (b"def score(y, p): return y - p", {}, "fails on the labels in another order"),
        (SCRIPT, {"baselines/Hot.npy": npy(failing())}, "fails on the baseline Hot. KeyError"),
        (SCRIPT, {"baselines/Cold.npy": npy(Y - 500)}, "check fails on the baseline Cold"),
    ],
)
def test_it_is_tried_before_it_is_added(term, script, files, said):
    assert said in refused(add, term, script, files).message
    assert term.course.catalog().challenges == []


def test_only_the_command_line_brings_or_changes_a_script(term, tmp_path):
    ran = tmp_path / "ran"
    other = f"open('{ran}', 'w')\n".encode() + SCRIPT
    term.add(Y, metric="mae")
    assert "`labboard add`" in refused(term.do, installing.edit, OWN, {}, actor=CONSOLE).message
    add(term)
    folder = Folder(term.challenge.rules.model_copy(update={"slug": "new"}), {"score.py": other})
    for refusal in (
        refused(term.do, installing.edit, {}, {"score.py": other}, actor=CONSOLE),
        refused(installing.create, term.course, CONSOLE, folder),
        refused(installing.add, term.course, CONSOLE, folder),
    ):
        assert "score.py is code" in refusal.message
    assert not ran.exists()
    assert "title" in term.do(installing.edit, {"title": "New"}, {}, actor=CONSOLE)


def test_other_line_ends_or_limits_need_no_rescore_but_another_direction_does(term):
    add(term)
    term.upload("otter", model(1))
    assert "Rescored" not in add(term, SCRIPT.replace(b"\n", b"\r\n"), score_seconds=5)
    assert "--rescore" in refused(add, term, higher_is_better=True).message


def test_a_further_metric_that_is_added_later_fills_the_live_board(term):
    term.add(Y, metric="mae", feedback="live", enrolment="open")
    term.upload("otter", Y + 2)
    term.edit(also=["sklearn:max_error", "mse"])
    assert term.board().entries[0].also == {"mse": 4, "sklearn:max_error": 2}
    assert term.upload("heron", Y + 1).score == 1
    term.edit(also=None)
    assert term.board().entries[0].also is None


def test_a_guess_may_lie_anywhere(term):
    add(term)
    term.upload("otter", model(1), estimate="-3")
    assert term.publish().entries[0].estimate == -3


@pytest.mark.parametrize("feedback", ["live", "ladder"])
def test_a_group_with_only_unscored_uploads_is_left_off_a_round(term, feedback):
    add(term, feedback=feedback)
    term.upload("otter", model(1))
    key = term.upload("heron", failing(PUBLIC)).key
    assert ranks(term.publish(final=False)) == [(1, "otter")]
    assert term.own(key).board_differs is None
    assert "no place in the final" in flags(term)[0] and len(term.grades(1)) == 2
    term.upload("heron", model(0.5), key)
    assert term.own(key).rank == 1 and "lack a score" in flags(term)[0]


def test_staff_and_the_group_are_told_which_board_a_failure_costs(term):
    add(term, feedback="live")
    key = term.upload("otter", model(1)).key
    chosen = term.upload("otter", failing(PUBLIC), key)
    term.do(corrections.choose, [chosen.id], actor=visitor(key))
    other = term.upload("heron", failing(~PUBLIC)).key
    assert [(flag.codenames, "the final" in flag.message) for flag in term.overview().flags] == [
        (["heron"], True),
        (["otter"], False),
    ]
    assert ranks(term.publish()) == [(1, "otter")]
    assert "gave your upload no score" in refused(term.report, other).message
