import csv
import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import file, follow, lists, press, reads, saved
from tests.harness import TOKEN, guess, labels, npy

Y = labels()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, values in files.items():
            archive.writestr(name, npy(values))
    return buffer.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
def test_an_instructor_runs_a_challenge_from_start_to_end(served, open_page, scripts):
    slug = f"term-{scripts}".lower()
    page = open_page("/admin/new", java_script_enabled=scripts)
    page.get_by_label("Admin token").fill(TOKEN)
    press(page, "Sign in")
    page.get_by_label("Hidden labels").set_input_files(file("y_test.npy", Y))
    page.get_by_label("Baselines").set_input_files(file("Prior.npy", Y * 0 + 0.5))
    page.get_by_label("Title").fill("A whole term")
    page.get_by_label("Slug").fill(slug)
    page.get_by_label("Time zone").fill("Europe/Berlin")
    page.get_by_label("Deadline", exact=True).fill("2099-02-09T21:00")
    press(page, "Create the challenge")
    reads(page, f"Created {slug}")
    reads(page, "9 Feb 2099, 21:00 CET")
    page.reload()
    expect(page.get_by_role("status")).to_have_count(0)

    follow(page, "Materials")
    page.get_by_label("Handout").fill("## Task 1\n\nSee {{site}}.")
    press(page, "Save the handout")
    reads(page, f"Updated {slug}")
    expect(page.get_by_label("Handout")).to_have_value("## Task 1\n\nSee {{site}}.")

    follow(page, "Import and keys")
    export = zipped({"pred_heron.npy": guess(Y, 2), "pred_newt.npy": Y[:5]})
    page.get_by_label("The zip").set_input_files(file("export.zip", export))
    press(page, "Import")
    report = csv.DictReader(io.StringIO(saved(page, "Save as CSV")))
    assert sorted(row["outcome"] for row in report) == ["on time", "refused"]

    for codename in ("otter", "copycat", "spam"):
        served.upload(slug, codename, guess(Y))
    served.upload(slug, "otter", guess(Y, 3))  # without its key
    page.goto(f"/admin/challenges/{slug}")
    reads(page, "3 groups have identical predictions")
    press(page, "Accept")
    reads(page, "Accepted otter's upload")

    follow(page, "Groups")
    assert "0." not in page.locator("tbody").inner_text()
    page.get_by_label("Select copycat").check()
    press(page, "Hide")
    reads(page, "Hid copycat")
    page.get_by_label("Select spam").check()
    press(page, "Remove…")
    assert len(served.admin("GET", f"/challenges/{slug}/groups").json()["groups"]) == 4
    press(page, "Remove for good")
    reads(page, "Removed spam")

    follow(page, "heron")
    page.get_by_label("Codename").fill("egret")
    press(page, "Rename")
    page.get_by_label("Extend until").fill("2099-03-01T12:00")
    press(page, "Extend")
    reads(page, "Until 1 Mar 2099, 12:00:00 CET")
    press(page, "Exclude")
    press(page, "Restore")
    press(page, "Reset the key")
    assert served.get(slug, "submissions", page.locator("td code").inner_text())["codename"]

    follow(page, "Go to the groups")
    follow(page, "Preview and publish")
    lists(page, ["otter", "egret", "Prior"])
    previewed = page.locator(".board").inner_html()
    press(page, "Publish round 1")
    assert "egret" in saved(page, "Grade sheet as CSV")
    student = open_page(f"/challenges/{slug}/leaderboard", java_script_enabled=scripts)
    assert student.locator(".board").inner_html() == previewed
    page.locator("summary", has_text="Withdraw").click()
    press(page, "Withdraw round 1")
    assert served.get(slug, "leaderboard")["state"] == "sealed"

    follow(page, "Settings")
    press(page, "Archive it")
    reads(page, f"Archived {slug}")
    assert slug not in served.http.get("/").text
    follow(page, "Log")
    reads(page, "Renamed heron to egret")
    page.goto(f"/admin/challenges/{slug}/settings")
    page.get_by_label(f"Type {slug} to confirm").fill(slug)
    press(page, "Delete for good")
    reads(page, f"Deleted {slug}")
    press(page, "Sign out")
    page.goto("/admin")
    reads(page, "Sign in as the instructor")


