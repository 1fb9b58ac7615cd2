import pytest

from scoring.metrics import METRICS
from scoring.read.doubts import refuse_doubtful
from scoring.read.labels import read_labels
from scoring.refusal import Refusal
from tests.scoring.read.tasks import csv


def labels_of(cells, **options):
    table = csv({"id": range(len(cells)), "y": [f'"{cell}"' for cell in cells]})
    return read_labels(table.encode(), "y_test.csv", METRICS["f1_macro"], **options)


@pytest.mark.parametrize(
    "classes",
    [
        ["0", "1 2", "0 2", "0 1 2", "2"],
        ["1 2", "2 3", "1 3"],
        ["drama", "comedy", "drama|comedy"],
        ["['a']", "['a', 'b']", "['c']"],
        ["clear wood", "haze wood", "clear wood road", "haze wood road", "cloud", "clear road"],
    ],
)
def test_lists_of_labels_are_read_but_doubted_unless_listed(classes):
    labels = labels_of(classes * 4)
    assert len(labels.task.classes) == len(classes)
    with pytest.raises(Refusal, match="--example label-sets"):
        refuse_doubtful(labels)
    assert refuse_doubtful(labels_of(classes * 4, classes=classes)) is None


def test_lists_too_varied_to_be_classes_get_the_same_advice():
    with pytest.raises(Refusal, match="--example label-sets"):
        labels_of([f"{a} {b}" for a in range(9) for b in range(a)])


@pytest.mark.parametrize(
    ("usual", "slip"),
    [
        (["yes", "no"], "yse"),
        (["setosa", "virginica", "versicolor"], "virginca"),
        (["Y", "N"], "y"),
        (["0", "1"], "2"),
        (["1", "2", "3"], "22"),
    ],
)
def test_one_typo_makes_no_class(usual, slip):
    cells = [*usual * 6, slip, *usual * 6]
    with pytest.raises(Refusal, match=f"Row {6 * len(usual) + 1} of the labels has '{slip}'"):
        refuse_doubtful(labels_of(cells))
    assert refuse_doubtful(labels_of(cells, classes=[*usual, slip])) is None


@pytest.mark.parametrize(
    "cells",
    [
        ["good", "very good", "bad", "very bad"] * 6,
        ["New York", "New Jersey", "York"] * 6,
        ["open", "shut"] * 12 + ["vent"],
        ["class_1", "class_2"] * 12 + ["class_3"],
        ["type A", "type B"] * 12 + ["type C"],
        ["3", "4", "5"] * 12 + ["6"],
        ["cat", "dog"] * 12 + ["bat", "rat", "hog", "emu"],
    ],
)
def test_ordinary_classes_raise_no_doubt(cells):
    assert refuse_doubtful(labels_of(cells)) is None


def test_whole_labels_beside_a_weight_are_not_silently_taken_for_ids():
    data = csv({"price": [300, 120, 450], "Weight": [1, 2, 1]}).encode()
    with pytest.raises(Refusal, match="name it in `target`"):
        refuse_doubtful(read_labels(data, "y_test.csv", METRICS["mae"]))
    labels = read_labels(data, "y_test.csv", METRICS["mae"], targets=["price"])
    assert (labels.y.tolist(), labels.weights.tolist()) == ([300, 120, 450], [1, 2, 1])


def test_row_numbers_below_a_bare_title_are_not_silently_taken_for_whole_parts():
    unclear = read_labels(b"Prices\n2,25\n1,30\n0,7\n3,9\n", "y_test.csv", METRICS["mae"])
    with pytest.raises(Refusal, match="an id and a label, or one number"):
        refuse_doubtful(unclear)
    clear = read_labels(b"Prices\n2,25\n11,3\n0,7\n3,9\n", "y_test.csv", METRICS["mae"])
    refuse_doubtful(clear)
    assert clear.y.tolist() == [2.25, 11.3, 0.7, 3.9]
