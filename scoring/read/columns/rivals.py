"""When a column's name is not enough, because an ignored column could be the predictions too."""

from scoring.read.cells import are_row_numbers, canonical, is_number
from scoring.read.columns.contents import are_classes, fits
from scoring.read.columns.ids import SAMPLE
from scoring.read.columns.meanings import is_qualified
from scoring.read.shapes import the_column
from scoring.read.tables.names import simplified
from scoring.read.tables.table import Table
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import listed, quoted


def refuse_rivals(table: Table, chosen: list[int], ignored: list[int], task: Task) -> None:
    doubt, rivals = find_rivals(table, chosen, ignored, task)
    if not rivals:
        return
    due = the_column(task) if len(chosen) == 1 else "the columns to be scored"
    name = ", and name it `prediction`" if len(chosen) == 1 else ""
    raise Refusal(
        "wrong_shape",
        f"Expected one set of predictions, but {quoted(table.names[chosen[0]])} {doubt}, so they "
        f"could as well be in another column, such as {listed([table.names[at] for at in rivals])}"
        f". Keep only the ids and {due}{name}.",
    )


def find_rivals(
    table: Table, chosen: list[int], others: list[int], task: Task
) -> tuple[str, list[int]]:
    """What speaks against the chosen columns, and the others that could take their place."""
    if not others or not table.header:
        return "", []
    columns = [table.columns[at] for at in chosen]
    name = table.names[chosen[0]]
    others = [at for at in others if table.columns[at] not in columns]
    if task.metric.takes == "probabilities" and all(are_classes(c, task) for c in columns):
        graded = [at for at in others if any(n % 1 for n in _first_numbers(table.columns[at]))]
        if graded:
            return "holds classes where probabilities are due", graded
    if _could_be_the_samples(name, task) and all(len(set(cells)) == 1 for cells in columns):
        doubt = "is the same in every row, as in a sample file"
    elif len(chosen) == 1 and is_qualified(name, task):
        doubt = "may only be about them, as a bound or a log is"
    else:
        return "", []
    return doubt, [at for at in others if _could_be_predictions(table.columns[at], task)]


def _could_be_the_samples(name: str, task: Task) -> bool:
    """A sample file names its columns as the labels do, after the classes, or `prediction`."""
    if not task.targets or task.columns > 1:
        return True
    return simplified(name) in (simplified(task.targets[0]), "prediction")


def _could_be_predictions(cells: list[str], task: Task) -> bool:
    if not fits(cells, task) or len(set(cells)) == 1 or are_row_numbers(cells):
        return False
    if task.metric.takes == "probabilities" and not task.takes_any_scores:
        return all(-0.1 < number < 1.1 for number in _first_numbers(cells))
    return True


def _first_numbers(cells: list[str]) -> list[float]:
    return [float(canonical(cell)) for cell in cells[:SAMPLE] if is_number(cell)]
