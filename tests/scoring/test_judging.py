import weakref

import numpy as np
import pytest

from scoring import measuring
from scoring.board import Baseline, Entry, shown
from scoring.judging import Difference, Results, judge
from scoring.measuring import Contender
from scoring.parts import Part, whole
from tests.scoring.examples import draw_labels, every_metric, labelled, predict


def contenders(**predictions):
    return [Contender(name, np.array(p, dtype=float).copy) for name, p in predictions.items()]


def ranks(results):
    return [(e.codename, e.rank, e.rank_low, e.rank_high) for e in results.entries]


def assert_sensible(results, part, groups):
    exact = {group.name: part.score(group.read()) for group in groups}
    for row in results.entries + results.baselines:
        assert row.score_low <= row.score <= row.score_high
        assert all(np.isfinite(x) and x == shown(x) for x in (row.score_low, row.score_high))
    for entry in results.entries:
        assert entry.score == shown(exact[entry.codename])
        assert 1 <= entry.rank_low <= entry.rank <= entry.rank_high <= len(results.entries)
        for d in results.differences[entry.codename]:
            assert d.low <= d.value <= d.high
            assert all(np.isfinite(x) and x == shown(x) for x in (d.low, d.value, d.high))


@every_metric
def test_clearly_different_groups_get_exact_ranks_and_identical_files_share_theirs(name, classes):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, 600, rng)
    good, fair, poor = (predict(labels, noise, rng) for noise in (0.3, 1, 5))
    groups = contenders(poor=poor, zebra=fair, good=good, copy=fair)
    results = judge(whole(labels), groups, contenders(weak=poor, strong=good))
    assert ranks(results) == [
        ("good", 1, 1, 1),
        ("zebra", 2, 2, 3),
        ("copy", 2, 2, 3),
        ("poor", 4, 4, 4),
    ]
    assert [e.tied_with_first for e in results.entries] == [True, False, False, False]
    assert [b.name for b in results.baselines] == ["strong", "weak"]
    assert results.entries[0].score == shown(whole(labels).score(good))
    assert_sensible(results, whole(labels), groups)


@every_metric
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_tiny_test_set_tells_nobody_apart_and_claims_no_precision(name, classes, rows):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, rows, rng)
    groups = contenders(a=predict(labels, 0.1, rng), b=predict(labels, 9, rng))
    results = judge(whole(labels), groups, groups[:1])
    assert [(e.rank_low, e.rank_high) for e in results.entries] == [(1, 2), (1, 2)]
    assert {(r.score_low, r.score_high) for r in results.entries + results.baselines} == {
        (None, None)
    }
    assert results.differences == {"a": (), "b": ()}


def test_a_resample_with_one_class_counts_as_a_coin_toss():
    y = [1] + [0] * 19
    (entry,) = judge(whole(labelled("roc_auc", y)), contenders(a=y), []).entries
    assert (entry.score_low, entry.score, entry.score_high) == (0.5, 1, 1)
    assert (entry.rank_low, entry.rank_high, entry.tied_with_first) == (1, 1, True)


def test_nobody_to_judge_gives_empty_results_but_still_the_baselines():
    part = whole(labelled("mae", np.zeros(10)))
    assert judge(part, [], []) == Results((), (), None, {})
    assert judge(part, [], contenders(one=np.ones(10))).baselines[0].score == 1


@pytest.mark.parametrize("name", ["mse", "rmse", "mae", "r2"])
@pytest.mark.parametrize("scale", [0, 1e-160, 1, 1e99])
def test_extreme_values_give_finite_results(name, scale):
    rng = np.random.default_rng(0)
    y = scale * rng.normal(size=50)
    groups = contenders(
        perfect=y, near=y * 1.001, wild=rng.uniform(-1e100, 1e100, 50), spike=[1e100, *y[1:]]
    )
    part = whole(labelled(name, y))
    assert_sensible(judge(part, groups, contenders(zero=0 * y)), part, groups)


