import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.read.cells import canonical, numbers
from scoring.refusal import Refusal


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(), max_size=5), st.sampled_from(["{!r}", "{:.18e}"]))
def test_numbers_are_read_exactly_with_points_or_commas(values, form):
    cells = [form.format(value) for value in values]
    np.testing.assert_array_equal(numbers(cells), values)
    np.testing.assert_array_equal(numbers([cell.replace(".", ",") for cell in cells], ";"), values)


def test_gaps_are_nan_and_truth_values_are_numbers():
    found = numbers(["", "NA", "TRUE", "False", "−2"])
    np.testing.assert_array_equal(found, [np.nan, np.nan, 1, 0, -2])


@pytest.mark.parametrize("cells", [["12", "1,234"], ["1.5", "2,5"]])
def test_a_comma_that_could_mark_thousands_is_refused(cells):
    with pytest.raises(Refusal, match=r"row 2.*thousands"):
        numbers(cells)


def test_each_class_has_one_spelling():
    assert {canonical(cell) for cell in ["1", "1.0", "01", "1e0", "1,0", "True"]} == {"1"}
    assert canonical("9007199254740993") == "9007199254740993"
    assert canonical("e\u0301meu") == "émeu"
