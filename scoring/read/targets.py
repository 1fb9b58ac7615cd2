"""Columns of true answers, as the measurements, classes or texts that a metric scores."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from scoring.metrics import Floats, Metric
from scoring.read.cells import GAPS, canonical, is_number, is_word, numbers, row_by_row, texts
from scoring.read.doubts import refuse_lists
from scoring.read.indices import indices_of_labels
from scoring.read.values import finite_range
from scoring.refusal import Refusal
from scoring.task import Labels, Task
from scoring.wording import listed, quoted

MAX_CLASSES = 1000  # ImageNet has this many. More distinct labels are likely measurements or ids.

Column = list[str] | Floats


def labels_of(
    columns: Sequence[Column],
    metric: Metric,
    delimiter: str = ",",
    classes: Sequence[str] | None = None,
) -> Labels:
    """There is a column for each target, and they all share one list of classes."""
    rows = len(columns[0])
    shape = (rows, len(columns)) if len(columns) > 1 else (rows,)
    if classes and metric.takes in ("values", "text"):
        what = "numbers" if metric.takes == "values" else "text"
        raise Refusal(
            "bad_request",
            f"The metric {metric.name} scores {what}, but classes are listed. Remove `classes`, "
            "or choose a metric such as accuracy.",
        )
    if metric.takes == "values":
        return Labels(Task(metric, rows), _measurements(columns, delimiter).reshape(shape))
    spelled = [c if isinstance(c, list) else list(map(repr, c.tolist())) for c in columns]
    cells = row_by_row(spelled)
    if metric.takes == "text":
        return Labels(Task(metric, rows), texts(cells, shape))
    names = _classes(cells, len(columns), metric, classes)
    if len(columns) > 1 and metric.takes == "probabilities" and len(names) > 2:
        raise Refusal(
            "out_of_range",
            f"With several targets, the metric {metric.name} takes one probability for each, and "
            f"so two classes, but there are {len(names)}: {listed(names)}. Choose a metric that "
            "takes classes, such as accuracy.",
        )
    y = np.column_stack([indices_of_labels(column, names) for column in spelled])
    return Labels(Task(metric, rows, names), y.reshape(shape))


def _measurements(columns: Sequence[Column], delimiter: str) -> Floats:
    y = np.column_stack([numbers(c, delimiter) if isinstance(c, list) else c for c in columns])
    low, high = finite_range(y)
    if low == high:
        raise Refusal(
            "out_of_range", f"Expected labels that differ, but all are {low:g}. Check the file."
        )
    return y


def _classes(
    cells: list[str], width: int, metric: Metric, given: Sequence[str] | None
) -> tuple[str, ...]:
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
        _refuse_unlikely_classes(seen, cells, width, metric)
        names = tuple(sorted(seen, key=float if all(map(is_number, seen)) else str))
    if len(seen) < 2:
        raise Refusal(
            "out_of_range",
            f"The metric {metric.name} needs at least two classes among the labels, but they have "
            f"{listed(sorted(seen)) or 'none'}. Check that this is the right file and column.",
        )
    if metric.binary_only and len(names) > 2:
        refuse_lists(names, metric)
        averaged = 'Add metric_args = {average = "macro"}, or another way to average.'
        advice = averaged if metric.is_custom else "Choose log_loss, accuracy or f1_macro."
        raise Refusal(
            "out_of_range",
            f"The metric {metric.name} takes two classes, but there are {len(names)}: "
            f"{listed(names)}. {advice}",
        )
    return names


def _refuse_unlikely_classes(seen: set[str], cells: list[str], width: int, metric: Metric) -> None:
    fractions = sorted(name for name in seen if is_number(name) and not float(name).is_integer())
    if fractions or len(seen) > min(MAX_CLASSES, max(20, len(cells) // 2)):
        refuse_lists(sorted(set(cells)), metric)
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
    numbered = any(map(is_number, seen))
    strange = [word for word in words if numbered or not any(map(str.isalnum, word))]
    odd += [word for word in strange if cells.count(word) == 1]
    if odd:
        first = next(at for at, cell in enumerate(cells) if canonical(cell) == odd[0])
        raise Refusal(
            "out_of_range",
            f"Row {first // width + 1} has {quoted(odd[0])}, which looks like a slip among "
            f"the classes {listed(sorted(seen), 12)}. Correct it or, if it is a class of its own, "
            "list the classes in `classes`.",
        )
