from hypothesis import given
from hypothesis import strategies as st

from server.display.scales import Scale, around, usual


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_any_values_get_a_scale_with_a_few_ticks_on_it(values):
    scale = around(values)
    assert all(0 <= scale.at(value) <= 100 for value in values)
    assert 1 <= len(scale.ticks()) <= 7


def test_ticks_are_round_and_line_up():
    assert [text for _, text in Scale(0.53, 0.71).ticks()] == ["0.55", "0.60", "0.65", "0.70"]
    assert Scale(0, 1).ticks()[-1] == (100, "1.0")


def test_only_far_outliers_are_left_out():
    assert usual([0.58, 0.59, 0.6, 0.61, 0.62, 0.69, 17.9, 0.6]) == (0.58, 0.69)
    assert usual([0.5, 17.9]) == (0.5, 17.9)
