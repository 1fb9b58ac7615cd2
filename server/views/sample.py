"""The first lines of a prediction file. They are made from the task, and so hold no label."""

import csv
import io

from scoring.task import Task
from scoring.wording import fold

MOST_COLUMNS = 8  # A longer line leaves its middle out.


def id_columns(task: Task) -> tuple[str, ...]:
    """A column that has no name, such as an index, is found by its values under any name."""
    names = tuple(name or "id" for name in task.id_names)
    return names if names or task.ids is None else ("id",)


def first_lines(task: Task) -> str:
    """A header and a row. Its ids are placeholders, since the labels' order may tell of them."""
    predictions = _predictions(task)
    if len(predictions) > MOST_COLUMNS:
        predictions[MOST_COLUMNS - 2 : -1] = [("…", "…")]
    columns = [(name, f"<{name}>") for name in id_columns(task)] + predictions
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue().removesuffix("\n")


def _predictions(task: Task) -> list[tuple[str, str]]:
    """Each column's name, and a value that it could have."""
    if task.columns > 1 and not task.has_several_targets:
        shares = ["0.7", "0.2", "0.1"] + ["0"] * (task.columns - 3)
        return list(zip(task.classes, shares, strict=True))
    value = {
        "values": "12.5",
        "probabilities": "0.73",
        "text": "your text",
        "classes": task.classes[-1] if task.classes and not task.takes_any_classes else "2",
    }[task.metric.takes]
    names = [name or "prediction" for name in task.targets or ("",)]
    is_one_probability = task.metric.takes == "probabilities" and task.columns == 1
    if is_one_probability and fold(names[0]) == fold(task.classes[0]):
        names = [f"prob_{task.classes[-1]}"]  # The target's name would point to the other class.
    return [(name, value) for name in names]
