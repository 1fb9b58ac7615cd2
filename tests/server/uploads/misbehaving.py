"""A reader of predictions that does what a file's name says. The reading process imports it."""

import os
import re

import numpy as np

from scoring.read.predictions import Prediction
from scoring.refusal import Refusal


def read(data, filename, task):
    """Unless it is told to fail, it predicts the id of its process."""
    if filename == "hang":
        re.match("(a+)+$", "a" * 60 + "b")  # This holds Python's lock, as a library may.
    if filename == "crash":
        os._exit(1)
    if filename == "exhaust":
        bytearray(2_000_000_000)
    if filename == "refuse":
        raise Refusal("wrong_length", "It is too short.")
    return Prediction(np.array([float(os.getpid())]))
