"""Which columns of a table hold probabilities, and of which class each is."""

from dataclasses import dataclass

import numpy as np

from scoring.metrics import Floats
from scoring.read.cells import canonical, is_number, numbers
from scoring.read.columns.meanings import Family, are_plain, class_families, is_brief, mention_in
from scoring.read.columns.predicted import (
    are_classes,
    is_class_name,
    is_unnamed,
    named_columns,
    one_column,
    several_could_be,
    without_remarks,
)
from scoring.read.tables.names import (
    PROBABILITY_WORDS,
    are_numbered,
    is_default_name,
    simplified,
    words_of,
)
from scoring.read.tables.table import Table
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import counted, listed, quoted

_NEGATIONS = frozenset({"not", "non", "no", "minus"})
_FIRST_SIDE = frozenset({"neg", "negative", "false"})


@dataclass(frozen=True)
class Choice:
    columns: list[int]
    by_name: bool = False  # The header says which class each column is for.
    of_first_class: bool = False  # The only column is for the first of two classes.


def probability_columns(table: Table, free: list[int], task: Task) -> Choice:
    if not table.header:
        return Choice(free)
    family = _family(table, free, task)
    if family:
        return Choice(list(family.columns), by_name=not is_unnamed(table, free))
    if is_unnamed(table, free):
        return Choice(free)
    each = _one_for_each_class(table, free, task)
    if each:
        return Choice(each, by_name=True)
    others = free if table.left_out else without_remarks(table, free, task)
    numbered = len(others) == len(task.classes) and are_numbered([table.names[at] for at in others])
    single = task.columns == 1 and not numbered
    columns = one_column(table, free, task) if single else without_remarks(table, free, task)
    if len(columns) == 1 and task.columns == 1:
        _refuse_confidence(table, columns[0], free, task)
        _refuse_classes_beside_scores(table, columns[0], others, task)
        return _lone(table.names[columns[0]], columns[0], task)
    if len(columns) == len(task.classes):
        _check_unnamed(table, columns, task)
    return Choice(columns)


def _family(table: Table, free: list[int], task: Task) -> Family | None:
    """The columns named after the classes. Features such as x0 and x1 only look like them."""
    if len(free) == 1:
        return None
    families = class_families({at: table.names[at] for at in free}, task.classes)
    if not families:
        return None
    in_families = {at for family in families for at in family.columns}
    if len(families) == 1 and len(in_families) == len(free) and not table.left_out:
        return families[0]
    rivals = [
        at
        for at in named_columns(table, free, task)
        if task.columns == 1 and at not in in_families and _are_graded(_floats(table, [at]))
    ]
    sound = [family for family in families if _are_probabilities(_floats(table, family.columns))]
    graded = [family for family in sound if _are_graded(_floats(table, family.columns))]
    if graded:
        last = table.columns[graded[0].columns[-1]]
        others = [at for at in rivals if table.columns[at] != last]
        if len(graded) > 1 or others:
            places = [*(at for family in graded for at in family.columns), *others]
            raise several_could_be([table.names[at] for at in places])
        return graded[0]
    if rivals:
        return None
    plain = [family for family in families if are_plain(words_of(family.affix), task)]
    if len(plain) == 1:
        return plain[0]
    is_alone = not table.left_out and set(without_remarks(table, free, task)) == in_families
    return families[0] if len(families) == 1 and is_alone else None


def _one_for_each_class(table: Table, free: list[int], task: Task) -> list[int] | None:
    """Names may each mention a class in a way of their own, as `cat` and `prob_dog` do."""
    if table.left_out or len(free) < max(2, len(task.classes)):
        return None
    columns = without_remarks(table, free, task)
    if len(columns) != len(task.classes) or not all(is_brief(table.names[at]) for at in columns):
        return None
    mentions = [mention_in(table.names[at], task) for at in columns]
    if any(len(m.classes) != 1 or _NEGATIONS.intersection(m.other_words) for m in mentions):
        return None
    places = {min(mention.classes): at for mention, at in zip(mentions, columns, strict=True)}
    if len(places) < len(columns):
        return None
    ordered = [places[index] for index in range(len(columns))]
    is_plain = all(are_plain(mention.other_words, task) for mention in mentions)
    return ordered if is_plain or _are_probabilities(_floats(table, ordered)) else None


def _check_unnamed(table: Table, columns: list[int], task: Task) -> None:
    """Columns that are only numbered go by position. Any other name may mean another order."""
    names = [table.names[at] for at in columns]
    if are_numbered(names):
        return
    if task.columns == 1:
        advice = (
            f"Keep only the probability of {quoted(task.classes[-1])} and name it `prediction`, or "
            "name each class's column after it."
        )
    else:
        advice = "Send those classes' columns, named after them."
    raise Refusal(
        "wrong_shape",
        f"Expected {counted(len(names), 'column')} with the probability of "
        f"{listed(task.classes, 12)}, but the header has {listed(names, 12)}. {advice}",
    )


