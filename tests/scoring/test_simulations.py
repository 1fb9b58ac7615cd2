"""Quick versions of the simulations whose full figures stand in docs/methods.md."""

import pytest

from tests.scoring.simulations import FIELDS, climb, rank_coverage, real_improvement, staircase


@pytest.mark.parametrize("name", ["log_loss", "f1"])
@pytest.mark.parametrize("field", ["near-tied", "well spread"])
def test_rank_intervals_cover_each_true_rank(name, field):
    assert rank_coverage(name, FIELDS[field], rows=400, trials=100).worst >= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("name", ["log_loss", "f1"])
def test_rank_intervals_cover_near_ties_when_rows_are_bundled(name):
    assert rank_coverage(name, FIELDS["near-tied"], rows=5000, trials=300).worst >= 0.93


@pytest.mark.parametrize("name", ["log_loss", "f1"])
def test_clearly_different_groups_get_exact_ranks(name):
    assert rank_coverage(name, FIELDS["clearly different"], rows=10_000, trials=5).exact == 1


@pytest.mark.parametrize("name", ["log_loss", "f1"])
def test_a_climber_gains_under_a_quarter_as_much_on_the_ladder(name):
    plain, ladder = (climb(name, size=0.05, ladder=on, trials=10) for on in (False, True))
    assert ladder.public < plain.public / 4
    assert ladder.overfit < plain.overfit / 4


@pytest.mark.parametrize("name", ["log_loss", "f1", "roc_auc"])
def test_a_real_improvement_gets_through_the_ladder(name):
    share, _ = real_improvement(name, trials=30)
    assert share >= 0.9


@pytest.mark.parametrize(
    ("wild", "clusters"), [("none", None), ("some", None), ("by chance", None), ("some", 8)]
)
def test_rank_intervals_cover_heavy_tails_and_wild_values(wild, clusters):
    found = rank_coverage("mse", FIELDS["near-tied"], 400, 100, wild=wild, clusters=clusters)
    assert found.worst >= 0.93


@pytest.mark.parametrize("name", ["log_loss", "mse", "mae"])
def test_a_small_real_improvement_gets_past_a_wild_value(name):
    share, _ = real_improvement(name, trials=30, share=0.95, planted=True)
    assert share >= 0.9


def test_a_planted_value_does_not_help_a_climber():
    plain = climb("mse", size=0.05, ladder=False, trials=5)
    assert climb("mse", size=0.05, ladder=True, trials=5, planted=True).overfit < plain.overfit / 4


@pytest.mark.parametrize("name", ["mse", "mae"])
def test_shrinking_a_planted_value_gives_few_releases(name):
    assert staircase(name, rows=1, factor=2, trials=10) <= 4
