"""Imports into a challenge that has a history of its own."""

import io

import pytest
from sklearn.metrics import log_loss

from server.groups import changes, enrolment
from tests.harness import gradescope_zip, guess, labels, npy
from tests.server.term import iso

Y = labels()
WEAK = guess(Y, 0.2)
STRONG = guess(Y, 2)


def bring(term, *handins):
    """Each hand-in is (name, day in January 2020, codename, values). Returns the report's lines."""
    entries = [
        ([n], f"2020-01-{d:02} 10:00:00", {f"pred_{c}.npy": npy(v)}) for n, d, c, v in handins
    ]
    return term.import_file(gradescope_zip(io.BytesIO(), entries)).lines


def grades(term):
    return sorted((row["name"], row["codename"], row["score"]) for row in term.grades())


def loss(values):
    return pytest.approx(log_loss(Y, values))


def test_a_copy_with_no_time_displaces_nothing_and_stays_late(term):
    term.add()
    key = term.upload("otter", WEAK).key
    term.upload("otter", STRONG, key)
    term.wait(1)
    term.edit(deadline=iso(term.now))
    term.upload("tardy", guess(Y, 3))
    for name, values in [("otter", WEAK), ("tardy", guess(Y, 3))]:
        term.wait(1)
        term.import_file(npy(values), f"pred_{name}.npy")
    assert grades(term)[0] == ("", "otter", loss(STRONG))
    assert len(term.preview().entries) == 1


def test_joining_a_group_keeps_its_typed_members_and_says_which_file_counts(term):
    term.add()
    term.upload("otter", WEAK, members="Aa Z, Bb Y")
    [line] = bring(term, ("Aa Z", 1, "otter", STRONG))
    assert "Another upload of this group counts" in line.detail
    assert grades(term) == [("Aa Z", "otter", loss(WEAK)), ("Bb Y", "otter", loss(WEAK))]


def test_a_rosters_group_takes_its_members_hand_ins(term):
    term.add(enrolment="invite")
    rows = term.do(enrolment.enrol_roster, b"name,group\nAa,1\nBb,1\n")
    bring(term, ("Aa", 1, "otter", WEAK), ("Bb", 2, "otter", STRONG))
    assert grades(term) == [("Aa", "otter", loss(STRONG)), ("Bb", "otter", loss(STRONG))]
    assert term.own(rows[0]["key"]).codename == "otter"


def test_a_later_export_follows_a_rename_and_replaces_a_refused_file(term):
    term.add()
    bring(term, ("Aa", 1, "real name", WEAK), ("Bb", 1, "heron", WEAK[:5]))
    assert grades(term)[1] == ("Bb", None, None)
    term.do(changes.rename, "real name", "otter")
    lines = bring(term, ("Aa", 2, "real name", STRONG), ("Bb", 2, "heron", WEAK))
    assert "replaces" in lines[0].detail
    assert grades(term) == [("Aa", "otter", loss(STRONG)), ("Bb", "heron", loss(WEAK))]


def test_a_removed_group_is_not_brought_back(term):
    term.add()
    bring(term, ("Aa", 1, "otter", WEAK))
    term.do(changes.remove, ["otter"])
    bring(term, ("Aa", 1, "otter", WEAK))
    assert term.overview().groups == []


def test_of_two_files_in_one_hand_in_the_top_one_counts_and_the_report_says_so(term):
    term.add()
    files = {"pred_a.npy": npy(STRONG), "zold/pred_a.npy": npy(WEAK)}
    export = gradescope_zip(io.BytesIO(), [(["Aa"], "2020-01-01 10:00:00", files)])
    assert "zold/pred_a.npy" in term.import_file(export).lines[1].detail
    assert grades(term) == [("Aa", "a", loss(STRONG))]


def test_a_student_in_two_groups_is_flagged(term):
    term.add()
    bring(term, ("Aa", 1, "otter", WEAK), ("Aa", 2, "heron", STRONG))
    assert term.overview().flags[0].codenames == ["otter", "heron"]
