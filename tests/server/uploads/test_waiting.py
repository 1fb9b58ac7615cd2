"""Files that come without a working key."""

import pytest
from sklearn.metrics import log_loss

from server.groups import enrolment
from server.uploads import corrections, placing, waiting
from tests.harness import guess, labels
from tests.server.term import HOUR, START, iso, refused

Y = labels()
WRONG = "lb" + "0" * 32


@pytest.mark.parametrize("key", [None, WRONG, "lbme" + "0" * 32])
def test_a_student_who_lost_the_key_before_any_upload_can_still_be_on_time(term, key):
    term.add(enrolment="roster", deadline=iso(START + HOUR))
    term.enrol(a="")
    for _ in range(2):
        refusal = term.upload("{codename}", guess(Y), key, members="a", estimate="0.5")
        assert "kept with its time" in refusal.message and "late" not in refusal.message
    term.wait(2 * HOUR)
    assert "It is late" in term.upload("otter", guess(Y, 2), key).message
    first, late = term.overview().waiting
    assert (first.whose, first.late, late.late) == ("a", False, True)
    assert "2 files" in term.do(enrolment.reset_key, "a@example.edu").advice

    term.do(placing.place, first.id, "a@example.edu")
    assert refused(term.do, placing.place, first.id, "a@example.edu").code == "not_found"
    term.do(placing.dismiss, late.id)
    assert term.overview().waiting == term.overview().flags == []
    [entry] = term.publish().entries
    assert (entry.score, entry.estimate) == (pytest.approx(log_loss(Y, guess(Y)), rel=1e-4), 0.5)


def test_a_mistyped_key_holds_the_file_for_the_group_that_it_names(term):
    term.add(deadline=iso(START + HOUR))
    term.upload("otter", guess(Y))
    refusal = term.upload("otter", guess(Y, 2), WRONG)
    assert refusal.code == "wrong_key" and "held with its time" in refusal.message
    assert "held" not in term.upload("heron", guess(Y), WRONG).message
    term.wait(2 * HOUR)
    assert "would also need an extension" in term.upload("otter", guess(Y, 3)).message
    punctual, late = term.overview().held
    assert "late" not in term.do(corrections.accept, punctual.id)
    assert "It is late" in term.do(corrections.accept, late.id)


def test_going_back_to_an_earlier_file_is_held_too(term):
    term.add()
    term.upload("otter", guess(Y))
    for skill in (2, 3, 2, 2, 1):
        term.upload("otter", guess(Y, skill))
    scores = [one.score for one in term.overview().held]
    assert scores == pytest.approx([log_loss(Y, guess(Y, skill)) for skill in (2, 3, 2, 1)])


def test_a_rejected_file_is_no_longer_flagged(term):
    term.add()
    term.upload("otter", guess(Y))
    term.upload("otter", guess(Y, 2))
    assert len(term.overview().flags) == 1
    term.do(corrections.exclude, term.overview().held[0].id)
    assert term.overview().flags == []


def test_strangers_can_leave_only_so_many_files(term, monkeypatch):
    monkeypatch.setattr(waiting, "MAX_FROM_ONE_ADDRESS", 2)
    monkeypatch.setattr(waiting, "MAX_KEYLESS", 3)
    term.add(enrolment="invite")
    sent = [term.upload("otter", guess(Y, seed=n), address=f"10.0.0.{n // 3}") for n in range(5)]
    assert ["kept with its time" in one.message for one in sent] == [True, True, False, True, False]
    assert "send it to your instructor yourself" in sent[-1].message
