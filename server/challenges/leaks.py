"""Whether a file that is about to be made public holds the hidden labels."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from scoring.metrics import Floats
from scoring.read.arrays import as_floats, as_words, holds_words, is_array, read_array
from scoring.read.cells import canonical, is_word, numbers
from scoring.read.tables.reading import read_table
from scoring.refusal import Refusal
from scoring.task import Labels

MAX_UNPACKED = 500_000_000  # of one archive; what lies beyond is not looked at
_TABLES = (".csv", ".tsv", ".txt", ".dat")
# With fewer rows, a feature or a sample could equal the labels by chance.
MIN_ROWS = 20


def holds_labels(data: bytes, name: str, labels: Labels) -> bool:
    """Looks at each column of arrays and tables, also inside .zip, .npz and .gz files."""
    return any(
        _is_named_as_labels(inner_name) or _has_label_column(inner, inner_name, labels)
        for inner_name, inner in _unpacked(data, name.lower())
    )


def _is_named_as_labels(name: str) -> bool:
    return name.rpartition("/")[2] in ("y_test.npy", "y_test.csv")


def _unpacked(data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    yield name, data
    if data.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            yield name.removesuffix(".gz"), zlib.decompressobj(31).decompress(data, MAX_UNPACKED)
    elif data.startswith(b"PK"):
        room = MAX_UNPACKED
        damaged = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError)
        with suppress(*damaged), zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                if member.filename.lower().endswith((".npy", *_TABLES)):
                    with archive.open(member) as file:
                        inner = file.read(room)
                    room -= len(inner)
                    yield member.filename.lower(), inner


def _has_label_column(data: bytes, name: str, labels: Labels) -> bool:
    columns: list[Floats | list[str]] = []
    with suppress(Refusal):
        if is_array(data):
            columns = _array_columns(data, labels.task.rows)
        elif name.endswith(_TABLES):
            columns = [*_lined_up(read_table(data).columns, labels)]
    return any(_equals(column, labels) for column in columns)


def _array_columns(data: bytes, rows: int) -> list[Floats | list[str]]:
    array = read_array(data)
    if array.ndim not in (1, 2) or max(array.shape) < rows:
        return []
    columns = np.atleast_2d(array.T if len(array) >= rows else array)
    return [as_words(column) if holds_words(column) else as_floats(column) for column in columns]


def _lined_up(columns: list[list[str]], labels: Labels) -> list[list[str]]:
    """The columns, and again in the labels' order if one of them holds the test set's ids."""
    ids = labels.task.ids or ()
    wanted = set(ids)
    for column in columns[:2] if ids else ():
        if wanted.issubset(column):
            row = {id_: at for at, id_ in enumerate(column)}
            return columns + [[other[row[id_]] for id_ in ids] for other in columns]
    return columns


def _equals(column: Floats | list[str], labels: Labels) -> bool:
    """At the end too: a table of all the data often has the training rows first."""
    rows = labels.task.rows
    classes = labels.task.classes
    if len(column) < rows or (rows < MIN_ROWS and classes):
        return False
    scored = np.ones(rows, bool) if labels.ignored is None else ~labels.ignored
    for stretch in (column[:rows], column[-rows:]):
        if isinstance(stretch, list) and any(map(is_word, classes)):
            spelled = np.array(classes)[labels.y.astype(int)]
            if (np.array([canonical(cell) for cell in stretch]) == spelled)[scored].all():
                return True
        with suppress(Refusal):
            values = numbers(stretch) if isinstance(stretch, list) else stretch
            for truth in _as_numbers(labels):
                if np.isclose(values, truth, rtol=1e-6, atol=0)[scored].all():
                    return True
    return False


def _as_numbers(labels: Labels) -> Iterator[Floats]:
    yield labels.y
    classes = labels.task.classes
    if classes and not any(map(is_word, classes)):
        yield numbers(list(classes))[labels.y.astype(int)]
