"""A live challenge whose public rows are known, so that a test can say what each score must be."""

import numpy as np
from sklearn.metrics import log_loss

from tests.harness import ROWS, guess, labels
from tests.server.term import with_usage

Y = labels()
PUBLIC = np.arange(ROWS) < 150


def add_live(term, feedback="live"):
    """The Usage column comes by an edit, so it has to replace the split that was drawn."""
    term.add(feedback=feedback, enrolment="open")
    term.edit(with_usage(Y, PUBLIC))


def mixed(public, private):
    """Predictions with one skill on the public rows, and another on the private ones."""
    return np.where(PUBLIC, guess(Y, public), guess(Y, private))


def shown(values, rows):
    return float(f"{log_loss(Y[rows], values[rows]):.5g}")
