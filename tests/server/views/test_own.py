"""Two terms go the same way but for their private labels. Until the final, groups see the same."""

import re
from contextlib import closing

import numpy as np
import pytest

from scoring.metrics import METRICS
from scoring.refusal import Refusal
from server.publications import publishing
from server.uploads import corrections
from tests.harness import ROWS, guess, labels, npy
from tests.server.term import DAY, HOUR, START, Term, iso, with_usage

Y = labels()
PUBLIC = np.arange(ROWS) % 3 == 0
RANDOM = re.compile(r"lb[0-9a-f]{32}|\b[0-9a-f]{23}\b")  # These are keys and ids.


def play(term, y, feedback, metric):
    """All that groups are shown at each stage."""

    def file(skill, seed=0):
        values = guess(Y, skill, seed) if skill < 9 else Y  # This one is perfect on one side only.
        return np.round(values) if METRICS[metric].takes == "classes" else values

    def look():
        views = [term.about, term.board, *(lambda n=n: term.board(n) for n in (1, 2, 3))]
        views += [
            lambda see=see, key=key: see(key) for key in keys for see in (term.own, term.report)
        ]
        return [*replies, *map(attempt, views)]

    files = with_usage(y, PUBLIC) | {"baselines/weak.npy": npy(file(0.3))}
    dates = {"rounds": [iso(START + DAY), iso(START + 2 * DAY)], "deadline": iso(START + 3 * DAY)}
    term.add(files=files, feedback=feedback, metric=metric, enrolment="open", **dates)
    replies = [term.upload(name, file(0.2, len(name)), estimate="0.5") for name in ("ann", "bert")]
    keys = [receipt.key for receipt in replies]
    yield "open", look()
    for day, skill in enumerate((2, 9), 1):
        term.wait(DAY)
        term.publish()
        replies.append(term.upload("ann", file(skill), keys[0]))
        yield f"after round {day}", look()
    term.do(corrections.exclude, replies[1].id)
    yield "after an exclusion", look()
    term.edit(with_usage(np.where(np.arange(ROWS) % 50 == 1, 1 - y, y), PUBLIC), rescore=True)
    yield "after a correction", look()
    term.do(publishing.withdraw)
    yield "after a withdrawal", look()
    term.do(corrections.extend, ["bert"], iso(START + 5 * DAY))
    term.wait(DAY + HOUR)
    replies += [
        term.upload(name, file(3), key) for name, key in zip(("ann", "bert"), keys, strict=True)
    ]
    term.publish(final=False)
    yield "past the deadline", look()
    term.publish()
    yield "the extended group after the final", [attempt(lambda: term.own(keys[1]))]
    yield "after the final", look()


def attempt(view):
    try:
        return view()
    except Refusal as refusal:
        return refusal


@pytest.mark.parametrize("feedback", ["sealed", "live", "ladder"])
@pytest.mark.parametrize("metric", ["log_loss", "roc_auc", "f1", "r2"])
def test_only_the_final_shows_anything_of_the_private_labels(tmp_path, feedback, metric):
    seen = []
    for name, y in {"one": Y, "other": np.where(PUBLIC, Y, labels(5) & labels(6))}.items():
        with closing(Term(tmp_path / name)) as term:
            stages = play(term, y, feedback, metric)
            seen.append({stage: RANDOM.sub("", repr(views)) for stage, views in stages})
    assert [stage for stage in seen[0] if seen[0][stage] != seen[1][stage]] == ["after the final"]
