"""Wild predictions neither hold the Ladder nor earn a star."""

from itertools import permutations

import numpy as np
import pytest

from scoring.judging import judge
from scoring.ladder import released
from scoring.measuring import Contender
from scoring.parts import whole
from tests.scoring.examples import draw_labels, labelled, predict

REGRESSION = ["mse", "rmse", "mae", "r2"]
regression = pytest.mark.parametrize("name", REGRESSION)


def example(name, rows=1000, clusters=None, seed=0):
    rng = np.random.default_rng(seed)
    cluster = None if clusters is None else np.arange(rows) % clusters
    labels = draw_labels(name, 0 if name in REGRESSION else 2, rows, rng, clusters=cluster)
    return labels, whole(labels), rng


def spoiled(labels, values, size, rows=(0,)):
    """For probabilities, a wild value is a confident miss."""
    values = values.copy()
    rows = list(rows)
    values[rows] = size if labels.task.metric.takes == "values" else 1 - labels.y[rows]
    return values


def judged(part, predictions, baselines=()):
    groups = [Contender(str(i), p.view) for i, p in enumerate(predictions)]
    return judge(part, groups, [Contender("baseline", p.view) for p in baselines])


def entry_of(results, index):
    return next(entry for entry in results.entries if entry.codename == str(index))


def assert_consistent(results, part):
    sign = -1 if part.metric.higher_is_better else 1
    ends = {e: sorted([sign * e.score_low, sign * e.score_high]) for e in results.entries}
    for entry, (low, high) in ends.items():
        assert low <= sign * entry.score <= high
        assert entry.rank_low <= entry.rank <= entry.rank_high
        assert entry.rank_low > sum(other[1] < low for other in ends.values())
        if entry.rank == 1:
            assert entry.rank_high <= len(ends) - sum(other[0] > high for other in ends.values())
        assert entry.tied_with_first == (entry.rank_low == 1)
        for difference in results.differences[entry.codename]:
            assert difference.low <= difference.value <= difference.high
            if difference.kind == "winner" and entry.tied_with_first:
                assert difference.low <= 0 <= difference.high


@regression
@pytest.mark.parametrize("size", [30, 999, -1e6, 1e100])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("clusters", [None, 12])
def test_a_model_that_is_better_on_the_other_rows_is_released(name, size, count, clusters):
    labels, part, rng = example(name, clusters=clusters)
    errors = rng.normal(size=1000)
    first = spoiled(labels, labels.y + errors, size, range(count))
    assert released(part, labels.y + 0.95 * errors, first)
    assert released(part, labels.y, first)
    assert not released(part, first, labels.y + errors)


@regression
def test_many_wild_values_of_very_different_sizes_do_not_hold_the_ladder(name):
    labels, part, rng = example(name)
    first = spoiled(labels, predict(labels, 1, rng), 10.0 ** np.arange(2, 90), range(88))
    assert released(part, predict(labels, 0.5, rng), first)


@regression
@pytest.mark.parametrize("clusters", [2, 5])
def test_the_labels_are_released_with_very_few_clusters_too(name, clusters):
    labels, part, rng = example(name, clusters=clusters)
    assert released(part, labels.y, spoiled(labels, predict(labels, 1, rng), 999))


@pytest.mark.parametrize("name", ["log_loss", "brier"])
def test_a_confident_miss_does_not_hide_a_small_clear_gain(name):
    labels, part, rng = example(name)
    old = predict(labels, 1, rng)
    assert released(part, old + 1e-4 * (labels.y - old), spoiled(labels, old, None))


@regression
def test_the_same_model_is_released_once_its_wild_value_is_repaired(name):
    labels, part, rng = example(name)
    model = predict(labels, 1, rng)
    assert released(part, model, spoiled(labels, model, 999))


@regression
def test_shrinking_a_planted_value_or_removing_one_of_several_is_not_released(name):
    labels, part, rng = example(name)
    model = predict(labels, 1, rng)
    assert not released(part, spoiled(labels, model, 1e4), spoiled(labels, model, 1e9))
    for count in (2, 3, 50):
        fewer = spoiled(labels, model, 1e4, range(count - 1))
        assert not released(part, fewer, spoiled(labels, model, 1e4, range(count)))


@pytest.mark.parametrize("name", [*REGRESSION, "log_loss", "brier"])
def test_a_change_to_one_ordinary_row_does_not_tell_its_label(name):
    labels, part, rng = example(name)
    model = predict(labels, 1, rng)
    for row in range(50):
        probe = model.copy()
        probe[row] = labels.y[row]
        assert not released(part, probe, model)


