"""A secret 80/20 split of scikit-learn's digits (E. Alpaydin and C. Kaynak). They are public."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from lab_materials.draw import Draw, Secret


def draw(secret: Secret) -> Draw:
    X, y = load_digits(return_X_y=True)
    state = int(secret.stream("split").integers(2**32))
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.2, stratify=y, random_state=state
    )
    tree = DecisionTreeClassifier(max_depth=5, random_state=0).fit(X_train, y_train)
    baselines = {
        "Most frequent digit": np.full(len(X_test), np.bincount(y_train).argmax()),
        "Naive Bayes": GaussianNB().fit(X_train, y_train).predict(X_test),
    }
    return Draw(X_train, y_train, X_test, y_test, tree.predict(X_test), baselines)
