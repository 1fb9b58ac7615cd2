"""A challenge that starts with `rows`, and gets its labels later."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from server.authoring import installing
from server.challenges.folders import Folder
from server.challenges.rules import check
from server.course.actors import COMMAND
from server.publications import publishing
from server.uploads import corrections
from tests.harness import ROWS, guess, labels, npy
from tests.server.term import DAY, START, iso, ranks, refused

Y = labels()


def add(term, files=None, **rules):
    rules = check({"slug": "lab", "title": "Lab", "metric": "log_loss", "rows": ROWS, **rules})
    return installing.add(term.course, COMMAND, Folder(rules, files or {}))


def table(**columns):
    lines = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return "\n".join([",".join(columns), *lines]).encode()


def test_uploads_are_checked_and_kept_and_then_scored(term):
    assert "no labels yet" in add(term, {"baselines/Half.npy": npy(np.full(ROWS, 0.5))})
    assert term.upload("otter", guess(Y)[:-1]).code == "wrong_length"
    first = term.upload("otter", guess(Y))
    assert "scored when your instructor has the labels" in first.message
    assert term.upload("otter", guess(Y, 2)).code == "codename_taken"
    term.do(corrections.accept, term.overview().held[0].id)
    assert (term.grades()[0]["status"], term.grades()[0]["score"]) == ("on time", None)
    assert term.board().state == "sealed" and term.own(first.key).submissions[0].counts
    for attempt in (term.publish, term.preview):
        assert "no labels yet" in refused(attempt).message

    assert "Scored 2 uploads" in add(term, {"y_test.npy": npy(Y)})
    assert term.publish().entries[0].score == pytest.approx(log_loss(Y, guess(Y, 2)), rel=1e-4)
    assert "must keep its labels" in refused(add, term).message


def test_files_are_read_again_by_the_ids_and_classes_that_the_labels_bring(term):
    add(term, metric="accuracy")
    ids = np.array([f"row{i}" for i in np.random.default_rng(0).permutation(ROWS)])
    words = np.array(["ash", "oak"])[Y]
    term.upload("otter", table(id=ids[::-1], tree=words[::-1]))
    key = term.upload("heron", table(id=ids, tree=np.full(ROWS, "oak"))).key
    strange = term.upload("heron", table(id=[f"x{i}" for i in range(ROWS)], tree=words), key)
    labelled = {"y_test.csv": table(id=ids, tree=words)}
    assert "1 upload could not be scored" in add(term, labelled, metric="accuracy")
    [flag] = term.overview().flags
    assert flag.codenames == ["heron"] and "does not fit the labels" in flag.message
    assert [(one.codename, one.score) for one in term.publish(final=False).entries] == [
        ("otter", 1)
    ]
    term.do(corrections.exclude, strange.id)
    assert ranks(term.publish(final=True)) == [(1, "otter"), (2, "heron")]


def test_an_automatic_publication_waits_for_the_labels(term):
    timed = {"deadline": iso(START + DAY), "publish_at_deadline": True}
    add(term, **timed)
    term.upload("otter", guess(Y))
    term.wait(2 * DAY)
    assert term.upload("heron", guess(Y, 5)).late
    publishing.publish_due(term.course)
    assert term.board().state == "sealed"
    term.edit({"y_test.npy": npy(Y)})
    publishing.publish_due(term.course)
    assert ranks(term.board()) == [(1, "otter")]


def test_what_cannot_work_is_refused(term):
    assert "needs the labels from the start" in refused(add, term, feedback="live").message
    assert "give their number as `rows`" in refused(add, term, rows=None).message
    assert "labels have 399" in refused(add, term, {"y_test.npy": npy(Y[1:])}).message


def test_labels_cannot_turn_the_announced_class_round(term):
    add(term)
    term.upload("otter", guess(Y))
    one_and_two = {"y_test.npy": npy(2 - Y)}
    assert "as groups were told" in refused(add, term, one_and_two).message
    term.edit(one_and_two, classes=["2", "1"], rescore=True)
    assert term.publish().entries[0].score == pytest.approx(log_loss(Y, guess(Y)), rel=1e-4)
