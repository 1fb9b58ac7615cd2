import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.refusal import Refusal
from server.web.admin.typed_values import read_arguments, read_names, write_arguments, write_names

TEXT = st.text(" ,\"'[]{}\\=#\n\t\xa0a1é", max_size=6)
SCALARS = st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(TEXT, min_size=1, max_size=4))
def test_names_are_read_as_they_were_written_on_one_line(names):
    text = write_names(names)
    assert read_names(text) == names and "\n" not in text


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(TEXT, SCALARS | st.lists(SCALARS, max_size=3), max_size=3))
def test_arguments_are_read_as_they_were_written(arguments):
    assert repr(read_arguments(write_arguments(arguments))) == repr(arguments)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("country,year", ["country", "year"]),
        (' sale  price , "no, never",\n', ["sale price", "no, never"]),
        ('["a, b", "c"]', ["a, b", "c"]),
        ('[x], 5" disk', ["[x]", '5" disk']),
        ("", []),
    ],
)
def test_names_as_people_type_them(text, names):
    assert read_names(text) == names


@pytest.mark.parametrize(
    "text",
    [
        'k = 5, average = "macro"',
        "k=5,average='macro',",
        '{k = 5, average = "macro"}',
        'k = 5\r\naverage = "macro"',
    ],
)
def test_arguments_as_people_type_them(text):
    assert read_arguments(text) == {"k": 5, "average": "macro"}


@pytest.mark.parametrize(
    "text", ["0.2", "average = macro", "a = True", '{"k": 5}', "{}\nb = 1", "a = " + "[" * 9999]
)
def test_other_arguments_are_refused_with_an_example(text):
    with pytest.raises(Refusal, match=r"alpha = 0\.2"):
        read_arguments(text)
