"""Rounding error decides nothing, and real errors count however small they are."""

import numpy as np
import pytest

from scoring.judging import judge
from scoring.ladder import released
from scoring.measuring import Contender
from scoring.parts import whole
from tests.scoring.examples import draw_labels, labelled

regression = pytest.mark.parametrize("name", ["mse", "rmse", "mae", "r2"])


def single(values):
    return values.astype(np.float32).astype(np.float64)


def places(part, files):
    results = judge(part, [Contender(str(i), p.view) for i, p in enumerate(files)], [])
    return [(e.rank, e.rank_low, e.rank_high) for e in results.entries]


def assert_tied(part, files):
    assert places(part, files) == [(1, 1, len(files))] * len(files)
    assert len({part.score(values) for values in files}) == 1
    assert not any(released(part, new, best) for new in files for best in files)


@regression
@pytest.mark.parametrize("scale", [1e-30, 1e-6, 1, 1e9, 1e30])
@pytest.mark.parametrize("shape", ["centred", "offset", "skewed", "mostly zero"])
def test_answers_that_are_perfect_but_for_rounding_are_tied(name, scale, shape):
    z = np.random.default_rng(0).normal(size=300)
    shapes = {"centred": z, "offset": 1000 + z, "skewed": np.exp(4 * z), "mostly zero": z * (z > 1)}
    y = scale * shapes[shape]
    files = [y + 3e-14 * scale, y + 1e-14 * scale, single(y), y / 3 * 3, y]
    assert_tied(whole(labelled(name, y)), files)
    assert_tied(whole(labelled(name, single(y))), files)


def test_a_linear_model_computed_in_single_precision_is_perfect():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 10))
    weights = rng.normal(size=10)
    computed = x.astype(np.float32) @ weights.astype(np.float32)
    assert whole(labelled("mse", x @ weights)).score(computed.astype(np.float64)) == 0


@pytest.mark.parametrize("name", ["log_loss", "brier"])
@pytest.mark.parametrize("classes", [2, 4])
def test_perfect_probabilities_are_tied_however_they_were_clipped(name, classes):
    part = whole(draw_labels(name, classes, 300, np.random.default_rng(0)))
    files = [part.perfect.clip(edge, 1 - edge) for edge in (1e-7, 1e-12, 1e-15, 0)]
    assert_tied(part, [*files, single(files[1])])
    assert places(part, [files[0], part.perfect.clip(1e-5, 1 - 1e-5)]) == [(1, 1, 1), (2, 2, 2)]


@pytest.mark.parametrize("name", ["mse", "rmse", "mae"])
@pytest.mark.parametrize(
    ("offset", "scale", "error"),
    [(0, 1, 1e-6), (0, 1e-14, 1e-15), (0, 1e-60, 1e-65), (1e9, 1, 0.01), (0, 1e9, 1e3)],
)
def test_small_real_errors_are_told_apart(name, offset, scale, error):
    y = offset + scale * np.random.default_rng(0).normal(size=300)
    part = whole(labelled(name, y))
    assert places(part, [y, y + error, y + 3 * error]) == [(1, 1, 1), (2, 2, 2), (3, 3, 3)]
    assert released(part, y + error, y + 3 * error)


def test_one_huge_label_does_not_excuse_errors_on_the_others():
    y = np.array([1e12, *np.random.default_rng(0).normal(size=299)])
    assert not whole(labelled("mse", y)).is_perfect(y + 1e-3)


def test_one_real_error_is_not_perfect():
    y = np.random.default_rng(0).normal(size=10_000)
    assert not whole(labelled("mse", y)).is_perfect(np.array([*y[:-1], y[-1] + 1e-3]))


@pytest.mark.parametrize("name", ["mse", "rmse", "mae", "r2", "log_loss", "brier"])
def test_the_ladder_does_not_release_an_imperfect_model_for_rounding_error(name):
    rng = np.random.default_rng(0)
    part = whole(draw_labels(name, 2, 300, rng))
    model = part.y + rng.uniform(0.1, 0.6, 300) * np.sign(0.5 - part.y)
    assert not released(part, model + 1e-13 * (part.y - model), model)
    assert not released(part, single(model), model)
    assert not released(part, model, single(model))


def test_scores_on_either_side_of_a_rounding_boundary_are_not_told_apart():
    errors = np.random.default_rng(0).uniform(0.99, 1.01, 300)
    errors += 1.00005 - errors.mean()
    part = whole(labelled("mae", np.zeros(300)))
    assert places(part, [errors - 1e-14, errors + 1e-14]) == [(1, 1, 2), (2, 1, 2)]
