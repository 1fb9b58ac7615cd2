import numpy as np
import pytest
from sklearn.metrics import brier_score_loss

from server.authoring import installing
from server.challenges.folders import Folder
from server.challenges.rules import check
from server.groups import changes
from tests.harness import guess, labels, npy
from tests.server.databases import sqlite_only
from tests.server.term import STAFF, ranks, refused

Y = labels()


def as_labels(y):
    return {"y_test.npy": npy(y)}


def exact(term):
    return {group.codename: group.counted.score for group in term.overview().groups}


def test_rescoring_is_in_place_and_leaves_publications_as_they_were(term):
    term.add()
    key = term.upload("right", guess(Y)).key
    term.upload("wrong", guess(1 - Y))
    term.publish(final=True)
    published = term.board()
    assert "--rescore" in refused(term.edit, as_labels(1 - Y)).message
    assert "Rescored 2 uploads" in term.edit(as_labels(1 - Y), metric="brier", rescore=True)
    assert exact(term)["wrong"] == pytest.approx(brier_score_loss(1 - Y, guess(1 - Y)))
    assert term.board() == published
    assert term.report(key).diagnostics is None
    term.publish()
    assert ranks(term.board()) == [(1, "wrong"), (2, "right")]


@pytest.mark.parametrize(
    ("change", "code", "said"),
    [
        ({"metric": "accuracy"}, "out_of_range", "soft's upload"),
        ({"files": as_labels(Y[:50])}, "bad_request", "400 rows"),
    ],
)
def test_a_change_that_stored_uploads_cannot_meet_changes_nothing(term, change, code, said):
    term.add()
    term.upload("hard", Y)
    term.upload("soft", guess(Y))
    before = exact(term)
    refusal = refused(term.edit, rescore=True, title="New", **change)
    assert refusal.code == code
    assert said in refusal.message
    assert exact(term) == before
    assert term.about().title == "Lab"
    assert term.upload("third", guess(Y)).new


def test_an_edit_changes_only_what_is_sent(term):
    term.add(files={"files/a.txt": b"a", "files/b.txt": b"b"}, uploads_per_day=7)
    said = term.edit({"files/c.txt": b"c", "files/a.txt": None}, max_groups=9)
    assert "max_groups from 2000 to 9; stored 'files/c.txt'; removed 'files/a.txt'" in said
    assert [download.name for download in term.about().downloads] == ["b.txt", "c.txt"]
    assert term.about().uploads_per_day == 7
    term.edit(uploads_per_day=None)
    assert term.about().uploads_per_day == 100


@sqlite_only
def test_creating_never_replaces_a_challenge(term):
    term.add()
    rules = check({"slug": "lab", "title": "Other", "metric": "mse"})
    folder = Folder(rules, as_labels(np.arange(9.0)))
    assert refused(installing.create, term.course, STAFF, folder).code == "bad_request"
    assert term.about().title == "Lab"


def test_an_archived_challenge_keeps_its_board_and_takes_no_uploads(term):
    term.add()
    term.upload("otter", guess(Y))
    term.publish(final=False)
    term.do(installing.archive, archived=True)
    assert term.upload("heron", guess(Y)).code == "not_open"
    assert ranks(term.board()) == [(1, "otter")]
    term.do(installing.archive, archived=False)
    assert term.upload("heron", guess(Y)).new


def test_deleting_needs_the_slug_and_leaves_nothing_of_the_students(term):
    term.add()
    key = term.upload("unusual-name", guess(Y)).key
    term.do(changes.hide, ["unusual-name"], hidden=True)
    assert refused(term.do, installing.remove, "").code == "bad_request"
    term.do(installing.remove, "lab")
    assert refused(term.about).code == "not_found"
    log = term.audit_log()
    assert "unusual-name" not in repr(log)
    assert log[0].action.startswith("Deleted lab")
    term.add()
    assert term.overview().groups == []
    assert refused(term.own, key).code == "wrong_key"


def test_the_split_lasts_through_edits_and_corrections(term):
    term.add(feedback="live", enrolment="open")
    before = term.upload("otter", guess(Y)).score
    for y in (1 - Y, Y):
        term.edit(as_labels(y), rescore=True)
    assert term.upload("heron", guess(Y)).score == before
    assert term.board().entries[0].score == before
    for change in ({"public_fraction": 0.5}, {"feedback": "sealed"}):
        assert refused(term.edit, rescore=True, **change).code == "bad_request"


def test_an_edit_before_any_upload_keeps_the_split(term):
    term.add(feedback="live", files={"baselines/Model.npy": npy(guess(Y))})
    [before] = term.board().baselines
    term.edit(title="Other")
    assert term.board().baselines == (before,)
