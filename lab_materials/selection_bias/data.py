"""Pure noise: the labels have nothing to do with the features."""

import numpy as np

from lab_materials.draw import Draw, Secret

FEATURES = 5_000
TEST_ROWS = 400  # 8 MB to download, and enough to tell 50% from 80%


def draw(secret: Secret) -> Draw:
    X_train = secret.stream("training rows").standard_normal((100, FEATURES), np.float32)
    X_test = secret.stream("test rows").standard_normal((TEST_ROWS, FEATURES), np.float32)
    y_train = secret.stream("training labels").permutation(np.repeat([0, 1], 50))
    half = np.full(TEST_ROWS, 0.5)
    baselines = {"Coin flips": secret.labels("baseline", half)}
    y_test = secret.labels("test labels", half)
    sample = secret.labels("sample", half)
    return Draw(X_train, y_train, X_test, y_test, sample, baselines)
