import json
from dataclasses import asdict

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from scoring.diagnostics import BIN_ROWS, CalibrationBin, Confusion, confusion, diagnose
from scoring.parts import Part, whole
from tests.scoring.examples import draw_labels, every_metric, labelled, predict


def report(name, y, p, classes=2):
    return diagnose(whole(labelled(name, y, classes)), np.array(p, dtype=float))


@every_metric
def test_each_kind_of_prediction_gets_its_own_summary_in_plain_values(name, classes):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, 500, rng)
    found = json.loads(json.dumps(asdict(diagnose(whole(labels), predict(labels, 1, rng)))))
    kinds = {"probabilities": "calibration", "classes": "confusion", "values": "residuals"}
    assert {key for key in found if found[key]} == {"remark", kinds[labels.task.metric.takes]}


@every_metric
def test_a_small_part_gets_only_a_remark(name, classes):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, 500, rng)
    found = diagnose(Part(labels, np.arange(500) < 15), predict(labels, 1, rng))
    assert (found.calibration, found.confusion, found.residuals) == (None, None, None)
    assert "could give labels away" in found.remark


def test_calibration_is_scikit_learns_up_to_rounding():
    rng = np.random.default_rng(0)
    p = rng.random(10_000)
    y = rng.random(10_000) < p**2
    observed, predicted = calibration_curve(y, p, n_bins=10, strategy="quantile")
    bins = report("log_loss", y, p).calibration
    assert [b.rows for b in bins] == [1000] * 10
    assert [b.observed for b in bins] == pytest.approx(observed, abs=0.00501)
    assert [b.predicted for b in bins] == pytest.approx(predicted, abs=0.0005)


def test_multiclass_calibration_follows_the_likeliest_class():
    found = report("log_loss", [2] * 40 + [0] * 60, [[0.1, 0.2, 0.7]] * 100, classes=3)
    assert found.calibration == (CalibrationBin(0.7, 0.4, 100),)


def test_equal_predictions_share_a_bin():
    p = [0] * 60 + [1] * 940
    assert report("brier", p, p).calibration == (
        CalibrationBin(0, 0, 60),
        CalibrationBin(1, 1, 940),
    )


@pytest.mark.parametrize("seed", range(20))
def test_no_file_makes_a_small_bin_or_leaves_rows_out(seed):
    rng = np.random.default_rng(seed)
    p = np.repeat(rng.random(12), rng.choice([1, 1, 3, 49, 400], 12))
    p = np.append(p, [0.5] * BIN_ROWS)
    rows = [b.rows for b in report("log_loss", rng.integers(2, size=len(p)), p).calibration]
    assert min(rows) >= BIN_ROWS
    assert sum(rows) == len(p)


def test_the_share_in_a_small_bin_does_not_count_single_rows():
    shown = [report("brier", np.arange(50) < k, [0.5] * 50) for k in range(18, 23)]
    assert {found.calibration[0].observed for found in shown} == {0.4}


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_residuals_show_a_bias_that_grows_with_the_prediction(scale):
    rng = np.random.default_rng(0)
    p = scale * np.linspace(0, 10, 5000)
    y = rng.normal(1.2 * p, scale)
    bins, errors = report("mse", y, p).residuals, (y - p).reshape(10, 500)
    assert [b.predicted for b in bins] == pytest.approx(p.reshape(10, 500).mean(axis=1), rel=1e-4)
    assert [b.residual for b in bins] == pytest.approx(errors.mean(axis=1), abs=0.011 * scale)
    assert [b.spread for b in bins] == pytest.approx(errors.std(axis=1), abs=0.011 * scale)


@pytest.mark.parametrize("wild", [10, 30, 1e3, 1e8, 1e100])
def test_one_wild_prediction_does_not_read_that_rows_label(wild):
    y = np.random.default_rng(0).normal(size=50)
    p = [wild] + [0] * 49
    # Whichever label lies under the wild prediction, the report is the same.
    assert len({report("mse", np.roll(y, i), p) for i in range(50)}) == 1


@pytest.mark.parametrize(("label", "prediction"), [(3, 3), (3, 1), (1e100, -1e100), (0, 5e-324)])
def test_constant_labels_have_no_spread(label, prediction):
    (only,) = report("mae", [label] * 64, [prediction] * 64).residuals
    assert (only.residual, only.spread) == pytest.approx((label - prediction, 0))


def confusion_of(counts):
    """The confusion that is shown for these exact counts, as [true][predicted]."""
    cells = np.repeat(np.arange(np.size(counts)), np.ravel(counts))
    y, p = np.divmod(cells.astype(float), len(counts))
    return confusion(y, p, tuple("abcde"[: len(counts)]))


@pytest.mark.parametrize("classes", [2, 40])
def test_figures_are_scikit_learns_up_to_rounding(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=400 * classes).astype(float)
    p = np.where(rng.random(len(y)) < 0.8, y, rng.integers(classes, size=len(y)))
    matrix = confusion(y, p, tuple(map(str, range(classes))))
    assert np.abs(matrix.counts - sk.confusion_matrix(y, p)).max() <= 2
    assert np.array([matrix.precision, matrix.recall, matrix.f1]) == pytest.approx(
        np.array(sk.precision_recall_fscore_support(y, p, average=None)[:3]), abs=0.015
    )


def test_always_predicting_one_class_is_shown_for_what_it_is():
    assert confusion_of([[71, 0], [29, 0]]) == Confusion(
        ("a", "b"), ((70, 0), (30, 0)), precision=(0.7, 0), recall=(1, 0), f1=(0.82, 0)
    )


def test_ratios_do_not_undo_the_rounding_of_counts():
    assert confusion_of([[40, 10], [10, 40]]) == confusion_of([[41, 9], [11, 39]])


def test_a_row_alone_in_a_predicted_class_withholds_a_binary_matrix():
    assert confusion_of([[500, 1], [499, 0]]) is None


def test_a_row_alone_in_a_predicted_class_is_merged_so_that_no_subtraction_finds_it():
    matrix = confusion_of([[300, 50, 1], [50, 100, 0], [30, 30, 0]])
    assert (matrix.classes, matrix.counts) == (("a", "b + c"), ((300, 50), (80, 130)))


def test_rare_classes_that_are_many_together_hide_each_other():
    assert confusion_of(np.diag([12, 100, 13, 50])).classes == ("b", "d", "a + c")


def test_a_rare_true_class_is_merged_too():
    assert confusion_of([[100, 0, 30], [0, 50, 0], [0, 0, 2]]).classes == ("a", "b + c")


def test_a_tiny_test_set_shows_nothing_even_beside_an_unused_class():
    assert confusion_of([[3, 1, 0], [0, 4, 0], [0, 0, 0]]) is None
