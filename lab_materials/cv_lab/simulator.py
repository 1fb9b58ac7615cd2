"""A binary problem whose true probabilities are known, so that a model's risk can be computed.

    X, y = simulate(500, seed=0)
    model.fit(X, y)
    true_risk(model)  # its expected log loss on new rows
    bayes_risk()      # the lowest that any model can have

It needs only NumPy. The data of the cross-validation challenge come from another distribution.
"""

from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

N_FEATURES = 10
N_REFERENCE_ROWS = 20_000


class Classifier(Protocol):
    def predict_proba(self, X: Array, /) -> Any: ...


def probability(X: Array) -> Array:
    """p(x) = P(Y = 1 | X = x). The last three features are noise."""
    x = np.asarray(X).T
    log_odds = (
        x[0]
        + 1.25 * np.sin(2 * x[1])
        + (np.abs(x[2]) - 0.8)
        + 1.25 * np.sign(x[0] * x[3])
        + 0.4 * x[4]
        + 0.3 * x[5]
        - 0.2 * x[6]
    )
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def simulate(n: int, seed: int | None = None) -> tuple[Array, Array]:
    """n independent rows: X of shape (n, 10), and y of 0s and 1s. One seed, one data set."""
    rng = np.random.default_rng(seed)
    chance = rng.random(n)
    X = rng.standard_normal((n, N_FEATURES))
    return X, (chance < probability(X)).astype(np.int64)


def true_risk(model: Classifier) -> float:
    """A fitted model's expected log loss on new rows."""
    X, p = _reference_rows()
    return _expected_log_loss(p, np.asarray(model.predict_proba(X.copy()))[:, 1])


def bayes_risk() -> float:
    """The risk of predicting p(x) itself."""
    _, p = _reference_rows()
    return _expected_log_loss(p, p)


@cache
def _reference_rows() -> tuple[Array, Array]:
    # Another kind of generator than simulate's, so that no seed trains a model on these rows.
    # This seed's rows are typical: risks on them are within about 0.001 of those on 600,000.
    rng = np.random.Generator(np.random.Philox(2))
    X = rng.standard_normal((N_REFERENCE_ROWS, N_FEATURES))
    return X, probability(X)


def _expected_log_loss(p: Array, q: Array) -> float:
    eps = np.finfo(np.float64).eps
    q = np.clip(q.astype(np.float64), eps, 1 - eps)
    return float(np.mean(-p * np.log(q) - (1 - p) * np.log(1 - q)))
