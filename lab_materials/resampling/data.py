"""A cubic in the first feature, a weaker curve in the second, and nothing in the third."""

import numpy as np
from numpy.polynomial.legendre import legval
from sklearn.linear_model import LinearRegression

from lab_materials.draw import Array, Draw, Secret


def draw(secret: Secret) -> Draw:
    rng = secret.stream("distribution")
    # Legendre polynomials are uncorrelated here, so each degree up to 3 brings a gain of its own.
    sizes = rng.uniform(1.3, 1.7, 3) * np.sqrt([3, 5, 7])
    cubic = [rng.uniform(-2, 2), *(sizes * rng.choice([-1, 1], 3))]
    bend = [0, *(rng.uniform(0.8, 1.2, 2) * rng.choice([-1, 1], 2))]

    def mean(X: Array) -> Array:
        return np.asarray(legval(X[:, 0] / 2, cubic) + legval(X[:, 1] / 2, bend))

    def rows(part: str, n: int) -> tuple[Array, Array]:
        X = secret.stream(f"{part} rows").uniform(-2, 2, (n, 3))
        # Noise that grows towards the ends is what the OLS formula for a standard error misses.
        spread = 0.5 + 0.055 * X[:, 0] ** 6
        return X, mean(X) + spread * secret.stream(f"{part} noise").standard_normal(n)

    X_train, y_train = rows("training", 200)
    X_test, y_test = rows("test", 5_000)
    sample = LinearRegression().fit(X_train[:, :1], y_train).predict(X_test[:, :1])
    baselines = {
        "Training mean": np.full(len(X_test), y_train.mean()),
        "Linear regression": LinearRegression().fit(X_train, y_train).predict(X_test),
        "True mean": mean(X_test),
    }
    return Draw(X_train, y_train, X_test, y_test, sample, baselines)
