"""Whether a prediction has the rows and columns that the task asks for."""

from scoring.read.advice import Advice
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import listed, quoted


def widths(task: Task) -> tuple[int, ...]:
    """How many columns of values a file may have."""
    if task.metric.takes == "probabilities" and not task.has_several_targets:
        return task.columns, len(task.classes) or 2
    return (task.columns,)


def the_column(task: Task) -> str:
    """A lone column is taken for the last class's, so advice about one has to say so."""
    if task.metric.takes == "probabilities" and task.classes:
        return f"the column with the probability of {quoted(task.classes[-1])}"
    return "the column of predictions"


def check_shape(
    shape: tuple[int, ...], task: Task, advice: Advice, names: list[str] | None = None
) -> None:
    if not shape or len(shape) > 2 or (*shape, 1)[1] not in widths(task):
        columns = f", in the columns {listed(names)}" if names else ""
        raise Refusal(
            "wrong_shape",
            f"Expected shape {task.shape}, but got {shape}{columns}. "
            f"{_way_to_the_shape(shape, task, advice, is_named=bool(names))}",
        )
    if shape[0] != task.rows:
        if shape[0] == task.train_rows:
            way = "That is the training set's length: predict on the test set instead."
        else:
            way = "Predict every row of the test set, in order, and drop none."
        raise Refusal(
            "wrong_length",
            f"Expected {task.rows} predictions, one for each test row, but got {shape[0]}. {way}",
        )


def _way_to_the_shape(shape: tuple[int, ...], task: Task, advice: Advice, *, is_named: bool) -> str:
    takes = task.metric.takes
    if shape[1:] == (task.rows,) and shape[0] in widths(task):
        return f"Rows and columns are swapped: save {advice.transposed}."
    if task.has_several_targets:
        return f"Save a column for each of {listed(task.targets, 12)}, in that order."
    if task.columns > 1:
        way = f"Save {advice.all_probabilities}, a column for each of {listed(task.classes, 12)}"
        return f"{way}, named after it." if is_named else f"{way}."
    if takes == "classes" and shape[1:] == (len(task.classes),):
        way = f"If these are probabilities, classes are due: save {advice.predicted_classes}."
        return f"{way} Otherwise keep only the ids and the predictions." if is_named else way
    if is_named:
        return f"Name {the_column(task)} `prediction`, or keep only it and the ids."
    if takes == "probabilities":
        return f"Save {advice.one_probability}."
    if takes == "text":
        return "Save one text a row, with quotes around any that has a comma."
    return f"Save {advice.predicted_classes if takes == 'classes' else advice.predicted_values}."
