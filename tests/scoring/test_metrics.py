from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from scoring.metrics import METRICS
from scoring.weights import LeftOut, Table
from tests.scoring.examples import draw_labels, every_metric, predict

REFERENCES = {
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "roc_auc": sk.roc_auc_score,
    "accuracy": sk.accuracy_score,
    "f1": partial(sk.f1_score, zero_division=0),
    "f1_macro": partial(sk.f1_score, average="macro", zero_division=0),
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
}
seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
seeds, sizes = st.integers(0, 2**32), st.integers(4, 200)


def example(name, classes, rows, rng):
    labels = draw_labels(name, classes, rows, rng)
    p = predict(labels, rng.choice([0.3, 1, 30]), rng)
    if p.ndim == 1 and rng.random() < 0.5:
        p = p.round(1)  # ties, and probabilities of exactly 0 and 1
    return labels.y, p


def weighted(name, y, p, weights):
    table = Table(np.array([weights], dtype=float), np.arange(len(y)))
    return METRICS[name].under(table, y, p[None]).item()


def score(name, y, p):
    return METRICS[name].score(np.array(y, dtype=float), np.array(p, dtype=float))


def close(value):
    return pytest.approx(value, rel=1e-12, abs=1e-12)


def test_every_metric_has_a_reference():
    assert METRICS.keys() == REFERENCES.keys()


@every_metric
@seeded
@given(seed=seeds, rows=sizes)
def test_a_score_is_scikit_learns_with_and_without_weights(name, classes, seed, rows):
    rng = np.random.default_rng(seed)
    y, p = example(name, classes, rows, rng)
    weights = rng.uniform(0.1, 5, rows)
    assert score(name, y, p) == close(REFERENCES[name](y, p))
    assert weighted(name, y, p, weights) == close(REFERENCES[name](y, p, sample_weight=weights))


@every_metric
@seeded
@given(seed=seeds, rows=sizes)
def test_counts_as_weights_score_like_the_resample_itself(name, classes, seed, rows):
    rng = np.random.default_rng(seed)
    y, p = example(name, classes, rows, rng)
    drawn = rng.integers(rows, size=rows)
    counts = np.bincount(drawn, minlength=rows)
    assert weighted(name, y, p, counts) == pytest.approx(score(name, y[drawn], p[drawn]))


@every_metric
def test_many_files_under_many_weights_score_as_each_does_alone(name, classes):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, 5000, rng)
    files = np.array([predict(labels, noise, rng) for noise in (0.5, 1, 2)])
    units = np.arange(5000) % 30
    expected = [
        [score(name, labels.y[units != u], p[units != u]) for u in range(30)] for p in files
    ]
    assert METRICS[name].under(LeftOut(units), labels.y, files) == close(np.array(expected))


@every_metric
def test_less_noise_is_better_in_the_metrics_own_direction(name, classes):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, 500, rng)
    good, bad = (score(name, labels.y, predict(labels, noise, rng)) for noise in (0.3, 3))
    assert (good > bad) == METRICS[name].higher_is_better


@pytest.mark.parametrize("name", METRICS)
@settings(seeded, max_examples=50)
@given(data=st.data())
def test_no_valid_input_gives_nan_or_infinity(name, data):
    classes = st.sampled_from([0.0, 1.0])
    values = st.sampled_from([-1e100, 1e100, 0.0, 1e-160, 5e-324]) | st.floats(-1e100, 1e100)
    label, prediction = {
        "values": (values, values),
        "classes": (classes, classes),
        "probabilities": (classes, st.floats(0, 1)),
    }[METRICS[name].takes]
    y, p = np.array(data.draw(st.lists(st.tuples(label, prediction), min_size=1, max_size=5))).T
    assert np.isfinite(score(name, y, p))


@pytest.mark.parametrize(
    ("name", "y", "p", "expected"),
    [
        ("log_loss", [0, 1], [1, 0], -np.log(np.finfo(np.float64).eps)),
        ("log_loss", [1, 1], [0.5, 0.5], np.log(2)),
        ("roc_auc", [1, 1], [0.2, 0.9], 0.5),
        ("roc_auc", [0, 0], [0.2, 0.9], 0.5),
        ("f1", [0, 0], [0, 0], 0),
        ("f1_macro", [0, 2], [0, 2], 1),
        ("r2", [0.1] * 3, [0.1] * 3, 1),
        ("r2", [0.1] * 3, [0.2] * 3, 0),
        ("r2", [0, 1e-100], [1e100, -1e100], -1e250),
        ("r2", [1e9, 1e9 + 2], [1e9, 1e9 + 1], 0.5),
    ],
)
def test_awkward_cases_have_their_documented_values(name, y, p, expected):
    assert score(name, y, p) == close(expected)


@every_metric
def test_scoring_leaves_the_prediction_as_it_was(name, classes):
    y, p = example(name, classes, 20, np.random.default_rng(0))
    y.flags.writeable = p.flags.writeable = False
    assert METRICS[name].score(y, p) == close(REFERENCES[name](y, p))
