"""Seeded simulations that hold the rank intervals and the Ladder to their claims.

Run `python -m tests.scoring.simulations`. The tests run smaller versions of the same functions.

Every row has log-odds drawn from a normal distribution. A model sees them through noise of its
own, so the model with less noise is truly the better one, by every metric used here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from scoring.board import shown
from scoring.judging import Contender, judge
from scoring.ladder import released
from scoring.metrics import METRICS, Floats, Metric
from scoring.parts import Part, draw_public, public_and_private, whole
from scoring.task import Labels, Task

# The noise of each group's model, best first.
FIELDS = {
    "near-tied": [0.5 + 0.0005 * i for i in range(20)],
    "well spread": [0.5 + 0.05 * i for i in range(20)],
    "clearly different": [0.2, 1.2, 2.4, 4.8, 20.0],
}
LADDER_METRICS = ("log_loss", "roc_auc", "accuracy", "f1")
PERTURBATIONS = 200
SIZES = (0.02, 0.05, 0.15)  # the standard deviation of the noise added to each row's log-odds


@dataclass(frozen=True)
class Coverage:
    worst: float  # how often the least covered true rank lay in its interval
    width: float  # the mean number of ranks in an interval
    exact: float  # the share of intervals that held the true rank and no other


@dataclass(frozen=True)
class Climb:
    public: float  # the mean gain in the public score
    overfit: float  # by how much that exceeds the gain in the private score


def rank_coverage(name: str, noises: Sequence[float], rows: int, trials: int) -> Coverage:
    """Publish the same models on many fresh test sets."""
    rng = np.random.default_rng(1)
    metric = METRICS[name]
    intervals = np.empty((trials, len(noises), 2))
    for trial in intervals:
        labels, odds = _test_set(metric, rows, rng)
        groups = [
            Contender(str(i), partial(_predict, metric, rng.normal(odds, noise)))
            for i, noise in enumerate(noises)
        ]
        for entry in judge(whole(labels), groups, []).entries:
            trial[int(entry.codename)] = entry.rank_low, entry.rank_high
    low = intervals[..., 0]
    high = intervals[..., 1]
    true = np.arange(1, len(noises) + 1)
    covered = (low <= true) & (true <= high)
    return Coverage(
        worst=float(covered.mean(axis=0).min()),
        width=float((high - low + 1).mean()),
        exact=float((covered & (low == high)).mean()),
    )


def climb(name: str, size: float, *, ladder: bool, trials: int) -> Climb:
    """Perturb a model at random, and keep each change that improves the shown score."""
    rng = np.random.default_rng(2)
    metric = METRICS[name]
    sign = 1 if metric.higher_is_better else -1
    gains = []
    for _ in range(trials):
        public, private, odds = _live_challenge(metric, rng)
        kept = rng.normal(odds, 1.0)
        first = _predict(metric, kept)
        best = first
        for _ in range(PERTURBATIONS):
            perturbed = rng.normal(kept, size)
            new = _predict(metric, perturbed)
            better = sign * shown(public.score(new)) > sign * shown(public.score(best))
            if better and (not ladder or released(public, new, best)):
                kept = perturbed
                best = new
        gains.append([sign * (part.score(best) - part.score(first)) for part in (public, private)])
    on_public, on_private = np.mean(gains, axis=0)
    return Climb(float(on_public), float(on_public - on_private))


def real_improvement(name: str, trials: int) -> tuple[float, float]:
    """How often the Ladder releases a model with half the noise, and its mean private gain."""
    rng = np.random.default_rng(3)
    metric = METRICS[name]
    outcomes = []
    for _ in range(trials):
        public, private, odds = _live_challenge(metric, rng)
        noise = rng.normal(size=len(odds))
        old = _predict(metric, odds + noise)
        new = _predict(metric, odds + noise / 2)
        outcomes.append((released(public, new, old), private.score(new) - private.score(old)))
    share, gain = np.mean(outcomes, axis=0)
    return float(share), abs(float(gain))


def _test_set(metric: Metric, rows: int, rng: np.random.Generator) -> tuple[Labels, Floats]:
    odds = rng.normal(0, 2, rows)
    y = (rng.logistic(size=rows) < odds).astype(np.float64)
    return Labels(Task(metric, rows, ("0", "1")), y), odds


def _live_challenge(metric: Metric, rng: np.random.Generator) -> tuple[Part, Part, Floats]:
    labels, odds = _test_set(metric, 10_000, rng)
    return *public_and_private(labels, draw_public(labels, 0.3, int(rng.integers(2**32)))), odds


def _predict(metric: Metric, odds: Floats) -> Floats:
    return (odds > 0).astype(np.float64) if metric.takes == "classes" else 1 / (1 + np.exp(-odds))


def main() -> None:
    print("| metric | groups | worst coverage | ranks in an interval | exact ranks |")
    for name in ("log_loss", "f1"):
        for field, noises in FIELDS.items():
            c = rank_coverage(name, noises, rows=10_000, trials=1000)
            print(f"| {name} | {field} | {c.worst:.1%} | {c.width:.1f} | {c.exact:.1%} |")
    print("\n| metric | noise | public gain: plain | Ladder | ratio | overfit: plain | Ladder |")
    for name, size in product(LADDER_METRICS, SIZES):
        plain, ladder = (climb(name, size, ladder=on, trials=100) for on in (False, True))
        print(
            f"| {name} | {size} | {plain.public:.4f} | {ladder.public:.4f} | "
            f"{ladder.public / plain.public:.2f} | {plain.overfit:.4f} | {ladder.overfit:.4f} |"
        )
    print("\n| metric | real gain | released |")
    for name in LADDER_METRICS:
        share, gain = real_improvement(name, trials=1000)
        print(f"| {name} | {gain:.3f} | {share:.1%} |")


if __name__ == "__main__":
    main()