def _lone(name: str, at: int, task: Task) -> Choice:
    """One column for two classes is the last class's, unless its name says otherwise."""
    if name == "prediction" or is_default_name(name) or len(task.classes) != 2:
        return Choice([at])
    mention = mention_in(name, task)
    words = set(mention.other_words)
    is_plain = are_plain(mention.other_words, task)
    if not mention.classes:
        could_be_first = words & _FIRST_SIDE or ("0" in words and words & PROBABILITY_WORDS)
        denies_target = words & _NEGATIONS and (task.targets or words & PROBABILITY_WORDS)
        is_glued = any(_has_inside(word, task.classes[0], task) for word in words)
        if could_be_first or is_glued or (denies_target and not is_plain):
            raise _unclear_class(name, task)
        return Choice([at])
    if len(mention.classes) > 1 or words & _NEGATIONS:
        raise _unclear_class(name, task)
    if mention.classes == {1}:
        return Choice([at], by_name=True)
    # In `model_0` or `v1` the number may be no class, and `p` or `y` may be just a name.
    spelling = mention.spelling
    is_short = is_number(spelling) or len(spelling) == 1
    is_only_a_name = spelling == name and (is_short or _is_target(name, task))
    if (is_short and not is_plain) or is_only_a_name or _is_filler(name, spelling, task):
        raise _unclear_class(name, task)
    return Choice([at], by_name=True, of_first_class=True)


def _has_inside(word: str, class_: str, task: Task) -> bool:
    """`probno` and `treeash` may be for the classes no and ash, but `proba` is not for a."""
    name = simplified(class_)
    rest = word.removesuffix(name) if word.endswith(name) else word.removeprefix(name)
    if rest == word or is_number(name) or are_plain([word], task):
        return False
    return len(name) > 2 or are_plain([rest], task)


def _is_target(name: str, task: Task) -> bool:
    return simplified(name) in map(simplified, task.targets)


def _is_filler(name: str, spelling: str, task: Task) -> bool:
    """`y_pred` is not for a class Y, though `prob_Y` is."""
    is_last_word = name.endswith(spelling) and spelling in task.classes
    return are_plain([spelling.casefold()], task) and not is_last_word


def _unclear_class(name: str, task: Task) -> Refusal:
    first, last = task.classes
    return Refusal(
        "wrong_shape",
        f"Expected the probability of {quoted(last)}, but the column's name, {quoted(name)}, could "
        f"mean that of {quoted(first)}. Name it {quoted(f'prob_{last}')} or "
        f"{quoted(f'prob_{first}')}, whichever it holds.",
    )


def _refuse_confidence(table: Table, at: int, free: list[int], task: Task) -> None:
    """Some libraries give the predicted class, and the probability of whichever class that is."""
    for other in free:
        cells = table.columns[other]
        if other == at or not is_class_name(table.names[other], task):
            continue
        if not are_classes(cells, task) or len({canonical(cell) for cell in set(cells)}) < 2:
            continue
        values = _floats(table, [at])[:, 0]
        is_first = np.array([canonical(cell) == task.classes[0] for cell in cells])
        if is_first.any() and (values[is_first] >= 0.5).all() and values.max() <= 1:
            raise Refusal(
                "wrong_shape",
                f"Expected the probability of {quoted(task.classes[-1])}, but "
                f"{quoted(table.names[at])} is at least 0.5 wherever {quoted(table.names[other])} "
                f"is {quoted(task.classes[0])}, so it may be that of the predicted class. Send "
                f"only the probability of {quoted(task.classes[-1])}.",
            )


def _refuse_classes_beside_scores(table: Table, at: int, others: list[int], task: Task) -> None:
    """In `score,label` the name says one column and the values say the other."""
    if len(others) != 2 or at not in others or table.left_out:
        return
    if are_classes(table.columns[at], task) and _are_graded(_floats(table, others)):
        raise several_could_be([table.names[other] for other in others])


def _floats(table: Table, columns: list[int] | tuple[int, ...]) -> Floats:
    """Columns that are not numbers give NaN, which passes no check."""
    try:
        return np.column_stack([numbers(table.columns[at], table.delimiter) for at in columns])
    except Refusal:
        return np.full((table.rows, len(columns)), np.nan)


def _are_probabilities(values: Floats) -> bool:
    in_range = (np.abs(values - 0.5) < 0.6).all()
    return bool(in_range and (np.abs(values.sum(axis=1) - 1) < 0.1).all())


def _are_graded(values: Floats) -> bool:
    """Whether some value is no whole number, as classes and indicator features are."""
    finite = values[np.isfinite(values)]
    return bool((finite % 1).any())
