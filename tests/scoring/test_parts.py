import numpy as np
import pytest

from scoring.parts import Part, draw_public, public_and_private, whole
from scoring.refusal import Refusal
from tests.scoring.examples import draw_labels, every_metric, labelled, predict


def mask(text):
    return np.array([c == "x" for c in text])


@every_metric
def test_a_part_scores_its_own_rows_of_a_full_prediction(name, classes):
    rng = np.random.default_rng(0)
    labels = draw_labels(name, classes, 60, rng)
    p, rows = predict(labels, 1, rng), np.arange(60) % 3 == 0
    part = Part(labels, rows)
    assert (part.rows, part.score(p)) == (20, part.metric.score(labels.y[rows], p[rows]))


def test_ignored_rows_are_in_no_part():
    labels = labelled("mae", [1, 2, 4, 800], ignored=mask("...x"))
    parts = [whole(labels), *public_and_private(labels, mask("x..x"))]
    assert [(p.rows, p.score(np.zeros(4))) for p in parts] == [(3, 7 / 3), (1, 1), (2, 3)]


def test_a_usage_column_decides_the_split():
    labels = labelled("mae", [1, 2, 3, 4], public=mask("x.x."), ignored=mask("...x"))
    assert draw_public(labels, 0.9, seed=1).tolist() == [True, False, True, False]


@pytest.mark.parametrize("public", ["....", "xxx."])
def test_a_usage_column_with_an_empty_side_is_refused(public):
    labels = labelled("mae", [1, 2, 3, 4], public=mask(public), ignored=mask("...x"))
    with pytest.raises(Refusal, match="Usage column") as refusal:
        draw_public(labels, 0.3, seed=1)
    assert refusal.value.code == "bad_request"


@pytest.mark.parametrize(
    ("fraction", "clusters", "words"),
    [(0.01, None, "0 of 4 rows"), (0.99, None, "4 of 4 rows"), (0.5, [7] * 4, "of 1 clusters")],
)
def test_a_draw_with_an_empty_side_is_refused(fraction, clusters, words):
    labels = labelled("mae", [1, 2, 3, 4], clusters=clusters and np.array(clusters))
    with pytest.raises(Refusal, match=words):
        draw_public(labels, fraction, seed=1)


def test_the_seed_decides_the_split():
    labels = labelled("f1", np.arange(1000) % 2)
    first, again, other = (draw_public(labels, 0.3, seed) for seed in (2**100, 2**100, 2))
    assert (first == again).all()
    assert (first & other).sum() == pytest.approx(90, abs=25)


@pytest.mark.parametrize("seed", range(5))
def test_each_class_gets_its_share_of_public_rows(seed):
    y = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [900, 90, 10]))
    public = draw_public(labelled("accuracy", y, 3), 0.3, seed)
    assert np.bincount(y[public]).tolist() == [270, 27, 3]


def test_each_range_of_values_gets_its_share_of_public_rows():
    y = np.random.default_rng(0).lognormal(size=1000)
    public = draw_public(labelled("mse", y), 0.3, seed=1)
    assert public[y.argsort()].reshape(20, 50).sum(axis=1).tolist() == [15] * 20


def test_an_ignored_row_is_never_drawn():
    ignored = np.arange(200) < 100
    public = draw_public(labelled("f1", np.arange(200) % 2, ignored=ignored), 0.3, seed=1)
    assert (public[:100].sum(), public[100:].sum()) == (0, 30)


def test_clusters_stay_whole_and_large_ones_are_as_likely_to_be_public():
    rng = np.random.default_rng(0)
    clusters = rng.permutation(np.repeat(np.arange(100), [1] * 50 + [20] * 50))
    public = draw_public(labelled("f1", clusters % 2, clusters=clusters), 0.4, seed=1)
    assert not set(clusters[public]) & set(clusters[~public])
    assert public.mean() == pytest.approx(0.4)


def test_bundles_are_even_and_keep_clusters_whole():
    part = whole(labelled("mse", np.zeros(300), clusters=np.arange(300) // 3))
    bundles = part.bundles(10, seed=1)
    assert np.bincount(bundles).tolist() == [30] * 10
    assert (bundles.reshape(100, 3) == bundles[::3, None]).all()


def test_what_clusters_are_called_makes_no_difference():
    labels = labelled("mse", np.zeros(5), clusters=np.array([9, 2, 9, 5, 2]))
    assert whole(labels).units.tolist() == [0, 1, 0, 2, 1]
