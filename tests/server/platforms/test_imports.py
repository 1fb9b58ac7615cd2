"""Imports into a challenge that has a history of its own."""

import io

import pytest
from sklearn.metrics import log_loss

from tests.harness import TOKEN, from_now, gradescope_zip, guess, labels, npy

Y = labels()
WEAK, STRONG = guess(Y, 0.2), guess(Y, 2)


def bring(server, slug, *handins):
    """Each hand-in is (name, day in January 2020, codename, values). Returns the report."""
    entries = [
        ([n], f"2020-01-{d:02} 10:00:00", {f"pred_{c}.npy": npy(v)}) for n, d, c, v in handins
    ]
    export = gradescope_zip(io.BytesIO(), entries).getvalue()
    return server.act(slug, "imports", files={"file": ("export.zip", export)})["rows"]


def grades(server, slug):
    rows = server.get(slug, "grades.json", TOKEN)
    return sorted((row["name"], row["codename"], row["score"]) for row in rows)


def loss(values):
    return pytest.approx(log_loss(Y, values))


def test_a_copy_with_no_time_displaces_nothing_and_stays_late(server):
    slug = server.create()
    key = server.upload(slug, "otter", WEAK).json()["key"]
    server.upload(slug, "otter", STRONG, key)
    server.act(slug, "edit", deadline=from_now())
    server.upload(slug, "tardy", guess(Y, 3))
    for name, values in [("otter", WEAK), ("tardy", guess(Y, 3))]:
        server.act(slug, "imports", files={"file": (f"pred_{name}.npy", npy(values))})
    assert grades(server, slug)[0] == ("", "otter", loss(STRONG))
    assert len(server.get(slug, "preview", TOKEN)["entries"]) == 1


def test_joining_a_group_keeps_its_typed_members_and_says_which_file_counts(server):
    slug = server.create()
    server.upload(slug, "otter", WEAK, members="Aa Z, Bb Y")
    [line] = bring(server, slug, ("Aa Z", 1, "otter", STRONG))
    assert "Another upload of this group counts" in line["detail"]
    assert grades(server, slug) == [("Aa Z", "otter", loss(WEAK)), ("Bb Y", "otter", loss(WEAK))]


def test_a_rosters_group_takes_its_members_hand_ins(server):
    slug = server.create(enrolment="invite")
    rows = server.act(slug, "roster", files={"file": b"name,group\nAa,1\nBb,1\n"})["rows"]
    bring(server, slug, ("Aa", 1, "otter", WEAK), ("Bb", 2, "otter", STRONG))
    assert grades(server, slug) == [("Aa", "otter", loss(STRONG)), ("Bb", "otter", loss(STRONG))]
    assert server.get(slug, "submissions", rows[0]["key"])["codename"] == "otter"


def test_a_later_export_follows_a_rename_and_mends_a_refused_file(server):
    slug = server.create()
    bring(server, slug, ("Aa", 1, "real name", WEAK), ("Bb", 1, "heron", WEAK[:5]))
    assert grades(server, slug)[1] == ("Bb", None, None)
    server.act(slug, "groups/rename", group="real name", codename="otter")
    lines = bring(server, slug, ("Aa", 2, "real name", STRONG), ("Bb", 2, "heron", WEAK))
    assert "replaces" in lines[0]["detail"]
    assert grades(server, slug) == [("Aa", "otter", loss(STRONG)), ("Bb", "heron", loss(WEAK))]


def test_a_removed_group_is_not_brought_back(server):
    slug = server.create()
    bring(server, slug, ("Aa", 1, "otter", WEAK))
    server.act(slug, "groups/remove", group="otter")
    bring(server, slug, ("Aa", 1, "otter", WEAK))
    assert server.get(slug, "groups", TOKEN)["groups"] == []


def test_of_two_files_in_one_hand_in_the_top_one_counts_and_the_report_says_so(server):
    slug, files = server.create(), {"pred_a.npy": npy(STRONG), "zold/pred_a.npy": npy(WEAK)}
    export = gradescope_zip(io.BytesIO(), [(["Aa"], "2020-01-01 10:00:00", files)]).getvalue()
    lines = server.act(slug, "imports", files={"file": ("export.zip", export)})["rows"]
    assert "zold/pred_a.npy" in lines[1]["detail"]
    assert grades(server, slug) == [("Aa", "a", loss(STRONG))]


def test_a_student_in_two_groups_is_flagged(server):
    slug = server.create()
    bring(server, slug, ("Aa", 1, "otter", WEAK), ("Aa", 2, "heron", STRONG))
    assert server.get(slug, "groups", TOKEN)["flags"][0]["codenames"] == ["otter", "heron"]
