"""Names decide, and position is only for a file that has none."""

import gzip
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from scoring.read.tables import records
from tests.scoring.read.samples import parquet_of
from tests.scoring.read.tasks import IDS, P, Q, as_bytes, csv, notes, read, refusal, task_of, values

GENES = ("gA", "gB", "gC", "gD")
CHANGE = task_of("rmse", ids=GENES, id_names=("gene",), targets=("change",))
PRICES = task_of("rmse")
BINARY = task_of("log_loss", "01", ids=IDS, id_names=("id",), targets=("churn",))
ROCKS = task_of("accuracy", "123", targets=("Rock",))
TREES = task_of("log_loss", ("ash", "elm", "oak"))
ASH = [0.5, 0.25, 0.125, 0.25]
ELM = [0.25, 0.25, 0.125, 0.75]
OAK = [0.25, 0.5, 0.75, 0.0]
BY_TREE = np.column_stack([ASH, ELM, OAK]).tolist()


@pytest.mark.parametrize("name", ["gene", "Gene", "id", "symbol"])
def test_ids_are_found_wherever_they_stand(name):
    assert values({"change": P[::-1], name: GENES[::-1]}, CHANGE) == P


def test_ids_under_another_name_are_joined_with_a_note():
    assert "ids in the column 'symbol'" in notes({"guess": P, "symbol": GENES}, CHANGE)


def test_an_index_of_words_is_the_ids():
    assert values({"": GENES[::-1], "0": P[::-1]}, CHANGE) == P


def test_an_id_column_alone_is_no_prediction():
    task = replace(CHANGE, ids=IDS)
    assert "beside the ids" in refusal({"gene": IDS}, task)


@pytest.mark.parametrize("name", ["Rock", "rock", "prediction", "predicted_rock", "rf_pred"])
def test_a_test_table_with_a_prediction_added_is_read_by_name(name):
    table = {"": range(4), "Site": "NNSS", "Layer": [3, 3, 1, 2], name: [1, 2, 2, 3], "Dip": P}
    assert values(table, ROCKS) == [0, 1, 1, 2]
    assert "Ignored: 'Site', 'Layer', 'Dip'" in notes(table, ROCKS)


def test_a_feature_is_never_taken_for_want_of_a_name():
    assert "`prediction`" in refusal({"Layer": [3, 3, 1, 2], "mine": [1, 2, 2, 3]}, ROCKS)
    assert "`prediction`" in refusal({"rooms": [3, 3, 1, 1], "mine": ["$5"] * 4}, PRICES)


def test_two_columns_that_are_both_named_as_predictions_are_refused():
    assert "any of 'change', 'pred'" in refusal({"gene": GENES, "change": Q, "pred": P}, CHANGE)


def test_an_empty_target_and_an_interval_do_not_compete_with_the_prediction():
    table = {"gene": GENES, "change": [""] * 4, "pred_lower": Q, "pred": P}
    assert values(table, CHANGE) == P


def test_the_metric_chooses_between_a_probability_and_a_class():
    table = {"id": IDS, "prob": P, "class": [1, 0, 1, 0]}
    assert values(table, BINARY) == P
    assert values(table, replace(BINARY, metric=ROCKS.metric)) == [1, 0, 1, 0]


def test_a_named_class_is_not_preferred_to_an_unnamed_probability():
    table = {"id": IDS, "score": P, "churn": [1, 0, 1, 0]}
    assert "'churn' holds classes where probabilities are due" in refusal(table, BINARY)


def test_the_probability_of_whichever_class_was_predicted_is_refused():
    table = {"id": IDS, "prediction_label": [1, 0, 1, 0], "prediction_score": [0.6, 0.7, 0.8, 0.9]}
    assert "that of the predicted class" in refusal(table, BINARY)


def test_a_class_beside_a_probability_is_not_to_be_divided_by_their_sum():
    message = refusal("0.6,1\n0.25,0\n0.75,1\n0.125,0\n", task_of("log_loss", "01"))
    assert "divide" not in message and "only one column" in message


@pytest.mark.parametrize("name", [".pred_0", "prob_0", "p0", "P(y=0)", "churn_0", "prob_False"])
def test_a_lone_column_for_the_first_class_is_turned_round(name):
    assert values({"id": IDS, name: Q}, BINARY) == P
    assert "probability of '0'" in notes({"id": IDS, name: Q}, BINARY)


@pytest.mark.parametrize("name", ["0", "x", "V1", "p", "prob_1", "churn", "lambda.1se", "mine"])
def test_any_other_lone_column_is_for_the_last_class(name):
    prediction = read({"id": IDS, name: P}, BINARY)
    assert (prediction.values.tolist(), prediction.notes) == (P, ())


