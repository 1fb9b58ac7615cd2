import pytest
from sklearn.metrics import log_loss

from tests.harness import guess, labels
from tests.server.term import HOUR, iso

Y = labels()


def test_the_grade_sheet_has_a_late_groups_score_but_no_rank(term):
    term.add()
    term.upload("otter", guess(Y), members="Doe, Jo; Roe, Al")
    term.edit(deadline=iso(term.now - HOUR))
    rows = term.grades()
    assert [(row["name"], row["status"], row["rank"]) for row in rows] == [
        ("Doe, Jo", "late", None),
        ("Roe, Al", "late", None),
    ]
    assert rows[0]["score"] == pytest.approx(log_loss(Y, guess(Y)))


def test_typed_members_are_marked_and_fixed_at_the_deadline(term):
    term.add(deadline=iso(term.now + HOUR))
    key = term.upload("otter", guess(Y), members="Jo Doe").key
    term.wait(2 * HOUR)
    assert "`members` was ignored" in term.upload("otter", guess(Y), key, members="Al Roe").notes[0]
    assert [(row["name"], row["source"]) for row in term.grades()] == [("Jo Doe", "self-reported")]


def test_the_same_typed_name_under_two_codenames_is_flagged(term):
    term.add()
    term.upload("otter", guess(Y), members="Jo Doe, Al Roe")
    term.upload("heron", guess(Y, 2), members="al roe")
    assert [str(flag) for flag in term.overview().flags] == [
        "A student is in more than one group. (otter, heron)"
    ]
