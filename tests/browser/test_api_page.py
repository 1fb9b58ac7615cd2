"""Swagger UI under a sub-path. `open_page` fails on a breach of the policy or another host."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import file, press, reads
from tests.harness import TOKEN, Site, guess, labels
from tests.postgres import free_port

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    port = free_port()
    with Site(tmp_path_factory.mktemp("api"), base_url=f"http://127.0.0.1:{port}/lab") as site:
        yield site.start(port=port)


def try_out(page, operation):
    page.locator(f"[id^='operations-'][id*='{operation}'] .opblock-summary-control").click()
    press(page, "Try it out")


def authorize(page, operation):
    page.locator(f"[id*='{operation}'] .authorization__btn").click()
    page.locator(".auth-container input").fill(TOKEN)
    page.locator(".auth-container .authorize").click()
    page.locator(".auth-container .btn-done").click()


def sent_fields(page):
    return re.findall(r"-F '(\w+)=", page.locator(".curl-command").inner_text())


def test_a_group_uploads_from_the_page(served, open_page):
    slug = served.create()
    page = open_page("/lab/docs")
    try_out(page, "upload_a_form")
    page.get_by_placeholder("slug").fill(slug)
    for field in page.locator(".opblock-section-request-body [type=text]").all():
        expect(field).to_have_value("")
    page.locator("[type=file]").set_input_files(file("pred_otter.npy", guess(labels())))
    press(page, "Execute")
    reads(page, f"{served.url}/lab/api/challenges/{slug}/submissions", within=".request-url")
    reads(page, "Received for otter", within=".live-responses-table")
    assert sent_fields(page) == ["file"]


def test_the_instructor_follows_the_consoles_link_and_uses_the_token(served, open_page):
    served.create(slug="audited")
    page = open_page("/lab/docs#instructor")
    expect(page.locator("[data-tag=Instructor]")).to_be_in_viewport()
    authorize(page, "audit_log")
    try_out(page, "audit_log")
    press(page, "Execute")
    reads(page, "audited", within=".live-responses-table")


def test_an_edit_sends_only_what_is_filled_in_or_ticked(served, open_page):
    slug = served.create(slug="edited", uploads_per_day=3, join_code="a secret code")
    page = open_page("/lab/docs")
    authorize(page, "edit_a_challenge")
    try_out(page, "edit_a_challenge")
    page.locator("[data-param-name=slug] input").fill(slug)
    page.get_by_placeholder("metric", exact=True).fill("typed by mistake")
    press(page, "Reset")
    expect(page.get_by_placeholder("metric", exact=True)).to_have_value("")
    page.get_by_placeholder("title", exact=True).fill("Renamed")
    # Swagger takes a field's text after a pause, and this box then changes.
    expect(page.locator("[data-property-name=title] [type=checkbox]")).to_be_disabled()
    page.locator("[data-property-name=join_code] [type=checkbox]").check()
    press(page, "Execute")
    expect(page.locator(".live-responses-table .response .response-col_status")).to_have_text("200")
    assert sorted(sent_fields(page)) == ["join_code", "title"]


def test_a_form_whose_fields_are_all_empty_is_sent(served, open_page):
    slug = served.create(slug="archived")
    page = open_page("/lab/docs")
    authorize(page, "archive_api")
    try_out(page, "archive_api")
    page.get_by_placeholder("slug").fill(slug)
    expect(page.locator("[data-property-name=archived] select")).to_have_value("")
    press(page, "Execute")
    reads(page, "Archived", within=".live-responses-table")
