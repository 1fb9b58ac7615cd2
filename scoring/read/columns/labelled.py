"""What each column of the instructor's table is: ids, labels, Usage, Weight or cluster.

Stored labels are read again at each start. So the plain reading, of one column of labels beside
ids, always comes first, and a column is only taken for something else where that reading fails.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scoring.metrics import Takes
from scoring.read.cells import are_row_numbers, canonical, is_number, is_word, numbers
from scoring.read.columns.ids import could_be_ids
from scoring.read.tables.names import INDEX_NAMES, is_id_name, places_of
from scoring.read.tables.table import Table
from scoring.refusal import Refusal
from scoring.wording import listed, quoted

USAGES = ("public", "private", "ignored")


@dataclass
class Roles:
    """Columns by their place in the table."""

    labels: list[int]  # Until the other roles are filled, these are all that are left.
    ids: list[int]
    usage: int | None = None
    weight: int | None = None
    cluster: int | None = None
    is_one_hot: bool = False

    def take(self, at: int) -> int:
        self.labels.remove(at)
        return at


def find_roles(
    table: Table, takes: Takes, id_names: Sequence[str], targets: Sequence[str]
) -> Roles:
    ids = [_place_of(name, "id", table) for name in id_names]
    wanted = [_place_of(name, "target", table) for name in targets]
    if len({*ids, *wanted}) < len(ids) + len(wanted):
        raise Refusal("bad_request", "`id` and `target` name a column twice. Name each once.")
    roles = Roles([at for at in range(len(table.columns)) if at not in {*ids, *wanted}], ids)
    keep = 0 if wanted else 1
    roles.usage = _take_named("usage", table, roles, keep)
    roles.cluster = _take_named("cluster", table, roles, keep)
    index = None
    while len(roles.labels) > keep and table.names[roles.labels[0]].lower() in INDEX_NAMES:
        index = roles.take(roles.labels[0])
    if wanted:
        _take_weight_and_usage(table, roles, keep)
        roles.ids = ids or _ids_beside_targets(table, roles)
        roles.labels = wanted
    else:
        _find_labels(table, roles, takes)
    if not roles.ids and index is not None and not are_row_numbers(table.columns[index]):
        roles.ids = [index]
    return roles


def hot_places(table: Table, columns: list[int]) -> list[int] | None:
    """For each row, which of the columns has its 1, if they are one-hot."""
    cells = [table.columns[at] for at in columns]
    if len(cells) < 2 or not all(set(map(canonical, set(c))) <= {"0", "1"} for c in cells):
        return None
    hot = np.column_stack([numbers(column) for column in cells])
    return hot.argmax(axis=1).tolist() if (hot.sum(axis=1) == 1).all() else None


def _place_of(name: str, rule: str, table: Table) -> int:
    places = places_of(name, table.header or [])
    if len(places) == 1:
        return places[0]
    found = f"the header has {listed(table.header, 30)}" if table.header else "there is no header"
    raise Refusal(
        "bad_request",
        f"Expected one column {quoted(name)}, which `{rule}` names, but {found}. Correct the "
        f"header or `{rule}`.",
    )


def _take_named(name: str, table: Table, roles: Roles, keep: int) -> int | None:
    places = [at for at in roles.labels if table.names[at].lower() == name]
    return roles.take(places[0]) if places and len(roles.labels) > keep else None


def _take_weight_and_usage(table: Table, roles: Roles, keep: int) -> None:
    if roles.usage is None:
        places = [at for at in roles.labels if _is_usage(table.columns[at])]
        if len(places) > 1:
            raise Refusal(
                "wrong_shape",
                "Expected one column that says which rows are public, but it could be any of "
                f"{listed([table.names[at] for at in places])}. Name the right one Usage.",
            )
        if places and len(roles.labels) > keep:
            roles.usage = roles.take(places[0])
    roles.weight = _take_named("weight", table, roles, keep)


def _is_usage(cells: list[str]) -> bool:
    """A few other cells are typos, which are reported rather than let the split go unnoticed."""
    return sum(cell.lower() in USAGES for cell in cells) > 0.8 * len(cells)


def _find_labels(table: Table, roles: Roles, takes: Takes) -> None:
    if not roles.labels:
        raise _no_labels()
    has_own_ids = bool(roles.ids)
    guess = None if has_own_ids else _plain_ids(table, roles.labels)
    rest = [at for at in roles.labels if at != guess]
    roles.is_one_hot = takes != "text" and hot_places(table, rest) is not None
    is_only_usage = takes == "values" and _is_usage(table.columns[rest[0]])
    if not roles.is_one_hot and (len(rest) > 1 or is_only_usage):
        _take_weight_and_usage(table, roles, keep=1)
        if not has_own_ids:
            guess = _plain_ids(table, roles.labels)
        if not has_own_ids and guess is None and takes != "text":
            guess = _words_that_differ(table, roles.labels)
        rest = [at for at in roles.labels if at != guess]
        roles.is_one_hot = takes != "text" and hot_places(table, rest) is not None
    if takes == "text" and guess is not None:
        _check_ids_of_texts(table, guess)
    if guess is not None:
        roles.ids = [roles.take(guess)]
    if len(roles.labels) > 1 and not roles.is_one_hot:
        raise Refusal(
            "wrong_shape",
            "Expected one column of labels, beside optional id, Usage, Weight and cluster columns, "
            f"but got {listed([table.names[at] for at in roles.labels])}. Name the labels' column "
            "or columns in `target` and the ids' in `id`, in challenge.toml, or remove the others.",
        )


def _plain_ids(table: Table, columns: list[int]) -> int | None:
    """The column that is named as ids or, whatever its name, comes first as ids do."""
    if len(columns) == 1:
        if table.names[columns[0]].lower() == "id":
            raise _no_labels()
        return None
    for at in columns:
        name = table.names[at]
        is_likely = at == columns[0] or could_be_ids(table.columns[at])
        if name.lower() == "id" or (is_id_name(name) and is_likely):
            return at
    return columns[0] if could_be_ids(table.columns[columns[0]]) else None


def _words_that_differ(table: Table, columns: list[int]) -> int | None:
    """Of two named columns, the second is the ids if it has another word in each row."""
    if len(columns) != 2 or not table.header:
        return None
    cells = table.columns[columns[1]]
    return columns[1] if _all_differ(cells) and all(map(is_word, cells)) else None


def _check_ids_of_texts(table: Table, at: int) -> None:
    """Texts differ from row to row just as ids do, so coming first is not enough."""
    cells = table.columns[at]
    if not is_id_name(table.names[at]) and not all(map(is_number, cells)):
        raise Refusal(
            "wrong_shape",
            f"The column {quoted(table.names[at])} could hold the ids or the texts. Name the "
            "column of ids id, or give the columns' names in `id` and `target`.",
        )


def _ids_beside_targets(table: Table, roles: Roles) -> list[int]:
    others = roles.labels
    named = [at for at in others if table.names[at].lower() == "id"]
    named += [at for at in others if is_id_name(table.names[at]) and _all_differ(table.columns[at])]
    if named or len(others) != 1:
        return named[:1]
    cells = table.columns[others[0]]
    return others if could_be_ids(cells) and _all_differ(cells) else []


def _all_differ(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells)


def _no_labels() -> Refusal:
    return Refusal("wrong_shape", "Expected values beside the ids, but there are none. Add them.")
