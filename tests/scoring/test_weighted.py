"""Weighted rows, several targets and further metrics, against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as sk

from scoring import classes
from scoring.diagnostics import diagnose
from scoring.judging import judge
from scoring.ladder import released
from scoring.measuring import Contender
from scoring.metrics import METRICS
from scoring.parts import draw_public, whole
from scoring.task import Labels, Task
from scoring.weights import Table
from tests.scoring.examples import draw_labels, every_metric, labelled, predict

REFERENCES = {
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "roc_auc": sk.roc_auc_score,
    "accuracy": sk.accuracy_score,
    "f1": sk.f1_score,
    "f1_macro": lambda y, p, **weights: sk.f1_score(y, p, average="macro", **weights),
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
}


def several(name, rng, rows=300):
    """Labels with three targets, and a function that predicts them with some noise."""
    each = [
        draw_labels(name, 0 if METRICS[name].takes == "values" else 2, rows, rng) for _ in "abc"
    ]
    task = replace(each[0].task, targets=("a", "b", "c"))
    labels = Labels(task, np.column_stack([one.y for one in each]))
    return labels, lambda noise: np.column_stack([predict(one, noise, rng) for one in each])


@every_metric
def test_weights_count_as_in_scikit_learn_also_on_a_resample(name, classes):
    rng = np.random.default_rng(0)
    weights = rng.gamma(1, size=200)
    labels = draw_labels(name, classes, 200, rng, weights=weights)
    p = predict(labels, 1, rng)
    part = whole(labels)
    assert part.score(p) == pytest.approx(REFERENCES[name](labels.y, p, sample_weight=weights))
    counts = rng.poisson(1, size=(1, 200)).astype(float)
    expected = REFERENCES[name](labels.y, p, sample_weight=weights * counts[0])
    assert part.under(Table(counts, np.arange(200)), p[None])[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("name", METRICS)
def test_several_targets_are_averaged(name):
    rng = np.random.default_rng(1)
    labels, model = several(name, rng)
    weights = rng.gamma(1, size=300)
    p = model(1)
    reference = REFERENCES[name]
    if name in ("log_loss", "brier", "accuracy", "f1"):
        each = [reference(labels.y[:, t], p[:, t], sample_weight=weights) for t in range(3)]
        expected = np.mean(each)
    else:
        expected = reference(labels.y, p, sample_weight=weights)
    assert whole(replace(labels, weights=weights)).score(p) == pytest.approx(expected)


@pytest.mark.parametrize("name", METRICS)
def test_several_weighted_targets_get_a_split_intervals_and_the_ladder(name):
    rng = np.random.default_rng(2)
    labels, model = several(name, rng, rows=900)
    labels = replace(labels, weights=rng.uniform(1, 3, 900))
    assert draw_public(labels, 0.3, seed=0).sum() == 270
    part = whole(labels)
    good = model(0.3)
    poor = model(3)
    results = judge(part, [Contender("poor", poor.view), Contender("good", good.view)], [])
    assert [(one.codename, one.rank_low, one.rank_high) for one in results.entries] == [
        ("good", 1, 1),
        ("poor", 2, 2),
    ]
    assert released(part, good, poor) and not released(part, poor, good)
    assert "no summary" in diagnose(part, good).remark


@pytest.mark.parametrize("name", ["mse", "rmse", "r2"])
def test_a_wild_value_in_one_target_does_not_block_the_ladder(name):
    labels, model = several(name, np.random.default_rng(3), rows=900)
    repaired = model(1)
    wild = repaired.copy()
    wild[5, 1] = 1e6
    assert released(whole(labels), repaired, wild)


def test_heavy_rows_decide_a_comparison():
    y = np.arange(400.0)
    heavy = np.arange(400) < 100
    labels = labelled("mae", y, weights=np.where(heavy, 10.0, 1.0))
    right_where_heavy = y + ~heavy
    right_elsewhere = y + heavy
    assert released(whole(labels), right_where_heavy, right_elsewhere)
    assert released(whole(replace(labels, weights=None)), right_elsewhere, right_where_heavy)


@pytest.mark.parametrize("count", [2, 4])
def test_a_further_metric_of_classes_takes_the_likeliest(count):
    rng = np.random.default_rng(4)
    labels = draw_labels("log_loss", count, 200, rng)
    labels = replace(labels, task=replace(labels.task, also=(METRICS["accuracy"],)))
    p = predict(labels, 1, rng)
    likeliest = p > 0.5 if count == 2 else p.argmax(axis=1)
    [entry] = judge(whole(labels), [Contender("otter", p.view)], []).entries
    assert entry.also == {"accuracy": pytest.approx(sk.accuracy_score(labels.y, likeliest))}


def test_with_no_intervals_only_scores_and_ranks_are_given():
    rng = np.random.default_rng(5)
    labels = draw_labels("mse", 0, 200, rng)
    files = {name: predict(labels, noise, rng) for name, noise in (("a", 2), ("b", 1), ("c", 3))}
    *groups, baseline = (Contender(name, values.view) for name, values in files.items())
    full = judge(whole(labels), groups, [baseline])
    bare = judge(whole(labels), groups, [baseline], intervals=False)
    none = dict.fromkeys(("score_low", "score_high", "rank_low", "rank_high", "tied_with_first"))
    assert bare.entries == tuple(replace(entry, **none) for entry in full.entries)
    assert bare.baselines[0].score_low is None and bare.differences == {"a": (), "b": ()}


def test_classes_that_no_test_row_has_are_wrong_and_keep_their_numbers():
    names = ("1", "2", "4")
    y = np.array([1, 2, 4, 4, 2, 1] * 30)
    p = np.array([1, 3, 4, -7, 2, 0] * 30)
    index = {1: 0, 2: 1, 4: 2}
    coded = np.array([index.get(one, classes.index_of_other(one, 3)) for one in p], float)
    assert classes.spelled(coded, names).tolist() == p.tolist()
    labels = Labels(Task(METRICS["f1_macro"], 180, names), np.array([index[v] for v in y], float))
    assert whole(labels).score(coded) == pytest.approx(sk.f1_score(y, p, average="macro"))
    assert diagnose(whole(labels), coded).confusion.classes[-1] == "(no test row's class)"
