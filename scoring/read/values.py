"""Checks on predicted values: finite, in range, summing to 1, or among the classes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats
from scoring.read.cells import GAPS, canonical, is_number, is_word
from scoring.refusal import Refusal
from scoring.wording import counted, listed, quoted

MAX_MAGNITUDE = 1e100  # Its square, summed over any test set, is still finite.
SLACK = 1e-6  # how far float32 arithmetic can carry a probability past 0 or 1

_PROBABILITIES_FOR_CLASSES = (
    "These look like probabilities, but classes are due: use predict, not predict_proba."
)


def finite_range(values: Floats) -> tuple[float, float]:
    """The least and greatest value. A NaN or an infinity anywhere shows in one of them."""
    low = float(values.min())
    high = float(values.max())
    if low >= -MAX_MAGNITUDE and high <= MAX_MAGNITUDE:
        return low, high
    bad = ~np.isfinite(values)
    if bad.any():
        raise Refusal(
            "not_finite",
            f"Expected finite numbers, but got NaN, infinity or a gap in {_rows(bad)}. Look for "
            "missing values, a division by zero or a log of zero.",
        )
    raise Refusal(
        "out_of_range",
        f"Expected numbers within ±{MAX_MAGNITUDE:g}, but got larger ones in "
        f"{_rows(np.abs(values) > MAX_MAGNITUDE)}; they run from {low:.6g} to {high:.6g}. "
        "Look for a model that diverged, or an exp too many.",
    )


def probabilities(values: Floats, notes: list[str]) -> Floats:
    """One probability a row, or one column a class."""
    low, high = finite_range(values)
    if low < -SLACK or high > 1 + SLACK:
        if low < -SLACK:
            cause = "logits or decision scores: use predict_proba, or apply a sigmoid or softmax"
        elif high <= 1.5:
            cause = "a regression's output or a sum of models: use predict_proba, or average"
        elif high <= 100:
            cause = "percentages: divide by 100. If they are classes or odds, use predict_proba"
        else:
            cause = "counts, ids or scores: use predict_proba"
        raise Refusal(
            "out_of_range",
            "Expected probabilities from 0 to 1, but got other values in "
            f"{_rows((values < -SLACK) | (values > 1 + SLACK))}; they run from {low:.7g} to "
            f"{high:.7g}. They look like {cause}.",
        )
    if low < 0 or high > 1:
        values = values.clip(0, 1)
    if (low <= 0 or high >= 1) and not (values * (1 - values)).any():
        notes.append(
            "Every value is 0 or 1, so these look like classes. Probabilities usually score "
            "better: use predict_proba, not predict."
        )
    if values.ndim == 1:
        return values
    sums = _row_sums(values)
    if values.shape[1] > 2:
        return values / sums[:, None]
    notes.append("The file has a column for each class. The positive class's (column 1) was used.")
    return values[:, 1].copy()


def _row_sums(values: Floats) -> Floats:
    sums: Floats = values.sum(axis=1)
    error = np.abs(sums - 1)
    columns = values.shape[1]
    slack = 0.001 + 0.0005 * columns  # This allows for float16, or rounding to three decimals.
    if error.max() > slack and np.allclose(values, values.round(2), rtol=0, atol=SLACK):
        slack = 0.001 + 0.005 * columns  # The values were rounded to two decimals.
    bad = error > min(slack, 0.1)
    if bad.any():
        raise Refusal(
            "out_of_range",
            f"Expected each row's probabilities to sum to 1, but they do not in {_rows(bad)}, "
            f"which sums to {sums[bad.argmax()]:.6g}. Use predict_proba, or divide each row by "
            "its sum.",
        )
    return sums


def classes_of_numbers(values: Floats, classes: Sequence[str]) -> Floats:
    """The index of each value's class."""
    low, high = finite_range(values)
    known = np.array([float(name) if is_number(name) else np.nan for name in classes])
    order = known.argsort()
    found: NDArray[np.intp] = order[known[order].searchsorted(values).clip(max=len(known) - 1)]
    bad = known[found] != values
    if bad.any():
        if low >= 0 and high <= 1 and (values % 1).any():
            advice = _PROBABILITIES_FOR_CLASSES
        elif (values % 1).any():
            advice = "These look like a regression's output: use a classifier's predict."
        else:
            advice = "If the classes were encoded as other numbers, turn them back first."
        raise _unknown_class(bad, f"{values[bad.argmax()]:.10g}", classes, advice)
    return found.astype(np.float64)


def classes_of_words(cells: list[str], classes: Sequence[str]) -> Floats:
    """The index of each cell's class. Case is ignored unless it tells two classes apart."""
    exact = {name: index for index, name in enumerate(classes)}
    caseless = {name.casefold(): index for name, index in exact.items()}
    if len(caseless) < len(exact):
        caseless = {}
    indices = {}
    for cell in set(cells):
        name = canonical(cell)
        gap = np.nan if name.lower() in GAPS else -1
        indices[cell] = exact.get(name, caseless.get(name.casefold(), gap))
    found = np.fromiter(map(indices.__getitem__, cells), np.float64, len(cells))
    if finite_range(found)[0] < 0:
        cell = cells[int(found.argmin())]
        if canonical(cell).startswith("0.") and not is_word(cell):
            advice = _PROBABILITIES_FOR_CLASSES
        else:
            advice = "Write each class as the training data does."
        raise _unknown_class(found < 0, cell, classes, advice)
    return found


def _unknown_class(
    bad: NDArray[np.bool_], first: str, classes: Sequence[str], advice: str
) -> Refusal:
    return Refusal(
        "out_of_range",
        f"Expected one of the classes {listed(classes, 12)}, but got something else in "
        f"{_rows(bad)}, which holds {quoted(first)}. {advice}",
    )


def _rows(bad: NDArray[np.bool_]) -> str:
    rows = np.flatnonzero(bad.reshape(len(bad), -1).any(axis=1))
    return f"{counted(len(rows), 'row')}, first at index {rows[0]} (row {rows[0] + 1})"