def test_a_score_interval_is_the_textbook_one_and_clusters_widen_it():
    y = np.random.default_rng(0).uniform(size=400).repeat(4)
    for clusters, independent in [(None, 1600), (np.arange(1600) // 4, 400)]:
        part = whole(labelled("mae", y, clusters=clusters))
        (entry,) = judge(part, contenders(a=0 * y), []).entries
        width = 2 * 1.96 * y.std() / np.sqrt(independent)
        assert entry.score_high - entry.score_low == pytest.approx(width, rel=0.1)


def test_results_repeat_whatever_the_order_of_the_files_and_the_size_of_a_batch(monkeypatch):
    rng = np.random.default_rng(0)
    labels = draw_labels("log_loss", 2, 2500, rng)
    groups = contenders(**{f"g{i}": predict(labels, 1 + i / 30, rng) for i in range(12)})
    first = judge(whole(labels), groups, [])
    monkeypatch.setattr(measuring, "BATCH", 5 * 2500)
    assert judge(whole(labels), groups[::-1], []) == first


def test_rows_outside_the_part_play_no_role():
    groups = contenders(a=np.arange(40) / 40, b=np.zeros(40))
    one, other = (
        judge(Part(labelled("mae", [*range(20), *[rest] * 20]), np.arange(40) < 20), groups, [])
        for rest in (0, 99)
    )
    assert one == other


def test_differences_are_paired_and_the_winner_has_none_from_itself():
    y = np.random.default_rng(0).uniform(10, 80, 100)
    groups = contenders(second=0 * y - 2, first=0 * y)
    results = judge(whole(labelled("mae", y)), groups, contenders(first=0 * y - 5))
    assert results.differences == {
        "first": (Difference("first", "baseline", -5, -5, -5),),
        "second": (
            Difference("first", "baseline", -3, -3, -3),
            Difference("first", "winner", 2, 2, 2),
        ),
    }


def test_a_difference_has_no_digits_that_the_shown_scores_lack():
    groups = contenders(a=[0.5000012] * 9, b=[0.5000234] * 9, c=[0.5000049] * 9)
    differences = judge(whole(labelled("mae", np.zeros(9))), groups, []).differences
    assert differences["b"] == (Difference("a", "winner", 0.00002, 0.00002, 0.00002),)
    assert differences["c"] == (Difference("a", "winner", 0, 0, 0),)


@pytest.mark.parametrize(
    ("name", "guesses", "optimism"),
    [
        ("mae", [0.4, 0.3, 0.9, None], 0.1),
        ("mae", [0.4, 0.3], 0.15),
        ("accuracy", [0.4, 0.3, 0.9], -0.1),
        ("mae", [None], None),
    ],
)
def test_optimism_is_the_median_by_which_guesses_beat_results(name, guesses, optimism):
    groups = [Contender(str(guess), np.zeros(2).copy, guess) for guess in guesses]
    results = judge(whole(labelled(name, [0, 1])), groups, [])
    assert results.optimism == optimism
    assert [e.estimate for e in results.entries] == guesses


def test_files_are_read_once_let_go_and_counted(monkeypatch):
    monkeypatch.setattr(measuring, "BATCH", 20)
    files, alive, steps = [], [], []

    def read():
        values = np.ones(10)
        files.append(weakref.ref(values))
        alive.append(sum(file() is not None for file in files))
        return values

    groups = [Contender(str(i), read) for i in range(6)]
    judge(
        whole(labelled("mae", np.zeros(10))),
        groups,
        groups[:1],
        lambda _, done, __: steps.append(done),
    )
    assert (len(files), max(alive), steps) == (7, 2, [2, 4, 6, 7])


@every_metric
def test_a_stored_score_keeps_its_rank_and_gets_no_intervals(name, classes):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, 600, rng)
    part = whole(labels)
    good, fair, poor = (predict(labels, noise, rng) for noise in (0.3, 1, 5))
    old = Contender("old", None, estimate=0.5, score=part.score(fair))
    steps = []
    results = judge(
        part, [old, *contenders(poor=poor, good=good)], [], lambda *step: steps.append(step)
    )
    assert ranks(results) == [("good", 1, 1, 1), ("old", 2, None, None), ("poor", 3, 3, 3)]
    assert results.entries[1] == Entry(2, "old", shown(part.score(fair)), estimate=0.5)
    assert results.differences["old"] == ()
    assert steps == [("Resampling", 2, 2)]


def test_others_are_compared_with_a_stored_score_as_with_a_fixed_number():
    y = np.random.default_rng(0).uniform(1, 2, 400)
    part = whole(labelled("mae", y))
    (alone,) = judge(part, contenders(new=0 * y), []).entries
    near = Contender("near", None, score=alone.score - 0.001)
    far = Contender("far", None, score=alone.score + 0.2)
    results = judge(part, [far, *contenders(new=0 * y), near], [])
    assert ranks(results) == [("near", 1, None, None), ("new", 2, 1, 2), ("far", 3, None, None)]
    assert [entry.tied_with_first for entry in results.entries] == [None, True, None]
    (difference,) = results.differences["new"]
    assert (difference.against, difference.value) == ("near", 0.001)
    ends = (alone.score_low - near.score, alone.score_high - near.score)
    assert (difference.low, difference.high) == pytest.approx(ends, abs=1e-4)


def test_stored_scores_alone_are_ranked_and_one_is_required():
    part = whole(labelled("mae", np.zeros(10)))
    groups = [Contender("a", None, score=0.1), Contender("b", None, score=0.0)]
    results = judge(part, groups, [Contender("mean", None, score=0.3)])
    assert results.entries == (Entry(1, "b", 0.0), Entry(2, "a", 0.1))
    assert results.baselines == (Baseline("mean", 0.3),)
    with pytest.raises(ValueError, match="needs a stored score"):
        judge(part, [Contender("a", None)], [])
