import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.metrics import METRICS
from scoring.read.predictions import read_prediction
from scoring.refusal import Refusal
from scoring.task import Task

BINARY = Task(METRICS["log_loss"], 4, ("0", "1"), train_rows=6)
WITH_IDS = replace(BINARY, ids=("11", "12", "13", "14"))
PETS = Task(METRICS["log_loss"], 4, ("cat", "dog", "emu"))
WORDS = replace(PETS, metric=METRICS["accuracy"])
DIGITS = Task(METRICS["accuracy"], 4, ("0", "2", "10"))
PRICES = Task(METRICS["rmse"], 4)

P = np.array([0.5, 0.25, 0.75, 0.125])
BOTH = np.column_stack([1 - P, P])
THREE = np.column_stack([P / 4, 3 * P / 4, 1 - P])


def read(content, task=BINARY):
    if isinstance(content, str):
        return read_prediction(content.encode(), "pred_otter.npy", task)
    file = io.BytesIO()
    np.save(file, content)
    return read_prediction(file.getvalue(), "pred_otter.csv", task)  # the name does not decide


def savetxt(array, **options):
    file = io.StringIO()
    np.savetxt(file, array, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(P, P.astype(">f4"), P.astype("f2"), P[:, None], P[None]),
        *(savetxt(P), savetxt(P, header="p")),
        *(pd.Series(P).to_csv(), pd.Series(P).to_csv(index=False)),
        pd.Series(P).to_csv(header=False),
        pd.Series(P).to_csv(sep=";", decimal=","),
        pd.Series(P).to_csv(sep=";", decimal=",", index=False),
        pd.Series(P).to_csv(decimal=",", index=False),
        pd.Series(P, index=[3, 8, 9, 20], name="p").reset_index().to_csv(),
        '"","x"\n"1",0.5\n"2",0.25\n"3",0.75\n"4",0.125\n',
        "Predictions\np\n0.5\n0.25\n0.75\n0.125\n",
    ],
)
def test_ordinary_files_give_the_same_probabilities_and_no_note(content):
    prediction = read(content)
    assert prediction.values.dtype == np.float64
    assert prediction.values.tolist() == P.tolist()
    assert prediction.notes == ()


@pytest.mark.parametrize(
    "content",
    [
        *(BOTH, np.asfortranarray(BOTH), savetxt(BOTH), savetxt(BOTH, delimiter=",")),
        *(pd.DataFrame(BOTH).to_csv(), pd.DataFrame(BOTH).to_csv(index=False)),
    ],
)
def test_both_columns_of_predict_proba_give_the_positive_one_with_a_note(content):
    prediction = read(content)
    assert prediction.values.tolist() == P.tolist()
    assert "column 1" in prediction.notes[0]


def test_only_zeros_and_ones_are_scored_with_a_note():
    prediction = read(np.array([True, False, True, True]))
    assert prediction.values.tolist() == [1, 0, 1, 1]
    assert "predict_proba" in prediction.notes[0]


def test_rounding_past_the_ends_is_clipped():
    assert read([-1e-6, 1 + 1e-6, 0.5, 0.5]).values.tolist() == [0, 1, 0.5, 0.5]


@pytest.mark.parametrize(
    "text",
    [
        "id,p\n14,0.125\n11,0.5\n13,0.75\n12,0.25\n",
        "p,ID\n0.125,14\n0.5,11\n0.75,13\n0.25,12\n",
        "customer,p\n14.0,0.125\n11.0,0.5\n13.0,0.75\n12.0,0.25\n",
        "14,0.125\n11,0.5\n13,0.75\n12,0.25\n",
        ",id,p\n3,14,0.125\n0,11,0.5\n2,13,0.75\n1,12,0.25\n",
        "id,p,Remarks\n14,0.125,\n11,0.5,checked\n13,0.75,\n12,0.25,\n",
    ],
)
def test_rows_are_joined_by_id(text):
    assert read(text, WITH_IDS).values.tolist() == P.tolist()


@pytest.mark.parametrize("content", [savetxt(P), pd.Series(P).to_csv(header=False)])
def test_a_table_without_ids_is_read_by_position_with_a_note(content):
    prediction = read(content, WITH_IDS)
    assert prediction.values.tolist() == P.tolist()
    assert "position" in prediction.notes[0]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.permutations(range(4)), st.permutations(PETS.classes), st.sampled_from(",;\t"))
def test_the_order_of_rows_and_of_named_classes_does_not_matter(rows, classes, delimiter):
    frame = pd.DataFrame(THREE, pd.Index(WITH_IDS.ids, name="id"), PETS.classes)
    text = frame.iloc[rows][classes].to_csv(sep=delimiter)
    assert read(text, replace(PETS, ids=WITH_IDS.ids)).values.tolist() == THREE.tolist()


@pytest.mark.parametrize("thirds", [np.float16(1 / 3), np.float32(1 / 3), 0.333, 0.33])
def test_rounded_rows_are_made_to_sum_to_one(thirds):
    np.testing.assert_allclose(read(np.full((4, 3), thirds), PETS).values, 1 / 3, rtol=1e-15)


@pytest.mark.parametrize(
    ("content", "task"),
    [
        (["emu", "cat", "dog", "cat"], WORDS),
        ("emu\ncat\ndog\ncat\n", WORDS),
        ("0\nEmu\ncat\ndog\ncat\n", WORDS),
        ("Pets\npet\nemu\ncat\ndog\ncat\n", WORDS),
        ('"","x"\n"1","emu"\n"2","cat"\n"3","dog"\n"4","cat"\n', WORDS),
        ([10, 0, 2, 0], DIGITS),
        (savetxt([10, 0, 2, 0]), DIGITS),
        ("0\n10\n0\n2\n0\n", DIGITS),
        ("0,10\n1,0\n2,2\n3,0\n", DIGITS),
    ],
)
def test_classes_become_their_indices(content, task):
    assert read(content, task).values.tolist() == [2, 0, 1, 0]


