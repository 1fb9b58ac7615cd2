"""What a column's cells say of it, whatever its name."""

from scoring.read.cells import canonical, is_dressed_number, is_number
from scoring.read.columns.ids import SAMPLE
from scoring.task import Task


def are_classes(cells: list[str], task: Task) -> bool:
    first = {canonical(cell) for cell in cells[:SAMPLE]}
    due = {*task.classes, "0", "1"}
    return first <= due and all(canonical(cell) in due for cell in set(cells))


def fits(cells: list[str], task: Task) -> bool:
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
