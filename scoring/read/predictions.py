"""A prediction file, checked against the task alone and turned into what a metric takes."""

import re
from dataclasses import dataclass

import numpy as np

from scoring.metrics import Floats
from scoring.read import values
from scoring.read.arrays import as_floats, as_words, holds_words, is_array, read_array
from scoring.read.cells import canonical, is_word, numbers
from scoring.read.ids import Order, are_row_numbers, check_order, join
from scoring.read.layouts import MAX_TITLE_ROWS, counts_from_zero
from scoring.read.paths import base_name
from scoring.read.tables import Table, read_table
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import counted, listed, quoted

_CLASS_PREFIX = re.compile(r"\A\.?(?:p|prob|proba|probability|pred|class)(?:[_. ]|(?=\d))", re.I)


@dataclass(frozen=True, eq=False)
class Prediction:
    # Probabilities of the last class, or a column a class if there are more than two;
    # indices into the task's classes; or a regression's values.
    values: Floats
    notes: tuple[str, ...] = ()  # hints drawn from the file alone
    verbatim: bool = False  # The file is an array of exactly these values.


def read_prediction(data: bytes, filename: str, task: Task) -> Prediction:
    """The content decides the format. The name only serves messages."""
    if len(data) > task.max_bytes:
        raise Refusal(
            "too_large",
            f"Expected at most {task.max_bytes:,} bytes, but {quoted(base_name(filename))} has "
            f"{len(data):,}. Send only the predictions for the {task.rows} test rows.",
        )
    notes: list[str] = []
    if is_array(data):
        found, saved = _from_array(data, task)
        order = None
    else:
        saved = None
        found, order = _from_table(data, task, notes)
    if task.metric.takes == "probabilities":
        found = values.probabilities(found, notes)
    elif task.metric.takes == "values":
        values.finite_range(found)
    verbatim = saved is not None and (found is saved or np.array_equal(found, saved))
    # The rows are put in order last, so that messages count rows as the file does.
    return Prediction(found if order is None else found[order], tuple(notes), verbatim)


def _from_array(data: bytes, task: Task) -> tuple[Floats, Floats | None]:
    """What the metric takes, and the numbers as they were saved, unless it holds words."""
    array = read_array(data)
    takes_classes = task.metric.takes == "classes"
    if holds_words(array) and not (takes_classes and any(map(is_word, task.classes))):
        raise Refusal(
            "unreadable_file",
            "Expected an array of numbers, but it holds strings. Convert them with "
            "values.astype(float).",
        )
    if array.ndim > 1:
        array = np.atleast_1d(array.squeeze())
    _check_shape(array.shape, task)
    if holds_words(array):
        return values.classes_of_words(as_words(array), task.classes), None
    saved = as_floats(array)
    found = values.classes_of_numbers(saved, task.classes) if takes_classes else saved
    return found, saved


def _widths(task: Task) -> tuple[int, ...]:
    """How many columns of values a file may have."""
    if task.metric.takes == "probabilities":
        return task.columns, len(task.classes)
    return (1,)


def _check_shape(shape: tuple[int, ...], task: Task, names: list[str] | None = None) -> None:
    if not shape or len(shape) > 2 or (*shape, 1)[1] not in _widths(task):
        if shape[1:] == (task.rows,) and shape[0] in _widths(task):
            advice = "Rows and columns are swapped: save values.T."
        elif names and len(names) > max(_widths(task)) + 1:
            advice = "Keep only the ids and the predictions."
        elif task.columns > 1:
            advice = f"Save all of predict_proba, a column for each of {listed(task.classes, 12)}."
        elif task.metric.takes == "probabilities":
            advice = "Save model.predict_proba(X_test)[:, 1]."
        elif shape[1:] == (len(task.classes),):
            advice = "If these are probabilities, classes are due: save model.predict(X_test)."
        else:
            advice = "Save model.predict(X_test)."
        expected = (task.rows, task.columns) if task.columns > 1 else (task.rows,)
        columns = f", in the columns {listed(names)}" if names else ""
        raise Refusal(
            "wrong_shape", f"Expected shape {expected}, but got {shape}{columns}. {advice}"
        )
    if shape[0] != task.rows:
        if shape[0] == task.train_rows:
            advice = "That is the training set's length: predict on the test set instead."
        else:
            advice = "Predict every row of the test set, in order, and drop none."
        raise Refusal(
            "wrong_length",
            f"Expected {task.rows} predictions, one for each test row, but got {shape[0]}. "
            f"{advice}",
        )


