import numpy as np
import pytest
from sklearn import metrics as sk

from scoring.custom import calls
from scoring.custom.definitions import Definition, define, define_others
from scoring.parts import whole
from scoring.refusal import Refusal
from scoring.task import Labels, Task

RNG = np.random.default_rng(0)
ROWS = 120
WEIGHTS = RNG.uniform(1, 2, ROWS)
MEASURED = RNG.gamma(3, size=ROWS)
TWO = RNG.integers(2, size=ROWS)
THREE = RNG.integers(3, size=ROWS)
SURE = RNG.dirichlet([1, 1, 1], ROWS)

VALUES = (MEASURED, MEASURED * RNG.uniform(0.5, 2, ROWS), ())
BINARY = (TWO, RNG.integers(2, size=ROWS), ("0", "1"))
CLASSES = (THREE, RNG.integers(3, size=ROWS), ("0", "1", "2"))
CHANCES = (TWO, SURE[:, 0], ("0", "1"))
SHARES = (THREE, SURE, ("0", "1", "2"))
# The name, its arguments, what it takes, whether higher is better, and data to try it on.
CASES = [
    ("mean_pinball_loss", {"alpha": 0.2}, "values", False, VALUES),
    ("median_absolute_error", {}, "values", False, VALUES),
    ("max_error", {}, "values", False, VALUES),
    ("root_mean_squared_log_error", {}, "values", False, VALUES),
    ("mean_poisson_deviance", {}, "values", False, VALUES),
    ("explained_variance_score", {}, "values", True, VALUES),
    ("matthews_corrcoef", {}, "classes", True, CLASSES),
    ("balanced_accuracy_score", {"adjusted": True}, "classes", True, CLASSES),
    ("cohen_kappa_score", {"weights": "quadratic"}, "classes", True, CLASSES),
    ("fbeta_score", {"beta": 2}, "classes", True, BINARY),
    ("recall_score", {"pos_label": 0}, "classes", True, BINARY),
    ("f1_score", {"average": "weighted", "labels": [1, 2]}, "classes", True, CLASSES),
    ("hamming_loss", {}, "classes", False, CLASSES),
    ("adjusted_rand_score", {}, "classes", True, CLASSES),
    ("average_precision_score", {}, "probabilities", True, CHANCES),
    ("brier_score_loss", {}, "probabilities", False, CHANCES),
    ("log_loss", {}, "probabilities", False, SHARES),
    ("roc_auc_score", {"multi_class": "ovr"}, "probabilities", True, SHARES),
    ("top_k_accuracy_score", {"k": 2}, "probabilities", True, SHARES),
]


def metric(name, arguments=None, **more):
    return define(Definition(f"sklearn:{name}", arguments or {}, **more))


def part(metric, y, classes=(), **columns):
    return whole(Labels(Task(metric, len(y), classes), np.asarray(y, float), **columns))


@pytest.mark.parametrize(("name", "arguments", "takes", "higher", "data"), CASES)
def test_it_is_described_and_scores_as_scikit_learn_does(name, arguments, takes, higher, data):
    y, p, classes = data
    found = metric(name, arguments)
    assert (found.takes, found.higher_is_better) == (takes, higher)
    rows = part(found, y, classes)
    calls.check(rows.task, p.astype(float))
    assert rows.score(p.astype(float)) == pytest.approx(getattr(sk, name)(y, p, **arguments))


def test_every_direction_agrees_with_scikit_learns_own_scorers():
    compared = 0
    for scorer in sk.get_scorer_names():
        stem = scorer.removeprefix("neg_")
        for name in (stem, f"{stem}_score", f"{stem}_loss"):
            if hasattr(sk, name):
                assert metric(name).higher_is_better == (stem == scorer), scorer
                compared += 1
    assert compared > 30


def test_weights_are_passed_on():
    y, p, _ = VALUES
    rows = part(metric("mean_pinball_loss"), y, weights=WEIGHTS)
    assert rows.score(p) == pytest.approx(sk.mean_pinball_loss(y, p, sample_weight=WEIGHTS))


