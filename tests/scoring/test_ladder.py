import numpy as np
import pytest

from scoring.intervals import resamples
from scoring.ladder import released, standard_error
from scoring.parts import Part, whole
from tests.scoring.examples import draw_labels, every_metric, labelled, predict


@every_metric
def test_only_a_clear_improvement_is_released(name, classes):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, 1000, rng)
    good, bad, part = predict(labels, 0.5, rng), predict(labels, 1.5, rng), whole(labels)
    assert released(part, good, bad)
    assert not released(part, bad, good)
    assert not released(part, good, good)


@every_metric
def test_the_standard_error_agrees_with_the_bootstrap(name, classes):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, 600, rng)
    pair, part = np.array([predict(labels, 1, rng), predict(labels, 1, rng)]), whole(labels)
    one, other = part.metric.under(resamples(part), part.y, pair)
    assert standard_error(part, *pair) == pytest.approx((one - other).std(), rel=0.15)


@pytest.mark.parametrize(("t", "expected"), [(1.999, False), (2.001, True)])
def test_the_step_is_two_standard_errors_of_the_paired_t_test(t, expected):
    gains = np.random.default_rng(0).normal(size=3000)
    gains += t * gains.std(ddof=1) / np.sqrt(3000) - gains.mean()
    best = np.linspace(10, 1000, 3000)
    assert released(whole(labelled("mae", np.zeros(3000))), best - gains, best) is expected


@pytest.mark.parametrize(("corrected", "expected"), [(4, False), (5, False), (6, True)])
def test_a_few_corrected_classes_must_be_as_convincing_as_in_a_sign_test(corrected, expected):
    rows = np.arange(1000)
    part = whole(labelled("accuracy", np.ones(1000)))
    assert released(part, 1.0 * (rows < 500 + corrected), 1.0 * (rows < 500)) is expected


@pytest.mark.parametrize("name", ["log_loss", "roc_auc"])
def test_repeating_rows_inside_their_clusters_adds_no_evidence(name):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, 2, 50, rng)
    pair = np.array([predict(labels, 1, rng), predict(labels, 1, rng)])
    repeated = labelled(name, labels.y.repeat(9), clusters=np.arange(50).repeat(9))
    assert standard_error(whole(repeated), *pair.repeat(9, axis=1)) == pytest.approx(
        standard_error(whole(labels), *pair)
    )


def test_rows_outside_the_part_play_no_role():
    part = Part(labelled("mae", np.zeros(20)), np.arange(20) < 10)
    assert released(part, np.repeat([1.0, 99.0], 10), np.repeat([2.0, 0.0], 10))


def test_one_cluster_releases_nothing():
    part = whole(labelled("mae", np.zeros(9), clusters=np.zeros(9, dtype=int)))
    assert not released(part, np.zeros(9), np.ones(9))


@pytest.mark.parametrize("name", ["mse", "rmse", "mae", "r2"])
def test_huge_values_do_not_overflow(name):
    rng = np.random.default_rng(0)
    part = whole(draw_labels(name, 0, 100, rng))
    assert released(part, part.y, rng.uniform(-1e100, 1e100, 100))
