"""Seeded simulations that hold the rank intervals and the Ladder to their claims.

Run `python -m tests.scoring.simulations`, with `custom` for only the custom metrics. The tests run
smaller versions of the same functions.

Every row has a signal drawn from a normal distribution: the log-odds of its class, or its value
before the label's own noise. A model sees the signal through noise of its own, so the model with
less noise is truly the better one, by every metric used here. In regression, the noise of labels
and of models is heavy-tailed: Student's t with 3 degrees of freedom.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from scoring.board import shown
from scoring.custom.definitions import Definition, define
from scoring.judging import judge
from scoring.ladder import evidence, released
from scoring.measuring import Contender
from scoring.metrics import METRICS, Floats, Metric
from scoring.parts import Part, draw_public, public_and_private, whole
from scoring.task import Labels, Task
from scoring.weights import Indices

# The noise of each group's model, best first.
FIELDS = {
    "near-tied": [0.5 + 0.0005 * i for i in range(20)],
    "well spread": [0.5 + 0.05 * i for i in range(20)],
    "clearly different": [0.2, 1.2, 2.4, 4.8, 20.0],
}
LADDER_METRICS = ("log_loss", "roc_auc", "accuracy", "f1", "mse", "mae")
PERTURBATIONS = 200
SIZES = (0.02, 0.05, 0.15)  # the standard deviation of the noise added to each row's signal
WILD = 999.0

# Who has wild values: nobody, every third group on one row, or anyone on one row in `rows`.
Wild = Literal["none", "some", "by chance"]

# Custom metrics get fewer resamples. These are a mean, a median, a sum and a ratio of counts.
SCRIPT = b"""
import numpy as np
def mse(y, p): return np.square(y - p).mean()
def median(y, p): return np.median(np.abs(y - p))
def total(y, p): return np.abs(y - p).sum()
def f1(y, p): return 2 * (y * p).sum() / (y + p).sum()
"""
CUSTOM = ("score.py:mse", "score.py:median", "score.py:total", "score.py:f1")


def metric_named(name: str) -> Metric:
    if name in METRICS:
        return METRICS[name]
    of_classes = name.endswith("f1")
    takes = "classes" if of_classes else "values"
    return define(Definition(name, takes=takes, higher_is_better=of_classes, script=SCRIPT))


@dataclass(frozen=True)
class Coverage:
    worst: float  # how often the least covered true rank lay in its interval
    width: float  # the mean number of ranks in an interval
    exact: float  # the share of intervals that held the true rank and no other
    scores: float  # the share of score intervals that held the true score


@dataclass(frozen=True)
class Climb:
    public: float  # the mean gain in the public score
    overfit: float  # by how much that exceeds the gain in the private score


def rank_coverage(
    name: str,
    noises: Sequence[float],
    rows: int,
    trials: int,
    *,
    wild: Wild = "none",
    clusters: int | None = None,
) -> Coverage:
    """Publish the same models on many fresh test sets."""
    rng = np.random.default_rng(1)
    metric = metric_named(name)
    ranks = np.empty((trials, len(noises), 2))
    scores = np.empty((trials, len(noises), 3))
    is_wild = (np.arange(len(noises)) % 3 == 0) & (wild == "some")
    for trial in range(trials):
        labels, signal = _test_set(metric, rows, rng, clusters)
        part = whole(labels)
        groups = []
        for i, noise in enumerate(noises):
            seen = signal + noise * _noise(metric, rows, rng)
            count = rng.poisson(1) if wild == "by chance" else int(is_wild[i])
            seen[rng.integers(rows, size=count)] = WILD
            values = _predict(metric, seen)
            groups.append(Contender(str(i), values.view, score=part.score(values)))
        for entry in judge(part, groups, []).entries:
            ranks[trial, int(entry.codename)] = entry.rank_low, entry.rank_high
            scores[trial, int(entry.codename)] = entry.score_low, entry.score, entry.score_high
    low = ranks[..., 0]
    high = ranks[..., 1]
    # In MSE, one wild row costs more than any of the noises, so those groups are truly last.
    true = 1 + np.lexsort((noises, is_wild)).argsort()
    covered = (low <= true) & (true <= high)
    true_scores = scores[..., 1].mean(axis=0)
    return Coverage(
        worst=float(covered.mean(axis=0).min()),
        width=float((high - low + 1).mean()),
        exact=float((covered & (low == high)).mean()),
        scores=float(((scores[..., 0] <= true_scores) & (true_scores <= scores[..., 2])).mean()),
    )


def climb(name: str, size: float, *, ladder: bool, trials: int, planted: bool = False) -> Climb:
    """Perturb a model at random, and keep each change that improves the shown score.

    With `planted`, the first upload has a wild value on a public row. Gains are counted from the
    same model without it.
    """
    rng = np.random.default_rng(2)
    metric = metric_named(name)
    sign = 1 if metric.higher_is_better else -1
    gains = []
    for _ in range(trials):
        public, private, signal = _live_challenge(metric, rng)
        kept = signal + _noise(metric, len(signal), rng)
        first = _predict(metric, kept)
        best = _spoiled(public, first) if planted else first
        for _ in range(PERTURBATIONS):
            perturbed = rng.normal(kept, size)
            new = _predict(metric, perturbed)
            better = sign * shown(public.score(new)) > sign * shown(public.score(best))
            if better and (not ladder or _released(public, new, best)):
                kept = perturbed
                best = new
        last = _predict(metric, kept)
        gains.append([sign * (part.score(last) - part.score(first)) for part in (public, private)])
    on_public, on_private = np.mean(gains, axis=0)
    return Climb(float(on_public), float(on_public - on_private))


def real_improvement(
    name: str, trials: int, *, share: float = 0.5, planted: bool = False
) -> tuple[float, float]:
    """How often the Ladder releases a model with a share of the noise, and its private gain.

    With `planted`, the old upload has a wild value on a public row.
    """
    rng = np.random.default_rng(3)
    metric = metric_named(name)
    outcomes = []
    for _ in range(trials):
        public, private, signal = _live_challenge(metric, rng)
        noise = _noise(metric, len(signal), rng)
        old = _predict(metric, signal + noise)
        new = _predict(metric, signal + share * noise)
        best = _spoiled(public, old) if planted else old
        outcomes.append((_released(public, new, best), private.score(new) - private.score(old)))
    how_often, gain = np.mean(outcomes, axis=0)
    return float(how_often), abs(float(gain))


def staircase(name: str, rows: int, factor: float, trials: int) -> float:
    """The mean number of releases for shrinking errors planted on some rows, from 1e6 to 1."""
    rng = np.random.default_rng(4)
    metric = metric_named(name)
    releases = 0
    for _ in range(trials):
        public, _, signal = _live_challenge(metric, rng)
        model = signal + _noise(metric, len(signal), rng)
        planted = np.isin(np.arange(len(model)), _rows_of(public, len(model))[:rows])
        size = 1e6
        best = model + size * planted
        while size > 1:
            size /= factor
            new = model + size * planted
            if _released(public, new, best):
                releases += 1
                best = new
    return releases / trials


def _released(public: Part, new: Floats, best: Floats) -> bool:
    if public.metric.is_custom:
        new, best = (evidence(public, values, public.score(values)) for values in (new, best))
    return released(public, new, best)


def _test_set(
    metric: Metric, rows: int, rng: np.random.Generator, clusters: int | None = None
) -> tuple[Labels, Floats]:
    signal = rng.normal(0, 2, rows)
    if metric.takes != "values":
        y = (rng.logistic(size=rows) < signal).astype(np.float64)
        return Labels(Task(metric, rows, ("0", "1")), y), signal
    y = signal + _noise(metric, rows, rng)
    if clusters is None:
        return Labels(Task(metric, rows), y), signal
    # Each cluster has a shift that no model sees.
    cluster = np.arange(rows) % clusters
    y += rng.normal(size=clusters)[cluster]
    return Labels(Task(metric, rows), y, clusters=cluster), signal


def _live_challenge(metric: Metric, rng: np.random.Generator) -> tuple[Part, Part, Floats]:
    labels, signal = _test_set(metric, 10_000, rng)
    return *public_and_private(labels, draw_public(labels, 0.3, int(rng.integers(2**32)))), signal


def _noise(metric: Metric, rows: int, rng: np.random.Generator) -> Floats:
    return rng.standard_t(3, rows) if metric.takes == "values" else rng.normal(size=rows)


def _predict(metric: Metric, signal: Floats) -> Floats:
    if metric.takes == "values":
        return signal
    if metric.takes == "classes":
        return (signal > 0).astype(np.float64)
    return 1 / (1 + np.exp(-signal))


def _rows_of(part: Part, rows: int) -> Indices:
    return part.select(np.arange(rows)).astype(np.intp)


def _spoiled(public: Part, values: Floats) -> Floats:
    """The same prediction with a wild value, or a confident miss, on one public row."""
    spoiled = values.copy()
    wild = WILD if public.metric.takes == "values" else 1 - public.y[0]
    spoiled[_rows_of(public, len(values))[0]] = wild
    return spoiled


def print_coverage() -> None:
    print("| metric | groups | wild | clusters | worst | ranks | exact ranks | score coverage |")
    cases = [
        *product(("log_loss", "f1", "mse"), FIELDS, ["none"], [None]),
        ("mae", "near-tied", "none", None),
        *product(["mse"], ("near-tied", "well spread"), ("some", "by chance"), [None]),
        *product(["mse"], ["near-tied"], ("none", "some"), [8]),
    ]
    for name, field, wild, clusters in cases:
        c = rank_coverage(name, FIELDS[field], 10_000, 1000, wild=wild, clusters=clusters)
        print(
            f"| {name} | {field} | {wild} | {clusters} | {c.worst:.1%} | {c.width:.1f} | "
            f"{c.exact:.1%} | {c.scores:.1%} |"
        )


def print_climbing() -> None:
    print("\n| metric | noise | planted | gain: plain | Ladder | ratio | overfit: plain | Ladder |")
    cases = [
        *product(LADDER_METRICS, SIZES, [False]),
        *product(("log_loss", "mse", "mae"), [0.05], [True]),
    ]
    for name, size, planted in cases:
        plain = climb(name, size, ladder=False, trials=100)
        ladder = climb(name, size, ladder=True, trials=100, planted=planted)
        print(
            f"| {name} | {size} | {planted} | {plain.public:.4f} | {ladder.public:.4f} | "
            f"{ladder.public / plain.public:.2f} | {plain.overfit:.4f} | {ladder.overfit:.4f} |"
        )


def print_releases() -> None:
    print("\n| metric | planted | share of the noise | real gain | released |")
    cases = [
        *product(LADDER_METRICS, [False], [0.5]),
        *product(("log_loss", "mse", "mae"), [False], [0.95]),
        *product(("log_loss", "mse", "mae"), [True], (0.5, 0.95, 1)),
    ]
    for name, planted, share in cases:
        how_often, gain = real_improvement(name, trials=1000, share=share, planted=planted)
        print(f"| {name} | {planted} | {share} | {gain:.3f} | {how_often:.1%} |")
    print("\n| metric | planted rows | releases in 20 halvings |")
    for name, rows in product(("mse", "mae"), (1, 3, 5)):
        print(f"| {name} | {rows} | {staircase(name, rows, factor=2, trials=100):.1f} |")


def print_custom() -> None:
    print("\n| metric | groups | wild | clusters | worst | ranks | score coverage |")
    cases = [
        *product(CUSTOM, ("near-tied", "well spread"), ["none"], [None]),
        *product(["score.py:mse"], ["near-tied"], ("some", "by chance"), [None]),
        ("score.py:total", "near-tied", "none", 8),
    ]
    for name, field, wild, clusters in cases:
        c = rank_coverage(name, FIELDS[field], 2000, 200, wild=wild, clusters=clusters)
        print(
            f"| {name} | {field} | {wild} | {clusters} | {c.worst:.1%} | {c.width:.1f} | "
            f"{c.scores:.1%} |"
        )
    print(
        "\n| metric | climber's share of the gain | half the noise released | past a wild value |"
    )
    for name in CUSTOM:
        plain, ladder = (climb(name, 0.05, ladder=on, trials=20) for on in (False, True))
        better, _ = real_improvement(name, trials=200)
        repaired, _ = real_improvement(name, trials=200, planted=True)
        print(f"| {name} | {ladder.public / plain.public:.2f} | {better:.1%} | {repaired:.1%} |")


if __name__ == "__main__":
    if sys.argv[1:] != ["custom"]:
        print_releases()
        print_climbing()
        print_coverage()
    print_custom()
