import gzip
import io
import pickle

import numpy as np
import pytest

from scoring.read.formats import refuse_lookalike
from scoring.refusal import Refusal


def npz():
    file = io.BytesIO()
    np.savez(file, [0.5])
    return file.getvalue()


FILES = {
    "empty": b"",
    "npz": npz(),
    "pickle": pickle.dumps(np.zeros(3)),
    "compressed": gzip.compress(b"0.5\n"),
    "notebook": b'{\n "cells": []}',
    "web page": b"\n<!DOCTYPE html><html>",
    "UTF-16": "0.5\n".encode("utf-16"),
    "printed list": b"[0.1 0.2 ... 0.9]",
    "put @": b"pred_otter.npy",
    "binary": np.zeros(3).tobytes(),
}


@pytest.mark.parametrize("what", FILES)
def test_a_refusal_says_what_the_file_seems_to_be(what):
    with pytest.raises(Refusal, match=what) as caught:
        refuse_lookalike(FILES[what])
    assert caught.value.code == "unreadable_file"


@pytest.mark.parametrize("data", [b"PAR1,PAR2\n1,2\n", b"pred_otter.csv\n0.5\n", b"[id],[p]\n1,2"])
def test_a_table_with_an_odd_first_line_is_let_through(data):
    refuse_lookalike(data)
