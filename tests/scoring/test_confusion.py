import numpy as np
import pytest
from sklearn import metrics as sk

from scoring.confusion import Confusion, confusion


def of(counts):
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
    assert of([[71, 0], [29, 0]]) == Confusion(
        ("a", "b"), ((70, 0), (30, 0)), precision=(0.7, 0), recall=(1, 0), f1=(0.82, 0)
    )


def test_ratios_do_not_undo_the_rounding_of_counts():
    assert of([[40, 10], [10, 40]]) == of([[41, 9], [11, 39]])


def test_a_row_alone_in_a_predicted_class_withholds_a_binary_matrix():
    assert of([[500, 1], [499, 0]]) is None


def test_a_row_alone_in_a_predicted_class_is_merged_so_that_no_subtraction_finds_it():
    matrix = of([[300, 50, 1], [50, 100, 0], [30, 30, 0]])
    assert (matrix.classes, matrix.counts) == (("a", "b + c"), ((300, 50), (80, 130)))


def test_rare_classes_that_are_many_together_hide_each_other():
    assert of(np.diag([12, 100, 13, 50])).classes == ("b", "d", "a + c")


def test_a_rare_true_class_is_merged_too():
    assert of([[100, 0, 30], [0, 50, 0], [0, 0, 2]]).classes == ("a", "b + c")


def test_a_tiny_test_set_shows_nothing_even_beside_an_unused_class():
    assert of([[3, 1, 0], [0, 4, 0], [0, 0, 0]]) is None
