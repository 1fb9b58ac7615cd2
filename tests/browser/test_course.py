"""A course with a roster: a student's way into a team, and an instructor's with the roster."""

import pytest

from server.web.http.auth import PERSON_COOKIE
from tests.browser.gestures import file, follow, press, reads, saved, upload
from tests.browser.test_every_page import check
from tests.harness import from_now, guess, labels
from tests.server.web.people import ROSTER, enrol, sign_in

pytestmark = pytest.mark.slow
Y = labels()


@pytest.fixture(scope="module")
def keys(served):
    keys = enrol(served)
    rules = {"enrolment": "roster", "deadline": from_now(days=3)}
    served.create(slug="teams", title="Churn", team_size=3, feedback="live", **rules)
    served.create(slug="fixed", title="Digits", **rules)
    served.upload("fixed", "otter", guess(Y), keys["ada"])
    served.act("fixed", "publications", final=False)
    served.upload("fixed", "otter", guess(Y, 2))
    served.upload("fixed", "lost", guess(Y, 2), members="Cy Marsh")
    return keys


@pytest.fixture
def open_as(served, open_page, keys):
    def open_as(name, path):
        page = open_page("/healthz")
        if name:
            cookie = {"name": PERSON_COOKIE, "value": sign_in(served, name), "url": served.url}
            page.context.add_cookies([cookie])
        assert page.goto(path).ok
        return page

    return open_as


def test_two_students_form_a_team_and_one_leaves(open_as):
    ada = open_as("ada", "/me")
    follow(ada, "Upload : Churn")
    upload(ada, "submission.npy", guess(Y))
    reads(ada, "Your group was given a codename")
    follow(ada, "Form a team")
    ada.get_by_label("Codename").fill("wombat")
    press(ada, "Rename")
    reads(ada, "Your codename is wombat")
    ada.get_by_label("A classmate's email").fill("cy@example.edu")
    press(ada, "Invite")
    reads(ada, "Your team has invited cy@example.edu")

    cy = open_as("cy", "/me")
    reads(cy, "Ada Quill would like to be one team with you")
    check(cy)
    follow(cy, "Read the rules and answer")
    check(cy)
    press(cy, "Agree")
    reads(cy, "You, with Ada Quill")
    reads(cy, "submission.npy")
    cy.get_by_text("Leave the team").click()
    press(cy, "Leave, without the uploads")
    reads(cy, "Nothing yet")

    follow(cy, "Cy Marsh")
    press(cy, "Make a new key")
    assert cy.locator("#key").inner_text() in saved(cy, "Save as a file")
    check(cy)


def test_an_instructor_sends_a_newer_roster_and_drops_the_missing(open_as):
    page = open_as("ida", "/admin")
    follow(page, "People")
    page.get_by_text("Send a newer roster").click()
    newer = ROSTER.replace(b",dee@example.edu,70004", b"Eve Lund,eve@example.edu,70005")
    page.get_by_label("The roster").set_input_files(file("roster.csv", newer))
    press(page, "Preview the changes")
    press(page, "Drop the 1 missing…")
    reads(page, "Nothing was changed yet")
    check(page)
    press(page, "Confirm, and drop 1 student")
    reads(page, "1 added, 1 dropped")

    page.get_by_text("Keys and sign-in links").click()
    press(page, "Make keys and links")
    [with_a_link] = [row for row in saved(page, "Save as CSV").splitlines() if "code=" in row]
    assert with_a_link.startswith("Eve Lund")
    check(page)
    follow(page, "Go to the people")
    page.get_by_role("searchbox").fill("lund")
    press(page, "Find")
    follow(page, "Eve Lund")
    press(page, "Make a link")
    reads(page, "/login?code=")
    check(page)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        *[(name, f"/challenges/fixed{tab}") for name in (None, "ada") for tab in ("", "/group")],
        ("tam", "/me"),
        *[(name, "/admin/people") for name in ("ida", "tam")],
        ("ida", "/admin/staff"),
        ("ida", "/admin/person?person=70001"),
        ("ida", "/admin/people/confirm-deletion?person=70001"),
        *[
            (name, f"/admin/challenges/fixed{tab}")
            for name in ("ida", "tam")
            for tab in ("", "/groups", "/group?group=otter")
        ],
    ],
)
def test_a_page(open_as, name, path):
    check(open_as(name, path))
