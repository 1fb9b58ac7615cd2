"""An upload's values are kept as they were read, and its scores by metric and rows."""

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, log_loss
from sqlalchemy import func, select

from server.store import tables
from server.uploads import corrections, incoming, records
from tests.harness import ROWS, guess, labels, npy
from tests.server.term import with_usage

Y = labels()
P = guess(Y)
THREE = np.arange(ROWS) % 3
SHARES = np.eye(3)[THREE] / 2 + [0.25, 0.125, 0.125]
WORDS = np.array(["cat", "dog", "eel"])


def as_csv(values):
    return "\n".join(["prediction", *map(str, values.tolist())]).encode()


@pytest.mark.parametrize(
    ("y", "metric", "file", "values", "copies"),
    [
        (Y, "log_loss", npy(P), P, 0),
        (Y, "log_loss", npy(P.astype(">f4")[:, None]), P.astype("f4"), 0),
        (Y, "log_loss", npy(np.c_[1 - P, P]), P, 1),
        (Y, "log_loss", as_csv(P), P, 1),
        (Y, "accuracy", npy(Y.astype(bool)), Y, 0),
        (Y + 1, "accuracy", npy(Y + 1), Y, 1),
        (WORDS[THREE], "f1_macro", npy(WORDS[THREE]), THREE, 1),
        (THREE, "log_loss", npy(np.asfortranarray(SHARES)), SHARES, 0),
    ],
    ids=["plain", "single", "two columns", "csv", "truth", "from one", "words", "by column"],
)
def test_values_come_back_as_they_were_read_and_a_plain_array_is_stored_once(
    term, y, metric, file, values, copies
):
    term.add(y, metric=metric)
    upload_id = term.upload("otter", file).id
    with term.course.read() as connection:
        kept = records.read_values(connection, term.challenge, upload_id)
        assert records.read_file(connection, upload_id) == file
        assert connection.scalar(select(func.count()).select_from(tables.upload_values)) == copies
    assert kept.dtype == np.float64
    np.testing.assert_allclose(kept, values, rtol=1e-15, atol=0)


def test_neither_publishing_nor_corrected_labels_read_a_file_again(term, monkeypatch):
    term.add()
    term.upload("otter", as_csv(P))
    monkeypatch.setattr(incoming, "read_prediction", lambda *_: 1 / 0)
    term.add(1 - Y, rescore=True)
    [entry] = term.publish().entries
    assert entry.score == pytest.approx(log_loss(1 - Y, P), rel=1e-4)


def test_other_classes_have_the_files_read_again(term):
    term.add(WORDS[Y], metric="f1")
    term.upload("otter", WORDS[Y])
    term.add(WORDS[Y], metric="f1", classes=["dog", "cat"], rescore=True)
    assert term.publish().entries[0].score == 1


def test_scores_are_stored_by_metric_and_rows(term):
    public = np.arange(ROWS) < 100
    term.add(files=with_usage(Y, public), feedback="live", enrolment="open")
    term.upload("otter", P)
    term.edit(metric="brier", rescore=True)
    with term.course.read() as connection:
        rows = connection.execute(select(tables.scores)).all()
    assert {(row.metric, row.subset): row.value for row in rows} == {
        ("brier", "public"): pytest.approx(brier_score_loss(Y[public], P[public])),
        ("brier", "private"): pytest.approx(brier_score_loss(Y[~public], P[~public])),
    }


def test_an_excluded_file_that_a_correction_cannot_read_has_no_score_until_it_fits_again(term):
    term.add(metric="mse")
    wild = term.upload("otter", Y + 7)
    term.do(corrections.exclude, wild.id)
    term.edit(metric="brier", rescore=True)
    assert term.overview().groups[0].latest.score is None
    term.edit(metric="mae", rescore=True)
    term.do(corrections.restore, wild.id)
    assert term.overview().groups[0].counted.score == 7
