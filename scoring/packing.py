"""A prediction's or the labels' values as bytes: to store them, and to tell two apart."""

import hashlib
import io
import json

import numpy as np

from scoring.metrics import Values
from scoring.read.arrays import as_floats, read_array
from scoring.task import Task


def is_text(values: Values) -> bool:
    return values.dtype.kind == "O"


def as_bytes(values: Values) -> bytes:
    """The same on every machine."""
    return (
        json.dumps(values.tolist()).encode() if is_text(values) else values.astype("<f8").tobytes()
    )


def digest(values: Values) -> str:
    """In single precision, a copy that was saved in another format still looks the same."""
    if is_text(values):
        return hashlib.sha256(as_bytes(values)).hexdigest()
    with np.errstate(over="ignore"):
        return hashlib.sha256(values.astype(np.float32, order="C").data).hexdigest()


def pack(values: Values, task: Task) -> bytes:
    """Numbers become a .npy array. Text becomes JSON, as an array would pad every cell."""
    if is_text(values):
        return as_bytes(values)
    if task.metric.takes == "classes":
        values = values.astype(np.min_scalar_type(int(values.max())))
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


def unpack(data: bytes, task: Task) -> Values:
    if task.metric.takes == "text":
        return np.array(json.loads(data), dtype=object)
    return as_floats(read_array(data)).reshape(task.shape)
