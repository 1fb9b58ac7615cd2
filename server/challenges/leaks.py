"""Whether a file that is about to be made public holds the hidden labels."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats, Values
from scoring.read.arrays import as_floats, as_words, holds_words, is_array
from scoring.read.cells import canonical, is_word, numbers, texts
from scoring.read.columns.ids import combined
from scoring.read.sources import Frame, open_source
from scoring.read.tables.names import places_of
from scoring.read.tables.reading import table_of
from scoring.read.tables.table import MAX_CELLS, Expected, Table
from scoring.refusal import Refusal
from scoring.task import Labels, Task

MAX_UNPACKED = 500_000_000  # of one archive; what lies beyond is not looked at
_TABLES = (".csv", ".tsv", ".txt", ".dat", ".parquet", ".pq", ".rds", ".bz2", ".xz")
# With fewer rows, a feature or a sample could equal the labels by chance.
MIN_ROWS = 20

Column = Floats | list[str]


def holds_labels(data: bytes, name: str, labels: Labels) -> bool:
    """Looks at each column of arrays and tables, also inside .zip, .npz and .gz files."""
    return not labels.are_pending and any(
        _is_named_as_labels(inner_name) or _has_label_column(inner, inner_name, labels)
        for inner_name, inner in _unpacked(data, name.lower())
    )


def _is_named_as_labels(name: str) -> bool:
    return name.rpartition("/")[2] in ("y_test.npy", "y_test.csv")


def _unpacked(data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    yield name, data
    if data.startswith(b"\x1f\x8b") and not name.endswith(".rds"):
        with suppress(zlib.error):
            yield name.removesuffix(".gz"), zlib.decompressobj(31).decompress(data, MAX_UNPACKED)
    elif data.startswith(b"PK"):
        room = MAX_UNPACKED
        damaged = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError)
        with suppress(*damaged), zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                if member.filename.lower().endswith((".npy", ".csv.gz", *_TABLES)):
                    with archive.open(member) as file:
                        inner = file.read(room)
                    room -= len(inner)
                    yield member.filename.lower().removesuffix(".gz"), inner


def _has_label_column(data: bytes, name: str, labels: Labels) -> bool:
    """One of several targets is leak enough, unless it is the same in every row."""
    if not (is_array(data) or name.endswith(_TABLES)):
        return False
    scored = np.ones(labels.task.rows, bool) if labels.ignored is None else ~labels.ignored
    targets = [y for y in labels.y.reshape(len(scored), -1).T if (y[scored] != y[scored][0]).any()]
    return any(
        _equals(column, y, scored, labels.task)
        for column in _columns(data, labels.task)
        for y in targets
    )


def _columns(data: bytes, task: Task) -> Iterator[Column]:
    try:
        content = open_source(data, max_bytes=MAX_UNPACKED, max_cells=MAX_CELLS).content
        if isinstance(content, np.ndarray):
            yield from _array_columns(content, task.rows)
            return
    except Refusal:
        return
    for table in _tables(content, task):
        yield from table.columns
        yield from _in_the_labels_order(table, task)


def _tables(content: Frame | bytes, task: Task) -> Iterator[Table]:
    """Texts have commas and quotes of their own, so such a file is read in each way."""
    with suppress(Refusal):
        yield table_of(content, MAX_CELLS)
    if task.metric.takes == "text" and isinstance(content, bytes):
        expected = Expected("text", task.rows, (*task.id_names, *task.targets))
        with suppress(Refusal):
            yield table_of(content, MAX_CELLS, expected)
        lines = content.decode("utf-8-sig", "replace").removesuffix("\n").split("\n", MAX_CELLS)
        yield Table(None, [[line.strip() for line in lines]])


def _array_columns(array: NDArray[Any], rows: int) -> list[Column]:
    if array.ndim not in (1, 2) or max(array.shape) < rows:
        return []
    columns = np.atleast_2d(array.T if len(array) >= rows else array)
    return [as_words(column) if holds_words(column) else as_floats(column) for column in columns]


def _in_the_labels_order(table: Table, task: Task) -> Iterator[list[str]]:
    """The columns again, if the table has the test set's ids."""
    if task.ids is None:
        return
    named = [places_of(name, table.names) for name in task.id_names]
    width = max(1, len(task.id_names))
    choices = [table.columns[start : start + width] for start in (0, 1)]
    if named and all(named):
        choices.insert(0, [table.columns[places[0]] for places in named])
    for columns in filter(None, choices):
        row = {id_: at for at, id_ in enumerate(combined(columns))}
        if all(id_ in row for id_ in task.ids):
            yield from ([column[row[id_]] for id_ in task.ids] for column in table.columns)
            return


def _equals(column: Column, y: Values, scored: NDArray[np.bool_], task: Task) -> bool:
    """At the end too: a table of all the data often has the training rows first."""
    rows = task.rows
    if len(column) < rows or (rows < MIN_ROWS and task.classes):
        return False
    for stretch in (column[:rows], column[-rows:]):
        if task.metric.takes == "text":
            if isinstance(stretch, list) and (texts(stretch, (rows,)) == y)[scored].all():
                return True
            continue
        if isinstance(stretch, list) and any(map(is_word, task.classes)):
            spelled = texts(list(task.classes), (-1,))[y.astype(int)]
            if (texts(list(map(canonical, stretch)), (rows,)) == spelled)[scored].all():
                return True
        with suppress(Refusal):
            values = numbers(stretch) if isinstance(stretch, list) else stretch
            for truth in _as_numbers(y, task.classes):
                if np.isclose(values, truth, rtol=1e-6, atol=0)[scored].all():
                    return True
    return False


def _as_numbers(y: Floats, classes: tuple[str, ...]) -> Iterator[Floats]:
    yield y
    if classes and not any(map(is_word, classes)):
        yield numbers(list(classes))[y.astype(int)]
