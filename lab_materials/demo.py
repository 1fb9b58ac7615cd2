"""A class of groups for `labboard demo`: each is a model, really trained on a lab's downloads."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    PolynomialFeatures,
    SplineTransformer,
)
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from lab_materials.draw import Array


@dataclass(frozen=True, eq=False)
class DemoGroup:
    codename: str
    members: str  # describes the model
    estimate: float  # its 3-fold CV log loss
    predictions: Array


def groups(folder: Path) -> Iterator[DemoGroup]:
    """Train each model on a written `cv-lab` or `practice` folder."""
    X = np.load(folder / "files/X_train.npy")
    y = np.load(folder / "files/y_train.npy")
    X_test = np.load(folder / "files/X_test.npy")
    for codename, (description, model) in _models().items():
        with threadpool_limits(1):
            scores = cross_val_score(model, X, y, cv=3, scoring="neg_log_loss", error_score="raise")
            predictions = model.fit(X, y).predict_proba(X_test)[:, 1]
        yield DemoGroup(codename, description, round(float(-scores.mean()), 4), predictions)


def _models() -> dict[str, tuple[str, Any]]:
    def logistic(features: Any, C: float = 1) -> Any:
        # Scaling gives the same fit as C, which some versions of scikit-learn have renamed.
        shrink = FunctionTransformer(lambda X: X * C**0.5)
        return make_pipeline(features, shrink, LogisticRegression(max_iter=1000))

    def tree(depth: int, leaf: int) -> Any:
        return DecisionTreeClassifier(max_depth=depth, min_samples_leaf=leaf, random_state=0)

    def boosting(depth: int, rounds: int, rate: float) -> Any:
        return HistGradientBoostingClassifier(
            max_depth=depth, max_iter=rounds, learning_rate=rate, max_bins=32
        )

    forest = RandomForestClassifier(30, min_samples_leaf=15, max_samples=0.6, random_state=0)
    extra = ExtraTreesClassifier(30, min_samples_leaf=10, max_features=0.5, random_state=0)
    squares = PolynomialFeatures(2, include_bias=False)
    bins = KBinsDiscretizer(6, encode="onehot-dense", strategy="uniform")
    neighbours = KNeighborsClassifier(60, algorithm="brute")
    return {
        "badger": ("Logistic regression", LogisticRegression()),
        "heron": ("Logistic regression, C = 0.01", logistic("passthrough", C=0.01)),
        "sloth": ("Logistic regression, C = 0.0003", logistic("passthrough", C=0.0003)),
        "gecko": ("Logistic regression on the best feature", logistic(SelectKBest(k=1))),
        "puffin": ("Logistic regression on the best 5 features", logistic(SelectKBest(k=5))),
        "walrus": ("Logistic regression with all products", logistic(squares, C=0.01)),
        "marmot": ("Logistic regression on binned features", logistic(bins, C=0.3)),
        "otter": ("Logistic regression on splines", logistic(SplineTransformer(7), C=0.5)),
        "ibis": ("Linear discriminant analysis", LinearDiscriminantAnalysis()),
        "tapir": ("Quadratic discriminant analysis", QuadraticDiscriminantAnalysis()),
        "wombat": ("Gaussian naive Bayes", GaussianNB()),
        "newt": ("Naive Bayes on the features' signs", BernoulliNB()),
        "meerkat": ("60 nearest neighbours", neighbours),
        "tortoise": ("A tree with one split", tree(1, 1)),
        "lemur": ("A tree of depth 3", tree(3, 60)),
        "magpie": ("A tree of depth 6", tree(6, 60)),
        "bison": ("A random forest of 30 trees", forest),
        "okapi": ("30 extremely randomised trees", extra),
        "kestrel": ("50 boosted stumps", boosting(1, 50, 0.4)),
        "lynx": ("100 boosted trees of depth 2", boosting(2, 100, 0.1)),
        "narwhal": ("30 boosted trees of depth 3", boosting(3, 30, 0.2)),
        "hare": ("15 boosted trees of depth 4, in too great a hurry", boosting(4, 15, 0.9)),
    }