def _from_table(data: bytes, task: Task, notes: list[str]) -> tuple[Floats, Order | None]:
    # The limit leaves room to read a file of the wrong shape, and so to say what is wrong with it.
    table = read_table(data, max_cells=500_000 + 2 * task.rows * (max(_widths(task)) + 2))
    table = _settle_header(table, task, notes)
    index = table.pop_index()
    ids = table.pop_ids()
    if ids and not table.header and are_row_numbers(ids) and set(ids) != set(task.ids or ()):
        index = ids
        ids = None

    order = join(ids, task) if ids and task.ids is not None else None
    _drop_remarks(table, task, notes)
    width = len(table.columns)
    _check_shape((table.rows, width) if width > 1 else (table.rows,), task, table.header)
    if ids is None or task.ids is None:
        key = ids or index
        if key:
            check_order(key, task)
        if task.ids is not None:
            notes.append("The file has no id column, so its rows were read by position.")

    if task.metric.takes == "classes":
        found = values.classes_of_words(table.columns[0], task.classes)
    else:
        columns = [numbers(column, table.delimiter) for column in _by_class(table, task)]
        found = np.column_stack(columns) if width > 1 else columns[0]
    return found, order


def _settle_header(table: Table, task: Task, notes: list[str]) -> Table:
    """The classes and the expected length tell a header from data where the text alone cannot."""
    header = table.header
    columns = table.columns
    first = [column[0] for column in columns]
    extra = table.rows - task.rows
    if header is None and counts_from_zero(first):
        if extra == 1:
            return table.with_header_at(0)
        if extra == 0 and task.metric.takes == "values" and columns[0].count("0") == 1:
            # The lone 0 is pandas' header, so a row is missing.
            return _settle_header(table.with_header_at(0), task, notes)
        if extra == 0 and len(first) == 1:
            notes.append("The first line, 0, was read as a prediction and not as a header.")
    if header and counts_from_zero(header) and extra == -1:
        raise Refusal(
            "wrong_length",
            f"Expected {task.rows} predictions, but got {table.rows} below a first line of "
            f"{quoted(','.join(header))}, which is how pandas writes a header. Add the missing "
            "row or, if that line is a prediction, put a header such as `prediction` above it.",
        )
    if task.metric.takes == "classes":
        if header and extra == -1 and is_word(header[-1]) and header[-1] in task.classes:
            return table.without_header()
        title = columns[-1][:extra] if 0 < extra <= MAX_TITLE_ROWS else []
        if title and not set(map(canonical, title)) & set(task.classes):
            return table.with_header_at(extra - 1)
    return table


def _drop_remarks(table: Table, task: Task, notes: list[str]) -> None:
    """Take out named columns of text in which not one cell could be a prediction."""
    classes = {name.casefold() for name in task.classes if task.metric.takes == "classes"}
    for at in reversed(range(1, len(table.header or ()))):
        cells = table.columns[at]
        remarks = (is_word(cell) and cell.casefold() not in classes for cell in cells if cell)
        if any(cells) and all(remarks):
            notes.append(f"The column {quoted(table.names[at])} is text, and was ignored.")
            table.pop(at)


def _by_class(table: Table, task: Task) -> list[list[str]]:
    """Columns that are headed by classes go by their names, and others by position."""
    if task.metric.takes != "probabilities" or not table.header:
        return table.columns
    classes = [name.casefold() for name in task.classes]
    for header in table.header, [_CLASS_PREFIX.sub("", name) for name in table.header]:
        names = [canonical(name).casefold() for name in header]
        if sorted(names) == sorted(classes) and len(set(names)) == len(names):
            return [table.columns[names.index(name)] for name in classes]
        misplaced = [
            name
            for name, due in zip(names, classes[-len(names) :], strict=True)
            if name != due and name in classes and is_word(name)
        ]
        if misplaced:
            raise Refusal(
                "wrong_shape",
                f"Expected {counted(len(names), 'column')} with the probability of "
                f"{listed(task.classes[-len(names) :], 12)}, but the header has "
                f"{listed(table.header, 12)}. Send those classes' columns, named after them.",
            )
    return table.columns
