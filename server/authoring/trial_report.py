"""What `labboard add` tells the instructor about a custom metric that passed its trial."""

from collections.abc import Callable

from scoring.board import shown
from scoring.custom import calls, workers
from scoring.custom.functions import Failure
from scoring.intervals import FEW_DRAWS
from scoring.parts import Part
from scoring.task import Labels
from server.challenges import trials
from server.challenges.folders import Folder

GROUPS = 100  # The time to publish is given for so many.
PATIENCE_SECONDS = 120


def lines(folder: Folder, stopwatch: Callable[[], float]) -> list[str]:
    labels = folder.check()
    if labels.are_pending:
        return [f"{folder.rules.metric} loads. It is tried when the labels come."]
    part = folder.final_parts(labels)[-1]
    tried = trials.predictions_to_try(labels, folder.baselines(labels.task))
    started = stopwatch()
    try:
        scores = {what: part.score(values) for what, values in tried.items()}
    except Failure as failure:
        return [f"Check: {folder.rules.metric} failed when it was tried a second time. {failure}"]
    seconds = (stopwatch() - started) / len(tried)
    better = "Higher" if part.metric.higher_is_better else "Lower"
    results = ", ".join(f"{shown(score)} for {what}" for what, score in scores.items())
    said = [
        f"{folder.rules.metric} gives {results}, in {seconds:.2g} s a call. {better} is better."
    ]
    if _ranks_the_right_answers_last(labels, part, list(scores.values())):
        said.append("Check: The right answers rank behind that. Is higher_is_better the wrong way?")
    if 4 * seconds > folder.rules.score_seconds:
        said.append("Check: In a rush, a call may take more than score_seconds. Raise that.")
    publishing = seconds * FEW_DRAWS * GROUPS / workers.USUAL
    if folder.rules.intervals and publishing > PATIENCE_SECONDS:
        said.append(
            f"Check: Intervals take {FEW_DRAWS} calls for each group, so publishing {GROUPS} may"
            f" take {publishing / 60:.0f} minutes. With intervals = false it takes none."
        )
    return said


def _ranks_the_right_answers_last(labels: Labels, part: Part, scores: list[float]) -> bool:
    """A script's direction is only the instructor's word, and a wrong one turns the board over."""
    try:
        right = part.score(calls.smoothed(labels.task, labels.y))
    except Failure:
        return False
    return all(score > right if part.metric.higher_is_better else score < right for score in scores)