@pytest.mark.parametrize("name", [*REGRESSION, "log_loss"])
@pytest.mark.parametrize("seed", range(5))
def test_a_released_score_is_always_better(name, seed):
    labels, part, rng = example(name, rows=200, clusters=[None, 10][seed % 2], seed=seed)
    files = [
        spoiled(labels, predict(labels, noise, rng), 10 ** rng.uniform(0, 4), rng.choice(200, n))
        for noise in (0.3, 0.5, 1)
        for n in (0, 1, 3)
    ]
    for new, best in permutations(files, 2):
        if released(part, new, best):
            assert (part.score(new) > part.score(best)) == part.metric.higher_is_better


@regression
@pytest.mark.parametrize("size", [30, 999, 1e6, 1e100])
@pytest.mark.parametrize("wild", [[13], [4, 9, 13]])
@pytest.mark.parametrize("clusters", [None, 25])
def test_a_group_that_is_worse_on_the_other_rows_has_no_star(name, size, wild, clusters):
    labels, part, rng = example(name, clusters=clusters)
    files = [predict(labels, 1 + i / 10, rng) for i in range(14)]
    for i in wild:
        files[i] = spoiled(labels, files[i], size, [i])
    results = judged(part, files)
    assert_consistent(results, part)
    for i in wild:
        assert not entry_of(results, i).tied_with_first
        (difference,) = results.differences[str(i)]
        assert not difference.low <= 0 <= difference.high
    assert results.entries[0].rank_high <= 3


@regression
@pytest.mark.parametrize("size", [1e5, 1e100])
def test_a_lone_huge_value_puts_the_otherwise_best_group_plainly_last(name, size):
    labels, part, rng = example(name)
    files = [predict(labels, 1 + i / 10, rng) for i in range(14)]
    files[0] = spoiled(labels, files[0], size)
    results = judged(part, files, [np.full(1000, 3.0)])
    assert_consistent(results, part)
    assert entry_of(results, 0).rank_low == 14
    assert [d.low <= 0 <= d.high for d in results.differences["0"]] == [False, False]


def test_wild_values_that_many_groups_have_may_be_luck():
    labels, part, rng = example("mse")
    files = [predict(labels, noise, rng) for noise in (0.5, 1, 2, 2)]
    files = [spoiled(labels, p, 1e5, [i]) if i != 1 else p for i, p in enumerate(files)]
    results = judged(part, files)
    assert [entry_of(results, i).tied_with_first for i in range(4)] == [True, True, False, False]


def test_one_confident_miss_does_not_hide_a_small_clear_gap():
    labels, part, rng = example("log_loss")
    worse = predict(labels, 1, rng)
    results = judged(part, [worse + 0.01 * (labels.y - worse), spoiled(labels, worse, None)])
    assert [(e.rank_low, e.rank_high) for e in results.entries] == [(1, 1), (2, 2)]


@pytest.mark.parametrize("name", ["brier", "mse", "mae"])
def test_one_ordinary_miss_is_not_told_from_none(name):
    y = np.arange(500) % 2.0
    results = judged(whole(labelled(name, y)), [y, np.array([1, *y[1:]])])
    assert all(entry.tied_with_first for entry in results.entries)


@pytest.mark.parametrize("name", [*REGRESSION, "log_loss", "accuracy"])
@pytest.mark.parametrize("seed", range(12))
def test_a_board_never_contradicts_itself(name, seed):
    labels, part, rng = example(name, 300, clusters=[None, 6, 20][seed % 3], seed=seed)
    files = []
    for _ in range(30):
        values = predict(labels, rng.uniform(1, 1.3), rng)
        rows = rng.choice(300, rng.poisson(0.3))
        files.append(spoiled(labels, values, 10 ** rng.uniform(1, 6), rows))
    assert_consistent(judged(part, files, files[:1]), part)


@regression
@pytest.mark.parametrize("seed", range(10))
def test_a_wild_group_is_not_kept_level_by_stretching_its_interval(name, seed):
    labels, part, rng = example(name, 200, clusters=[None, 8][seed % 2], seed=seed)
    files = [predict(labels, 1 + i / 10, rng) for i in range(14)]
    wild = rng.choice(14, 3, replace=False)
    for i in wild:
        files[i] = spoiled(labels, files[i], 1e4, [i])
    results = judged(part, files)
    for i in wild:
        (alone,) = judged(part, [files[i]]).entries
        entry = entry_of(results, i)
        if entry.tied_with_first:
            assert (entry.score_low, entry.score_high) == (alone.score_low, alone.score_high)


def test_a_wild_group_has_no_star_behind_a_stored_score():
    labels, part, rng = example("mse")
    wild = spoiled(labels, predict(labels, 2, rng), 999)
    results = judge(part, [Contender("old", None, score=1.0), Contender("wild", wild.view)], [])
    assert results.entries[1].tied_with_first is False
