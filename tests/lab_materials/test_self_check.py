import re

import pytest
from playwright.sync_api import expect

from tests.harness import Site

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield f"{site.start().url}/self-check/"


@pytest.fixture
def page(browser, address):
    """At phone width. A script error or a breach of the site's policy fails the test."""
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(address)
        yield page
        assert errors == []


def answer(page, question, text):
    """Answer by keyboard, with a number or the words of a choice, and return the verdict."""
    section = page.locator(f"#{question}")
    if section.get_by_role("radio").count():
        section.get_by_label(text).press("Space")
    else:
        section.get_by_role("textbox").fill(text)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    return section.get_by_role("status").inner_text()


def test_right_answers_are_accepted_kept_and_cleared(page):
    for question, text in {
        "mean": str(sum([0.52, 0.61, 0.57, 0.55, 0.70]) / 5).replace(".", ","),
        "degree": "Bias falls and variance rises",
        "time": "train on all earlier days",
        "selection": "50%",
        "paired": "B is probably better",
        "leaderboard": "0.57 in public, and 0.50",
        "nested": str(4 * (12 * 5 + 1)),
    }.items():
        assert answer(page, question, text) == "Right."
    assert "tick" in answer(page, "plan", "Hold out patients.")
    for box in page.get_by_role("checkbox").all():
        box.press("Space")

    page.reload()
    expect(page.locator("#progress")).to_have_text("8 of 8 right.")
    expect(page.locator("#plan-answer")).to_have_value("Hold out patients.")
    expect(page.get_by_label("B is probably better")).to_be_checked()

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear my progress").click()
    expect(page.locator("#progress")).to_have_text("0 of 8 right.")
    expect(page.locator("#plan-answer")).to_have_value("")
    assert page.evaluate("localStorage.length") == 0


def test_a_missed_question_comes_back_until_it_is_right_at_the_first_try(page):
    assert answer(page, "mean", "0.57").startswith("Not 0.57")
    assert "come back" in answer(page, "mean", "0.59")
    page.locator("#time").get_by_text("Solution").click()
    expect(page.locator("#progress")).to_have_text("0 of 8 right. 2 to try again.")

    page.reload()
    page.get_by_role("button", name="Retry the missed ones").press("Enter")
    expect(page.locator(".question:visible")).to_have_count(2)
    expect(page.locator("#mean-title")).to_be_focused()
    expect(page.locator("#mean-answer")).to_have_value("")
    assert answer(page, "mean", "0.59") == "Right."
    expect(page.locator("#progress")).to_have_text("1 of 8 right. 1 to try again.")
    page.get_by_role("button", name="Show all questions").click()
    expect(page.locator(".question:visible")).to_have_count(8)


def test_a_slip_is_not_a_miss(page):
    for slip in ["", "half", "50"]:
        assert answer(page, "selection", slip).startswith("Type a number")
    assert answer(page, "selection", " .5 ") == "Right."


@pytest.mark.parametrize(
    "storage",
    [
        "localStorage.setItem('labboard:' + location.pathname, '{broken')",
        "Object.defineProperty(window, 'localStorage', {get() { throw new Error('blocked') }})",
    ],
)
def test_it_works_with_damaged_or_blocked_storage(page, storage):
    page.add_init_script(storage)
    page.reload()
    assert answer(page, "mean", "0.59") == "Right."
    expect(page.locator("#progress")).to_have_text("1 of 8 right.")


def test_without_javascript_hints_open_one_at_a_time_and_all_fits_a_phone(browser, address):
    phone = {"width": 360, "height": 740}
    with browser.new_context(java_script_enabled=False, viewport=phone) as context:
        page = context.new_page()
        page.goto(address)
        expect(page.get_by_role("button")).to_have_count(0)
        expect(page.locator(".question")).to_have_count(8)
        for question in page.locator(".question").all():
            expect(question.get_by_text("Hint 2 of 2")).to_be_hidden()
            for summary in ["Hint 1 of 2", "Hint 2 of 2", re.compile("solution", re.I)]:
                question.locator("summary", has_text=summary).press("Enter")
            expect(question.locator("details p:not(:visible)")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
