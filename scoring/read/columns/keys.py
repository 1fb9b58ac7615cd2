"""The columns of a prediction table that say which row is which: ids, and row numbers."""

from dataclasses import dataclass, field

from scoring.read.advice import Reply
from scoring.read.cells import are_row_numbers, canonical, is_number, is_word
from scoring.read.columns.ids import (
    KnownIds,
    Order,
    check_order,
    combined,
    could_be_ids,
    first_out_of_order,
    join,
    refuse_repeats,
    start_of_range,
)
from scoring.read.columns.meanings import is_answer_name, is_prediction_name
from scoring.read.tables.names import INDEX_NAMES, is_id_name, places_of, simplified
from scoring.read.tables.table import Table
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import listed, quoted

SAMPLE = 200  # So many cells show whether a column holds the test set's ids.


@dataclass(frozen=True)
class Keys:
    ids: list[int]
    index: list[int]  # These are row numbers, of which the last is the oldest.
    free: list[int]  # The predictions are among these.
    numbering: list[int] = field(default_factory=list)  # These could be ids, ranks or row numbers.


def find_keys(table: Table, task: Task) -> Keys:
    free = list(range(len(table.columns)))
    own_names = (*task.id_names, *task.targets)
    index = []
    while len(free) > 1 and _is_index_name(table.names[free[0]], own_names):
        index.append(free.pop(0))
    for at in free[1:]:
        is_index = _is_index_name(table.names[at], own_names) and are_row_numbers(table.columns[at])
        if is_index and not index:
            index.append(at)
            free.remove(at)
    ids = _named_as_in_labels(table, free, task) or _other_ids(table, free, task)
    free = [at for at in free if at not in ids]
    if not free:
        raise Refusal(
            "wrong_shape", "Expected values beside the ids, but there are none. Add them."
        )
    if ids and not table.header and _are_only_row_numbers(table.columns[ids[0]], task):
        return Keys([], ids, free)
    if not ids and index and _index_holds_ids(table.columns[index[-1]], task):
        return Keys(index[-1:], index[:-1], free)
    if ids or len(free) == 1 or task.ids is None:
        return Keys(ids, index, free)
    numbering = [at for at in free[1:] if _could_be_ids_or_ranks(table, at, task)]
    return Keys(ids, index, [at for at in free if at not in numbering], numbering)


def could_be_key(name: str, first_cells: list[str], task: Task) -> bool:
    """Whether a column has to be looked at in full before the rows can be placed."""
    if name.lower() in INDEX_NAMES or is_id_name(name):
        return True
    if simplified(name) in map(simplified, task.id_names):
        return True
    if not could_be_ids(first_cells):
        return False
    are_small = all(len(c) < 10 and c.isdecimal() and int(c) <= task.rows for c in first_cells)
    return are_small or KnownIds(task).share_of(first_cells) > 0.5


def join_rows(table: Table, keys: Keys, task: Task, reply: Reply) -> Order | None:
    """For a table and a test set that both have ids."""
    order = join(combined([table.columns[at] for at in keys.ids]), task)
    name = table.names[keys.ids[0]]
    is_plain = name.lower() == "id" or simplified(name) in map(simplified, task.id_names)
    if table.header and not is_plain:
        column = f"the column {quoted(name)}" if name else "the index"
        reply.notes.append(f"Rows were matched to the test set by the ids in {column}.")
    return order


def check_positions(table: Table, keys: Keys, ignored: list[int], task: Task, reply: Reply) -> None:
    """Rows are about to be read by position, so nothing may show that they were moved."""
    if keys.ids and _are_named_as_in_labels(table, keys, task):
        ids = combined([table.columns[at] for at in keys.ids])
        refuse_repeats(ids, "Copy the ids from the test file, unchanged.")
        reply.notes.append("The ids can only be checked once the labels are there.")
        return
    numbering = [at for at in ignored if start_of_range(table.columns[at]) in (0, 1)]
    numbering += keys.numbering
    if keys.index:
        numbering.append(keys.index[-1])
    if keys.ids and not _are_the_test_files_own(table, keys):
        numbering.append(keys.ids[0])
    for at in numbering:
        name = table.names[at] if table.header and at not in keys.index else ""
        check_order(table.columns[at], name, task, reply.advice)
    if task.ids is not None:
        reply.notes.append("The file has no id column, so its rows were read by position.")
    elif keys.ids and not are_row_numbers(table.columns[keys.ids[0]]):
        reply.notes.append(
            f"The labels have no ids, so {listed([table.names[at] for at in keys.ids])} was "
            "ignored and the rows were read by position. They must be in the test file's order."
        )


def _is_index_name(name: str, own_names: tuple[str, ...]) -> bool:
    return name.lower() in INDEX_NAMES and name not in own_names


def _named_as_in_labels(table: Table, free: list[int], task: Task) -> list[int]:
    several = len(task.id_names) > 1
    if not table.header:
        has_room = several and len(free) >= len(task.id_names) + task.columns
        return free[: len(task.id_names)] if has_room else []
    found = [[at for at in places_of(name, table.header) if at in free] for name in task.id_names]
    if all(found):
        return [places[0] for places in found]
    if several and (any(found) or any(is_id_name(table.names[at]) for at in free)):
        missing = [name for name, places in zip(task.id_names, found, strict=True) if not places]
        raise Refusal(
            "wrong_shape",
            f"Expected the id columns {listed(task.id_names)}, but the header lacks "
            f"{listed(missing)}. Copy them all from the test file, with their names.",
        )
    return []


