import gzip
import io

import numpy as np
import pandas as pd
import pytest

from scoring.metrics import METRICS
from scoring.read.labels import read_labels
from scoring.task import Labels
from server.challenges.leaks import holds_labels
from tests.harness import guess, labels, npy
from tests.scoring.read.samples import zip_of
from tests.scoring.read.tasks import TEXT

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


def labels_in(frame, metric=METRICS["mae"], **names):
    return read_labels(frame.to_csv(index=False).encode(), "y_test.csv", metric, **names)


WEATHER = pd.DataFrame(
    {"land": ["A", "B"] * 25, "year": np.arange(50) // 2, "warmth": X[:, 0], "damp": X[:, 1]}
)
FORECAST = labels_in(WEATHER, id_names=["land", "year"], targets=["warmth", "damp"])


@pytest.mark.parametrize("name", ["test.csv", "test.parquet", "data.zip"])
def test_one_of_several_targets_is_found_by_ids_of_several_columns(name):
    def saved(columns):
        frame = WEATHER[columns].sample(frac=1, random_state=0)
        if name == "test.csv":
            return frame.to_csv(index=False).encode()
        data = frame.to_parquet(index=False)
        return data if name == "test.parquet" else zip_of({"test.parquet": data})

    assert holds_labels(saved(["damp", "year", "land"]), name, FORECAST)
    assert not holds_labels(saved(["year", "land"]), name, FORECAST)


def test_the_labels_are_found_in_an_r_data_frame(rscript, tmp_path):
    (tmp_path / "all.csv").write_bytes(table(range(49, -1, -1)))
    rscript('d <- read.csv("all.csv"); saveRDS(d, "a.rds"); saveRDS(d[1:2], "b.rds")', tmp_path)
    assert holds_labels((tmp_path / "a.rds").read_bytes(), "test.rds", LABELS)
    assert not holds_labels((tmp_path / "b.rds").read_bytes(), "test.rds", LABELS)


def test_texts_are_found_in_a_table_and_on_plain_lines():
    answers = [f'No. {n}, "{word}"' + ", too" * (n % 3) for n, word in enumerate(WORDS)]
    frame = pd.DataFrame({"id": range(50), "answer": answers})
    found = labels_in(frame, TEXT)
    assert holds_labels(frame[::-1].to_csv().encode(), "test.csv", found)
    assert holds_labels("\n".join(answers).encode(), "answers.txt", found)
    assert not holds_labels(frame.assign(answer="?").to_csv().encode(), "sample.csv", found)


def test_a_target_that_never_varies_is_not_given_away_by_a_sample():
    found = labels_in(WEATHER[["warmth"]].assign(damp=0), targets=["warmth", "damp"])
    assert not holds_labels(npy(np.zeros((50, 2))), "pred_sample.npy", found)


def test_labels_that_are_not_there_yet_are_in_no_download():
    assert not holds_labels(npy(Y), "copy.npy", Labels(LABELS.task, np.empty(0)))