def test_a_first_zero_among_whole_numbers_is_a_prediction_with_a_note():
    prediction = read("0\n10\n2\n0\n", DIGITS)
    assert prediction.values.tolist() == [0, 2, 1, 0]
    assert "first line" in prediction.notes[0]


def test_pandas_header_fills_no_missing_row_of_whole_prices():
    with pytest.raises(Refusal, match="how pandas writes a header"):
        read_prediction(b"0\n250000\n310000\n", "pred_a.csv", Task(METRICS["mse"], rows=3))


def test_a_regression_takes_any_finite_numbers():
    assert read("y\n-3\n1e100\n2.5\n0\n", PRICES).values.tolist() == [-3, 1e100, 2.5, 0]


@pytest.mark.parametrize(
    ("content", "task", "code", "cause"),
    [
        ([0.5, -2, 3, 0.1], BINARY, "out_of_range", r"2 rows, first at index 1.*-2 to 3.*logits"),
        (P * 100, BINARY, "out_of_range", "percentages"),
        ([0.5, 1.002, 0, 0], BINARY, "out_of_range", "1.002"),
        ([0.5, 0.5, np.nan, np.inf], BINARY, "not_finite", "2 rows, first at index 2"),
        (pd.Series([0.5, np.nan, 0, 0]).to_csv(index=False), BINARY, "not_finite", "index 1"),
        ("id,p\n14,\n11,0.5\n13,0.7\n12,0.2\n", WITH_IDS, "not_finite", "row 1"),
        (P[:3], BINARY, "wrong_length", "Expected 4 .* got 3"),
        (np.zeros(0), BINARY, "wrong_length", "got 0"),
        (np.zeros(6), BINARY, "wrong_length", "training set"),
        (pd.Series(P[:3]).to_csv(index=False), BINARY, "wrong_length", "pandas"),
        (0.5, BINARY, "wrong_shape", r"got \(\)"),
        (THREE, BINARY, "wrong_shape", r"\(4, 3\)"),
        (THREE.T, PETS, "wrong_shape", "swapped"),
        (P, PETS, "wrong_shape", "'cat', 'dog', 'emu'"),
        (THREE, WORDS, "wrong_shape", "classes are due"),
        (np.ones((4, 3)), PETS, "out_of_range", "sum to 1"),
        (np.full((4, 2), 0.4), BINARY, "out_of_range", "sum to 1"),
        (P.astype(str), BINARY, "unreadable_file", "strings"),
        (P, DIGITS, "out_of_range", "not predict_proba"),
        (savetxt(P), DIGITS, "out_of_range", "not predict_proba"),
        ([0, 1, 2, 2], DIGITS, "out_of_range", "index 1.*'1'"),
        ([0, 1, 2, 2], WORDS, "out_of_range", "encoded"),
        ("pet\ncat\nfox\nfox\ndog\n", WORDS, "out_of_range", "'fox'"),
        ([1, 2, -1e101, 4], PRICES, "out_of_range", "index 2"),
        ("p\n0.5\n25%\n0.5\n0.5\n", BINARY, "unreadable_file", "row 2.*25%"),
        ("id\n11\n12\n13\n14\n", PRICES, "wrong_shape", "beside the ids"),
        (pd.Series(P, [2, 0, 1, 3]).to_csv(), BINARY, "wrong_shape", "out of order"),
        (pd.Series(P, [14, 11, 12, 13]).to_csv(), WITH_IDS, "wrong_shape", "Name it id"),
        ("id,p\n11,0\n12,0\n13,0\n", WITH_IDS, "wrong_length", r"1 id missing \('14'\)"),
        ("id,p\n11,0\n12,0\n12,0\n99,0\n", WITH_IDS, "wrong_shape", r"'99'.*repeated \('12'\)"),
        ("model_0\n.1\n.2\n.3\n.4\n", BINARY, "wrong_shape", "could mean that of '0'"),
        (np.zeros(10_000), BINARY, "too_large", "80,128"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(content, task, code, cause):
    with pytest.raises(Refusal, match=cause) as caught:
        read(content, task)
    assert caught.value.code == code


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from([*'\n\n\n,;\t" 01', "0.5", "id", "cat", "nan"])).map("".join),
    st.sampled_from([BINARY, WITH_IDS, PETS, WORDS, DIGITS, PRICES]),
)
def test_any_text_is_refused_or_gives_finite_values(text, task):
    try:
        values = read(text, task).values
    except Refusal:
        return
    assert len(values) == 4 and np.isfinite(values).all()


@pytest.mark.parametrize(
    ("rows", "ids"),
    [
        ("11,25\n25,30\n13,7\n40,9\n", ("11", "25", "13", "40")),
        ("40,9\n11,25\n25,30\n13,7\n", ("11", "25", "13", "40")),
        ("2,25\n1,30\n0,7\n3,9\n", None),
    ],
)
def test_ids_below_a_bare_title_are_not_read_as_numbers_with_decimal_commas(rows, ids):
    with pytest.raises(Refusal, match="an id and a prediction, or one number"):
        read(f"Our prices\n{rows}", replace(PRICES, ids=ids))


def test_decimal_commas_are_read_where_the_whole_parts_are_not_the_ids():
    task = replace(PRICES, ids=("11", "25", "13", "40"))
    assert read("price\n11,25\n25,5\n13,75\n41,5\n", task).values.tolist() == [
        11.25,
        25.5,
        13.75,
        41.5,
    ]
