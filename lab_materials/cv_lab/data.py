"""The challenge's data: 20 features, of which a secret 7 matter, in secret ways."""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from lab_materials.draw import Array, Draw, Secret, sigmoid

FEATURES = 20
LOG_ODDS_SD = 1.4  # At 1.3, CV puts default LightGBM behind the class prior in 1 draw of 50.


def draw(secret: Secret) -> Draw:
    probability = _distribution(secret.stream("distribution"))
    X_train = secret.stream("training rows").standard_normal((2_000, FEATURES))
    X_test = secret.stream("test rows").standard_normal((10_000, FEATURES))
    y_train = secret.labels("training labels", probability(X_train))
    y_test = secret.labels("test labels", probability(X_test))

    linear = LogisticRegression().fit(X_train, y_train).predict_proba(X_test)[:, 1]
    # This model has the algorithm and defaults of LightGBM, which the base install lacks.
    boosting = HistGradientBoostingClassifier().fit(X_train, y_train)
    baselines = {
        "Class prior": np.full(len(X_test), y_train.mean()),
        "Default boosting": boosting.predict_proba(X_test)[:, 1],
        "True probabilities": probability(X_test),
    }
    return Draw(X_train, y_train, X_test, y_test, linear, baselines)


def _distribution(rng: np.random.Generator) -> Callable[[Array], Array]:
    used = rng.choice(FEATURES, 7, replace=False)
    flips = rng.choice([-1, 1], 7)
    shifts = rng.uniform(-0.4, 0.4, 7)
    frequency = rng.uniform(1.3, 2.0)
    weights = rng.uniform(0.7, 1.3, 7) * rng.choice([-1, 1], 7)

    def terms(X: Array) -> Array:
        x = (X[:, used] * flips + shifts).T
        return np.column_stack(
            [
                x[0],
                np.sin(frequency * x[1]),
                np.abs(x[2]),
                x[3] > 0,
                np.maximum(x[4], 0),
                np.tanh(2 * x[5]),
                np.tanh(x[0]) * np.tanh(x[6]),
            ]
        )

    # Every draw gets the same strength of signal, so that the lab's claims hold for any seed.
    reference = terms(rng.standard_normal((20_000, FEATURES)))
    weights /= reference.std(axis=0)
    weights *= LOG_ODDS_SD / (reference @ weights).std()
    centre = reference.mean(axis=0)
    return lambda X: sigmoid((terms(X) - centre) @ weights)
