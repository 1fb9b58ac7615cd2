"""Columns that hold the test set's ids in some other form: renamed, joined, cut or prefixed."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from scoring.read.cells import canonical, is_number, is_word
from scoring.read.columns.ids import SAMPLE, SEPARATOR, combined, could_be_ids, respelled
from scoring.read.tables.names import words_of
from scoring.read.tables.table import Table
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import listed, quoted

MAX_ID = 200  # Only so many characters are compared. They are the last, as in a path.

_CODE = re.compile(r"\S+")

Gist = tuple[str, ...]


def could_hold_ids(first_cells: list[str], task: Task) -> bool:
    """Whether a column is worth comparing in full with the ids, or with a part of them."""
    if task.ids is None or not (len(task.id_names) > 1 or could_be_ids(first_cells)):
        return False
    if is_word(first_cells[0]):
        return True
    known = _all_words(task)
    return sum(canonical(cell) in known for cell in first_cells) > 0.8 * len(first_cells)


def renamed_parts(table: Table, free: list[int], task: Task) -> list[int]:
    """A column for each part of the ids, if the values leave only one way to choose them."""
    likely = [at for at in free if could_hold_ids(table.columns[at][:SAMPLE], task)]
    if len(likely) < len(task.id_names):
        return []
    held = {at: _values(table.columns[at]) for at in likely}
    places = []
    for due in map(_values, _parts(task)):
        matching = [at for at in likely if held[at] == due]
        if len(matching) != 1 or matching[0] in places:
            return []
        places += matching
    found = combined([table.columns[at] for at in places])
    return places if set(map(respelled, found)) == set(map(respelled, task.ids or ())) else []


def refuse_lookalikes(table: Table, unused: list[int], task: Task) -> None:
    """A column that seems to name the rows has to show that they are in the test set's order."""
    likely = [at for at in unused if could_hold_ids(table.columns[at][:SAMPLE], task)]
    if task.ids is None or not likely:
        return
    ids = _gists(task.ids)
    held = {at: _gists(table.columns[at]) for at in likely}
    if ids in held.values():
        return
    parts = [_gists(part) for part in _parts(task)] if len(task.id_names) > 1 else []
    # Ids that are numbers may only count the rows of a test table that has codes of its own.
    takes_codes = not is_number(task.ids[0])
    for at, gists in held.items():
        is_whole = (Counter(gists) & Counter(ids)).total() > 0.8 * len(ids)
        alike = [part for part in parts if Counter(part) == Counter(gists)]
        is_moved_part = any(part != gists for part in alike)
        is_code = takes_codes and not alike and _are_codes(table.columns[at])
        if is_whole or is_moved_part or is_code:
            raise _could_be_ids(table.names[at], task)


def _parts(task: Task) -> list[Sequence[str]]:
    return list(zip(*(id_.split(SEPARATOR) for id_ in task.ids or ()), strict=False))


def _values(cells: Sequence[str]) -> set[str]:
    return set(map(canonical, set(cells)))


def _words(cell: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in words_of(cell[-MAX_ID:])]


@lru_cache(maxsize=4)
def _all_words(task: Task) -> frozenset[str]:
    return frozenset(word for id_ in task.ids or () for word in _words(id_))


def _gists(cells: Sequence[str]) -> list[Gist]:
    """What sets each cell apart from the others: of `test/img_029.jpg`, only 29."""
    words = {cell: _words(cell) for cell in set(cells)}
    shared = Counter(words[cells[0]])
    for own in words.values():
        if shared:
            shared &= Counter(own)
    gists = {cell: _without(own, shared) for cell, own in words.items()}
    return [gists[cell] for cell in cells]


def _without(words: list[str], shared: Counter[str]) -> Gist:
    """The words are sorted, so that the order of an id's parts, or of a date's, does not matter."""
    left = sorted(words)
    for word in shared.elements():
        left.remove(word)
    return tuple(left)


def _are_codes(cells: list[str]) -> bool:
    """Whether each row has a word of its own. People's names and sentences have spaces."""
    are_words = all(is_word(cell) and _CODE.fullmatch(cell) for cell in cells[:SAMPLE])
    return are_words and len(set(cells)) == len(cells)


def _could_be_ids(name: str, task: Task) -> Refusal:
    column = f"the column {quoted(name)}" if name else "the index"
    due = "columns" if len(task.id_names) > 1 else "column"
    return Refusal(
        "wrong_shape",
        f"Expected the test set's ids, but {column} only looks like them, and does not show that "
        f"the rows are in order. Copy the id {due} from the test file, unchanged, as "
        f"{listed(task.id_names or ('id',))}.",
    )
