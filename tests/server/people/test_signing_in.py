"""Links, pasted keys, mailed links and campus accounts, on the course's clock."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from scoring.refusal import Refusal
from server.course import actors
from server.course.actors import COMMAND, Role
from server.groups import enrolment
from server.people import accounts, campus_accounts, credentials, mailed_links, signing_in
from server.people.campus_accounts import Account
from server.teams import course_roster
from tests.server.term import DAY, HOUR, MINUTE, refused

AA = "aa@example.edu"
BB = "bb@example.edu"
CAMPUS = "https://login.example.edu"
NOBODY = actors.visitor(None)


@pytest.fixture
def course(term):
    send_roster(term.course)
    return term.course


def send_roster(course, aa=AA, *, without_aa=False):
    rows = ["name,email,sid", f"Aa One,{aa},1001", f"Bb Two,{BB},1002"]
    if without_aa:
        del rows[1]
    course_roster.send(course, COMMAND, "\n".join(rows).encode(), drop_missing=True)


def code_for(course, email):
    return accounts.link_for(course, COMMAND, email).partition("code=")[2]


def sign_in(course, email, old=None):
    return signing_in.by_link(course, actors.visitor(old), code_for(course, email)).secret


def whose(course, secret):
    who = signing_in.signed_in(course, actors.visitor(secret))
    return who and who.email


def from_campus(course, subject, email, issuer=CAMPUS):
    return campus_accounts.sign_in(course, NOBODY, Account(issuer, subject, email)).person.name


def test_a_link_can_be_looked_at_often_and_used_once_even_by_many_at_once(course):
    code = code_for(course, AA)
    assert [signing_in.owner_of_link(course, code).email for _ in range(2)] == [AA, AA]
    with ThreadPoolExecutor(8) as threads:
        tries = [threads.submit(signing_in.by_link, course, NOBODY, code) for _ in range(8)]
    [won] = [one.result() for one in tries if not isinstance(one.exception(), Refusal)]
    assert whose(course, won.secret) == AA


def test_a_link_expires_and_ends_with_the_enrolment(term, course):
    dropped = code_for(course, AA)
    old = code_for(course, BB)
    send_roster(course, without_aa=True)
    assert "new link" in refused(signing_in.by_link, course, NOBODY, dropped).message
    term.wait(credentials.LINK_SECONDS - 1)
    assert signing_in.owner_of_link(course, old).email == BB
    term.wait(1)
    assert refused(signing_in.by_link, course, NOBODY, old).code == "wrong_key"


def test_no_secret_does_the_job_of_another_kind(course):
    secret = sign_in(course, AA)
    key = accounts.new_own_key(course, actors.visitor(secret))
    for wrong in (secret, code_for(course, AA), ""):
        assert refused(signing_in.by_key, course, NOBODY, wrong).code == "wrong_key"
    for wrong in (secret, key):
        assert refused(signing_in.by_link, course, NOBODY, wrong).code == "wrong_key"
    signing_in.sign_out(course, actors.visitor(key))
    assert signing_in.by_key(course, NOBODY, f" {key}\n").person.email == AA


def test_a_new_sign_in_ends_the_browsers_old_one_and_no_other(course):
    laptop = sign_in(course, AA)
    phone = sign_in(course, AA)
    lent = sign_in(course, BB, old=laptop)
    assert [whose(course, one) for one in (laptop, phone, lent)] == [None, AA, BB]


def test_a_new_key_signs_out_whoever_else_pasted_the_old_one(course):
    by_link = sign_in(course, AA)
    key = accounts.new_own_key(course, actors.visitor(by_link))
    own, thiefs = (signing_in.by_key(course, NOBODY, key).secret for _ in range(2))
    accounts.new_own_key(course, actors.visitor(own))
    assert [whose(course, one) for one in (by_link, own, thiefs)] == [AA, AA, None]


def test_only_staffs_sign_ins_are_logged_and_by_name(term, course):
    accounts.add_staff(course, COMMAND, "ta@example.edu", Role.TA, "Tam")
    sign_in(course, AA)
    sign_in(course, "ta@example.edu")
    lines = [line for line in term.audit_log() if line.action.startswith("Signed in")]
    assert [line.who for line in lines] == ["Tam ta@example.edu"]


def test_a_link_is_mailed_only_to_the_stored_address_of_someone_enrolled(term, course):
    link = mailed_links.issue(course, "BB@Example.EDU")
    assert link.person.email == BB
    send_roster(course, without_aa=True)
    for other in (AA, "zz@example.edu", "1002", "\x00@example.edu"):
        assert mailed_links.issue(course, other) is None
    term.wait(30 * MINUTE)
    assert refused(signing_in.by_link, course, NOBODY, link.code).code == "wrong_key"


def test_asking_all_day_fills_no_mailbox_and_always_leaves_a_link_that_works(term, course):
    mailed = []
    for _ in range(DAY // (5 * MINUTE)):
        if link := mailed_links.issue(course, AA):
            assert not mailed or signing_in.owner_of_link(course, mailed[-1].code)
            mailed.append(link)
        term.wait(5 * MINUTE)
    assert len(mailed) == 72
    assert signing_in.by_link(course, NOBODY, mailed[-1].code).person.email == AA


def test_who_used_a_link_gets_another_at_once_a_few_times_an_hour(term, course):
    for _ in range(mailed_links.MAX_USED_IN_AN_HOUR):
        signing_in.by_link(course, NOBODY, mailed_links.issue(course, AA).code)
    assert mailed_links.issue(course, AA) is None
    assert mailed_links.issue(course, BB)
    term.wait(HOUR)
    assert mailed_links.issue(course, AA)


def test_a_mail_that_failed_can_soon_be_asked_for_again(term, course):
    mailed_links.allow_a_retry(course, mailed_links.issue(course, AA))
    assert mailed_links.issue(course, AA) is None
    term.wait(mailed_links.RETRY_SECONDS)
    assert mailed_links.issue(course, AA)


def test_a_verified_email_matches_once_and_the_subject_from_then_on(course):
    assert "did not confirm" in refused(from_campus, course, "s1", None).message
    assert "not on this course" in refused(from_campus, course, "s1", "ａa@example.edu").message
    assert from_campus(course, "s1", "AA@example.edu") == "Aa One"
    send_roster(course)
    for email in (None, "new@example.edu", BB):
        assert from_campus(course, "s1", email) == "Aa One"
    assert refused(from_campus, course, "S1", None).code == "not_allowed"
    send_roster(course, without_aa=True)
    assert "not on this course" in refused(from_campus, course, "s1", AA).message
    assert from_campus(course, "s1", BB) == "Bb Two"


def test_a_second_account_with_the_same_email_needs_staffs_reset(term, course):
    term.add()
    from_campus(course, "s1", AA)
    assert "Another campus account" in refused(from_campus, course, "s2", AA).message
    term.do(enrolment.reset_key, AA)
    assert from_campus(course, "s2", AA) == "Aa One"
    assert refused(from_campus, course, "s1", AA).code == "not_allowed"


def test_a_new_provider_matches_by_email_again(course):
    from_campus(course, "s1", AA)
    assert refused(from_campus, course, "s1", None, "https://new.example.edu")
    assert from_campus(course, "s9", AA, "https://new.example.edu") == "Aa One"


def test_a_corrected_email_ends_the_old_addresss_links_and_campus_account(course):
    from_campus(course, "someone else", AA)
    link = mailed_links.issue(course, AA)
    send_roster(course, aa="aa2@example.edu")
    assert refused(signing_in.by_link, course, NOBODY, link.code).code == "wrong_key"
    assert "not on this course" in refused(from_campus, course, "someone else", AA).message
    assert from_campus(course, "s2", "aa2@example.edu") == "Aa One"
    assert mailed_links.issue(course, "aa2@example.edu").person.email == "aa2@example.edu"
