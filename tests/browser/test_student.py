import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import drop, file, follow, lists, press, reads, saved, upload
from tests.harness import guess, labels, npy

Y = labels()


@pytest.mark.slow
@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
def test_a_student_goes_from_the_home_page_to_the_report(served, open_page, scripts):
    files = {"README.md": b"## Task 1: Fit\n\nUse $x^2$.", "files/notes.txt": b"Good luck."}
    slug = served.create(files=files, title=f"Whole path {scripts}")
    served.upload(slug, "heron", guess(Y, 0.3, seed=1))
    page = open_page("/", java_script_enabled=scripts)
    follow(page, f"Whole path {scripts}")
    expect(page.locator("#handout math")).to_be_visible()
    assert saved(page, "notes.txt 10 B") == "Good luck."

    page.get_by_label("Your guess").fill("0.41")
    upload(page, "pred_otter.npy", guess(Y)[:-1])
    reads(page, "399", "#outcome")
    expect(page.get_by_label("Your guess")).to_have_value("0.41")

    upload(page, "pred_otter.npy", guess(Y))
    reads(page, "Received for otter", "#outcome")
    key = page.locator("#key").inner_text()
    assert key in saved(page, "Save as a file")
    upload(page, "pred_anything.npy", guess(Y, 1.2))
    reads(page, "replaces your upload", "#outcome")

    partner = open_page(f"/challenges/{slug}/group", java_script_enabled=scripts)
    partner.get_by_label("Your group's key").fill("lb-a-slip")
    press(partner, "Use this key")
    reads(partner, "That is not a key")
    partner.get_by_label("Your group's key").fill(f" {key} ")
    press(partner, "Use this key")
    expect(partner.locator("tbody td:last-child")).to_have_text(["Counts", "Replaced"])
    press(partner, "Forget the key")
    expect(partner.get_by_label("Your group's key")).to_be_visible()
    assert not partner.context.cookies()

    follow(page, "Leaderboard")
    reads(page, "Scores are sealed")
    served.admin("POST", f"/challenges/{slug}/publications?final=true")
    if not scripts:
        page.reload()
    lists(page, ["otter", "heron"])
    expect(page.locator("tr.mine bdi")).to_have_text(["otter"] if scripts else [])
    page.get_by_role("searchbox").fill("HER")
    page.keyboard.press("Enter")
    lists(page, ["heron"])

    follow(page, "Your group")
    reads(page, "1 of 2")
    reads(page, "Calibration")


def test_a_dropped_file_says_whose_upload_it_will_be(served, open_page):
    page = open_page(f"/challenges/{served.create()}")
    drop(page, "predictions.npy", guess(Y))
    reads(page, "holds no codename", "#reading")
    for codename, ending in ("a", ".parquet"), ("b", ".rds"), ("c", ".csv (1).gz"), ("d", ".zip"):
        drop(page, f"pred_{codename}{ending}", guess(Y))
        reads(page, f"\u2068{codename}\u2069", "#reading")
    drop(page, "PRED_Otter (2).npy", guess(Y))
    reads(page, "\u2068Otter\u2069", "#reading")
    press(page, "Only check")
    reads(page, "Nothing was stored", "#outcome")
    press(page, "Upload")
    reads(page, "Received for Otter", "#outcome")

    drop(page, "pred_heron.npy", guess(Y, 2))
    reads(page, "but this browser uploads for", "#reading")
    expect(page.get_by_role("button", name="Upload for Otter")).to_be_visible()


def test_a_key_pasted_after_a_refusal_sends_the_same_file_and_is_remembered(served, open_page):
    slug = served.create()
    key = served.upload(slug, "otter", guess(Y)).json()["key"]
    page = open_page(f"/challenges/{slug}")
    upload(page, "pred_otter.npy", guess(Y, 2))
    reads(page, "is claimed", "#outcome")
    page.get_by_label("Your group's key").fill(key)
    press(page, "Upload")
    reads(page, "Received for otter", "#outcome")
    page.reload()
    reads(page, "You upload for otter")

    served.act(slug, "groups/reset-key", group="otter")
    upload(page, "pred_otter.npy", guess(Y, 3))
    reads(page, "no longer works", "#outcome")
    expect(page.get_by_label("Your group's key")).to_be_visible()


