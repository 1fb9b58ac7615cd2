"""One row for each customer and month, with a hidden effect of each customer and each month.

A customer who lapses may come back and keeps all their rows, and no feature depends on an earlier
label. Otherwise the test rows themselves would say who lapsed.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lab_materials.draw import Array, Draw, Secret, sigmoid

CUSTOMER_SD = 1.4
MONTH_SD = 1.0


def draw(secret: Secret) -> Draw:
    rng = secret.stream("distribution")
    weights = rng.uniform(0.8, 1.2, 5)
    # Every half-year has good and bad months alike, so that no draw is decided by a calm one.
    steps = np.linspace(-1, 1, 6)
    shocks = np.concatenate([rng.permutation(steps) for _ in range(4)]) * MONTH_SD / steps.std()

    def panel(part: str, customers: int, months: range) -> tuple[Array, Array, Array]:
        X, customer = _features(secret.stream(f"{part} rows"), customers, months)
        month, visits, late, tickets, discount, price = X.T[:6]
        terms = [
            -1.3 * (np.log1p(visits) - 1.6),
            1.3 * (late >= 2),
            0.9 * (tickets > 0) * (late > 0),
            -0.05 * discount,
            0.02 * (price - 60),
        ]
        loyalty = secret.stream(f"{part} customers").normal(0, CUSTOMER_SD, customers)
        log_odds = -1.3 + weights @ terms - loyalty[customer] + shocks[month.astype(int) - 1]
        return X, secret.labels(f"{part} labels", sigmoid(log_odds)), customer

    X_train, y_train, customer_train = panel("training", 300, range(1, 19))
    X_test, y_test, customer_test = panel("test", 1_000, range(19, 25))
    customer_test += 300

    def linear(columns: slice) -> Array:
        model = make_pipeline(StandardScaler(), LogisticRegression())
        model.fit(X_train[:, columns], y_train)
        return np.asarray(model.predict_proba(X_test[:, columns])[:, 1])

    baselines = {
        "Class prior": np.full(len(X_test), y_train.mean()),
        "Logistic regression": linear(slice(1, None)),
    }
    extras = {"customer_train": customer_train, "customer_test": customer_test}
    sample = linear(slice(1, 2))
    return Draw(X_train, y_train, X_test, y_test, sample, baselines, extras, customer_test)


def _features(rng: np.random.Generator, customers: int, months: range) -> tuple[Array, Array]:
    """The columns that the handout lists, and each row's customer."""
    customer = np.tile(np.arange(customers), len(months))
    n = len(customer)
    fixed = np.column_stack(
        [
            rng.uniform(30, 90, customers).round(2),  # price
            rng.integers(18, 80, customers),  # age
            rng.gamma(3, 4, customers).round(1),  # distance
            rng.integers(1, 11, (customers, 4)),  # survey
        ]
    )
    monthly = [
        np.repeat(months, customers),
        rng.poisson(rng.gamma(2.5, 2, n)),  # visits
        rng.binomial(4, 0.22, n),  # late deliveries
        rng.poisson(0.5, n),  # tickets
        rng.choice([0, 0, 10, 20], n),  # discount
    ]
    return np.column_stack([*monthly, fixed[customer]]), customer
