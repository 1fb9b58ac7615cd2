"""The instructor's y_test.npy or y_test.csv, checked against the metric."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats, Metric
from scoring.read.arrays import as_floats, as_words, holds_words, is_array, read_array
from scoring.read.cells import canonical, is_number, is_word, numbers
from scoring.read.ids import are_row_numbers
from scoring.read.tables import Table, read_table
from scoring.read.targets import labels_of
from scoring.refusal import Refusal
from scoring.task import Labels
from scoring.wording import listed, quoted

USAGES = ("public", "private", "ignored")


@dataclass(frozen=True)
class _Columns:
    labels: list[str] | Floats
    delimiter: str = ","
    ids: tuple[str, ...] | None = None
    usage: NDArray[np.intp] | None = None  # indices into USAGES
    clusters: NDArray[np.intp] | None = None
    classes: list[str] | None = None  # the order of one-hot columns


def read_labels(
    data: bytes,
    filename: str,
    metric: Metric,
    classes: Sequence[str] | None = None,
    train_rows: int | None = None,
    *,
    id_names: Sequence[str] = (),
    targets: Sequence[str] = (),
) -> Labels:
    try:
        found = _from_array(data) if is_array(data) else _from_table(read_table(data), classes)
        ignored = None if found.usage is None else found.usage == USAGES.index("ignored")
        labels = labels_of(
            _without_ignored(found.labels, ignored),
            metric,
            found.delimiter,
            classes or found.classes,
        )
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{filename}: {refusal.message}") from None
    task = replace(labels.task, ids=found.ids, train_rows=train_rows)
    public = None if found.usage is None else found.usage == USAGES.index("public")
    return Labels(task, labels.y, public, ignored, found.clusters)


def _from_array(data: bytes) -> _Columns:
    array = np.atleast_1d(read_array(data).squeeze())
    if array.ndim != 1:
        raise Refusal(
            "wrong_shape",
            f"Expected one label a row, but got shape {array.shape}. Save a flat array; for "
            "one-hot labels, y.argmax(axis=1).",
        )
    if holds_words(array):
        return _Columns(as_words(array))
    return _Columns(as_floats(array))


def _from_table(table: Table, classes: Sequence[str] | None) -> _Columns:
    top = table.columns[0][0]
    alone = len(table.columns) == 1 and is_word(top) and table.columns[0].count(top) == 1
    if alone and table.rows > 10 and not classes and not is_number(table.columns[0][1]):
        raise Refusal(
            "unreadable_file",
            f"Row 1, {quoted(top)}, could be a header below a title, or a class with one row. "
            "Remove what is above the header, or list the classes in `classes`.",
        )
    usage = _pop_named(table, "usage")
    clusters = _pop_named(table, "cluster")
    index = table.pop_index()
    ids = table.pop_ids()
    if ids is None and index and not are_row_numbers(index):
        ids = index
    if table.header is None and ids is None and table.columns[0][0] == "0":
        raise _unclear_header("0", "the first label or the header that pandas gives a Series")
    if table.header is None and ids and not are_row_numbers(ids) and table.delimiter == ",":
        line = f"{ids[0]},{table.columns[0][0]}"
        if is_number(line) and sorted(ids, key=lambda id_: (len(id_), id_)) != ids:
            raise _unclear_header(line, "an id and a label, or one number with a decimal comma")
    return _Columns(
        table.columns[0] if len(table.columns) == 1 else _from_one_hot(table),
        table.delimiter,
        _ids(ids) if ids else None,
        _usage(usage) if usage else None,
        clusters_of(clusters, "cluster") if clusters else None,
        table.header if len(table.columns) > 1 else None,
    )


def _pop_named(table: Table, name: str) -> list[str] | None:
    names = [found.lower() for found in table.names]
    return table.pop(names.index(name)) if name in names and len(names) > 1 else None


def _unclear_header(line: str, readings: str) -> Refusal:
    return Refusal(
        "unreadable_file",
        f"The first line, {quoted(line)}, could be {readings}. Start the file with a header "
        "that names its columns, such as `target` or `id,target`.",
    )


def _from_one_hot(table: Table) -> list[str]:
    """Kaggle's solution files for several classes have a column of 0s and 1s for each."""
    if table.header and all(set(map(canonical, set(c))) <= {"0", "1"} for c in table.columns):
        hot = np.column_stack([numbers(column) for column in table.columns])
        if (hot.sum(axis=1) == 1).all():
            return [table.header[at] for at in hot.argmax(axis=1)]
    raise Refusal(
        "wrong_shape",
        "Expected one column of labels, beside optional id, Usage and cluster columns, but got "
        f"{listed(table.names)}. Remove the others, and name the column of ids id.",
    )


def _ids(ids: list[str]) -> tuple[str, ...]:
    _refuse_gap(ids, "id")
    if len(set(ids)) < len(ids):
        repeated = [id_ for id_, times in Counter(ids).items() if times > 1]
        raise Refusal(
            "wrong_shape",
            f"Expected each id once, but these repeat: {listed(repeated)}. Give each row an id "
            "of its own. Rows that belong together share a value in a column named cluster.",
        )
    return tuple(ids)


def _usage(cells: list[str]) -> NDArray[np.intp]:
    for row, cell in enumerate(cells, 1):
        if cell.lower() not in USAGES:
            raise Refusal(
                "out_of_range",
                f"Expected Public, Private or Ignored in the Usage column, but row {row} has "
                f"{quoted(cell)}. Correct it, or remove the column.",
            )
    return np.array([USAGES.index(cell.lower()) for cell in cells], np.intp)


def clusters_of(cells: list[str], column: str) -> NDArray[np.intp]:
    _refuse_gap(cells, column)
    seen: dict[str, int] = {}
    return np.array([seen.setdefault(cell, len(seen)) for cell in cells], np.intp)


def _refuse_gap(cells: list[str], column: str) -> None:
    if "" in cells:
        raise Refusal(
            "not_finite",
            f"Expected a value in every row of the {column} column, but row "
            f"{cells.index('') + 1} has none. Fill it in.",
        )


def _without_ignored(
    labels: list[str] | Floats, ignored: NDArray[np.bool_] | None
) -> list[str] | Floats:
    """Ignored rows often hold a gap or -1. They borrow a label that counts, and so add no class."""
    counting = len(labels) if ignored is None else int((~ignored).sum())
    if counting < 2:
        raise Refusal(
            "wrong_length",
            f"Expected at least 2 labels that count, but got {counting}. Give every test row one.",
        )
    if ignored is None:
        return labels
    stand_in = labels[int(ignored.argmin())]
    return [str(stand_in if skip else label) for label, skip in zip(labels, ignored, strict=True)]