def test_an_invited_group_without_its_key_has_its_file_held(served, open_page):
    slug = served.create(enrolment="invite")
    served.upload(slug, "otter", guess(Y), served.act(slug, "invites", count=1)["rows"][0]["key"])
    page = open_page(f"/challenges/{slug}")
    upload(page, "pred_otter.npy", guess(Y, 2))
    reads(page, "Your file is held", "#outcome")


def test_a_file_that_is_far_too_large_is_refused_in_place(served, open_page):
    page = open_page(f"/challenges/{served.create()}")
    upload(page, "pred_otter.npy", bytes(3_000_000))
    reads(page, "Expected at most", "#outcome")


def test_a_group_chooses_the_upload_that_counts(served, open_page):
    slug = served.create(feedback="live")
    key = served.act(slug, "invites", count=1)["rows"][0]["key"]
    page = open_page(f"/challenges/{slug}")
    page.get_by_label("Your group's key").fill(key)
    upload(page, "pred_otter.npy", guess(Y, 2))
    reads(page, "Public score", "#outcome")
    upload(page, "pred_otter.npy", guess(Y, 0.5))
    reads(page, "3 uploads left today")

    follow(page, "Your group")
    press(page, "Choose")
    expect(page.locator("tbody td:last-child")).to_have_text(["Counts", "Choose"])
    press(page, "Let the best one count again")
    expect(page.locator("tbody td:last-child")).to_have_text(["Choose", "Counts"])


def test_the_deadline_is_in_the_readers_zone_with_the_time_left(served, open_page):
    deadline = (datetime.now(UTC) + timedelta(days=4)).replace(hour=3, minute=30)
    slug = served.create(deadline=deadline.isoformat())
    page = open_page(f"/challenges/{slug}", timezone_id="Asia/Tokyo", locale="en-GB")
    reads(page, "12:30", ".facts")
    reads(page, " days)", ".facts")


def test_a_line_can_be_copied(served, open_page):
    slug = served.create()
    page = open_page(f"/challenges/{slug}", permissions=["clipboard-read", "clipboard-write"])
    page.locator("[data-copy=curl-first]").click()
    reads(page, "Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    secret = re.search(r"Idempotency-Key: ([0-9a-f]{32})", copied)[1]
    url = f"{served.url}/api/challenges/{slug}/submissions"
    assert copied == f'curl -H "Idempotency-Key: {secret}" -F "file=@pred_otter.npy" {url}'


def test_an_upload_needs_only_the_keyboard(served, open_page):
    page = open_page(f"/challenges/{served.create()}")
    # Playwright starts to intercept choosers a moment after the first listener is added.
    page.on("filechooser", lambda _: None)
    chooser = page.get_by_label("Your prediction file")
    for _ in range(20):
        page.keyboard.press("Tab")
        if chooser.evaluate("input => input === document.activeElement"):
            break
    with page.expect_file_chooser() as dialog:
        page.keyboard.press("Space")
    dialog.value.set_files(file("pred_otter.npy", npy(guess(Y))))
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    reads(page, "Received for otter", "#outcome")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Copy the key")).to_be_focused()


def test_a_lost_first_reply_is_recovered_in_its_tab_only(served, open_page):
    slug = served.create()
    page = open_page(f"/challenges/{slug}")
    secret = re.search(r"Idempotency-Key: (\w{32})", page.locator("#curl-first").inner_text())[1]
    first = served.http.put(
        f"/api/challenges/{slug}/submissions/pred_otter.npy",
        content=npy(guess(Y)),
        headers={"Idempotency-Key": secret},
    )
    assert first.status_code == 201

    neighbour = open_page(f"/challenges/{slug}")
    upload(neighbour, "pred_otter.npy", guess(Y))
    reads(neighbour, "The codename otter is claimed", "#outcome")
    page.reload()
    upload(page, "pred_otter.npy", guess(Y))
    reads(page, "Save your group's key", "#outcome")
