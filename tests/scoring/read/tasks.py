"""Small tasks and predictions, shared by the tests of reading tables by their names."""

import io
from dataclasses import replace

import numpy as np
import pytest

from scoring.metrics import METRICS
from scoring.read.predictions import read_prediction
from scoring.refusal import Refusal
from scoring.task import Task

TEXT = replace(METRICS["accuracy"], name="exact", takes="text")
CLUSTERS = replace(METRICS["accuracy"], name="rand", of_clusters=True)

P = [0.5, 0.25, 0.75, 0.125]
Q = [0.5, 0.75, 0.25, 0.875]  # 1 - P
IDS = ("17", "12", "35", "24")


def task_of(metric, classes=(), rows=4, **more):
    return Task(METRICS.get(metric, metric), rows, tuple(classes), **more)


def csv(columns, delimiter=","):
    """From a dict, or from pairs where names repeat."""
    pairs = list(columns.items() if isinstance(columns, dict) else columns)
    rows = [[name for name, _ in pairs], *zip(*(cells for _, cells in pairs), strict=True)]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def as_bytes(content):
    if isinstance(content, dict):
        content = csv(content)
    if isinstance(content, str):
        return content.encode()
    if isinstance(content, bytes):
        return content
    file = io.BytesIO()
    np.save(file, content)
    return file.getvalue()


def read(content, task):
    return read_prediction(as_bytes(content), "pred_otter.csv", task)


def values(content, task):
    return read(content, task).values.tolist()


def notes(content, task):
    return " ".join(read(content, task).notes)


def refusal(content, task):
    with pytest.raises(Refusal) as caught:
        read(content, task)
    return caught.value.message
