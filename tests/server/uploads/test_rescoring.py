"""A rescore works outside the writers' turn, and misses nothing that comes meanwhile."""

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, log_loss

from server.uploads import corrections, records, recounting, scores
from server.uploads.rescoring import Rescoring
from tests.harness import guess, labels, npy
from tests.server.term import refused

Y = labels()


def after_preparing(monkeypatch, action):
    prepare = Rescoring.prepare

    def prepare_and_then_act(*given):
        monkeypatch.setattr(Rescoring, "prepare", prepare)
        prepare(*given)
        action()

    monkeypatch.setattr(Rescoring, "prepare", prepare_and_then_act)


def counted_scores(term):
    return {group.codename: group.counted.score for group in term.overview().groups}


def test_uploads_are_stored_while_it_scores_and_its_turn_scores_none_again(term, monkeypatch):
    term.add()
    term.upload("otter", guess(Y))
    scores_of = scores.of
    scored = []

    def upload_and_score(challenge, values):
        if challenge.labels.y[0] == Y[0]:
            return scores_of(challenge, values)  # This is the new upload's own score.
        if not scored:
            assert term.upload("heron", guess(Y, 2)).new  # It would hang inside the turn.
        scored.append(values)
        return scores_of(challenge, values)

    monkeypatch.setattr(scores, "of", upload_and_score)
    after_preparing(monkeypatch, lambda: scored.append("turn"))
    assert "Rescored 2 uploads" in term.add(1 - Y, rescore=True)
    assert [isinstance(one, str) for one in scored] == [False, False, True]


@pytest.mark.parametrize("has_uploads", [True, False])
def test_an_upload_that_comes_just_before_its_turn_is_rescored(term, monkeypatch, has_uploads):
    term.add()
    if has_uploads:
        term.upload("otter", guess(Y))
    after_preparing(monkeypatch, lambda: term.upload("heron", guess(Y, 2)))
    term.add(1 - Y, rescore=True)
    assert counted_scores(term)["heron"] == pytest.approx(log_loss(1 - Y, guess(Y, 2)))


def test_a_first_upload_just_before_its_turn_makes_it_need_confirming(term, monkeypatch):
    term.add()
    after_preparing(monkeypatch, lambda: term.upload("heron", guess(Y, 2)))
    assert "--rescore" in refused(term.add, 1 - Y).message


def test_an_upload_just_before_the_first_round_is_stored_gets_private_scores(term, monkeypatch):
    term.add()
    term.upload("otter", guess(Y))
    after_preparing(monkeypatch, lambda: term.upload("heron", guess(Y, 2)))
    assert len(term.publish(final=False).entries) == 1
    private = ~term.challenge.split
    assert counted_scores(term)["heron"] == pytest.approx(
        log_loss(Y[private], guess(Y, 2)[private])
    )


def test_a_file_restored_meanwhile_that_does_not_fit_stops_it(term, monkeypatch):
    term.add(metric="mse")
    wide = term.upload("otter", 5 * guess(Y))
    term.do(corrections.exclude, wide.id)
    after_preparing(monkeypatch, lambda: term.do(corrections.restore, wide.id))
    assert "otter's upload" in refused(term.add, rescore=True).message
    assert term.challenge.rules.metric == "mse"

    term.do(corrections.exclude, wide.id)
    term.add(rescore=True)
    refusal = refused(term.do, corrections.restore, wide.id)
    assert "does not fit the corrected labels or metric" in refusal.message


def test_another_metric_that_is_killed_before_the_values_are_kept_still_publishes(
    term, monkeypatch
):
    term.add()
    table = "\n".join(map(repr, guess(Y).tolist())).encode()
    upload = term.upload("otter", table)
    with monkeypatch.context() as killed:
        killed.setattr("server.authoring.installing.keep_old_values", lambda _course: None)
        term.edit({"y_test.npy": npy(1 - Y)}, metric="brier", rescore=True)
    assert term.overview().flags == []
    [entry] = term.publish(final=False).entries
    public = term.challenge.split
    assert entry.score == pytest.approx(brier_score_loss(1 - Y[public], guess(Y)[public]), rel=1e-4)

    recounting.keep_old_values(term.course)
    challenge = term.challenge
    with term.course.read() as connection:
        assert records.find(connection, challenge, upload.id).read_for == challenge.task_digest
        assert np.array_equal(records.read_values(connection, challenge, upload.id), guess(Y))
