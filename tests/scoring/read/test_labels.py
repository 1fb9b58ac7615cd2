import io

import numpy as np
import pytest

from scoring.metrics import METRICS
from scoring.read.labels import read_labels
from scoring.refusal import Refusal


def read(content, metric="log_loss", **options):
    if isinstance(content, str):
        return read_labels(content.encode(), "y_test", METRICS[metric], **options)
    file = io.BytesIO()
    np.save(file, content)
    return read_labels(file.getvalue(), "y_test", METRICS[metric], **options)


@pytest.mark.parametrize(
    "content",
    [
        *([1, 0, 1], [1.0, 0.0, 1.0], [True, False, True], ["1", "0", "1.0"], [[1], [0], [1]]),
        *("1\n0\n1\n", "y\nTRUE\nFALSE\nTRUE\n", ",0\n0,1\n1,0\n2,1\n", "0\n1.0\n0.0\n1.0\n"),
    ],
)
def test_every_spelling_of_binary_labels_gives_the_same_task(content):
    labels = read(content, train_rows=9)
    assert labels.y.tolist() == [1, 0, 1]
    task = labels.task
    assert (task.rows, task.classes, task.ids, task.train_rows) == (3, ("0", "1"), None, 9)


def test_numbers_sort_as_numbers_and_words_as_words():
    assert read([10, 2, -1]).task.classes == ("-1", "2", "10")
    assert read(["Some", "None", "All"]).task.classes == ("All", "None", "Some")


def test_listed_classes_set_the_order_and_may_be_absent():
    labels = read(["spam", "ham"], classes=["spam", "eggs", "ham"])
    assert labels.y.tolist() == [0, 2]


@pytest.mark.parametrize("name", ["id", "PassengerId", "row_id", "image"])
def test_a_kaggle_solution_file_is_read_unchanged(name):
    labels = read(f"{name},Survived,Usage\n9,1,Public\n7,0,Private\n8,-1,Ignored\n5,1,Private\n")
    assert (labels.task.ids, labels.task.classes) == (("9", "7", "8", "5"), ("0", "1"))
    assert labels.y[~labels.ignored].tolist() == [1, 0, 1]
    assert labels.public.tolist() == [True, False, False, False]


def test_one_hot_columns_name_the_classes_in_their_order():
    labels = read("id,dog,cat,emu\n1,1,0,0\n2,0,0,1\n3,0,1,0\n")
    assert (labels.task.classes, labels.y.tolist()) == (("dog", "cat", "emu"), [0, 2, 1])


def test_clusters_are_numbered():
    labels = read("cluster;price\nb;1,5\na;2,25\nb;3\n", "rmse")
    assert (labels.y.tolist(), labels.clusters.tolist()) == ([1.5, 2.25, 3], [0, 1, 0])


@pytest.mark.parametrize(
    ("content", "metric", "cause"),
    [
        ([0.5, 1.5, 2.25], "accuracy", "continuous"),
        (np.arange(100), "log_loss", "continuous"),
        ([1, 1, 1], "log_loss", "at least two classes"),
        ([0, 1, 2], "roc_auc", "takes two classes"),
        ([1], "mse", "at least 2"),
        ([3, 3], "r2", "differ"),
        ([0, 1, np.nan], "f1", "row 3"),
        ([0, 1, np.inf], "mae", "row 3"),
        (np.eye(3), "log_loss", "argmax"),
        (np.array(["a", "b"], object), "accuracy", "dtype=str"),
        ("y\ncat\ndog\n", "rmse", "row 1.*'cat'"),
        ("y\nyes\nno\nYes\nyes\n", "accuracy", "Row 3 has 'Yes'"),
        ("y\n1\n0\n1\n0\n?\n", "accuracy", "Row 5"),
        ("y\ncat\ndog\ncat\n---\n", "accuracy", "Row 4"),
        ("0\n1\n0\n1\n", "f1", "pandas"),
        ("153,2\n20,5\n99,1\n", "rmse", "decimal comma"),
        ("Pets\npet\n" + "cat\ndog\n" * 6, "accuracy", "title"),
        ("id,y\n1,0\n1,1\n", "f1", "repeat: '1'"),
        ("id,y,age\n1,0,2\n2,1,3\n", "f1", "'age'. Name the labels' column .* `target`"),
        ("id,y,Usage\n1,0,Public\n2,1,Test\n", "f1", "row 2 has 'Test'"),
        ("id,y,cluster\n1,0,a\n2,1,\n", "f1", "cluster column, but row 2"),
    ],
)
def test_a_mistake_is_reported_by_file_and_place(content, metric, cause):
    with pytest.raises(Refusal, match=f"^y_test: .*{cause}"):
        read(content, metric)


@pytest.mark.parametrize(
    ("metric", "classes", "cause"),
    [("f1", ["0", "2"], "row 2"), ("f1", ["1", "1.0"], "repeats"), ("mse", ["0", "1"], "Remove")],
)
def test_listed_classes_must_fit(metric, classes, cause):
    with pytest.raises(Refusal, match=cause):
        read([0, 1], metric, classes=classes)


