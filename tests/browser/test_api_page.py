"""Swagger UI under a sub-path. `open_page` fails on a breach of the policy or another host."""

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


def test_a_group_uploads_from_the_page(served, open_page):
    slug = served.create()
    page = open_page("/lab/docs")
    try_out(page, "upload_a_form")
    page.get_by_placeholder("slug").fill(slug)
    page.get_by_placeholder("codename").fill("otter")
    page.get_by_placeholder("estimate").fill("0.6")
    page.locator("[type=file]").set_input_files(file("pred_otter.npy", guess(labels())))
    press(page, "Execute")
    reads(page, f"{served.url}/lab/api/challenges/{slug}/submissions", within=".request-url")
    reads(page, "Received for otter", within=".live-responses-table")


def test_the_instructor_follows_the_consoles_link_and_uses_the_token(served, open_page):
    served.create(slug="audited")
    page = open_page("/lab/docs#instructor")
    expect(page.locator("[data-tag=Instructor]")).to_be_in_viewport()
    page.locator("[id*='audit_log'] .authorization__btn").click()
    page.locator(".auth-container input").fill(TOKEN)
    page.locator(".auth-container .authorize").click()
    page.locator(".auth-container .btn-done").click()
    try_out(page, "audit_log")
    press(page, "Execute")
    reads(page, "audited", within=".live-responses-table")
