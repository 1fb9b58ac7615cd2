"""Keys, links and named staff."""

import pytest

from server.course import actors
from server.course.actors import COMMAND, Channel, Kind, Role
from server.grading.sheet import grade_sheet
from server.groups import enrolment
from server.people import access, accounts, credentials, person
from server.uploads import corrections
from server.views import staff
from tests.harness import guess, labels
from tests.server.term import DAY, START, iso, refused

Y = labels()
STRANGER = actors.visitor(None, channel=Channel.CONSOLE)


def new_staff(term, email, role):
    accounts.add_staff(term.course, COMMAND, email, role, "Pat")
    [key] = [row["key"] for row in accounts.issue_keys(term.course, COMMAND) if row["key"]]
    return key


@pytest.fixture
def ta(term):
    return access.by_token(term.course, STRANGER, new_staff(term, "ta@example.edu", Role.TA))


def test_keys_go_only_to_those_who_have_none_and_are_replaced_by_their_owner(term):
    term.add(enrolment="roster")
    old = term.enrol(a="")["a"]
    assert list(term.enrol(b="")) == ["b"]
    new = accounts.new_own_key(term.course, actors.visitor(old))
    assert refused(term.own, old).code == "wrong_key"
    assert term.upload("otter", guess(Y), new).new


def test_a_link_is_no_key_and_a_sign_in_runs_out(term):
    term.add(enrolment="roster")
    term.enrol(a="")
    code = accounts.link_for(term.course, COMMAND, "a@example.edu").partition("=")[2]
    assert refused(term.own, code).code == term.upload("otter", guess(Y), code).code == "wrong_key"
    with term.course.write() as connection:
        who = credentials.owner_of_link(connection, code, term.now)
        sign_in = credentials.sign_in(connection, who, term.now)
    assert term.upload("otter", guess(Y), sign_in).new
    term.wait(181 * DAY)
    assert (
        refused(term.own, sign_in).code == term.upload("x", guess(Y), sign_in).code == "wrong_key"
    )


def test_removed_staff_lose_their_key_and_stay_named_in_the_log(term):
    term.add()
    key = new_staff(term, "pat@example.edu", Role.INSTRUCTOR)
    pat = access.by_token(term.course, STRANGER, key)
    accounts.add_staff(term.course, pat, "ta@example.edu", Role.TA)
    accounts.remove_staff(term.course, COMMAND, "PAT@example.edu")
    assert access.by_token(term.course, STRANGER, key).kind is Kind.NOBODY
    assert [line.who for line in term.audit_log()[:2]] == ["the admin", "Pat pat@example.edu"]


def test_a_student_on_the_roster_does_not_become_staff_by_a_slip(term):
    term.enrol(a="")
    assert "Drop them first" in refused(new_staff, term, "a@example.edu", Role.TA).message
    assert "email address" in refused(new_staff, term, "a@x.edu\nBcc: b", Role.TA).message


def test_a_ta_gets_a_students_way_in_but_no_staff_members(term, ta):
    term.add(enrolment="roster")
    term.enrol(a="")
    new_staff(term, "pat@example.edu", Role.INSTRUCTOR)
    assert accounts.link_for(term.course, ta, "a@example.edu")
    assert term.do(enrolment.reset_key, "a@example.edu", actor=ta).key
    for email in ("pat@example.edu", "ta@example.edu"):
        assert refused(accounts.link_for, term.course, ta, email).code == "not_allowed"
        assert refused(term.do, enrolment.reset_key, email, actor=ta).code == "not_found"


def test_a_ta_does_chores_until_the_final_and_sees_grades_after_it(term, ta):
    term.add(enrolment="roster", deadline=iso(START + DAY))
    keys = term.enrol(a="", b="")
    term.upload("otter", guess(Y, 2), keys["a"])
    term.upload("otter", guess(Y), keys["a"])
    term.upload("heron", guess(Y), keys["b"])
    term.do(corrections.extend, ["heron"], iso(START + 5 * DAY), actor=ta)
    assert term.audit_log()[0].who == "Pat ta@example.edu"
    seen = term.do(staff.overview, actor=ta)
    assert [group.counted.score for group in seen.groups] == [None, None]
    assert not any("identical" in flag.message for flag in seen.flags)
    assert refused(term.do, grade_sheet, actor=ta).code == "not_allowed"

    [entry] = term.publish(final=True).entries
    later = refused(term.do, corrections.extend, ["otter"], iso(START + 5 * DAY), actor=ta)
    assert later.code == "not_allowed"
    scores = {row["name"]: row["score"] for row in term.do(grade_sheet, actor=ta)}
    assert scores == {"a": entry.score, "b": None}
    uploads = term.do(staff.group_detail, "a@example.edu", actor=ta).submissions
    assert [one.score for one in uploads] == [entry.score, None]


def test_a_ta_sees_only_the_scores_that_the_ladder_released(term, ta):
    term.add(feedback="ladder", enrolment="open")
    first = term.upload("otter", guess(Y, 2))
    term.upload("otter", guess(Y, 1), first.key)
    uploads = term.do(staff.group_detail, "otter", actor=ta).submissions
    assert [(one.public_score, one.score) for one in uploads] == [(None, None), (first.score, None)]


def test_a_new_admin_token_signs_staff_out_and_no_student(term, ta):
    term.enrol(a="")
    with term.course.write() as connection:
        everyone = person.where(connection)
        cookies = [credentials.sign_in(connection, one, term.now) for one in everyone]
    access.rotate_token(term.course, COMMAND)
    roles = [access.by_cookie(term.course, STRANGER, cookie).role for cookie in cookies]
    assert roles == [None, Role.STUDENT]