def test_the_task_knows_the_names_of_its_columns():
    task = read("change,gene\n0.5,gA\n1.5,gB\n", "rmse").task
    assert (task.id_names, task.targets, task.ids) == (("gene",), ("change",), ("gA", "gB"))
    assert read('"","x"\n"1",0.5\n"2",1.5\n', "rmse").task.targets == ()
    assert read("id,dog,cat\n1,1,0\n2,0,1\n").task.targets == ()


def test_only_classes_from_the_rules_count_as_listed():
    assert read([0, 1], classes=["0", "1"]).task.classes_are_listed
    assert not read("id,dog,cat\n1,1,0\n2,0,1\n").task.classes_are_listed


def test_with_id_and_target_the_other_columns_are_ignored():
    table = "year,wind,damp,country,warmth\n2031,3,50,AAA,6\n2032,4,51,AAA,7\n"
    labels = read(table, "mae", id_names=["country", "year"], targets=["warmth", "damp"])
    assert labels.y.tolist() == [[6, 50], [7, 51]]
    assert (labels.task.shape, labels.task.ids) == ((2, 2), ("AAA\x1f2031", "AAA\x1f2032"))


def test_several_targets_share_one_list_of_classes():
    labels = read("a,b\nlow,mid\nhigh,low\n", "accuracy", targets=["a", "b"])
    assert (labels.task.classes, labels.y.tolist()) == (("high", "low", "mid"), [[1, 2], [0, 1]])


def test_an_array_has_several_targets_if_as_many_are_named():
    assert read([[1, 2], [3, 4], [5, 6]], "mae", targets=["a", "b"]).y.shape == (3, 2)


@pytest.mark.parametrize(
    ("content", "metric", "options", "cause"),
    [
        ("a,b\nlow,mid\nhigh,low\n", "log_loss", {"targets": "ab"}, "so two classes"),
        ("a,b\n1,2\n3,4\n", "mae", {"targets": "ac"}, "column 'c', which `target` names"),
        ("a,b\n1,2\n3,4\n", "mae", {"targets": "a", "id_names": "a"}, "twice"),
        ("a,b,c\n1,2,3\n1,2,4\n", "mae", {"id_names": "ab"}, "repeat: '1, 2'"),
        ([[1, 2], [3, 4], [5, 6]], "mae", {"targets": "abc"}, r"shape \(rows, 3\)"),
        ([1, 2], "mae", {"id_names": "a"}, "an array has no ids"),
        ("id,y,Weight\n1,0,2\n2,1,-1\n", "f1", {}, "row 2 has '-1'"),
        ("id,y,Weight\n1,0,\n2,1,inf\n", "f1", {}, "row 1 has ''"),
        ("id,y,Weight\n1,0,0\n2,1,1\n", "f1", {}, "at least 2 labels that count"),
        ("y,part\n" + "0,public\n1,private\n" * 3 + "1,pubilc\n", "f1", {}, "row 7 has 'pubilc'"),
        ("0,1\n1,0\n0,1\n", "log_loss", {}, "'0,1', could be .* pandas"),
    ],
)
def test_names_and_weights_must_fit(content, metric, options, cause):
    with pytest.raises(Refusal, match=cause):
        read(content, metric, **options)


def test_a_row_of_no_weight_is_ignored():
    rows = "1,2.5,3,Public\n2,,0,Public\n3,4.5,0.5,Private\n4,,,Ignored\n"
    labels = read("id,y,Weight,Usage\n" + rows, "mae")
    assert labels.weights.tolist() == [3, 1, 0.5, 1]
    assert labels.ignored.tolist() == [False, True, False, True]
    assert labels.public.tolist() == [True, False, False, False]


def test_a_column_of_public_and_private_is_usage():
    labels = read("id,pred,split\n1,1,public\n2,0,private\n3,0,Public\n")
    assert (labels.y.tolist(), labels.public.tolist()) == ([1, 0, 0], [True, False, True])


def test_the_only_column_beside_the_ids_is_the_labels_whatever_it_looks_like():
    assert read("id,school\n1,public\n2,private\n").task.classes == ("private", "public")
    fish = read("id,Weight\n1,240\n2,0\n", "rmse")
    assert (fish.y.tolist(), fish.weights) == ([240, 0], None)


@pytest.mark.parametrize("header", ["", "0 1 2\n"])
def test_one_hot_columns_need_no_names(header):
    labels = read(header + "0 1 0\n0 1 0\n1 0 0\n0 0 1\n")
    assert (labels.task.classes, labels.y.tolist()) == (("0", "1", "2"), [1, 1, 0, 2])


def test_listed_classes_name_one_hot_columns_that_have_no_header():
    assert read("0 1 0\n0 1 0\n1 0 0\n", classes=["oak", "ash", "elm"]).y.tolist() == [1, 1, 0]
