import numpy as np
import pytest

from scoring.metrics import METRICS
from server.uploads import corrections
from tests.harness import guess, labels
from tests.server.databases import sqlite_only
from tests.server.term import DAY, iso, ranks, refused

Y = labels()


def test_the_report_comes_only_with_the_final_publication(term):
    term.add()
    key = term.upload("otter", guess(Y, 0.5)).key
    term.upload("heron", guess(Y, 2))
    term.publish(final=False)
    assert refused(term.report, key).code == "not_open"
    term.publish(final=True)
    report = term.report(key)
    [behind] = report.differences
    assert (behind.against, behind.kind) == ("heron", "winner")
    assert behind.low > 0
    assert report.entry.rank == 2
    assert report.diagnostics.calibration

    term.do(corrections.extend, ["otter"], iso(term.now + DAY))
    assert refused(term.report, key).code == "not_open"
    term.wait(DAY + 1)
    assert term.report(key) == report


@sqlite_only
@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_runs_from_the_ladder_to_a_report(term, metric):
    term.add(metric=metric, feedback="ladder", enrolment="open")
    poor = guess(Y, 0)
    good = guess(Y, 2.5)
    if METRICS[metric].takes == "classes":
        poor = np.round(poor)
        good = np.round(good)
    first = term.upload("otter", poor)
    second = term.upload("otter", good, first.key)
    assert (second.score > first.score) == METRICS[metric].higher_is_better
    assert second.score != first.score
    term.upload("heron", poor)
    term.publish(final=True)
    assert ranks(term.board()) == [(1, "otter"), (2, "heron")]
    # The route sends the report as JSON, so each metric's diagnostics must convert to it.
    assert term.report(first.key).model_dump(mode="json")["entry"]["rank_high"] == 1
