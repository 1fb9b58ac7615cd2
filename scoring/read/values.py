"""Checks on predicted numbers: finite, in range and summing to 1."""

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats
from scoring.read.advice import PYTHON, Advice, Reply
from scoring.read.cells import is_number
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import counted, quoted

MAX_MAGNITUDE = 1e100  # Its square, summed over any test set, is still finite.
SLACK = 1e-3  # how far float16 arithmetic, or a small constant added, carries one past 0 or 1


def finite_range(values: Floats, advice: Advice = PYTHON) -> tuple[float, float]:
    """The least and greatest value. A NaN or an infinity anywhere shows in one of them."""
    # The ufuncs are called directly, since their wrappers take longer than a small array does.
    low = float(np.minimum.reduce(values, axis=None))
    high = float(np.maximum.reduce(values, axis=None))
    if low >= -MAX_MAGNITUDE and high <= MAX_MAGNITUDE:
        return low, high
    bad = ~np.isfinite(values)
    if bad.any():
        raise Refusal(
            "not_finite",
            f"Expected finite numbers, but got NaN, infinity or a gap in {rows_of(bad, advice)}. "
            "Look for missing values, a division by zero or a log of zero.",
        )
    raise Refusal(
        "out_of_range",
        f"Expected numbers within ±{MAX_MAGNITUDE:g}, but got larger ones in "
        f"{rows_of(np.abs(values) > MAX_MAGNITUDE, advice)}; they run from {low:.6g} to "
        f"{high:.6g}. Look for a model that diverged, or an exp too many.",
    )


def probabilities(values: Floats, task: Task, reply: Reply, *, by_name: bool = False) -> Floats:
    """One probability a row or a target, or one column a class.

    `by_name` says that a header named the class of each column.
    """
    low, high = finite_range(values, reply.advice)
    is_per_class = values.ndim == 2 and not task.has_several_targets
    in_range = low >= -SLACK and high <= 1 + SLACK
    if is_per_class and task.takes_any_scores and not (in_range and _all_sum_to_one(values)):
        if values.shape[1] > 2:
            return values
        if by_name:  # Two columns with no names could as well be an id and a score.
            reply.notes.append("The last class's score minus the first class's was used.")
            return values[:, 1] - values[:, 0]
    if is_per_class or not task.takes_any_scores:
        if not in_range:
            raise _out_of_range(values, task, reply.advice)
        if low < 0 or high > 1:
            values = values.clip(0, 1)
    if in_range and (low <= 0 or high >= 1) and not (values * (1 - values)).any():
        reply.notes.append(
            "Every value is 0 or 1, so these look like classes. Probabilities usually score "
            f"better: use {reply.advice.probabilities}, not {reply.advice.classes}."
        )
    if not is_per_class:
        return values
    sums = _checked_sums(values, task, reply.advice)
    if values.shape[1] > 2:
        return values / sums[:, None]
    if not by_name:
        reply.notes.append(
            "The file has a column for each class. The positive class's "
            f"({reply.advice.second_column}) was used."
        )
    return values[:, 1].copy()


def of_the_other_class(values: Floats) -> Floats:
    """Scores change their sign, and so do probabilities so small that 1 - p would tie them."""
    other = 1 - values
    are_probabilities = values.min() >= 0 and values.max() <= 1
    return other if are_probabilities and _distinct(other) == _distinct(values) else -values


def rows_of(bad: NDArray[np.bool_], advice: Advice) -> str:
    rows = np.flatnonzero(bad.reshape(len(bad), -1).any(axis=1))
    place = advice.place.format(index=rows[0], row=rows[0] + 1)
    return f"{counted(len(rows), 'row')}, first at {place}"


def _distinct(values: Floats) -> int:
    return len(np.unique(values))


def _out_of_range(values: Floats, task: Task, advice: Advice) -> Refusal:
    low = values.min()
    high = values.max()
    use = f"use {advice.probabilities}"
    if np.isin(values, [float(name) for name in task.classes if is_number(name)]).all():
        cause = f"classes: {use}"
    elif low < -SLACK:
        cause = f"logits or decision scores: {use}, or apply a sigmoid or softmax"
    elif high <= 1.5:
        cause = f"a regression's output or a sum of models: {use}, or average"
    elif high <= 100:
        cause = f"percentages: divide by 100. If they are classes or odds, {use}"
    else:
        cause = f"counts, ids or scores: {use}"
    return Refusal(
        "out_of_range",
        "Expected probabilities from 0 to 1, but got other values in "
        f"{rows_of((values < -SLACK) | (values > 1 + SLACK), advice)}; they run from {low:.7g} to "
        f"{high:.7g}. They look like {cause}.",
    )


def _all_sum_to_one(values: Floats) -> bool:
    return not _miss_one(values, values.sum(axis=1)).any()


def _miss_one(values: Floats, sums: Floats) -> NDArray[np.bool_]:
    error = np.abs(sums - 1)
    columns = values.shape[1]
    slack = 0.001 + 0.0005 * columns  # This allows for float16, or rounding to three decimals.
    if error.max() > slack and np.allclose(values, values.round(2), rtol=0, atol=1e-6):
        slack = 0.001 + 0.005 * columns  # The values were rounded to two decimals.
    return error > min(slack, 0.1)


def _checked_sums(values: Floats, task: Task, advice: Advice) -> Floats:
    sums: Floats = values.sum(axis=1)
    bad = _miss_one(values, sums)
    if not bad.any():
        return sums
    # Dividing by the sum would hide a column that is no probability, and give a wrong score.
    if values.shape[1] == 2:
        last = quoted(task.classes[-1]) if task.classes else "the positive class"
        way = f"Send only one column, with the probability of {last}: {advice.one_probability}."
    elif ((values % 1 == 0).all(axis=0) & values.any(axis=0)).any():
        way = f"One column has only 0s and 1s, as classes do. Save {advice.all_probabilities}."
    else:
        way = (
            f"Save {advice.all_probabilities} or, if each column is one class's probability, "
            "divide each row by its sum."
        )
    raise Refusal(
        "out_of_range",
        f"Expected each row's probabilities to sum to 1, but they do not in "
        f"{rows_of(bad, advice)}, which sums to {sums[bad.argmax()]:.6g}. {way}",
    )