@pytest.mark.parametrize(
    "times",
    [
        {"timezone": "Asia/Kolkata", "deadline": "2099-02-09T21:00:00"},
        {"timezone": "Asia/Kolkata", "deadline": "2099-02-09T23:59:59"},
        {"deadline": "2099-02-09T21:00:00-08:00"},
    ],
)
def test_saving_the_settings_changes_only_what_was_changed(served, open_page, times):
    slug = served.create(
        publish_at_deadline=True, classes="1, 0", join_code="told in class", **times
    )
    before = served.http.get(f"/api/challenges/{slug}").json()
    page = open_page(f"/admin/challenges/{slug}/settings", instructor=True)
    page.get_by_label("Publish at deadline").uncheck()
    press(page, "Save the settings")
    reads(page, f"Updated {slug}")
    after = served.http.get(f"/api/challenges/{slug}").json()
    assert after == before | {"publish_at_deadline": False}


def test_refused_settings_stay_as_they_were_typed(served, open_page):
    page = open_page(f"/admin/challenges/{served.create()}/settings", instructor=True)
    page.get_by_label("Time zone").fill("Europe/Berlinn")
    press(page, "Save the settings")
    reads(page, "Did you mean Europe/Berlin?")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Berlinn")


def test_bulk_actions_take_only_the_groups_that_the_search_found(served, open_page):
    slug = served.create()
    for seed, codename in enumerate(("otter", "otter 2", "otter 3", "heron")):
        served.upload(slug, codename, guess(Y, seed=seed))
    page = open_page(f"/admin/challenges/{slug}/groups", instructor=True)
    page.get_by_role("searchbox").fill("otter")
    page.get_by_label("Select all").check()
    reads(page, "3 selected")
    page.get_by_text("Extend or merge").click()
    page.get_by_label("Merge into").fill("otter")
    page.keyboard.press("Enter")  # which must not press Hide
    press(page, "Merge")
    reads(page, "Merged otter 2, otter 3 into otter")
    expect(page.get_by_text("Hidden")).to_have_count(0)


def test_a_rosters_keys_can_be_saved(served, open_page):
    slug = served.create(enrolment="invite")
    page = open_page(f"/admin/challenges/{slug}/enrolment", instructor=True)
    page.get_by_label("The roster").set_input_files(file("r.csv", "name\nZoë\nAl\n".encode()))
    press(page, "Enrol the roster")
    rows = list(csv.DictReader(io.StringIO(saved(page, "Save as CSV"))))
    assert [row["name"] for row in rows] == ["Zoë", "Al"]
    assert served.upload(slug, "otter", guess(Y), rows[0]["key"]).status_code == 201


@pytest.mark.slow
def test_a_lab_is_added_with_one_click(open_page):
    page = open_page("/admin", instructor=True)
    with page.expect_navigation(timeout=120_000):
        press(page, "Add practice")
    reads(page, "Created practice")
    follow(page, "The students' page")
    expect(page.locator(".task").first).to_be_visible()


@pytest.mark.slow
@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
def test_a_function_of_scikit_learn_with_labels_that_come_later(served, open_page, scripts):
    slug = f"later-{scripts}".lower()
    page = open_page("/admin/new", instructor=True, java_script_enabled=scripts)
    page.get_by_label("Title").fill("Next week's rain")
    page.get_by_label("Slug").fill(slug)
    expect(page.get_by_label("Function")).to_be_hidden()
    page.get_by_label("Metric", exact=True).select_option("sklearn:")
    page.get_by_label("Function").fill("mean_pinball_loss")
    if not scripts:
        page.get_by_text("More on the metric").click()
    page.get_by_label("Arguments").fill("alpha = 0.2")
    page.get_by_text("labels that come later").click()
    page.get_by_label("Test rows").fill(str(len(Y)))
    press(page, "Create the challenge")
    reads(page, f"Created {slug}")
    assert served.upload(slug, "otter", Y * 2.5 + 1).status_code == 201

    follow(page, "Materials")
    page.get_by_label("The labels").set_input_files(file("rain.npy", Y * 2.5))
    press(page, "Add the labels")
    reads(page, "Corrected labels")
    served.act(slug, "publications")
    assert served.get(slug, "leaderboard")["entries"][0]["score"] == 0.8


def test_intervals_go_off_and_on_again_and_nothing_else_changes(served, open_page):
    slug = served.create(receipt="Two\nlines", also="accuracy, f1", metric_title="our loss")
    page = open_page(f"/admin/challenges/{slug}/settings", instructor=True)
    expect(page.get_by_label("Further metrics")).to_be_visible()
    expect(page.get_by_label("Id columns")).to_be_hidden()
    for on in (False, True):
        page.get_by_label("Intervals").set_checked(on)
        press(page, "Save the settings")
        reads(page, f"Updated {slug}: intervals from {not on} to {on}.")
        expect(page.get_by_label("Intervals")).to_be_checked(checked=on)
