"""Classes as they are written in a file, turned into their indices.

A predicted class that no test row has is simply wrong. It is refused only where a misreading is
the likelier cause.
"""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from scoring.classes import MAX_OTHER, are_whole_numbers, index_of_other
from scoring.metrics import Floats
from scoring.read.advice import PYTHON, Advice, Reply
from scoring.read.cells import GAPS, canonical, is_number
from scoring.read.tables.names import simplified
from scoring.read.values import finite_range, rows_of
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import counted, listed, quoted

MAX_UNKNOWN_CLASSES = 20
MAX_UNKNOWN_SHARE = 0.25  # of the predictions; one unknown is never too many
UNKNOWN = -1

_AS_IN_TRAINING = "Write each class as the training data does."


def indices_of_labels(cells: list[str], classes: Sequence[str]) -> Floats:
    found = _look_up(cells, classes)
    if finite_range(found)[0] == UNKNOWN:
        first = cells[int(found.argmin())]
        raise _refusal(found == UNKNOWN, first, classes, _AS_IN_TRAINING, PYTHON)
    return found


def indices_of_words(cells: list[str], shape: tuple[int, ...], task: Task, reply: Reply) -> Floats:
    """`cells` come row by row, and the result has this shape."""
    if task.takes_any_classes:
        return _codes_of_words(cells, shape, reply.advice)
    found = _look_up(cells, task.classes).reshape(shape)
    if finite_range(found, reply.advice)[0] > UNKNOWN:
        return found
    unknown = [cells[at] for at in np.flatnonzero(found == UNKNOWN)]
    return _with_unknown(found, unknown, task, reply)


def indices_of_numbers(values: Floats, task: Task, reply: Reply) -> Floats:
    finite_range(values, reply.advice)
    if task.takes_any_classes:
        distinct, codes = np.unique(values, return_inverse=True)
        _refuse_measurements(int((distinct % 1 != 0).sum()), values.size, reply.advice)
        return codes.reshape(values.shape).astype(np.float64)
    known = np.array([float(name) if is_number(name) else np.nan for name in task.classes])
    order = known.argsort()
    nearest = order[known[order].searchsorted(values).clip(max=len(known) - 1)]
    found: Floats = nearest.astype(np.float64)
    bad = known[nearest] != values
    if not bad.any():
        return found
    found[bad] = UNKNOWN
    strange = values[bad]
    if len(np.unique(strange)) > MAX_UNKNOWN_CLASSES:
        # A million different numbers are not worth spelling out.
        names = [f"{number:.10g}" for number in strange[:1000]]
        raise _refusal(bad, names[0], task.classes, _way_on(names, reply.advice), reply.advice)
    return _with_unknown(found, list(map(_spelled, strange.tolist())), task, reply)


def _spelled(number: float) -> str:
    return repr(number).removesuffix(".0")


def _look_up(cells: list[str], classes: Sequence[str]) -> Floats:
    """Case is ignored unless it tells two classes apart. A gap gives NaN."""
    exact = {name: index for index, name in enumerate(classes)}
    caseless = {name.casefold(): index for name, index in exact.items()}
    if len(caseless) < len(exact):
        caseless = {}
    indices = {}
    for cell in set(cells):
        name = canonical(cell)
        otherwise = np.nan if name.lower() in GAPS else UNKNOWN
        indices[cell] = exact.get(name, caseless.get(name.casefold(), otherwise))
    return np.fromiter(map(indices.__getitem__, cells), np.float64, len(cells))


