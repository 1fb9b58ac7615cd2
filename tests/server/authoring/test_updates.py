import numpy as np
import pytest

from server.authoring import installing
from server.challenges.challenge import State
from server.challenges.folders import SPLIT
from server.publications import publishing
from tests.harness import ROWS, guess, labels, npy
from tests.server.databases import sqlite_only
from tests.server.term import DAY, HOUR, START, iso, refused

pytestmark = sqlite_only
Y = labels()
VALUES = np.random.default_rng(0).normal(size=ROWS)
RARE = (np.arange(ROWS) % 40 == 0).astype(int)


@pytest.mark.parametrize(
    ("old", "new", "opens"),
    [
        (Y, labels(1), True),
        (Y, np.where(np.arange(ROWS) < 40, 1 - Y, Y), False),
        (Y, 1 - Y, False),
        (RARE, np.append(0, RARE[1:]), False),
        (RARE, np.append(RARE[:200], np.roll(RARE[200:], 1)), False),
        (RARE, np.roll(RARE, 1), True),
        (VALUES, VALUES[::-1], True),
        (VALUES, np.exp(-VALUES), False),
    ],
)
def test_only_a_new_test_set_lets_a_new_deadline_open_a_finished_challenge(term, old, new, opens):
    metric = "mse" if old is VALUES else "log_loss"
    term.add(old, metric=metric)
    term.upload("otter", guess(Y))
    term.publish()
    changed = {"metric": metric, "rescore": True, "deadline": iso(START + DAY)}
    if opens:
        assert "open again" in term.add(new, **changed)
    else:
        assert "has ended" in refused(term.add, new, **changed).message
    assert (term.challenge.state is State.OPEN) == opens


@pytest.mark.parametrize("key", ["deadline", "rounds"])
@pytest.mark.parametrize("exists", [False, True])
def test_an_automatic_deadline_that_has_passed_is_asked_about_once(term, key, exists):
    if exists:
        term.add()
    past = iso(START - HOUR)
    rules = {key: past if key == "deadline" else [past], "publish_at_deadline": True}
    assert "--publish-now" in refused(term.add, **rules).message
    term.add(publish_now=True, **rules)
    term.edit(title="Still due")
    publishing.publish_due(term.course)
    assert len(term.challenge.publications) == 1


def test_a_new_join_code_has_eight_characters_and_an_old_one_may_stay(term, monkeypatch):
    assert "8 characters" in refused(term.add, join_code="1234").message
    with monkeypatch.context() as older:
        older.setattr("server.authoring.updates.MIN_JOIN_CODE", 1)
        term.add(join_code="1234")
    assert "title" in term.edit(title="Another")
    assert "8 characters" in refused(term.edit, join_code="1234567").message
    assert "join_code" in term.edit(join_code="12345678")


def test_a_folder_without_a_public_fraction_keeps_the_stored_one_and_an_empty_field_resets_it(term):
    term.add(public_fraction=1)
    assert "nothing differs" in term.add()
    assert "from 1.0 to 0.3" in term.edit(public_fraction=None)
    term.add(public_fraction=1)
    assert term.add(feedback="live") and term.challenge.public.rows == 120


def test_a_sealed_challenge_can_go_back_to_all_rows_after_a_round(term):
    term.add()
    term.upload("otter", guess(Y))
    [whole] = term.grades()
    term.publish(final=False)
    assert term.grades() != [whole]
    assert "must stay" in refused(term.edit, public_fraction=0.5).message
    term.edit(public_fraction=1)
    assert term.grades() == [whole]
    assert term.publish().rows == ROWS
    assert "must stay 1" in refused(term.edit, public_fraction=0.3).message


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (npy(np.ones(ROWS)), "True or False"),
        (npy(np.ones(ROWS - 1, bool)), "True or False"),
        (npy(np.ones(ROWS, bool)), "both public and private"),
        (b"true,false", SPLIT),
    ],
)
def test_a_bad_file_of_public_rows_is_refused(term, split, message):
    assert message in refused(term.add, files={SPLIT: split}).message


def test_a_folders_public_rows_are_used_and_cannot_change_under_uploads(term):
    rows = np.arange(ROWS) < 50
    term.add(files={SPLIT: npy(rows)}, feedback="live", enrolment="open")
    assert SPLIT not in term.challenge.materials
    term.upload("otter", guess(Y))
    term.edit(title="Another")
    assert np.array_equal(term.challenge.split, rows)
    other = {"files": {SPLIT: npy(~rows)}, "feedback": "live"}
    assert "must stay" in refused(term.add, **other).message


def test_a_round_whose_split_is_gone_breaks_no_page(term):
    term.add()
    term.publish(final=False)
    term.add(labels(1))
    assert term.own(term.upload("otter", guess(Y)).key).board_differs is None
    assert term.overview().flags == []


def test_stored_labels_that_would_now_be_doubted_do_not_block_an_edit(term, monkeypatch):
    with_a_typo = np.array(["spruce", "willow"] * 100 + ["wilow"])
    assert "wilow" in refused(term.add, with_a_typo, metric="accuracy").message
    with monkeypatch.context() as older:
        older.setattr(installing, "refuse_doubtful", lambda _: None)
        term.add(with_a_typo, metric="accuracy")
    assert "title" in term.edit(title="Trees")
    assert "wilow" in refused(term.add, with_a_typo[::-1], metric="accuracy").message
