"""Random labels and predictions for any metric, shared by the tests of the statistics."""

import numpy as np
import pytest

from scoring.metrics import METRICS
from scoring.task import Labels, Task

# Every metric, with two classes and, where it allows them, with four.
CASES = [
    (name, classes)
    for name, metric in METRICS.items()
    for classes in ([0] if metric.takes == "values" else [2] if metric.binary_only else [2, 4])
]
every_metric = pytest.mark.parametrize(("name", "classes"), CASES)


def labelled(name, y, classes=2, **columns):
    metric = METRICS[name]
    names = () if metric.takes == "values" else tuple(map(str, range(classes)))
    return Labels(Task(metric, len(y), names), np.array(y, dtype=float), **columns)


def draw_labels(name, classes, rows, rng, **columns):
    """Each class occurs, if there are rows enough."""
    y = rng.permutation(rows) % classes if classes else rng.normal(3, 2, rows)
    return labelled(name, y, classes, **columns)


def predict(labels, noise, rng):
    """A valid prediction, which is worse the more noise it has."""
    task = labels.task
    if task.metric.takes == "values":
        return rng.normal(labels.y, noise)
    votes = rng.normal(labels.y[:, None] == np.arange(len(task.classes)), noise)
    if task.metric.takes == "classes":
        return votes.argmax(axis=1).astype(float)
    p = np.exp(votes) / np.exp(votes).sum(axis=1, keepdims=True)
    return p if task.columns > 1 else p[:, 1]
