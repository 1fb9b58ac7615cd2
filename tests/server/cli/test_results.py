import csv
import json

import pytest
from sklearn.metrics import log_loss

from tests.harness import (
    TOKEN,
    eventually,
    gradescope_zip,
    guess,
    labels,
    npy,
    ranking,
    write_folder,
)
from tests.server.databases import sqlite_only

Y = labels()
EARLY, LATER, LATE = "2020-02-09 10:00:00", "2020-02-09 11:00:00", "2020-02-10 05:00:01"


@pytest.fixture
def prepared(any_site):
    """A challenge folder, and a messy export for it."""
    rules = {"deadline": "2020-02-09T21:00:00", "timezone": "America/Los_Angeles"}
    write_folder(
        any_site.folder / "lab", "lab", files={"baselines/Half.npy": npy(Y * 0 + 0.5)}, **rules
    )
    handins = [
        (["Aa One"], EARLY, {"pred_otter.npy": npy(guess(Y, 2)), "lab.ipynb": b"{}"}),
        (["Bb Two"], LATE, {"PRED_Otter (1).npy": npy(guess(Y, 2))}),
        (["Cc Three"], LATER, {"pred_otter.npy": npy(guess(Y, 1))}),
        (["Dd Four"], EARLY, {"sub/pred_{codename}.npy": npy(guess(Y, 0.5))}),
        (["Ee Five"], EARLY, {"pred_short.npy": npy(guess(Y)[:7])}),
        (["Ff Six"], EARLY, {"lab.ipynb": b"{}"}),
        (["Gg Seven", "Hh Eight"], LATE, {"pred_tardy.npy": npy(guess(Y, 3))}),
    ]
    gradescope_zip(any_site.folder / "export.zip", handins)
    return any_site


def sheet(site, name):
    with (site.folder / name).open(encoding="utf-8-sig") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def test_offline_scoring_and_an_import_give_the_same_board_and_grades(prepared):
    offline = prepared.run("score", "lab", "export.zip", "-o", "offline.json", expect=1)
    prepared.run("score", "lab", "export.zip", "-o", "offline.csv", "--full", expect=1)
    assert not (prepared.folder / "labboard-data").exists()
    prepared.run("add", "lab")
    imported = prepared.run("import", "lab", "export.zip", expect=1)
    for told in (offline.stderr, imported.stderr):
        assert "pred_short.npy (Ee Five): Expected 400" in told and "(Ff Six)" in told
        assert "(Cc Three)" in told and "(Dd Four)" in told
    assert "sealed" in prepared.run("export", "lab", "-o", "served.json", expect=1).stderr
    prepared.run("publish", "lab")
    prepared.run("export", "lab", "-o", "served.json")
    prepared.run("export", "lab", "-o", "served.csv", "--full")

    boards = [
        json.loads((prepared.folder / f"{n}.json").read_text()) for n in ("offline", "served")
    ]
    assert boards[0]["entries"] == boards[1]["entries"]
    assert boards[0]["baselines"] == boards[1]["baselines"] != []
    assert [name.split("-")[0] for _, name in ranking(boards[0])] == ["otter", "otter", "unnamed"]
    assert "otter" in offline.stdout and "One" not in offline.stdout

    grades = sheet(prepared, "served.csv")
    assert grades == sheet(prepared, "offline.csv") and len(grades) == 8
    assert grades["Ee Five"]["status"] == "no valid file"
    assert (grades["Bb Two"]["status"], grades["Hh Eight"]["status"]) == ("on time", "late")
    assert grades["Aa One"]["handed_in"] == "2020-02-09T02:00:00-08:00"
    assert float(grades["Aa One"]["score"]) == pytest.approx(log_loss(Y, guess(Y, 2)), abs=1e-12)
    assert (prepared.folder / "served.csv").stat().st_mode & 0o077 == 0


def test_importing_again_changes_nothing_even_after_the_instructor_tidied_up(prepared):
    prepared.run("add", "lab")
    prepared.run("import", "lab", "export.zip", expect=1)
    prepared.start().act("lab", "groups/rename", group="otter", codename="heron")
    prepared.act("lab", "groups/hide", group="tardy")
    before = prepared.get("lab", "groups", TOKEN)
    again = prepared.act(
        "lab", "imports", files={"file": (prepared.folder / "export.zip").read_bytes()}
    )
    assert "5 unchanged" in again["message"] and prepared.get("lab", "groups", TOKEN) == before


@sqlite_only
def test_an_extension_counts_a_late_import_and_imported_groups_get_keys(prepared):
    prepared.run("add", "lab")
    prepared.run("import", "lab", "export.zip", expect=1)
    prepared.run("extend", "lab", "tardy", "2020-02-09 22:00")
    assert prepared.run("publish", "lab").stdout.splitlines()[1].split()[1] == "tardy"
    keys = csv.DictReader(prepared.run("invite", "lab", "--imported").stdout.splitlines())
    key = next(row["key"] for row in keys if row["name"] == "Gg Seven")
    assert prepared.start().get("lab", "report", key)["entry"]["rank"] == 1


@sqlite_only
def test_a_folder_with_no_times_is_on_time_whenever_it_is_imported(prepared):
    (prepared.folder / "in").mkdir()
    (prepared.folder / "in/pred_otter.npy").write_bytes(npy(guess(Y)))
    prepared.run("add", "lab")
    assert "1 on time" in prepared.run("import", "lab", "in").stdout


def test_a_command_shows_on_a_running_server(any_site):
    site = any_site.start()
    site.run("add", write_folder(site.folder / "lab", "lab"))
    [invited] = site.run("invite", "lab", "--count", 1).stdout.splitlines()
    site.upload("lab", "otter", guess(Y), invited)
    key = site.run("reset-key", "lab", "OTTER").stdout.strip()
    assert site.get("lab", "submissions", key)["codename"] == "otter"
    for command, state in [("publish", "published"), ("unpublish", "sealed")]:
        site.run(command, "lab")
        eventually(lambda: site.get("lab", "leaderboard")["state"] == state, seconds=5)  # noqa: B023


def test_mistakes_in_the_arguments_are_named(site):
    (site.folder / "y.npy").write_bytes(npy(Y))
    (site.folder / "empty").mkdir()
    assert ".html" in site.run("score", "y.npy", "empty", "-o", "a.xlsx", expect=1).stderr
    assert "log_loss" in site.run("score", "y.npy", "empty", "--metric", "x", expect=1).stderr
    assert "none found" in site.run("score", "y.npy", "empty", expect=1).stderr
