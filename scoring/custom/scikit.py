"""The functions of sklearn.metrics: what each takes, which way it ranks, and how it is called."""

import difflib
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from scoring import classes
from scoring.metrics import Metric, Takes, Values
from scoring.read.cells import canonical, is_number
from scoring.refusal import Refusal
from scoring.task import Task

_LABELS = ("y_true", "y1", "labels_true")  # A scoring function's first parameter is one of these.
_TAKES: dict[str, Takes] = {
    "y_proba": "probabilities",
    "y_score": "probabilities",
    "y_pred": "classes",
    "y2": "classes",
    "labels_pred": "classes",
}
_DIRECTIONS = {"score": True, "corrcoef": True, "loss": False, "error": False, "deviance": False}


@dataclass(frozen=True)
class Description:
    """None stands for what scikit-learn does not tell."""

    takes: Takes | None
    higher_is_better: bool | None
    predictions: str  # This is the name of the parameter that gets them.
    defaults: dict[str, Any]  # These are its keyword parameters.


@cache
def describe(name: str) -> Description:
    import sklearn.metrics  # It takes a second, which other challenges should not pay.

    signatures = {
        one: list(inspect.signature(function).parameters.values())
        for one in sklearn.metrics.__all__
        if inspect.isfunction(function := getattr(sklearn.metrics, one))
    }
    known = [one for one, found in signatures.items() if found and found[0].name in _LABELS]
    if name not in known:
        close = difflib.get_close_matches(name.removeprefix("neg_"), known, n=1, cutoff=0.4)
        hint = f" Did you mean sklearn:{close[0]}?" if close else ""
        raise Refusal(
            "bad_request",
            f"sklearn.metrics has no function {name} that scores predictions by labels.{hint}",
        )
    _, predictions, *keywords = signatures[name]
    is_regression = getattr(sklearn.metrics, name).__module__.endswith("regression")
    return Description(
        takes="values" if is_regression else _TAKES.get(predictions.name),
        # scikit-learn's user guide promises this of names that end in _score, _loss or _error.
        higher_is_better=_DIRECTIONS.get(name.rpartition("_")[2]),
        predictions=predictions.name,
        defaults={one.name: one.default for one in keywords},
    )


def arguments(
    name: str, metric: Metric, task: Task, y: Values, p: Values, given: Mapping[str, Any]
) -> tuple[Values, Values, dict[str, Any]]:
    """The labels, the predictions and the keywords of one call."""
    if not task.classes:
        return y, p, dict(given)
    as_numbers = metric.takes == "classes" and _wants_numbers(name, metric, task)
    indices = np.arange(len(task.classes), dtype=np.float64)
    names = (classes.spelled(indices, task.classes) if as_numbers else indices.astype(int)).tolist()
    keywords = dict(given)
    accepted = describe(name).defaults
    if "pos_label" in accepted and len(names) == 2:
        keywords["pos_label"] = names[-1]
    if "labels" in accepted and metric.takes == "probabilities" and not task.has_several_targets:
        keywords["labels"] = names  # The public rows or a resample may lack one.
    if metric.takes == "classes" and not task.has_several_targets:
        if "pos_label" in given:
            keywords["pos_label"] = names[_index(given["pos_label"], task)]
        if "labels" in given:
            keywords["labels"] = [names[_index(one, task)] for one in np.ravel(given["labels"])]
    if as_numbers:
        return classes.spelled(y, task.classes), classes.spelled(p, task.classes), keywords
    return y.astype(np.intp), p.astype(np.intp) if metric.takes == "classes" else p, keywords


def _wants_numbers(name: str, metric: Metric, task: Task) -> bool:
    """Otherwise it gets indices, which keep the challenge's order where it would sort names."""
    if not all(map(is_number, task.classes)):
        return False
    if describe(name).takes == "values":
        return True  # It measures how far apart two classes are.
    if (
        metric.of_clusters
        or task.has_several_targets
        or not classes.are_whole_numbers(task.classes)
    ):
        return False
    return list(task.classes) == sorted(task.classes, key=int)


def _index(name: object, task: Task) -> int:
    if canonical(str(name)) not in task.classes:
        raise Refusal("bad_request", f"metric_args: {name} is not one of the classes.")
    return task.classes.index(canonical(str(name)))