def test_words_keep_the_order_that_the_challenge_gives_them():
    y, p, _ = CLASSES
    names = np.array(["low", "mid", "high"])
    rows = part(metric("cohen_kappa_score", {"weights": "linear"}), y, tuple(names))
    expected = sk.cohen_kappa_score(names[y], names[p], labels=names, weights="linear")
    assert rows.score(p.astype(float)) == pytest.approx(expected)


@pytest.mark.parametrize("names", [("no", "yes"), ("1", "2"), ("1", "0")])
def test_the_last_class_is_positive_unless_another_is_named(names):
    y, p, _ = BINARY
    for arguments, positive in (({}, 1), ({"pos_label": names[0]}, 0)):
        score = part(metric("precision_score", arguments), y, names).score(p.astype(float))
        assert score == pytest.approx(sk.precision_score(y, p, pos_label=positive))


def test_rows_that_lack_a_class_can_still_be_scored():
    score = part(metric("log_loss"), TWO, ("a", "b", "c")).score(SURE)
    assert score == pytest.approx(sk.log_loss(TWO, SURE, labels=[0, 1, 2]))


def test_a_prediction_outside_the_metrics_domain_is_refused_without_the_labels():
    task = Task(metric("mean_squared_log_error"), 3)
    with pytest.raises(Refusal, match="less than or equal to -1"):
        calls.check(task, np.array([1.0, -5.0, 2.0]))


@pytest.mark.parametrize(
    ("name", "arguments", "more", "said"),
    [
        ("neg_mean_absolute_error", {}, {}, "Did you mean sklearn:mean_absolute_error?"),
        ("balanced_accuracy", {}, {}, "Did you mean sklearn:balanced_accuracy_score?"),
        ("pairwise_distances", {}, {}, "has no function"),
        ("__builtins__", {}, {}, "has no function"),
        ("mean_pinball_loss", {"alfa": 0.2}, {}, "It has: alpha, multioutput."),
        ("mean_pinball_loss", {"sample_weight": [1]}, {}, "has no argument"),
        ("hinge_loss", {}, {}, "does not say what hinge_loss takes"),
        ("confusion_matrix", {}, {}, "nothing says which way"),
        ("r2_score", {}, {"higher_is_better": False}, "higher is better. Remove"),
        ("average_precision_score", {"pos_label": 0}, {}, "order the classes with `classes`"),
    ],
)
def test_what_cannot_be_inferred_or_is_wrong_is_named(name, arguments, more, said):
    with pytest.raises(Refusal) as refusal:
        metric(name, arguments, **more)
    assert said in refusal.value.message


@pytest.mark.parametrize(
    ("main", "other", "fits"),
    [
        ("log_loss", "accuracy", True),
        ("log_loss", "sklearn:average_precision_score", True),
        ("rmse", "sklearn:max_error", True),
        ("sklearn:adjusted_rand_score", "sklearn:v_measure_score", True),
        ("sklearn:adjusted_rand_score", "accuracy", False),
        ("accuracy", "log_loss", False),
        ("rmse", "accuracy", False),
        ("rmse", "rmse", False),
    ],
)
def test_further_metrics_must_take_what_groups_hand_in(main, other, fits):
    definition = Definition(main)
    if fits:
        assert define_others([other], definition, define(definition))[0].name == other
    else:
        with pytest.raises(Refusal, match="also: "):
            define_others([other], definition, define(definition))


def test_numbered_classes_keep_their_sizes_and_their_listed_order():
    y, p, _ = CLASSES
    stars = np.array([0.5, 1, 4.5])
    rows = part(metric("mean_absolute_error", takes="classes"), y, ("0.5", "1", "4.5"))
    assert rows.score(p.astype(float)) == pytest.approx(sk.mean_absolute_error(stars[y], stars[p]))
    codes = np.array([10, 30, 20])
    rows = part(metric("cohen_kappa_score", {"weights": "quadratic"}), y, ("10", "30", "20"))
    expected = sk.cohen_kappa_score(codes[y], codes[p], labels=codes, weights="quadratic")
    assert rows.score(p.astype(float)) == pytest.approx(expected)