def _are_named_as_in_labels(table: Table, keys: Keys, task: Task) -> bool:
    found = [simplified(table.names[at]) for at in keys.ids]
    return found == list(map(simplified, task.id_names))


def _other_ids(table: Table, free: list[int], task: Task) -> list[int]:
    """A column named id, or else one with the test set's ids, or else one that looks like ids."""
    names = table.names
    targets = set(map(simplified, task.targets))
    open_ = [at for at in free if simplified(names[at]) not in targets]
    plain = [at for at in open_ if names[at].lower() == "id"]
    if plain or len(free) == 1:
        return plain[:1]
    open_ = [at for at in open_ if is_id_name(names[at]) or not is_prediction_name(names[at], task)]
    if task.ids is not None and len(task.id_names) < 2:
        matching = [at for at in open_ if _holds_test_ids(table, at, free, task)]
        if matching:
            best = next((at for at in matching if is_id_name(names[at])), matching[0])
            _refuse_rival_ids(table, best, open_, task)
            return [best]
    for at in open_:
        if is_id_name(names[at]) and (at == free[0] or could_be_ids(table.columns[at])):
            return [at]
    return free[:1] if free[0] in open_ and _is_first_a_key(table, free, task) else []


def _holds_test_ids(table: Table, at: int, free: list[int], task: Task) -> bool:
    cells = table.columns[at]
    known = KnownIds(task)
    if known.share_of(cells[:SAMPLE]) <= 0.8:
        return False
    if is_id_name(table.names[at]):
        return True
    if at == free[0] and len(free) == 2:
        return True
    # Among other columns, 1 to n may as well be ranks, and some whole numbers a feature.
    is_numbering = at != free[0] and start_of_range(cells) in (0, 1)
    return not is_numbering and known.share_of(cells) > 0.9


def _could_be_ids_or_ranks(table: Table, at: int, task: Task) -> bool:
    cells = table.columns[at]
    if is_prediction_name(table.names[at], task) or start_of_range(cells) not in (0, 1):
        return False
    return KnownIds(task).share_of(cells) == 1


def _refuse_rival_ids(table: Table, best: int, others: list[int], task: Task) -> None:
    known = KnownIds(task)
    for at in others:
        cells = table.columns[at]
        if cells == table.columns[best] or known.share_of(cells[:SAMPLE]) < 1:
            continue
        is_only_numbering = are_row_numbers(cells) and is_id_name(table.names[best])
        if known.share_of(cells) == 1 and not is_only_numbering:
            raise Refusal(
                "wrong_shape",
                f"Expected one column of ids, but both {quoted(table.names[best])} and "
                f"{quoted(table.names[at])} hold the test set's. Name the right one id.",
            )


def _is_first_a_key(table: Table, free: list[int], task: Task) -> bool:
    cells = table.columns[free[0]]
    if len(task.id_names) > 1 or not could_be_ids(cells):
        return False
    if are_row_numbers(cells):
        return True
    if table.header and is_answer_name(table.names[free[0]]):
        return False
    if task.metric.takes == "text":
        return all(map(is_number, cells[:SAMPLE])) and first_out_of_order(cells) is None
    if task.has_several_targets and len(free) == task.columns:
        return False
    if table.header and _could_be_the_predictions(table, free, task):
        return first_out_of_order(cells) is None
    classes = set(task.classes) if task.metric.takes == "classes" else set()
    return not (table.header and classes.issuperset(map(canonical, cells[:SAMPLE])))


def _could_be_the_predictions(table: Table, free: list[int], task: Task) -> bool:
    """Whether the first column's whole numbers could be what is due, for want of any name."""
    if any(is_prediction_name(table.names[at], task) for at in free):
        return False
    takes_numbers = task.metric.takes == "values" or task.takes_any_scores
    takes_numbers = takes_numbers or task.takes_any_classes
    return takes_numbers and not is_word(table.columns[free[0]][0])


def _are_only_row_numbers(cells: list[str], task: Task) -> bool:
    is_single = len(task.id_names) < 2
    return is_single and are_row_numbers(cells) and set(cells) != set(task.ids or ())


def _index_holds_ids(index: list[str], task: Task) -> bool:
    """Numbers with no gap could be row numbers that only happen to equal the ids."""
    if task.ids is None or are_row_numbers(index) or start_of_range(index) is not None:
        return False
    return KnownIds(task).share_of(index) > 0.9


def _are_the_test_files_own(table: Table, keys: Keys) -> bool:
    """Whether ids that the labels lack may come in any order, as a test file's own ids do."""
    cells = table.columns[keys.ids[0]]
    if first_out_of_order(cells) is None:
        return True
    if not table.header or start_of_range(cells) is not None:
        return False
    # A first cell such as `row_id` is the header itself, below a title.
    return not is_id_name(cells[0]) and cells[0].lower() not in INDEX_NAMES
