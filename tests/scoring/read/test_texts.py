import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.read.labels import read_labels
from scoring.refusal import Refusal
from tests.scoring.read.tasks import IDS, TEXT, as_bytes, notes, read, refusal, task_of, values

PLAIN = task_of(TEXT)
WITH_IDS = task_of(TEXT, ids=IDS, id_names=("id",), targets=("reply",))
ODD = ["NA", "007", "", 'a, "b"\n,\nc']


def labels(content, **options):
    return read_labels(as_bytes(content), "y_test.csv", TEXT, **options)


@pytest.mark.parametrize(
    "content",
    [
        pd.DataFrame({"id": IDS, "reply": ODD}).iloc[::-1].to_csv(index=False),
        pd.DataFrame({"reply": ODD, "question": ODD[::-1], "id": IDS}).to_csv(sep=";"),
        pd.Series(ODD, IDS).iloc[::-1].to_csv(header=False),
        pd.Series(ODD).to_csv(),
        pd.Series(ODD).to_csv(index=False),
        pd.Series(ODD).to_csv(index=False, header=False),
        np.array(ODD),
    ],
)
def test_texts_stay_as_written(content):
    prediction = read(content, WITH_IDS)
    assert prediction.values.tolist() == ODD
    assert prediction.values.dtype == object and not prediction.verbatim


@pytest.mark.parametrize(
    "lines",
    [
        ["1 2 3", "4 5 6", "1 2 3", "9 8 7"],
        ["Paris, France", "Rome", 'the "old" one', "1,5"],
        ["a", "", "c", ""],
        ["0", "1.0", "True", "1e3"],
    ],
)
@pytest.mark.parametrize("header", [[], ["prediction"]])
def test_plain_lines_are_one_text_each(lines, header):
    assert values("\n".join([*header, *lines]) + "\n", PLAIN) == lines


def test_the_reply_says_that_there_was_no_header():
    assert "first line, 'a', was read as a prediction" in notes("a\nb\nc\nd\n", PLAIN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("q7,a\nq2,b\nq9,c\nq4,d\n", "one text or several columns"),
        ("x\n1 a\n2 b\n3 c\n4 d\n", "one text or several columns"),
        ('"x"\n"1" "a"\n"2" "b"\n"3" "c"\n"4" "d"\n', "quoted otherwise"),
        ("mine\na\nb\nc\nd\n", "change it to `prediction`"),
        ("prediction\na\nb\nc\n", "got 3"),
        ("id,prediction\n1,a\n2,b, c\n3,d\n4,e\n", "line 3 has another number"),
        ('id,prediction\n1,a\n2,"b\n3,d\n4,e\n', "quotes in pairs"),
        ("mine,question\na,e\nb,f\nc,g\nd,h\n", "several columns"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(text, cause):
    assert cause in refusal(text, PLAIN)


def test_an_array_of_numbers_is_text_only_if_they_are_integers():
    assert values(np.array([1, 20, 3, 4]), PLAIN) == ["1", "20", "3", "4"]
    assert "astype(str)" in refusal(np.array([1.0, 20, 3, 4]), PLAIN)


def test_labels_are_texts_too():
    found = labels(pd.DataFrame({"id": IDS, "reply": ODD, "Usage": "Public"}).to_csv(index=False))
    assert found.y.tolist() == ODD
    assert (found.task.ids, found.task.targets, found.task.classes) == (IDS, ("reply",), ())
    assert labels("id,reply,\n1,a,\n2,,\n").y.tolist() == ["a", ""]
    assert labels(np.array(ODD)).y.tolist() == ODD


def test_several_targets_of_text():
    table = "id,city,land\n1,Oslo,NO\n2,,NA\n"
    found = labels(table, targets=("land", "city"))
    assert found.y.tolist() == values(table, found.task) == [["NO", "Oslo"], ["NA", ""]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Oslo\nRome\nBern\n", "could be a header or a text"),
        ("answer\nOslo\n\nBern\n", "Line 3 is empty"),
        ("answer,question\nOslo,a\nBern,b\n", "the ids or the texts"),
    ],
)
def test_unclear_labels_are_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        labels(text)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.text('a1 ,;\t"\né', max_size=6).map(str.strip), min_size=4, max_size=4),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_what_the_csv_module_writes_with_ids_is_read_back(cells, delimiter, has_header):
    file = io.StringIO()
    rows = [("id", "reply")] * has_header + list(zip(IDS, cells, strict=True))
    csv.writer(file, delimiter=delimiter).writerows(rows)
    assert values(file.getvalue(), WITH_IDS) == cells
