"""The instructor's labels, as an array or a table, checked against the metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats, Metric
from scoring.read.advice import advice_for
from scoring.read.arrays import as_floats, as_words, holds_words
from scoring.read.cells import GAPS, are_row_numbers, is_number, is_word, numbers, texts_of_array
from scoring.read.columns.ids import combined, has_ids_before_commas, refuse_repeats
from scoring.read.columns.labelled import USAGES, Roles, find_roles, hot_places
from scoring.read.sources import open_source
from scoring.read.tables.looks import counts_from_zero
from scoring.read.tables.names import INDEX_NAMES, is_default_name
from scoring.read.tables.reading import table_of
from scoring.read.tables.table import MAX_CELLS, Expected, Table
from scoring.read.targets import Column, labels_of
from scoring.read.values import MAX_MAGNITUDE
from scoring.refusal import Refusal
from scoring.task import Labels
from scoring.wording import listed, quoted

MAX_BYTES = 500_000_000  # once unpacked

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class _Columns:
    labels: Sequence[Column]  # one for each target
    targets: tuple[str, ...] = ()
    delimiter: str = ","
    ids: tuple[str, ...] | None = None
    id_names: tuple[str, ...] = ()
    usage: NDArray[np.intp] | None = None  # indices into USAGES
    weights: list[str] | None = None
    clusters: NDArray[np.intp] | None = None
    classes: Sequence[str] | None = None  # the order of one-hot columns
    lone_column: list[str] | None = None  # the cells of a table that has no other column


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
        found = _columns(data, metric, classes, id_names, targets)
        ignored = None if found.usage is None else found.usage == USAGES.index("ignored")
        weights = None
        if found.weights is not None:
            weights = _weights(found.weights, found.delimiter, ignored)
            ignored = weights == 0 if (weights == 0).any() else ignored
            weights[weights == 0] = 1
        counting = [_without_ignored(column, ignored) for column in found.labels]
        labels = labels_of(counting, metric, found.delimiter, classes or found.classes)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{filename}: {refusal.message}") from None
    task = replace(
        labels.task,
        ids=found.ids,
        train_rows=train_rows,
        id_names=tuple(id_names) or found.id_names,
        targets=tuple(targets) or found.targets,
        classes_are_listed=bool(classes),
    )
    public = None if found.usage is None else found.usage == USAGES.index("public")
    if public is not None and ignored is not None:
        public &= ~ignored
    may_hold_ids = (
        metric.takes == "values"
        and found.lone_column is not None
        and has_ids_before_commas(found.lone_column, task)
    )
    return Labels(task, labels.y, public, ignored, found.clusters, weights, may_hold_ids)


def clusters_of(cells: list[str], column: str) -> NDArray[np.intp]:
    _refuse_gap(cells, column)
    seen: dict[str, int] = {}
    return np.array([seen.setdefault(cell, len(seen)) for cell in cells], np.intp)


def _columns(
    data: bytes,
    metric: Metric,
    classes: Sequence[str] | None,
    id_names: Sequence[str],
    targets: Sequence[str],
) -> _Columns:
    source = open_source(data, max_bytes=MAX_BYTES, max_cells=MAX_CELLS)
    if not isinstance(source.content, np.ndarray):
        expected = Expected(metric.takes, names=(*id_names, *targets))
        table = table_of(source.content, MAX_CELLS, expected)
        if isinstance(source.content, bytes) and metric.takes != "text" and not targets:
            _refuse_unclear_top(table, classes)
        roles = find_roles(table, metric.takes, id_names, targets, classes)
        return _from_table(table, roles, classes)
    if id_names:
        raise Refusal(
            "bad_request",
            f"`id` names {listed(id_names)}, but an array has no ids. Remove `id`, or give the "
            "labels as a table.",
        )
    columns = _split_array(source.content, targets)
    if metric.takes == "text":
        advice = advice_for(from_r=source.from_r)
        return _Columns([texts_of_array(column, advice) for column in columns])
    labels = [as_words(column) if holds_words(column) else as_floats(column) for column in columns]
    return _Columns(labels)


def _split_array(array: NDArray[Any], targets: Sequence[str]) -> list[NDArray[Any]]:
    if len(targets) > 1:
        if array.shape[1:] != (len(targets),):
            raise Refusal(
                "wrong_shape",
                f"Expected a column for each of {listed(targets, 12)}, which `target` names, but "
                f"got shape {array.shape}. Save an array of shape (rows, {len(targets)}).",
            )
        return list(array.T)
    array = np.atleast_1d(array.squeeze())
    if array.ndim != 1:
        raise Refusal(
            "wrong_shape",
            f"Expected one label a row, but got shape {array.shape}. Save a flat array; for "
            "one-hot labels, y.argmax(axis=1). Name several targets in `target`.",
        )
    return [array]


def _refuse_unclear_top(table: Table, classes: Sequence[str] | None) -> None:
    top = table.columns[0][0]
    alone = len(table.columns) == 1 and is_word(top) and table.columns[0].count(top) == 1
    if alone and table.rows > 10 and not classes and not is_number(table.columns[0][1]):
        raise Refusal(
            "unreadable_file",
            f"Row 1, {quoted(top)}, could be a header below a title, or a class with one row. "
            "Remove what is above the header, or list the classes in `classes`.",
        )


def _from_table(table: Table, roles: Roles, classes: Sequence[str] | None) -> _Columns:
    if table.header is None:
        _refuse_unclear_first_line(table, roles)
    found = _Columns(
        [table.columns[at] for at in roles.labels],
        _target_names(table, roles),
        table.delimiter,
        _ids(table, roles.ids) if roles.ids else None,
        _id_names(table, roles),
        None if roles.usage is None else _usage(table.columns[roles.usage]),
        None if roles.weight is None else table.columns[roles.weight],
        None if roles.cluster is None else clusters_of(table.columns[roles.cluster], "cluster"),
        lone_column=table.columns[0] if len(table.columns) == 1 else None,
    )
    if not roles.is_one_hot:
        return found
    # Kaggle's solution files for several classes have a column of 0s and 1s for each.
    if table.header:
        names = [table.header[at] for at in roles.labels]
    elif classes and len(classes) == len(roles.labels):
        names = list(classes)
    else:
        names = list(map(str, range(len(roles.labels))))
    labels = [names[at] for at in hot_places(table, roles.labels) or ()]
    return replace(found, labels=[labels], targets=(), classes=names)


def _target_names(table: Table, roles: Roles) -> tuple[str, ...]:
    if not table.header:
        return ()
    names = tuple(table.header[at] for at in roles.labels)
    is_unnamed = is_default_name(names[0]) or counts_from_zero(table.header)
    return () if len(names) == 1 and is_unnamed else names


def _id_names(table: Table, roles: Roles) -> tuple[str, ...]:
    if not table.header:
        return ()
    names = tuple(table.header[at] for at in roles.ids)
    # An index in a prediction is as likely to be new row numbers as to be these ids.
    is_unnamed = any(name.lower() in INDEX_NAMES or name == "0" for name in names)
    return () if len(names) == 1 and is_unnamed else names


def _refuse_unclear_first_line(table: Table, roles: Roles) -> None:
    first = [table.columns[at][0] for at in roles.labels]
    if not roles.ids:
        if first == ["0"]:
            raise _unclear_header("0", "the first label or the header that pandas gives a Series")
        if first == ["0", "1"] and table.delimiter != " ":
            raise _unclear_header("0,1", "the first label or the header that pandas gives a table")
        return
    ids = table.columns[roles.ids[0]]
    if table.delimiter == "," and not roles.is_one_hot and not are_row_numbers(ids):
        line = f"{ids[0]},{first[0]}"
        if is_number(line) and sorted(ids, key=lambda id_: (len(id_), id_)) != ids:
            raise _unclear_header(line, "an id and a label, or one number with a decimal comma")


def _unclear_header(line: str, readings: str) -> Refusal:
    return Refusal(
        "unreadable_file",
        f"The first line, {quoted(line)}, could be {readings}. Start the file with a header "
        "that names its columns, such as `target` or `id,target`.",
    )


def _ids(table: Table, columns: list[int]) -> tuple[str, ...]:
    for at in columns:
        _refuse_gap(table.columns[at], table.names[at] if len(columns) > 1 else "id")
    ids = combined([table.columns[at] for at in columns])
    refuse_repeats(
        ids,
        "Give each row an id of its own, or name all the columns that make one in `id`. Rows that "
        "belong together share a value in a column named cluster.",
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


def _weights(cells: list[str], delimiter: str, ignored: Mask | None) -> Floats:
    """The weight of an ignored row is not read, and comes back as 0."""
    if ignored is not None:
        cells = ["0" if skip else cell for cell, skip in zip(cells, ignored, strict=True)]
    try:
        weights = numbers(cells, delimiter)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"In the Weight column: {refusal.message}") from None
    bad = ~((weights >= 0) & (weights <= MAX_MAGNITUDE))
    if bad.any():
        cell = cells[int(bad.argmax())]
        raise Refusal(
            "not_finite" if cell.lower() in GAPS else "out_of_range",
            f"Expected a finite weight of 0 or more in the Weight column, but row "
            f"{bad.argmax() + 1} has {quoted(cell)}. Correct it, or remove the column.",
        )
    return weights


def _refuse_gap(cells: list[str], column: str) -> None:
    if "" in cells:
        raise Refusal(
            "not_finite",
            f"Expected a value in every row of the {column} column, but row "
            f"{cells.index('') + 1} has none. Fill it in.",
        )


def _without_ignored(labels: Column, ignored: Mask | None) -> Column:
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
