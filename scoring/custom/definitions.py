"""From a metric's name, and what the instructor says of it, to the metric."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from scoring.custom import scikit
from scoring.custom.functions import SCRIPT, SKLEARN, Function, Limits
from scoring.metrics import METRICS, Metric, Takes
from scoring.refusal import Refusal

MAX_SCRIPT = 1_000_000
_ACRONYMS = {"roc": "ROC", "auc": "AUC", "ndcg": "NDCG", "dcg": "DCG", "f1": "F1", "r2": "R²"}
_ACRONYMS |= {"d2": "D²", "fbeta": "F-beta", "corrcoef": "correlation"}
_SURNAMES = {"brier", "cohen", "hamming", "jaccard", "matthews", "poisson", "rand", "tweedie"}
_TAKES = 'takes = "probabilities", "classes", "values" or "text"'


@dataclass(frozen=True)
class Definition:
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    takes: Takes | None = None
    higher_is_better: bool | None = None
    title: str | None = None
    script: bytes | None = None
    limits: Limits = field(default_factory=Limits)


def define(definition: Definition) -> Metric:
    name = definition.name
    if name in METRICS:
        metric = _built_in(definition)
    elif name.startswith(SKLEARN):
        metric = _of_scikit_learn(definition)
    elif name.partition(":")[0] == SCRIPT:
        metric = _of_the_script(definition)
    else:
        raise _refusal(f"Expected a metric of {', '.join(METRICS)} or {SKLEARN}NAME, not {name!r}.")
    if definition.higher_is_better not in (None, metric.higher_is_better):
        better = "higher" if metric.higher_is_better else "lower"
        raise _refusal(f"higher_is_better: for {name}, {better} is better. Remove the key.")
    return replace(metric, title=definition.title) if definition.title else metric


def define_others(names: Sequence[str], definition: Definition, main: Metric) -> tuple[Metric, ...]:
    """The metrics of `also`. They get no arguments, and have no direction that matters."""
    others = []
    for name in names:
        if name == main.name:
            raise _refusal(f"also: {name} is the metric itself. Remove it there.")
        own = Definition(name, script=definition.script, limits=definition.limits)
        if name.startswith(SCRIPT):
            own = replace(own, takes=main.takes, higher_is_better=True)
        other = define(own)
        given = "clusters" if main.of_clusters else main.takes
        if not (name.startswith(SCRIPT) or _can_score(other, given)):
            raise _refusal(f"also: {name} takes {other.takes}, but groups hand in {given}.")
        others.append(other)
    return tuple(others)


def _can_score(metric: Metric, given: str) -> bool:
    if given == "clusters":
        return metric.of_clusters
    # Probabilities say which class is likeliest.
    return metric.takes == given or (given, metric.takes) == ("probabilities", "classes")


def _built_in(definition: Definition) -> Metric:
    metric = METRICS[definition.name]
    if definition.arguments:
        raise _refusal(f"metric_args: {metric.name} takes none. They are for {SKLEARN}NAME.")
    if definition.takes not in (None, metric.takes):
        raise _refusal(f"takes: {metric.name} takes {metric.takes}. Remove the key.")
    return metric


def _of_scikit_learn(definition: Definition) -> Metric:
    name = definition.name.removeprefix(SKLEARN)
    known = scikit.describe(name)
    arguments = definition.arguments
    accepted = [key for key in known.defaults if key not in ("sample_weight", "y_pred")]
    if unknown := [key for key in arguments if key not in accepted]:
        has = ", ".join(accepted) or "none"
        raise _refusal(f"metric_args: {name} has no argument {unknown[0]!r}. It has: {has}.")
    takes = definition.takes or known.takes
    if takes is None:
        raise _refusal(f"takes: scikit-learn does not say what {name} takes. Add {_TAKES}.")
    if takes == "probabilities" and arguments.keys() & {"pos_label", "labels"}:
        raise _refusal("metric_args: order the classes with `classes`. The last is positive.")
    higher_is_better = known.higher_is_better
    if higher_is_better is None:
        higher_is_better = _direction(definition)
    return Metric(
        name=definition.name,
        title=_in_words(name.removesuffix("_score").replace("_score_", "_")),
        takes=takes,
        formula=Function(name, None, json.dumps(arguments, sort_keys=True), definition.limits),
        higher_is_better=higher_is_better,
        binary_only=takes == "classes"
        and {**known.defaults, **arguments}.get("average") == "binary",
        ranks_only=known.predictions == "y_score" and "multi_class" not in arguments,
        of_clusters=known.predictions == "labels_pred",
    )


def _of_the_script(definition: Definition) -> Metric:
    script = definition.script
    if script is None:
        raise _refusal(
            f"{definition.name} needs a {SCRIPT} beside challenge.toml. It is code, so it comes"
            " only with `labboard add`, and never through the console or the API."
        )
    if len(script) > MAX_SCRIPT:
        raise Refusal("too_large", f"{SCRIPT} may have {MAX_SCRIPT:,} bytes, not {len(script):,}.")
    if definition.takes is None:
        raise _refusal(f"takes: say what {SCRIPT} scores, with {_TAKES}.")
    function = definition.name.partition(":")[2]
    arguments = json.dumps(definition.arguments, sort_keys=True)
    return Metric(
        name=definition.name,
        title=_in_words(function) or "custom score",
        takes=definition.takes,
        formula=Function(function or "score", script, arguments, definition.limits),
        higher_is_better=_direction(definition),
    )


def _in_words(function: str) -> str:
    words = function.split("_")
    return " ".join(w.title() if w in _SURNAMES else _ACRONYMS.get(w, w) for w in words)


def _direction(definition: Definition) -> bool:
    if definition.higher_is_better is None:
        raise _refusal(
            f"higher_is_better: nothing says which way {definition.name} ranks. Add"
            " higher_is_better = true or false."
        )
    return definition.higher_is_better


def _refusal(message: str) -> Refusal:
    return Refusal("bad_request", message)
