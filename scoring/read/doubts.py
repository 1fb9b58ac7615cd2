"""Labels that can be read, but are probably not what the instructor meant.

These are refused when a challenge is made, and never when stored labels are read again.
"""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from scoring.classes import are_whole_numbers
from scoring.metrics import Metric
from scoring.read.cells import is_number
from scoring.read.columns.ids import first_out_of_order, id_or_decimal_comma
from scoring.read.columns.labelled import USAGES
from scoring.read.tables.names import is_id_name
from scoring.refusal import Refusal
from scoring.task import Labels, Task
from scoring.wording import listed, quoted

MAX_RARE_CLASSES = 3  # With more than these, rare classes are the nature of the data.
MAX_LISTS_JUDGED = 2000

_BETWEEN = re.compile(r"[\s,;|]+")
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|c?\(.*,.*\)", re.DOTALL)


def refuse_doubtful(labels: Labels) -> None:
    """Listing the classes in the rules says that they are meant."""
    task = labels.task
    if labels.are_pending or task.classes_are_listed:
        return
    if labels.may_hold_ids:
        raise id_or_decimal_comma("label")
    _refuse_labels_as_ids(task)
    if task.classes:
        refuse_lists(task.classes, task.metric)
        if not task.metric.of_clusters:
            _refuse_typo(labels)


def refuse_lists(classes: Sequence[str], metric: Metric) -> None:
    example = _a_list_among(classes[:MAX_LISTS_JUDGED])
    if example:
        raise Refusal(
            "out_of_range",
            f"The metric {metric.name} takes one class a row, but labels such as {quoted(example)} "
            "look like lists of several. To score sets of labels, start from `labboard init DIR "
            "--example label-sets`. If each is one class, list them in `classes`.",
        )


def _a_list_among(classes: Sequence[str]) -> str | None:
    """Names of several words, such as `very good` beside `good`, are not lists."""
    parts = {name: _BETWEEN.split(name) for name in classes}
    several = [name for name in classes if len(parts[name]) > 1]
    if not several:
        return None
    if all(map(_BRACKETED.fullmatch, classes)) and len(set(map(len, parts.values()))) > 1:
        return several[0]
    uses = Counter(part for name in classes for part in set(parts[name]))
    lengths = set(map(len, parts.values()))
    # Numbers with a decimal comma, or with spaces between thousands, have two parts each.
    are_numbers = all(map(str.isdecimal, uses)) and not all(map(is_number, classes))
    are_shared = [name for name in several if all(uses[part] > 1 for part in parts[name])]
    are_made_of_classes = [name for name in several if all(part in parts for part in parts[name])]
    if are_numbers and are_shared:
        return are_shared[0]
    if 2 * len(are_made_of_classes) > len(several) and not all(map(is_number, several)):
        return are_made_of_classes[0]
    has_marks = any(mark in name for name in several for mark in ";|")
    if are_shared and len(classes) > len(uses) and (has_marks or len(lengths) > 2):
        return None if all(map(is_number, classes)) else are_shared[0]
    return None


def _refuse_labels_as_ids(task: Task) -> None:
    """In `price,Weight`, whole prices that all differ are first taken for ids."""
    if len(task.id_names) != 1 or len(task.targets) != 1 or is_id_name(task.id_names[0]):
        return
    is_usage = bool(task.classes) and all(name.lower() in USAGES for name in task.classes)
    if not (is_usage or task.targets[0].lower() == "weight"):
        return
    ids = list(task.ids or ())
    if all(map(is_number, ids)) and first_out_of_order(ids) is not None:
        name = quoted(task.id_names[0])
        raise Refusal(
            "wrong_shape",
            f"The column {name} could hold the labels, or the ids of the labels in "
            f"{quoted(task.targets[0])}. If it holds labels, name it in `target`. If it holds "
            "ids, rename it to id.",
        )


def _refuse_typo(labels: Labels) -> None:
    classes = labels.task.classes
    if len(classes) < 3:
        return
    y = labels.y.reshape(len(labels.y), -1).astype(np.intp)
    counts = np.ones(len(y), bool) if labels.ignored is None else ~labels.ignored
    sizes = dict(zip(classes, np.bincount(y[counts].ravel(), minlength=len(classes)), strict=True))
    most = max(sizes.values())
    rare = [name for name in classes if 0 < sizes[name] <= max(1, most // 100)]
    if len(rare) > MAX_RARE_CLASSES:
        return
    for name in rare:
        usual = [other for other in classes if sizes[other] >= 3 and other not in rare]
        twins = [other for other in usual if _is_misspelling(name, other)]
        if twins or (sizes[name] == 1 and _is_stray(name, usual, classes, int(counts.sum()))):
            row = int(((y == classes.index(name)).any(axis=1) & counts).argmax()) + 1
            raise Refusal(
                "out_of_range",
                f"Row {row} of the labels has {quoted(name)}, which is rare and looks like a slip "
                f"for {'one of ' if len(twins) != 1 else ''}{listed(twins or usual)}. Correct it "
                "or, if it is a class of its own, list the classes in `classes`.",
            )


def _is_misspelling(name: str, other: str) -> bool:
    """Names that differ only in a number or a last letter, as `type A` and `type B`, are meant."""
    name = name.casefold()[:100]
    other = other.casefold()[:100]
    if name == other:
        return True
    if is_number(name) or re.sub(r"\d+", "", name) == re.sub(r"\d+", "", other):
        return False
    if re.sub(r"[\W_]\w\Z", " ", name) == re.sub(r"[\W_]\w\Z", " ", other):
        return False
    if max(len(name), len(other)) < 3:
        return False
    matching = sum(block.size for block in SequenceMatcher(None, name, other).get_matching_blocks())
    return max(len(name), len(other)) - matching <= 1


def _is_stray(name: str, usual: list[str], classes: Sequence[str], rows: int) -> bool:
    """Among numbers and letters no spelling gives a slip away, so only its place can."""
    if len(usual) < len(classes) - 1:
        return False
    if are_whole_numbers(classes):
        numbers = sorted(map(int, usual))
        is_run = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        if is_run and not numbers[0] - 1 <= int(name) <= numbers[-1] + 1:
            return True
    elif len(name) > 2:
        return False
    return len(usual) == 2 and rows >= 20
