import pytest
from sklearn.metrics import log_loss

from tests.harness import guess, labels
from tests.server.term import HOUR, iso

Y = labels()


def test_the_grade_sheet_has_a_late_groups_score_but_no_rank(term):
    term.add(deadline=iso(term.now - HOUR))
    term.upload("otter", guess(Y), members="Doe, Jo; Roe, Al")
    rows = term.grades()
    assert [(row["name"], row["status"], row["rank"]) for row in rows] == [
        ("Doe, Jo", "late", None),
        ("Roe, Al", "late", None),
    ]
    assert rows[0]["score"] == pytest.approx(log_loss(Y, guess(Y)))
