"""Each way in, with a real mail server and a real provider, and with each of them down."""

import csv
import io
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests import campus
from tests.browser.gestures import follow, press, reads, saved
from tests.harness import Site

pytestmark = pytest.mark.slow
AXE = (Path(__file__).parent / "vendor" / "axe.min.js").read_text("utf-8")
FILES = {"README.md": b"The licensed handout.", "files/x.csv": b"licensed,rows\n"}
CAMPUS = "Sign in with your campus account"


@pytest.fixture
def served(tmp_path, mailbox, provider):
    """Under a sub-path, with a challenge whose downloads are for the enrolled."""
    port = campus.free_port()
    base_url = f"http://127.0.0.1:{port}/labs"
    provider.register(base_url)
    with Site(tmp_path, base_url=base_url, **mailbox.settings, **provider.settings) as site:
        campus.enrol(site.start(port=port))
        site.create(slug="lab", files=FILES, downloads="enrolled")
        yield site
        assert "Traceback" not in site.log


@pytest.fixture
def page(browser, served):
    """At the sign-in page, having come from the challenge."""
    with browser.new_context(base_url=served.url) as context:
        page = context.new_page()
        page.goto("/labs/challenges/lab")
        expect(page.locator("main")).not_to_contain_text("licensed")
        check_the_look(page)
        page.locator(".steps").get_by_role("link", name="Sign in").click()
        yield page


def check_the_look(page):
    page.wait_for_load_state()
    page.evaluate(AXE)
    for scheme, width in (("dark", 360), ("light", 1280)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
        assert [(v["id"], node["html"]) for v in found["violations"] for node in v["nodes"]] == []


def check_is_back_with_the_data(page):
    reads(page, "The licensed handout.")
    assert (
        saved(page, page.locator(".files a").inner_text().replace("\n", " ")) == "licensed,rows\n"
    )


def ask_for_a_link(page):
    page.get_by_label("Email").fill("aa@example.edu")
    press(page, "Mail me a link")


def sign_in_at_the_campus(page, login):
    follow(page, CAMPUS)
    page.locator("[name=login]").fill(login)
    page.locator("[name=password]").fill("any")
    press(page, "Sign-in")
    press(page, "Continue")


def test_a_mailed_link_survives_a_scanner_and_works_once(served, mailbox, page):
    check_the_look(page)
    ask_for_a_link(page)
    reads(page, "Check your mail")
    check_the_look(page)
    link = campus.link_in(mailbox.wait_for(1))
    assert served.http.get(link).status_code == 200
    referers = []
    page.on("request", lambda request: referers.append(request.headers.get("referer", "")))
    page.goto(link)
    reads(page, "signs you in as Aa <b>One")
    check_the_look(page)
    page.locator("main button").dblclick()
    check_is_back_with_the_data(page)
    assert any(referers) and not any("code=" in referer for referer in referers)

    page.goto("/labs/admin")
    reads(page, "the console is for staff only")
    check_the_look(page)
    page.goto(link)
    reads(page, "This link was used already")
    check_the_look(page)
    page.locator("main").get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/labs/")
    assert page.goto("/labs/challenges/lab/files/x.csv").status == 401


def test_the_campus_signs_in_a_student_and_no_stranger(page):
    sign_in_at_the_campus(page, "stranger")
    reads(page, "is not on this course's roster")
    check_the_look(page)
    page.context.clear_cookies()
    sign_in_at_the_campus(page, "aa")
    check_is_back_with_the_data(page)


def test_with_both_down_the_page_says_so_and_a_key_works(served, mailbox, provider, page):
    mailbox.close()
    provider.close()
    ask_for_a_link(page)
    reads(page, "The mail server is not working just now")
    follow(page, CAMPUS)
    reads(page, "The campus sign-in is not answering just now")
    check_the_look(page)
    student = next(csv.DictReader(io.StringIO(served.run("people", "--keys").stdout)))
    page.get_by_label("Personal key").fill(student["key"])
    page.get_by_label("Personal key").press("Enter")
    check_is_back_with_the_data(page)
