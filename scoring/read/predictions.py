"""A prediction file, checked against the task alone and turned into what a metric takes."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats, Values
from scoring.read import values
from scoring.read.advice import Reply, advice_for
from scoring.read.arrays import as_floats, as_words, holds_words
from scoring.read.cells import is_word, numbers, row_by_row, texts, texts_of_array
from scoring.read.columns.ids import KnownIds, has_ids_before_commas, id_or_decimal_comma
from scoring.read.columns.keys import check_positions, find_keys, join_rows
from scoring.read.columns.predicted import needed_columns, one_column, target_columns
from scoring.read.columns.probabilities import Choice, probability_columns
from scoring.read.columns.rivals import refuse_rivals
from scoring.read.indices import indices_of_numbers, indices_of_words
from scoring.read.paths import base_name
from scoring.read.shapes import check_shape, widths
from scoring.read.sources import open_source
from scoring.read.tables.reading import table_of
from scoring.read.tables.table import Expected, Table
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import listed, quoted

SPARE_CELLS = 500_000  # These leave room to read a file of the wrong shape, and say what is wrong.
FRAME_CELLS = 3_000_000  # All of a Parquet or R table is kept, so its other columns need room.


@dataclass(frozen=True, eq=False)
class Prediction:
    # Probabilities of the last class, or a column a class if there are more than two; indices of
    # classes; a regression's values; or texts. Several targets have a column each.
    values: Values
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
    max_cells = SPARE_CELLS + 2 * task.rows * (max(widths(task)) + len(task.id_names) + 2)
    source = open_source(data, max_bytes=task.max_bytes, max_cells=max_cells + FRAME_CELLS)
    if isinstance(source.content, np.ndarray):
        reply = Reply(advice_for(from_r=source.from_r))
        found, is_as_saved = _from_array(source.content, task, reply)
        return Prediction(found, tuple(reply.notes), is_as_saved and source.is_the_file)
    table = table_of(source.content, max_cells, _expected(task))
    reply = Reply(advice_for(from_r=source.from_r or table.from_r), list(table.notes))
    found = _from_table(table, task, reply)
    return Prediction(found, tuple(reply.notes))


def _from_array(array: NDArray[Any], task: Task, reply: Reply) -> tuple[Values, bool]:
    """What the metric takes, and whether that is just what was saved."""
    takes = task.metric.takes
    has_words = holds_words(array)
    if has_words and not _takes_words(task):
        raise Refusal(
            "unreadable_file",
            "Expected an array of numbers, but it holds strings. Convert them with "
            f"{reply.advice.as_numbers}.",
        )
    if array.ndim > 1:
        array = np.atleast_1d(array.squeeze())
    check_shape(array.shape, task, reply.advice)
    if takes == "text":
        return texts(texts_of_array(array, reply.advice), array.shape), False
    if has_words:
        return indices_of_words(as_words(array), array.shape, task, reply), False
    saved = as_floats(array)
    if takes == "classes":
        found = indices_of_numbers(saved, task, reply)
    elif takes == "probabilities":
        found = values.probabilities(saved, task, reply)
        if saved.ndim == 1 or task.has_several_targets:
            _note_the_class(task, reply)
    else:
        values.finite_range(saved, reply.advice)
        found = saved
    return found, found is saved or np.array_equal(found, saved)


def _takes_words(task: Task) -> bool:
    if task.metric.takes == "classes":
        return task.takes_any_classes or any(map(is_word, task.classes))
    return task.metric.takes == "text"


def _expected(task: Task) -> Expected:
    return Expected(
        takes=task.metric.takes,
        rows=task.rows,
        names=(*task.id_names, *task.targets),
        classes=() if task.takes_any_classes else task.classes,
        ids=KnownIds(task),
        needed=partial(needed_columns, task=task),
    )


def _from_table(table: Table, task: Task, reply: Reply) -> Values:
    keys = find_keys(table, task)
    has_ids = bool(keys.ids) and task.ids is not None
    order = join_rows(table, keys, task, reply) if has_ids else None
    choice = _choose(table, keys.free, task)
    width = len(choice.columns)
    shape = (table.rows, width) if width > 1 else (table.rows,)
    check_shape(shape, task, reply.advice, table.header)
    ignored = [at for at in keys.free if at not in choice.columns]
    is_one_number = len(table.columns) == 1 and task.metric.takes in ("values", "probabilities")
    if is_one_number and has_ids_before_commas(table.columns[0], task):
        raise id_or_decimal_comma("prediction")
    refuse_rivals(table, choice.columns, ignored, task)
    if not has_ids:
        check_positions(table, keys, ignored, task, reply)
    _note_the_columns(table, choice, ignored, task, reply)

    columns = [table.columns[at] for at in choice.columns]
    found: Values
    if task.metric.takes == "text":
        found = texts(row_by_row(columns), shape)
    elif task.metric.takes == "classes":
        found = indices_of_words(row_by_row(columns), shape, task, reply)
    else:
        floats = [numbers(column, table.delimiter) for column in columns]
        found = _checked(np.column_stack(floats) if width > 1 else floats[0], choice, task, reply)
    # The rows are put in order last, so that messages count rows as the file does.
    return found if order is None else found[order]


def _choose(table: Table, free: list[int], task: Task) -> Choice:
    if task.has_several_targets:
        return Choice(target_columns(table, free, task))
    if task.metric.takes == "probabilities":
        return probability_columns(table, free, task)
    return Choice(one_column(table, free, task))


def _checked(found: Floats, choice: Choice, task: Task, reply: Reply) -> Floats:
    if task.metric.takes == "values":
        values.finite_range(found, reply.advice)
        return found
    found = values.probabilities(found, task, reply, by_name=choice.by_name)
    if not choice.of_first_class:
        return found
    return values.of_the_other_class(found) if task.takes_any_scores else 1 - found


def _note_the_columns(
    table: Table, choice: Choice, ignored: list[int], task: Task, reply: Reply
) -> None:
    used = [table.names[at] for at in choice.columns]
    others = [*(table.names[at] for at in ignored), *table.left_out]
    if others:
        reply.notes.append(
            f"The predictions were read from {listed(used)}. Ignored: {listed(others)}."
        )
    is_probability = task.metric.takes == "probabilities"
    if task.has_several_targets:
        if used != list(task.targets):
            how = listed(used) if table.header else "in order"
            reply.notes.append(f"The columns {how} were read as {listed(task.targets)}.")
        if is_probability:
            _note_the_class(task, reply)
    elif is_probability:
        _note_the_classes(used, choice, task, reply, has_header=bool(table.header))


def _note_the_classes(
    used: list[str], choice: Choice, task: Task, reply: Reply, *, has_header: bool
) -> None:
    classes = task.classes
    if choice.of_first_class:
        reply.notes.append(
            f"The column {quoted(used[0])} was read as the probability of {quoted(classes[0])}, "
            f"and turned into that of {quoted(classes[1])}."
        )
    elif len(used) == 1:
        _note_the_class(task, reply)
    elif len(used) == 2 and choice.by_name:
        reply.notes.append(
            f"The file has a column for each class. That of {quoted(classes[1])}, "
            f"{quoted(used[1])}, was used."
        )
    elif len(used) > 2 and used != list(classes):
        how = listed(used) if has_header else "in order"
        reply.notes.append(f"The columns {how} were read as the classes {listed(classes)}.")


def _note_the_class(task: Task, reply: Reply) -> None:
    """Only with 0 and 1 does everyone agree on which class is the positive one."""
    if len(task.classes) == 2 and task.classes != ("0", "1"):
        first, last = map(quoted, task.classes)
        reply.notes.append(f"The values were read as the probability of {last}, not of {first}.")
