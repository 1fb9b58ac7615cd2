"""Imports into a challenge that has a history of its own."""

import io

import pytest
from sklearn.metrics import log_loss
from sqlalchemy import select, update

from server.groups import changes
from server.store import tables
from server.teams import challenge_roster
from tests.harness import gradescope_zip, guess, labels, npy
from tests.server.platforms.examples import zip_of
from tests.server.term import canvas_zip, iso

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


@pytest.mark.parametrize(
    ("claimed", "filename"), [("unnamed", "submission.npy"), ("otter", "pred_otter.npy")]
)
def test_a_group_gains_nobody_by_typing_their_names(term, claimed, filename):
    term.add()
    term.upload(claimed, STRONG, members="Aa Z, Bb Y")
    entry = (["Aa Z"], "2020-01-01 10:00:00", {filename: npy(WEAK)})
    [line] = term.import_file(gradescope_zip(io.BytesIO(), [entry])).lines
    assert line.codename.startswith(f"{claimed}-")
    known = [(row["name"], row["score"]) for row in term.grades() if row["source"] == "course"]
    assert known == [("Aa Z", loss(WEAK))]


def test_a_rosters_group_takes_its_members_hand_ins(term):
    term.add(enrolment="invite")
    rows = term.do(challenge_roster.enrol, b"name,group\nAa,1\nBb,1\n").rows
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


def test_a_student_in_two_groups_has_one_grade_row_until_and_after_a_merge(term):
    term.add()
    bring(term, ("Aa", 1, "otter", WEAK), ("Aa", 2, "heron", STRONG))
    expected = [("", "heron", loss(STRONG)), ("Aa", "otter", loss(WEAK))]
    assert grades(term) == expected
    term.publish(final=True)
    assert sorted((r["name"], r["codename"], r["score"]) for r in term.grades(1)) == expected
    term.do(changes.remove, ["otter"])
    assert grades(term) == [("Aa", "heron", loss(STRONG))]


def test_a_name_that_an_earlier_version_kept_in_base64_is_the_same_hand_in(term):
    term.add()
    term.import_file(named_in_yaml("QsOpIFl5"))
    term.do(changes.remove, ["otter"])
    [line] = term.import_file(named_in_yaml("!binary QsOpIFl5")).lines
    assert (line.whose, line.outcome) == ("Bé Yy", "unchanged")


def named_in_yaml(name):
    metadata = f"submission_1:\n  :submitters:\n  - :name: {name}\n"
    return zip_of({"submission_metadata.yml": metadata, "submission_1/pred_otter.npy": npy(WEAK)})


@pytest.mark.parametrize("kept", [[], [("Dd Four", 1, "otter", WEAK)]], ids=["alone", "grown"])
def test_a_new_hand_in_stays_with_its_name_though_another_group_has_the_file(term, kept):
    term.add()
    bring(term, ("Dd Four", 1, "otter", WEAK))
    term.upload("lynx", STRONG, members="Dd Four")
    line = bring(term, *kept, ("Dd Four", 2, "otter", STRONG))[-1]
    assert (line.codename, line.outcome) == ("otter", "on time")
    assert ("Dd Four", "otter", loss(STRONG)) in grades(term)


def test_a_rosters_group_takes_its_members_hand_ins_under_any_name(term):
    term.add(enrolment="invite")
    term.do(challenge_roster.enrol, b"name,group\nAa,1\nBb,1\n")
    bring(term, ("Aa", 1, "otter", WEAK), ("Bb", 2, "heron", STRONG))
    assert grades(term) == [("Aa", "otter", loss(STRONG)), ("Bb", "otter", loss(STRONG))]


def from_canvas(term, *files):
    """One student hands these in as pred_otter.npy. Returns the report's lines."""
    term.wait(1)
    handins = [(0, False, "pred_otter.npy", npy(values)) for values in files]
    return term.import_file(canvas_zip(io.BytesIO(), handins)).lines


def forget_the_numbers(term):
    """Leave the fingerprints as format 0001 stored them."""
    with term.course.write() as connection:
        for numbered in connection.scalars(select(tables.imported.c.fingerprint)).all():
            row = update(tables.imported).filter_by(fingerprint=numbered)
            connection.execute(row.values(fingerprint=numbered.rpartition(":")[0]))


def test_a_copy_that_format_0001_may_have_seen_changes_nothing_and_says_so(term):
    term.add()
    from_canvas(term, WEAK, STRONG)
    forget_the_numbers(term)
    assert [line.detail for line in from_canvas(term, WEAK, STRONG)] == ["", ""]
    lines = from_canvas(term, WEAK, STRONG, WEAK)
    assert [line.outcome for line in lines] == ["unchanged"] * 3
    assert ["another upload counts" in line.detail for line in lines] == [False, False, True]
    assert grades(term) == [("student0", "otter", loss(STRONG))]


def test_a_copy_that_format_0001_cannot_have_seen_counts(term):
    term.add()
    from_canvas(term, WEAK)
    forget_the_numbers(term)
    for outcome in ("on time", "unchanged"):
        lines = from_canvas(term, WEAK, STRONG, WEAK)
        assert [line.outcome for line in lines] == ["unchanged", outcome, outcome]
        assert grades(term) == [("student0", "otter", loss(WEAK))]


def test_an_older_canvas_export_does_not_displace_a_newer_file(term):
    term.add()
    term.import_file(npy(STRONG), "ann_1_11_pred_otter-1.npy")
    term.wait(1)
    [line] = term.import_file(npy(WEAK), "ann_1_10_pred_otter.npy").lines
    assert "Another upload of this group counts" in line.detail
    assert grades(term) == [("ann", "otter", loss(STRONG))]
