import numpy as np
import pytest

from scoring.intervals import DRAWS, compare, percentiles, resamples
from scoring.parts import whole
from tests.scoring.examples import labelled


def ranks(losses, resampled, units=10**9):
    best, worst = compare(np.array(losses, dtype=float), resampled, units).rank_intervals()
    return list(zip(best.tolist(), worst.tolist(), strict=True))


def noise(groups, seed=0):
    return np.random.default_rng(seed).normal(size=(groups, DRAWS))


def test_a_resample_draws_as_many_clusters_as_there_are_and_draws_them_whole():
    part = whole(labelled("mae", np.arange(20), clusters=np.arange(20) // 2))
    table, units = resamples(part).spelled_out()
    counts = table[:, units].T
    assert counts.shape == (20, DRAWS)
    assert (counts[::2] == counts[1::2]).all()
    assert (counts.sum(axis=0) == 20).all()
    assert (counts == 0).mean() == pytest.approx(0.9**10, abs=0.01)


@pytest.mark.parametrize("rows", [500, 2500, 50_000])
def test_a_resampled_mean_has_the_textbook_standard_error_however_rows_are_bundled(rows):
    y = np.sort(np.random.default_rng(0).exponential(size=rows))
    means = resamples(whole(labelled("mae", y))).mean(y[None])
    assert means.std() == pytest.approx(y.std() / np.sqrt(rows), rel=0.08)


def test_percentiles_cut_the_same_from_each_end():
    low, high = percentiles(np.arange(1000.0, 0, -1)[None], units=1000)
    assert (low.item(), high.item()) == (25, 976)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_rank_intervals_match_the_method_written_out_plainly(scale):
    rng = np.random.default_rng(1)
    losses = rng.uniform(0, 30, 40)
    resampled = losses[:, None] + 5 * noise(1, seed=2) + rng.uniform(0.2, 2, (40, 1)) * noise(40)
    expected = []
    for j in range(40):
        differences = np.delete(resampled[j] - resampled, j, axis=0)
        errors = differences.std(axis=1)
        largest = (np.abs(differences.T - differences.mean(axis=1)) / errors).max(axis=1)
        critical = np.quantile(largest, 0.95, method="higher")
        gaps = np.delete(losses[j] - losses, j) / errors
        expected.append((1 + sum(gaps > critical), 40 - sum(gaps < -critical)))
    assert ranks(losses * scale, resampled * scale) == expected


def test_pairing_tells_apart_groups_whose_own_intervals_overlap():
    assert ranks([0, 0.1], noise(1, seed=1) + 0.01 * noise(2)) == [(1, 1), (2, 2)]


def test_equal_shown_scores_are_never_told_apart():
    resampled = np.array([[0.5], [0.500001]]) + 1e-12 * noise(2)
    assert ranks([0.5, 0.5], resampled) == [(1, 2), (1, 2)]


def test_a_copy_that_differs_by_rounding_error_changes_nobodys_certainty():
    a, b, dust = noise(3)
    assert ranks([0, 3, 0], np.array([a, b + 3, a + 1e-15 * dust])) == [(1, 2), (3, 3), (1, 2)]


def test_one_enormous_score_does_not_blur_the_others():
    resampled = np.array([[0], [1], [1e200]]) + np.array([[0.01], [0.01], [1e198]]) * noise(3)
    assert ranks([0, 1, 1e200], resampled) == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize(
    ("gap", "units", "told_apart"),
    [(3.5, 1000, True), (3.5, 6, False), (5, 6, True), (99, 5, False)],
)
def test_few_units_need_a_wider_gap(gap, units, told_apart):
    assert (ranks([0, gap], noise(2), units) == [(1, 1), (2, 2)]) is told_apart


def test_percentiles_reach_further_with_few_units():
    # Student's t with 9 degrees of freedom and the factor sqrt(10 / 9) leave 0.86% in each tail.
    low, high = percentiles(np.arange(1000.0, 0, -1)[None], units=10)
    assert (low.item(), high.item()) == (9, 992)
