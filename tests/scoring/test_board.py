import pytest

from scoring.board import places, shown


@pytest.mark.parametrize(
    ("score", "seen"),
    [(0.587914999, 0.58791), (123456.7, 123460), (-0.000123456, -0.00012346), (4e200, 4e200)],
)
def test_a_shown_score_has_five_significant_digits(score, seen):
    assert shown(score) == seen


def test_equal_scores_share_a_rank_and_the_earlier_comes_first():
    assert places([0.5, 0.7, 0.3, 0.5], higher_is_better=False) == [(2, 1), (0, 2), (3, 2), (1, 4)]


def test_the_earlier_comes_first_when_higher_is_better_too():
    assert places([0.5, 0.7, 0.3, 0.5], higher_is_better=True) == [(1, 1), (0, 2), (3, 2), (2, 4)]


def test_nobody_gets_no_places():
    assert places([], higher_is_better=False) == []
