"""No more is checked than the metric needs."""

from dataclasses import replace

import numpy as np
import pytest

from scoring.classes import spelled
from scoring.metrics import METRICS
from tests.scoring.read.tasks import CLUSTERS, notes, read, refusal, task_of, values

AUC = task_of("roc_auc", "01")
SCORES = [-0.75, 3.5, 1.0004, -12.0]


@pytest.mark.parametrize("content", [{"score": SCORES}, np.array(SCORES)])
def test_decision_scores_are_kept_as_they_are_for_a_metric_of_ranks(content):
    assert values(content, AUC) == SCORES
    assert "logits" in refusal(content, replace(AUC, also=(METRICS["log_loss"],)))


@pytest.mark.parametrize("scores", [SCORES, [1e-30, 1e-20, 0.5, 1e-25]])
def test_scores_for_the_first_class_rank_the_other_way(scores):
    assert np.argsort(values({"pred_0": scores}, AUC)).tolist() == np.argsort(scores)[::-1].tolist()


def test_scores_for_both_classes_need_names():
    assert values({"logit_1": SCORES, "logit_0": [1] * 4}, AUC) == [s - 1 for s in SCORES]
    assert "logits" in refusal(np.column_stack([SCORES, SCORES]), AUC)


def test_a_constant_added_to_every_probability_is_forgiven():
    found = values(np.eye(3) + 4e-6, task_of("log_loss", "012", 3))
    np.testing.assert_allclose(found, np.eye(3), atol=1e-5)
    assert np.max(found) <= 1


def test_classes_are_not_called_percentages():
    assert "look like classes" in refusal(np.array([1, 2, 2, 1]), task_of("log_loss", "12"))


@pytest.mark.parametrize("task", [task_of(CLUSTERS, "abc"), task_of("accuracy")])
@pytest.mark.parametrize(
    "content",
    [
        np.array([70, -1, 70, 5]),
        np.array(["north", "None", "north", "7"]),
        "cluster\n7\nnoise\n7.0\n2\n",
        "north\nsouth\nnorth\neast\n",
        "id,group\n1,x\n2,y\n3,x\n4,z\n",
    ],
)
def test_clusters_may_have_any_names(content, task):
    codes = values(content, task)
    assert codes[0] == codes[2] and set(codes) == {0, 1, 2}


def test_clusters_have_no_gaps_and_are_no_measurements():
    task = task_of(CLUSTERS, "abc")
    assert "a gap" in refusal("id,group\n1,x\n2,\n3,x\n4,z\n", task)
    assert "fractions" in refusal(np.array([0.1, 0.2, 0.3, 0.4]), task)


ACTIONS = task_of("accuracy", ("open", "shut", "wait"), 8)
GRADES = task_of("accuracy", "345", 8)


def test_a_word_that_no_test_row_has_is_just_wrong():
    table = {"action": ["vent", "open", "shut", "wait", "open", "seal", "shut", "wait"]}
    assert values(table, ACTIONS) == [3, 0, 1, 2, 0, 4, 1, 2]
    assert "class 'vent', 'seal', so it counts as wrong in 2 rows" in notes(table, ACTIONS)


@pytest.mark.parametrize("as_file", [np.array, lambda cells: {"grade": cells}])
def test_a_number_that_no_test_row_has_keeps_its_value(as_file):
    grades = [3, 9, 4, 5, -2, 3, 4, 5]
    prediction = read(as_file(grades), GRADES)
    assert spelled(prediction.values, GRADES.classes).tolist() == grades
    assert not prediction.verbatim


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        ([3, 4, 5, 3, 4, 5, 3, 9], replace(GRADES, classes_are_listed=True)),
        ([0, 1, 0, 1, 0, 1, 0, 2], task_of("f1", "01", 8)),
        ([1, 1, 1, 1, 1, 1, 1, 2], task_of("accuracy", "01", 8)),
        ([1, 2, 1, 2, 1, 2, 1, 3], task_of("accuracy", "012", 8)),
        ([1, 2, 1, 2, 1, 2, 1, 0], task_of("accuracy", "125", 8)),
        ([3, 4, 5, 3, 4, 5, 3, 4.5], GRADES),
        ([3, 4, 5, 3, 4, 5, 3, "high"], GRADES),
        ([3, 4, 5, 3, 4, 5, 3, 10**7], GRADES),
        ([3, 4, 5, 3, 4, 9, 9, 9], GRADES),
        (["open", "shut", "wait"] * 2 + ["open", 2], ACTIONS),
        (["open", "shut"] * 3 + ["open", "waits"], ACTIONS),
        ([*range(10, 31), *[3, 4, 5] * 33], replace(GRADES, rows=120)),
    ],
)
def test_an_unknown_class_is_refused_where_a_misreading_is_likelier(cells, task):
    assert "Expected one of the classes" in refusal({"prediction": cells}, task)


@pytest.mark.parametrize("header", ["0", "verdict"])
def test_a_header_is_no_unknown_class_that_fills_a_missing_row(header):
    cells = [3, 4, 5, 3, 4, 5, 3] if header == "0" else ["open", "shut", "wait"] * 2 + ["open"]
    assert "Add the missing row" in refusal({header: cells}, GRADES if header == "0" else ACTIONS)
