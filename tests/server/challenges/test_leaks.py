import gzip
import io

import numpy as np
import pytest

from scoring.metrics import METRICS
from scoring.read.labels import read_labels
from server.challenges.leaks import holds_labels
from tests.harness import guess, labels, npy

Y = labels(rows=50)
X = np.random.default_rng(0).normal(size=(50, 3))
WORDS = np.array(["no", "yes"])[Y]
SOLUTION = "id,answer\n" + "".join(f"r{i},{word}\n" for i, word in enumerate(WORDS))
LABELS = read_labels(SOLUTION.encode(), "y_test.csv", METRICS["log_loss"])


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def table(rows):
    return ("id,x,answer\n" + "".join(f"r{i},{X[i, 0]},{WORDS[i]}\n" for i in rows)).encode()


LEAKS = {
    "copy.npy": npy(Y),
    "floats.npy": npy(Y.astype(np.float32)[:, None]),
    "words.npy": npy(WORDS),
    "X_test.npy": npy(np.column_stack([X, Y])),
    "y_all.npy": npy(np.concatenate([labels(1, 200), Y])),
    "data.npz": npz(X=X, answers=Y),
    "test.csv": table(range(50)),
    "shuffled.csv": table(range(49, -1, -1)),
    "test.csv.gz": gzip.compress(table(range(50))),
    "old/Y_TEST.npy": npy(1 - Y),
}
HARMLESS = {
    "X_test.npy": npy(X),
    "y_train.npy": npy(labels(1, 50)),
    "pred_sample.npy": npy(guess(Y)),
    "data.npz": npz(X=X),
    "notes.txt": b"no\nyes\n",
    "broken.zip": b"PK\x03\x04 cut off",
    "broken.csv.gz": b"\x1f\x8b cut off",
}


@pytest.mark.parametrize("name", LEAKS)
def test_the_labels_are_found_however_they_were_saved(name):
    assert holds_labels(LEAKS[name], name, LABELS)


@pytest.mark.parametrize("name", HARMLESS)
def test_ordinary_downloads_pass(name):
    assert not holds_labels(HARMLESS[name], name, LABELS)