@pytest.mark.parametrize(
    "name", ["model_0", "s0", "prob_not_1", "a_" * 30 + "0", "not_churn", "p_0_vs_1"]
)
def test_a_name_that_could_mean_either_class_is_refused(name):
    assert "'prob_1' or 'prob_0'" in refusal({"id": IDS, name: P}, BINARY)


@pytest.mark.parametrize(
    ("classes", "name", "expected"),
    [
        (("no", "yes"), "rf_No", Q),
        (("not spam", "spam"), "prob.not.spam", Q),
        (("not spam", "spam"), "prob_spam", P),
        (("<=50K", ">50K"), "X..50K", Q),
        (("-1", "1"), "p_-1", Q),
        (("N", "Y"), "y_pred", P),
        (("1", "2"), "V1", P),
        (("1", "2"), ".pred_1", Q),
    ],
)
def test_a_class_is_recognised_in_a_name(classes, name, expected):
    assert values({name: P}, task_of("log_loss", classes)) == expected


@pytest.mark.parametrize(
    ("classes", "name"), [(("no", "yes"), "probno"), (("ash", "elm"), "treeash"), ("12", "1")]
)
def test_a_name_that_only_hints_at_the_first_class_is_refused(classes, name):
    assert "whichever it holds" in refusal({name: P}, task_of("log_loss", classes))


def test_a_class_inside_the_targets_name_says_nothing():
    task = task_of("log_loss", ("no", "yes"), targets=("no_show",))
    assert values({"pred_no_show": P}, task) == P


@pytest.mark.parametrize("content", [{"p": P}, np.array(P)])
def test_the_reply_names_the_class_unless_they_are_0_and_1(content):
    assert "probability of '2', not of '1'" in notes(content, task_of("log_loss", "12"))
    assert notes(content, task_of("log_loss", "01")) == ""


@pytest.mark.parametrize(
    "names", [("1", "0"), ("P(y=1)", "P(y=0)"), ("X1", "X0"), ("True", "False"), ("pos", "neg")]
)
def test_two_columns_go_by_their_names(names):
    table = dict(zip(names, (P, Q), strict=True))
    assert values(table, task_of("log_loss", "01")) == P
    assert f"{names[0]!r}, was used" in notes(table, task_of("log_loss", "01"))


def test_a_header_of_classes_fills_no_missing_row():
    assert "could name the classes" in refusal({"1": P[:3], "0": Q[:3]}, task_of("log_loss", "01"))


@pytest.mark.parametrize("form", ["{}", "Tree_{}", "{}_share", "P({})", "is{}", ".pred_{}"])
def test_classes_are_found_under_any_prefix_or_suffix(form):
    table = {form.format("oak"): OAK, "girth": P, form.format("ash"): ASH, form.format("elm"): ELM}
    assert values(table, TREES) == BY_TREE


def test_each_name_may_mention_its_class_in_its_own_way():
    assert values({"oak": OAK, "p_ash": ASH, "elm_prob": ELM}, TREES) == BY_TREE


def test_numbered_columns_go_by_position_with_a_note():
    table = {"p1": ASH, "p2": ELM, "p3": OAK}
    assert values(table, TREES) == BY_TREE
    assert "read as the classes 'ash', 'elm', 'oak'" in notes(table, TREES)


@pytest.mark.parametrize("names", [("oak", "ash", "other"), ("p3", "p1", "p2"), ("a", "b", "c")])
def test_other_names_are_not_read_by_position(names):
    assert "named after them" in refusal(dict(zip(names, (OAK, ASH, ELM), strict=True)), TREES)


@pytest.mark.parametrize(
    "features", [{"x0": P, "x1": P}, {"sex_0": [1, 0, 0, 1], "sex_1": [0, 1, 1, 0]}]
)
def test_features_that_end_as_the_classes_do_are_no_probabilities(features):
    assert values({"id": IDS, **features, "churn": P}, BINARY) == P
    assert "`prediction`" in refusal({"id": IDS, **features, "mine": P}, BINARY)


def test_ids_that_the_labels_lack_may_come_in_any_order_with_a_note():
    table = {"subject_id": [820, 82, 490, 658], "score": P}
    assert values(table, PRICES) == P
    assert "labels have no ids" in notes(table, PRICES)


@pytest.mark.parametrize(
    "table",
    [
        {"": [2, 0, 1, 3], "p": P},
        {"id": [103, 101, 102, 104], "p": P},
        {"pred": P, "row": [3, 1, 2, 4]},
        {"": [2, 0, 1, 3], "subject_id": [82, 490, 658, 820], "p": P},
    ],
)
def test_shuffled_row_numbers_are_not_read_by_position(table):
    assert "the order that the test file has them in, sorted or not" in refusal(table, PRICES)


