"""Rows from the cross-validation lab's simulator: p(x) is public, the labels are not."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from lab_materials.cv_lab.simulator import N_FEATURES, probability
from lab_materials.draw import Draw, Secret


def draw(secret: Secret) -> Draw:
    X_train = secret.stream("training rows").standard_normal((1_000, N_FEATURES))
    X_test = secret.stream("test rows").standard_normal((5_000, N_FEATURES))
    y_train = secret.labels("training labels", probability(X_train))
    y_test = secret.labels("test labels", probability(X_test))

    # The sample uses only two features, so that a first real model beats the sample.
    sample = LogisticRegression().fit(X_train[:, :2], y_train).predict_proba(X_test[:, :2])[:, 1]
    linear = LogisticRegression().fit(X_train, y_train)
    baselines = {
        "Class prior": np.full(len(X_test), y_train.mean()),
        "Logistic regression": linear.predict_proba(X_test)[:, 1],
    }
    return Draw(X_train, y_train, X_test, y_test, sample, baselines)
