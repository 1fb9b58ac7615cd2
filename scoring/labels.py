"""The instructor's y_test.npy or y_test.csv, checked against the metric."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import as_floats, as_words, holds_words, is_array, read_array
from scoring.cells import GAPS, canonical, is_number, is_word, numbers
from scoring.ids import are_row_numbers
from scoring.metrics import Floats, Metric
from scoring.refusal import Refusal
from scoring.tables import Table, read_table
from scoring.task import Labels, Task
from scoring.values import classes_of_words, finite_range
from scoring.wording import listed, quoted

MAX_CLASSES = 1000  # ImageNet's; more distinct labels are almost surely measurements or ids
USAGES = ("public", "private", "ignored")


@dataclass(frozen=True)
class _Columns:
    labels: list[str] | Floats
    delimiter: str = ","
    ids: tuple[str, ...] | None = None
    usage: NDArray[np.intp] | None = None  # indices into USAGES
    clusters: NDArray[np.intp] | None = None


def read_labels(
    data: bytes,
    filename: str,
    metric: Metric,
    classes: Sequence[str] | None = None,
    train_rows: int | None = None,
) -> Labels:
    try:
        found = _from_array(data) if is_array(data) else _from_table(read_table(data))
        ignored = None if found.usage is None else found.usage == USAGES.index("ignored")
        labels = _without_ignored(found.labels, ignored)
        if metric.takes == "values":
            y = _measurements(labels, found.delimiter, metric, classes)
            task = Task(metric, len(y), (), found.ids, train_rows)
        else:
            cells = labels if isinstance(labels, list) else list(map(repr, labels.tolist()))
            task = Task(metric, len(cells), _classes(cells, metric, classes), found.ids, train_rows)
            y = classes_of_words(cells, task.classes)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{filename}: {refusal.message}") from None
    public = None if found.usage is None else found.usage == USAGES.index("public")
    return Labels(task, y, public, ignored, found.clusters)


def _from_array(data: bytes) -> _Columns:
    array = read_array(data).squeeze()
    if array.ndim != 1:
        raise Refusal(
            "wrong_shape",
            f"Expected one label a row, but got shape {array.shape}. Save a flat array; for "
            "one-hot labels, y.argmax(axis=1).",
        )
    if holds_words(array):
        return _Columns(as_words(array))
    return _Columns(as_floats(array))


def _from_table(table: Table) -> _Columns:
    usage, clusters = _pop_named(table, "usage"), _pop_named(table, "cluster")
    index, ids = table.pop_index(), table.pop_ids()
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
        _clusters(clusters) if clusters else None,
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


def _clusters(cells: list[str]) -> NDArray[np.intp]:
    _refuse_gap(cells, "cluster")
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


def _measurements(
    labels: list[str] | Floats, delimiter: str, metric: Metric, classes: Sequence[str] | None
) -> Floats:
    if classes:
        raise Refusal(
            "bad_request",
            f"The metric {metric.name} scores numbers, but classes are listed. Remove `classes`, "
            "or choose a metric such as accuracy.",
        )
    y = numbers(labels, delimiter) if isinstance(labels, list) else labels
    low, high = finite_range(y)
    if low == high:
        raise Refusal(
            "out_of_range", f"Expected labels that differ, but all are {low:g}. Check the file."
        )
    return y


def _classes(cells: list[str], metric: Metric, given: Sequence[str] | None) -> tuple[str, ...]:
    # "None" is a common class among words. Among numbers it is a gap, which is refused later.
    spellings = set(cells)
    gaps = GAPS - {"none"} if any(map(is_word, spellings)) else GAPS
    seen = {canonical(cell) for cell in spellings if cell.lower() not in gaps}
    seen -= {"inf", "-inf"}
    if given:
        names = tuple(canonical(str(name)) for name in given)
        if len(set(names)) < len(names):
            raise Refusal(
                "bad_request", f"`classes` repeats a class: {listed(names)}. List each once."
            )
        seen |= spellings & set(names)
    else:
        _refuse_unlikely_classes(seen, cells, metric)
        names = tuple(sorted(seen, key=float if all(map(is_number, seen)) else str))
    if len(seen) < 2:
        raise Refusal(
            "out_of_range",
            f"The metric {metric.name} needs at least two classes among the labels, but they have "
            f"{listed(sorted(seen)) or 'none'}. Check that this is the right file and column.",
        )
    if metric.binary_only and len(names) > 2:
        raise Refusal(
            "out_of_range",
            f"The metric {metric.name} takes two classes, but there are {len(names)}: "
            f"{listed(names)}. Choose log_loss, accuracy or f1_macro.",
        )
    return names


def _refuse_unlikely_classes(seen: set[str], cells: list[str], metric: Metric) -> None:
    fractions = sorted(name for name in seen if is_number(name) and not float(name).is_integer())
    if fractions or len(seen) > min(MAX_CLASSES, max(20, len(cells) // 2)):
        raise Refusal(
            "out_of_range",
            f"The metric {metric.name} scores classes, but the labels look continuous: "
            f"{len(seen)} different values, such as {listed(fractions or sorted(seen), 3)}. Choose "
            "a metric such as rmse or, if these are the classes, list them in `classes`.",
        )
    # A stray word or another spelling would otherwise become a class without anyone noticing.
    words = sorted(filter(is_word, seen))
    spellings = Counter(word.casefold() for word in words)
    odd = [word for word in words if spellings[word.casefold()] > 1 and len(word) > 1]
    odd += [word for word in words if len(words) < len(seen) and cells.count(word) == 1]
    if odd:
        raise Refusal(
            "out_of_range",
            f"Row {cells.index(odd[0]) + 1} has {quoted(odd[0])}, which looks like a slip among "
            f"the classes {listed(sorted(seen), 12)}. Correct it or, if it is a class of its own, "
            "list the classes in `classes`.",
        )
