import pytest
from playwright.sync_api import expect

from tests.browser.gestures import follow, lists, reads
from tests.harness import eventually, guess, labels

Y = labels()


@pytest.mark.slow
def test_a_live_board_updates_by_itself_and_keeps_the_search_and_the_focus(served, open_page):
    slug = served.create(feedback="live", enrolment="open")
    page = open_page(f"/challenges/{slug}/leaderboard")
    reads(page, "Nobody has uploaded yet")
    served.upload(slug, "otter", guess(Y, 0.5))
    served.upload(slug, "heron", guess(Y, 1))
    lists(page, ["heron", "otter"])

    page.get_by_role("searchbox").fill("ott")
    served.upload(slug, "Sea Ötter", guess(Y, 2))
    lists(page, ["Sea Ötter", "otter"])
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_role("searchbox").fill("walrus")
    reads(page, "No codename matches")

    page.get_by_role("link", name="CSV").focus()
    served.admin("POST", f"/challenges/{slug}/publications?final=true")
    reads(page, "Final results")
    expect(page.get_by_role("link", name="CSV")).to_be_focused()
    eventually(lambda: f"/challenges/{slug}/leaderboard 304" in served.log)


def test_earlier_rounds_stay_viewable_on_the_projector_too(served, open_page):
    slug = served.create()
    for codename, skill in (("otter", 1), ("heron", 2)):
        served.upload(slug, codename, guess(Y, skill))
        served.act(slug, "publications", final=False)
    page = open_page(f"/challenges/{slug}/leaderboard")
    lists(page, ["heron", "otter"])
    follow(page, "Projector view")
    follow(page, "Round 1")
    lists(page, ["otter"])
    expect(page.get_by_role("banner")).to_be_hidden()
    follow(page, "Leave the projector view")
    expect(page.get_by_role("banner")).to_be_visible()
    lists(page, ["otter"])


@pytest.mark.slow
def test_a_board_of_300_weighs_under_100_kb_and_leads_to_my_row(served, open_page):
    slug = served.create()
    for n in range(300):
        name = f"group number {n}"
        estimate = 0.3 + n / 997
        key = served.upload(slug, name, guess(Y, 2 - n / 200, n), estimate=estimate).json()["key"]
    served.act(slug, "publications")
    page = open_page(f"/challenges/{slug}/leaderboard")
    expect(page.locator(".board tbody tr")).to_have_count(300)
    sizes = page.evaluate("performance.getEntries().map(entry => entry.transferSize ?? 0)")
    assert 15_000 < sum(sizes) < 100_000

    follow(page, "Your group")
    page.get_by_label("Your group's key").fill(key)
    page.keyboard.press("Enter")
    reads(page, "group number 299")
    follow(page, "Leaderboard")
    follow(page, "Your row")
    expect(page.locator("tr.mine")).to_be_in_viewport()
