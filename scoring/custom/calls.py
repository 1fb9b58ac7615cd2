"""Calling a custom metric: the arrays that it gets, and what becomes of its results."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from scoring import classes
from scoring.custom import scikit, workers
from scoring.custom.functions import Failure, Function, Job, Raised
from scoring.metrics import Floats, Metric, Values
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.weights import Table

CHECK = "check"


def score(metric: Metric, task: Task, y: Values, p: Values, row_weights: Floats | None) -> float:
    """Raises `Failure` if the function gives no score."""
    [result] = workers.run(_job(metric, task, y, p, row_weights))
    if isinstance(result, Raised):
        raise Failure(result.description)
    return result


def load(metric: Metric) -> None:
    """Raises `Failure` if the function is not there, or its script does not run."""
    assert isinstance(metric.formula, Function)
    nothing = np.empty(0)
    no_calls = (np.empty((0, 0)), np.empty(0, np.intp))
    for result in workers.run(Job(metric.formula, nothing, nothing, {}, draws=no_calls)):
        if isinstance(result, Raised):
            raise Failure(result.description)


def resample(
    metric: Metric, task: Task, y: Values, p: Values, row_weights: Floats | None, draws: Table
) -> Floats:
    """The score on each resample, or NaN where there is none, as when one lacks a rare class."""
    job = replace(_job(metric, task, y, p, row_weights), draws=draws.spelled_out())
    try:
        results = workers.run(job)
    except Failure:
        results = []
    scores = np.full(len(draws.table), np.nan)
    scores[: len(results)] = [np.nan if isinstance(one, Raised) else one for one in results]
    return scores


def check(task: Task, p: Values) -> None:
    """Refuse a prediction that the metric could score with no labels at all.

    Nothing here sees the labels. A check that breaks refuses nothing, and raises `Failure`.
    """
    metric = task.metric
    if not isinstance(metric.formula, Function):
        return
    if metric.formula.source is None:
        _check_on_made_up_labels(task, p)
        return
    job = Job(replace(metric.formula, name=CHECK), None, _for_a_script(metric, task, p), {})
    [result] = workers.run(job)
    if isinstance(result, Raised) and result.kind == "value":
        said = result.message or "It gave no reason."
        raise Refusal("out_of_range", f"This challenge's own check refused the file: {said}")
    if isinstance(result, Raised):
        raise Failure(result.description)


def smoothed(task: Task, y: Values) -> Values:
    """A valid prediction that says these labels, with some doubt where it takes probabilities."""
    if task.metric.takes != "probabilities":
        return y
    count = len(task.classes)
    sure = y if count == 2 else np.eye(count)[y.astype(np.intp)]
    doubting: Floats = 0.8 * sure + 0.2 / count
    return doubting


def _check_on_made_up_labels(task: Task, p: Values) -> None:
    """Some of scikit-learn's metrics have a domain, as the logarithmic errors do."""
    if task.metric.takes == "text" or task.takes_any_classes:
        return
    shape = task.shape if task.has_several_targets else (task.rows,)
    steps = np.arange(np.prod(shape), dtype=np.float64).reshape(shape)
    y = 1 + steps if task.metric.takes == "values" else steps % max(2, len(task.classes))
    [result] = workers.run(_job(task.metric, task, y, p, None))
    if not (isinstance(result, Raised) and result.kind == "value"):
        return
    # It may be the made-up labels that the metric does not take.
    [control] = workers.run(_job(task.metric, task, y, smoothed(task, y), None))
    if not isinstance(control, Raised):
        raise Refusal(
            "out_of_range",
            f"Expected predictions that {task.metric.title} can score, but scikit-learn says:"
            f" {result.message}",
        )


def _job(metric: Metric, task: Task, y: Values, p: Values, row_weights: Floats | None) -> Job:
    function = metric.formula
    assert isinstance(function, Function), "a built-in metric needs no worker"
    keywords: dict[str, Any] = json.loads(function.arguments)
    if function.source is None:
        y, p, keywords = scikit.arguments(function.name, metric, task, y, p, keywords)
    else:
        y = classes.spelled(y, task.classes) if task.classes else y
        p = _for_a_script(metric, task, p)
    return Job(function, y, p, keywords, row_weights)


def _for_a_script(metric: Metric, task: Task, p: Values) -> Values:
    return classes.spelled(p, task.classes) if metric.takes == "classes" else p
