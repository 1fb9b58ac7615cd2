"""Which columns of a table hold the predictions, when each row has one value for each target."""

from scoring.read.cells import canonical, is_dressed_number, is_number, is_word
from scoring.read.columns.keys import SAMPLE, could_be_key
from scoring.read.columns.meanings import (
    are_plain,
    class_families,
    is_answer_name,
    is_prediction_name,
    is_probability_name,
    mention_in,
    target_families,
)
from scoring.read.shapes import the_column
from scoring.read.tables.names import are_default_names, places_of, simplified, words_of
from scoring.read.tables.table import Table
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import listed, quoted

_CLASS_NAMES = ("class", "label", "target")


def needed_columns(top: Table, task: Task) -> list[int]:
    """From a table's first rows, the columns that could matter. The others are never kept."""
    names = dict(enumerate(top.names))
    named = set(named_columns(top, list(names), task))
    families = target_families(names, task.targets) if task.has_several_targets else []
    if task.metric.takes == "probabilities":
        families += class_families(names, task.classes)
    named.update(at for family in families for at in family.columns)
    if not named:
        return list(names)
    return [
        at
        for at, name in names.items()
        if at == 0
        or at in named
        or name.lower() in _CLASS_NAMES
        or could_be_key(name, top.columns[at], task)
    ]


def named_columns(table: Table, free: list[int], task: Task) -> list[int]:
    """The columns whose names say that they are predictions."""
    if not table.header:
        return []
    named = [at for at in free if is_prediction_name(table.header[at], task)]
    if named or task.targets:
        return named
    return [at for at in free if is_answer_name(table.header[at])]


def one_column(table: Table, free: list[int], task: Task) -> list[int]:
    """The column of predictions or, if names do not tell, all that could be it."""
    if len(free) == 1 and not table.left_out:
        return free
    named = named_columns(table, free, task)
    if not named:
        return without_remarks(table, free, task)
    fitting = [at for at in named if _fits(table.columns[at], task)]
    if task.metric.takes == "probabilities":
        fitting = [at for at in fitting if not are_classes(table.columns[at], task)] or fitting
    found = fitting or named[:1]
    if any(table.columns[at] != table.columns[found[0]] for at in found):
        raise several_could_be([table.names[at] for at in found])
    return found[:1]


def target_columns(table: Table, free: list[int], task: Task) -> list[int]:
    """A column for each of several targets, in the task's order."""
    if not table.header or is_unnamed(table, free):
        return free
    names = {at: table.header[at] for at in free}
    exact = [[at for at in places_of(name, table.header) if at in free] for name in task.targets]
    ways = {
        family.columns: family.affix
        for family in target_families(names, task.targets)
        if not _names_the_first_class(family.affix, task)
    }
    plain = {columns for columns, affix in ways.items() if are_plain(words_of(affix), task)}
    if all(exact) and len({places[0] for places in exact}) == len(exact):
        plain.add(tuple(places[0] for places in exact))
    if len(plain) > 1 or any(len(places) > 1 for places in exact):
        twice = {at for columns in (*plain, *exact) for at in columns}
        raise several_could_be([names[at] for at in sorted(twice)])
    if plain:
        return list(plain.pop())
    # Names such as warmth_lag and damp_lag could be features, unless there is nothing else.
    if len(ways) == 1 and len(without_remarks(table, free, task)) == task.columns:
        return list(next(iter(ways)))
    content = ""
    if _is_binary_probability(task):
        content = f", and give it the probability of {quoted(task.classes[-1])}"
    raise Refusal(
        "wrong_shape",
        f"Expected a column for each of {listed(task.targets, 12)}, but the header has "
        f"{listed(table.header, 12)}. Name each column after its target{content}.",
    )


def is_unnamed(table: Table, free: list[int]) -> bool:
    """Whether a program numbered these columns. Its numbers may start at the ids' column."""
    if not table.header:
        return True
    whole = [name for name in table.header if name]
    return are_default_names(whole) or are_default_names([table.header[at] for at in free])


def without_remarks(table: Table, free: list[int], task: Task) -> list[int]:
    """The columns that are left once those that cannot be predictions are set aside."""
    if not table.header:
        return free
    kept = [at for at in free if not _is_remark(table.names[at], table.columns[at], task)]
    if table.left_out:
        raise none_is_named([*(table.names[at] for at in free), *table.left_out], task)
    return kept or free


def are_classes(cells: list[str], task: Task) -> bool:
    first = {canonical(cell) for cell in cells[:SAMPLE]}
    due = {*task.classes, "0", "1"}
    return first <= due and all(canonical(cell) in due for cell in set(cells))


def is_class_name(name: str, task: Task) -> bool:
    return name.lower() in _CLASS_NAMES or is_prediction_name(name, task)


def several_could_be(names: list[str]) -> Refusal:
    return Refusal(
        "wrong_shape",
        f"Expected one set of predictions, but they could be in any of {listed(names, 12)}. Keep "
        "the ones to be scored, and remove the others.",
    )


def none_is_named(names: list[str], task: Task) -> Refusal:
    if task.columns > 1:
        due = task.targets if task.has_several_targets else task.classes
        advice = f"Name their columns {listed(due, 12)}"
    else:
        advice = f"Name {the_column(task)} `prediction`"
    return Refusal(
        "wrong_shape",
        f"Expected the header to say where the predictions are, but it has {listed(names, 12)}. "
        f"{advice}, or keep only that and the ids.",
    )


def _is_binary_probability(task: Task) -> bool:
    return task.metric.takes == "probabilities" and len(task.classes) == 2


def _names_the_first_class(affix: str, task: Task) -> bool:
    return _is_binary_probability(task) and 0 in mention_in(affix, task).classes


def _fits(cells: list[str], task: Task) -> bool:
    """Whether most of a column's first cells are of the kind that the metric takes."""
    first = [canonical(cell) for cell in cells[:SAMPLE]]
    if task.metric.takes == "text":
        return any(cells)
    if task.takes_any_classes:
        fitting = [cell for cell in first if cell and not (is_number(cell) and "." in cell)]
    elif task.metric.takes == "classes":
        classes = {name.casefold() for name in task.classes}
        fitting = [cell for cell in first if cell.casefold() in classes]
    else:
        fitting = [cell for cell in first if is_number(cell) or is_dressed_number(cell)]
    return 2 * len(fitting) > len(first)


def _is_remark(name: str, cells: list[str], task: Task) -> bool:
    takes = task.metric.takes
    if not any(cells):
        return True
    if takes == "classes" and is_probability_name(name) and not _fits(cells, task):
        return True
    if takes == "probabilities" and simplified(name) in _CLASS_NAMES and are_classes(cells, task):
        return True
    if takes == "text" or task.takes_any_classes:
        return False
    classes = {name.casefold() for name in task.classes if takes == "classes"}
    return all(
        is_word(cell) and not is_dressed_number(cell) and cell.casefold() not in classes
        for cell in cells
        if cell
    )
