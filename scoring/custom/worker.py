"""The process that runs scoring functions. It reads jobs, and answers each with its results."""

import faulthandler
import importlib
import os
import pickle
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from scoring.custom.functions import LOAD_SECONDS, SCRIPT, Function, Job, Raised
from scoring.wording import printable

MAX_SCORE = 1e250  # Sums and differences of such scores are still finite.
MAX_MESSAGE = 500
SCRIPTS_KEPT = 8


def main() -> None:
    jobs = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    last_words = os.dup(2)
    # What a script prints may hold labels, and would garble the answers.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    warnings.simplefilter("ignore")
    faulthandler.enable(last_words)
    while jobs.peek(1):
        pickle.dump(_run(pickle.load(jobs), last_words), answers)
        answers.flush()


def _run(job: Job, last_words: int) -> list[float | Raised]:
    limits = job.function.limits
    _limit_memory(limits.gigabytes)
    # This watchdog needs no interpreter lock, so it also ends a call that hangs in compiled code.
    faulthandler.dump_traceback_later(LOAD_SECONDS, exit=True, file=last_words)
    results: list[float | Raised] = []
    try:
        function = _load(job.function, sees_labels=job.y_true is not None)
    except BaseException as error:
        # Whatever it is, it is not a check's refusal.
        results.append(replace(_raised(error), kind="other"))
    else:
        for rows in _rows_of_each_call(job):
            faulthandler.dump_traceback_later(limits.seconds, exit=True, file=last_words)
            try:
                results.append(_call(function, job, rows))
            except BaseException as error:  # A script may also call sys.exit.
                results.append(_raised(error))
    faulthandler.cancel_dump_traceback_later()
    return results


def _limit_memory(gigabytes: float) -> None:
    if sys.platform == "linux":  # Other systems do not enforce it.
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = int(gigabytes * 1e9)
        allowed = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, ceiling))


def _rows_of_each_call(job: Job) -> Iterator[Any]:
    rows = np.arange(len(job.y_pred))
    if job.draws is None:
        yield rows
        return
    table, units = job.draws
    for counts in table.astype(np.intp):
        yield rows.repeat(counts[units])


def _call(function: Callable[..., Any], job: Job, rows: Any) -> float:
    # Each call gets copies, which it may change.
    if job.y_true is None:
        function(job.y_pred[rows])
        return 0.0
    keywords = dict(job.keywords)
    if job.row_weights is not None:
        keywords["sample_weight"] = job.row_weights[rows]
    result = function(job.y_true[rows], job.y_pred[rows], **keywords)
    if result is None or isinstance(result, str | bytes) or np.ndim(result) != 0:
        raise TypeError(f"it returned {type(result).__name__}, and not one number")
    if not abs(float(result)) <= MAX_SCORE:
        raise ArithmeticError(f"it returned {float(result)}, which is no score")
    return float(result)


def _load(function: Function, *, sees_labels: bool) -> Callable[..., Any]:
    if function.source is None:
        module = importlib.import_module("sklearn.metrics")
    else:
        module = _script(function.source, sees_labels)
    found: Callable[..., Any] | None = getattr(module, function.name, None)
    if found is None and not sees_labels:
        return len  # A script need not have a check.
    if found is None:
        raise NameError(f"it has no function {function.name}(y_true, y_pred)")
    return found


@lru_cache(maxsize=2 * SCRIPTS_KEPT)
def _script(source: bytes, sees_labels: bool) -> ModuleType:
    """The check has a copy of its own, so that no labels reach it through a global variable."""
    module = ModuleType("score")
    sys.modules["score"] = module  # Dataclasses look their module up.
    exec(compile(source, SCRIPT, "exec"), vars(module))
    return module


def _raised(error: BaseException) -> Raised:
    message = printable(" ".join(str(error)[:MAX_MESSAGE].split()))
    description = f"{type(error).__name__}: {message}".removesuffix(": ")
    frames = traceback.walk_tb(error.__traceback__)
    if lines := [line for frame, line in frames if frame.f_code.co_filename == SCRIPT]:
        description += f" ({SCRIPT}, line {lines[-1]})"
    if isinstance(error, MemoryError):
        return Raised("memory", message, description)
    return Raised("value" if isinstance(error, ValueError) else "other", message, description)


if __name__ == "__main__":
    main()