@pytest.mark.parametrize("delimiter", ", \t;")
def test_one_row_is_read_as_a_column(delimiter):
    long = np.linspace(0, 1, 30_000).tolist()
    text = delimiter.join(map(str, long)) + "\n"
    assert values(text, task_of("log_loss", "01", len(long))) == long


KEYS = ("AAA\x1f2031", "AAA\x1f2032", "BBB\x1f2031", "BBB\x1f2032")
CASES = task_of("rmse", ids=KEYS, id_names=("country", "year"), targets=("cases",))


def test_each_part_of_an_id_is_found_by_name_and_respelled():
    years = ["2032.0", "2031.0", "2032.0", "2031.0"]
    table = {"year": years, "cases": P[::-1], "Country": ["BBB", "BBB", "AAA", "AAA"]}
    assert values(table, CASES) == P


def test_faults_in_several_id_columns_are_shown_readably():
    table = {"country": ["AAA", "AAA", "BBB", "CCC"], "year": [2031, 2032] * 2, "cases": P}
    assert "1 id missing ('BBB, 2032')" in refusal(table, CASES)
    del table["year"]
    assert "lacks 'year'" in refusal(table, CASES)


def test_before_there_are_labels_ids_may_come_in_any_order_but_only_once():
    task = task_of("rmse", id_names=("id",))
    assert "once the labels are there" in notes({"id": [3, 1, 2, 4], "p": P}, task)
    assert "repeat: '3'" in refusal({"id": [3, 1, 3, 4], "p": P}, task)


WEATHER = task_of("mae", ids=IDS, id_names=("ID",), targets=("warmth", "damp"))
BOTH = np.column_stack([P, Q]).tolist()


@pytest.mark.parametrize(
    "content",
    [
        {"damp": Q[::-1], "ID": IDS[::-1], "wind": P, "warmth": P[::-1]},
        {"ID": IDS, "pred_damp": Q, "pred_warmth": P},
        {"ID": IDS, "0": P, "1": Q},
        "".join(f"{p},{q}\n" for p, q in BOTH),
        np.array(BOTH),
    ],
)
def test_several_targets_go_by_name_or_with_no_names_by_position(content):
    assert values(content, WEATHER) == BOTH


@pytest.mark.parametrize("names", [("damp", "heat"), ("a", "b")])
def test_several_targets_under_other_names_are_refused(names):
    table = dict(zip(names, (Q, P), strict=True))
    assert "Name each column after its target" in refusal(table, WEATHER)


def test_several_targets_have_a_probability_or_a_class_each():
    chances = task_of("log_loss", "01", targets=("rain", "hail"))
    assert values({"hail": P, "rain": P}, chances) == [[p, p] for p in P]
    assert "probability of '1'" in refusal({"hail_0": P, "rain_0": P}, chances)
    answers = task_of("accuracy", ("no", "yes"), 2, targets=("rain", "hail"))
    assert values({"hail": ["no", "no"], "rain": ["yes", "no"]}, answers) == [[1, 0], [0, 0]]


def test_a_frame_and_a_packed_file_are_bound_in_the_same_way():
    table = {"change": P[::-1], "length": Q, "gene": list(GENES[::-1])}
    assert values(parquet_of(table), CHANGE) == P
    assert values(gzip.compress(csv(table).encode()), CHANGE) == P


def test_only_the_file_itself_is_verbatim():
    saved = as_bytes(np.array(P))
    assert read(saved, PRICES).verbatim
    assert not read(gzip.compress(saved), PRICES).verbatim


def pixels(rows, name):
    header = ",".join(f"pixel{i}" for i in range(784))
    return f"{header},{name}\n" + "".join(f"{'0,17,' * 392}{row % 10}\n" for row in range(rows))


def test_of_a_wide_table_only_the_columns_that_are_needed_are_kept():
    data = pixels(1500, "digit").encode()
    task = task_of("accuracy", "0123456789", 1500, targets=("digit",), table_room=len(data))
    tracemalloc.start()
    try:
        found = values(data, task)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert found == [row % 10 for row in range(1500)]
    assert peak < 4 * len(data)


def test_a_wide_table_still_has_its_rows_checked_and_a_limit(monkeypatch):
    task = task_of("accuracy", "0123456789", 50, targets=("digit",), table_room=10**6)
    assert "line 52 has another number" in refusal(pixels(50, "digit") + "0," * 785 + "1\n", task)
    monkeypatch.setattr(records, "MAX_PASSED_CELLS", 1000)
    assert "at most 1,000 cells" in refusal(pixels(50, "digit"), task)
