"""Trying a custom metric before any group depends on it."""

from collections.abc import Mapping, Sequence

import numpy as np

from scoring.custom import calls
from scoring.custom.functions import Failure
from scoring.metrics import Metric, Values
from scoring.parts import Part
from scoring.refusal import Refusal
from scoring.task import Labels

SHUFFLED = "the labels in another order"


def try_metrics(labels: Labels, parts: Sequence[Part], baselines: Mapping[str, Values]) -> None:
    """Refuse a metric that fails on a baseline or, with none, on shuffled labels."""
    task = labels.task
    custom = [metric for metric in (task.metric, *task.also) if metric.is_custom]
    for metric in custom:
        try:
            calls.load(metric)
        except Failure as failure:
            raise Refusal("bad_request", f"{metric.name} cannot be loaded. {failure}") from None
    for name, values in baselines.items():
        try:
            calls.check(task, values)
        except (Failure, Refusal) as error:
            raise Refusal(
                "bad_request", f"The check fails on the baseline {name}. {error}"
            ) from None
    if labels.are_pending:
        return
    for metric in custom:
        for what, values in predictions_to_try(labels, baselines).items():
            for part in parts:
                _try(metric, part, what, values)


def predictions_to_try(labels: Labels, baselines: Mapping[str, Values]) -> dict[str, Values]:
    """By how a message names each."""
    if baselines:
        return {f"the baseline {name}": values for name, values in baselines.items()}
    order = np.random.default_rng(0).permutation(len(labels.y))
    return {SHUFFLED: calls.smoothed(labels.task, labels.y[order])}


def _try(metric: Metric, part: Part, what: str, values: Values) -> None:
    try:
        part.score(values, metric)
    except Failure as failure:
        advice = ""
        if "sample_weight" in str(failure):
            advice = " The labels have a Weight column, so it must take sample_weight."
        elif what == SHUFFLED and metric.takes == "text":
            advice = " If predictions look different from labels, put one in baselines/."
        raise Refusal("bad_request", f"{metric.name} fails on {what}. {failure}{advice}") from None
