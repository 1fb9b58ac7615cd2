import pytest
from sklearn.metrics import log_loss

from server.groups import enrolment
from server.teams import challenge_roster
from tests.harness import guess, labels

Y = labels()


def test_a_reset_key_replaces_the_old_one(term):
    term.add()
    old = term.upload("otter", guess(Y)).key
    new = term.do(enrolment.reset_key, "otter").key
    assert term.upload("otter", guess(Y, 2), old).code == "wrong_key"
    assert term.upload("otter", guess(Y, 2), new).new


def test_an_invite_key_takes_its_codename_from_its_first_upload(term):
    term.add(feedback="live")
    first, second = term.do(enrolment.invite, 2)
    assert term.upload("otter", guess(Y)).code == "key_required"
    assert term.upload("{codename}", guess(Y), first).code == "bad_filename"
    receipt = term.upload("otter", guess(Y), first)
    assert (receipt.codename, receipt.uploads_left) == ("otter", 4)
    assert "key" not in receipt.model_dump()
    assert term.upload("otter", guess(Y), second).code == "codename_taken"
    assert term.upload("otter", guess(Y)).code == "codename_taken"


def test_a_roster_gives_a_key_a_group_and_a_grade_a_member(term):
    term.add(enrolment="invite")
    roster = b"Name,Email,Group\nAa,a@example.edu,1\nBb,b@example.edu,1\nCc,c@example.edu,\n"
    rows = term.do(challenge_roster.enrol, roster).rows
    assert rows[0]["key"] == rows[1]["key"] != rows[2]["key"]
    term.upload("otter", guess(Y), rows[1]["key"])
    term.do(challenge_roster.enrol, roster + b"Dd,d@example.edu,1\n")
    grades = {row["name"]: row for row in term.grades()}
    assert {name: row["status"] for name, row in grades.items()} == {
        **dict.fromkeys(["Aa", "Bb", "Dd"], "on time"),
        "Cc": "no valid file",
    }
    assert grades["Aa"]["score"] == pytest.approx(log_loss(Y, guess(Y)), abs=1e-12)


def test_resetting_a_key_points_to_the_files_that_came_without_it(term):
    term.add()
    term.upload("otter", guess(Y))
    term.upload("otter", guess(Y, 2))
    assert "has 1 held file" in term.do(enrolment.reset_key, "otter").advice
