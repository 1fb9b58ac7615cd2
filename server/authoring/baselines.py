"""Two reference predictions for a freshly split table: a constant, and a linear model."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats
from scoring.read.values import MAX_MAGNITUDE
from scoring.task import Task

MAX_CATEGORIES = 30  # of one text column; rarer words share a category


def constant(task: Task, y_train: Floats) -> tuple[str, Floats]:
    """A name, and for each test row a value or each class's probability."""
    if task.metric.takes == "values":
        return "Training mean", np.full(task.rows, y_train.mean())
    shares = np.bincount(y_train.astype(int), minlength=len(task.classes)) / len(y_train)
    name = "Class prior" if task.metric.takes == "probabilities" else "Most common class"
    return name, np.tile(shares, (task.rows, 1))


def linear(
    task: Task,
    y_train: Floats,
    features: Sequence[Floats | list[str]],
    train: NDArray[np.intp],
    test: NDArray[np.intp],
) -> tuple[str, Floats]:
    # scikit-learn takes a second to import, which no upload or start-up should pay.
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    X = np.column_stack([_as_numbers(feature) for feature in features])
    words = np.array([isinstance(feature, list) for feature in features])
    fill = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    encode = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=MAX_CATEGORIES)
    prepare = make_column_transformer(
        (make_pipeline(fill, StandardScaler()), ~words), (encode, words)
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A baseline that has not quite converged still serves.
        if task.metric.takes == "values":
            model = make_pipeline(prepare, Ridge()).fit(X[train], y_train)
            return "Ridge regression", model.predict(X[test]).clip(y_train.min(), y_train.max())
        model = make_pipeline(prepare, LogisticRegression(max_iter=300)).fit(X[train], y_train)
        return "Logistic regression", model.predict_proba(X[test])


def _as_numbers(feature: Floats | list[str]) -> Floats:
    if isinstance(feature, list):
        codes: dict[str, int] = {}
        return np.array([codes.setdefault(word, len(codes)) for word in feature], np.float64)
    return np.where(np.abs(feature) <= MAX_MAGNITUDE, feature, np.nan)