def _with_unknown(found: Floats, cells: list[str], task: Task, reply: Reply) -> Floats:
    """`cells` are what the file has wherever `found` is UNKNOWN."""
    bad = found == UNKNOWN
    spellings = list(dict.fromkeys(cells))[:1000]
    names = {cell: canonical(cell) for cell in spellings}
    unknown = list(dict.fromkeys(names.values()))
    predicted = {task.classes[int(index)] for index in np.unique(found[~bad])}
    too_many = len(cells) > max(1, MAX_UNKNOWN_SHARE * found.size)
    too_varied = len(unknown) > MAX_UNKNOWN_CLASSES or len(spellings) == 1000
    if too_many or too_varied or not _could_be_classes(unknown, predicted, task):
        raise _refusal(bad, cells[0], task.classes, _way_on(unknown, reply.advice), reply.advice)
    if are_whole_numbers(task.classes):
        numbers = np.array([float(names[cell]) for cell in cells])
        found[bad] = index_of_other(numbers, len(task.classes))
    else:
        places = {name: len(task.classes) + at for at, name in enumerate(unknown)}
        found[bad] = [places[names[cell]] for cell in cells]
    reply.notes.append(
        f"No test row has the class {listed(unknown)}, so it counts as wrong in "
        f"{rows_of(bad, reply.advice)}."
    )
    return found


def _could_be_classes(unknown: list[str], predicted: set[str], task: Task) -> bool:
    classes = task.classes
    if task.classes_are_listed or any(m.binary_only for m in (task.metric, *task.also)):
        return False
    if len(classes) == 2 and len(predicted) < 2:
        return False  # The unknown one is then likely another name for the class that is missing.
    numbers = [float(name) for name in unknown if is_number(name)]
    words = [name for name in unknown if not is_number(name)]
    if (numbers and not any(map(is_number, classes))) or (words and all(map(is_number, classes))):
        return False
    if not all(abs(number) <= MAX_OTHER and number.is_integer() for number in numbers):
        return False
    if are_whole_numbers(classes):
        return not _is_another_coding({*map(int, numbers), *map(int, predicted)}, classes)
    known = set(map(simplified, classes))
    unused = [name.casefold() for name in classes if name not in predicted]
    return not any(
        simplified(word) in known or get_close_matches(word.casefold()[:100], unused, 1, 0.85)
        for word in words
    )


def _is_another_coding(predicted: set[int], classes: Sequence[str]) -> bool:
    """Whether the numbers are the classes moved by one, or their places from 0 or from 1."""
    known = set(map(int, classes))
    codings = (
        {number + 1 for number in known},
        {number - 1 for number in known},
        set(range(len(known))),
        set(range(1, len(known) + 1)),
    )
    return any(predicted <= coding for coding in codings)


def _way_on(unknown: list[str], advice: Advice) -> str:
    if not all(map(is_number, unknown)):
        return _AS_IN_TRAINING
    numbers = [float(canonical(name)) for name in unknown]
    if all(number.is_integer() for number in numbers):
        return f"If the classes were encoded as other numbers, {advice.decode}."
    if all(0 <= number <= 1 for number in numbers):
        return (
            "These look like probabilities, but classes are due: use "
            f"{advice.classes}, not {advice.probabilities}."
        )
    return f"These look like a regression's output: use a classifier's {advice.classes}."


def _codes_of_words(cells: list[str], shape: tuple[int, ...], advice: Advice) -> Floats:
    """Codes from 0 that keep only which rows are alike. A cluster may be called None."""
    gaps = GAPS - {"none"}
    codes: dict[str, int] = {}
    indices: dict[str, float] = {}
    for cell in dict.fromkeys(cells):
        name = canonical(cell)
        indices[cell] = np.nan if name.lower() in gaps else codes.setdefault(name, len(codes))
    found = np.fromiter(map(indices.__getitem__, cells), np.float64, len(cells)).reshape(shape)
    finite_range(found, advice)
    fractions = sum(is_number(name) and not float(name).is_integer() for name in codes)
    _refuse_measurements(fractions, len(cells), advice)
    return found


def _refuse_measurements(fractions: int, count: int, advice: Advice) -> None:
    if 2 * fractions > max(count, 4):
        raise Refusal(
            "out_of_range",
            f"Expected a class or a cluster for each row, but got {counted(fractions, 'fraction')} "
            f"that all differ. Save {advice.predicted_classes}.",
        )


def _refusal(
    bad: NDArray[np.bool_], first: str, classes: Sequence[str], way: str, advice: Advice
) -> Refusal:
    return Refusal(
        "out_of_range",
        f"Expected one of the classes {listed(classes, 12)}, but got something else in "
        f"{rows_of(bad, advice)}, which holds {quoted(first)}. {way}",
    )
