"""Imports into a challenge that has a roster, and the list of files that wait."""

import io
from contextlib import suppress

import pytest
from sklearn.metrics import log_loss

from server.platforms import imports
from server.teams import challenge_roster, course_roster, moves
from server.uploads import placing, waiting
from tests.harness import gradescope_zip, guess, labels, npy
from tests.server.platforms.examples import zip_of
from tests.server.term import DAY, STAFF, START, iso

Y = labels()
VALUES = {"weak": guess(Y, 0.2), "strong": guess(Y, 2)}
WEAK, STRONG = map(npy, VALUES.values())
BAD = npy(guess(Y)[:5])
HEADER = "name,email,canvas id,username,team\n"
ROSTER = f"""{HEADER}Ann O'Lee,Ann@example.edu,11,alee,Red_1
Bo Roy,Bo@example.edu,12,broy,Red_1
Cy Kim,Cy@example.edu,13,ckim,
Di Fox,Di@example.edu,14,dfox,
"""
NOBODY = {"Ann": None, "Bo": None, "Cy": None, "Di": None}


@pytest.fixture(params=["course", "challenge"])
def enrol(request, term):
    """It sends a roster for the course, or for the challenge alone."""
    term.add(deadline=iso(START - DAY))

    def send(text=ROSTER):
        if request.param == "course":
            course_roster.send(term.course, STAFF, text.encode())
        else:
            term.do(challenge_roster.enrol, text.encode())

    return send


def bring(term, files):
    term.wait(1)
    return term.import_file(zip_of(files)).lines


def together(term, *handins):
    """Each is (first names, codename, bytes), and they come from Gradescope a day apart."""
    entries = [
        (names.split(), f"2020-01-{day:02} 10:00:00", {f"pred_{codename}.npy": data})
        for day, (names, codename, data) in enumerate(handins, 1)
    ]
    return term.import_file(gradescope_zip(io.BytesIO(), entries)).lines


def graded(term):
    """Which file each person is graded on, by first name. Nobody may have two rows."""
    files = {round(log_loss(Y, values), 6): name for name, values in VALUES.items()}
    rows = [row for row in term.grades() if row["source"] == "course"]
    found = {row["name"].split()[0]: row["score"] and files[round(row["score"], 6)] for row in rows}
    assert len(found) == len(rows)
    return found


def waits(term):
    with term.course.read() as connection:
        return waiting.of_challenge(connection, term.challenge)


@pytest.mark.parametrize(
    "prefixes",
    [
        ("red1_12_901_", "kimcy_13_902_"),
        ("Red 1_31_assignsubmission_file/", "Cy Kim_43_assignsubmission_file/"),
        ("Ann OLee_41_assignsubmission_file/", "Kim, Cy_43_assignsubmission_file/"),
        ("Red 1-Bo Roy_42_assignsubmission_file_/", "Cy Kim_43_assignsubmission_file_/"),
        ("Lab_alee_attempt_2020-01-01-10-00-00_", "Lab_ckim_attempt_2020-01-02-10-00-00_"),
        ("71-5 - Bo Roy - Jan 1, 2020 900 AM/", "73-5 - Cy Kim - Jan 2, 2020 900 AM/"),
    ],
    ids=["canvas", "moodle team", "moodle", "old moodle", "blackboard", "brightspace"],
)
def test_a_file_counts_for_its_persons_whole_group_whatever_its_name(term, enrol, prefixes):
    enrol()
    files = {f"{prefixes[0]}pred_otter.npy": WEAK, f"{prefixes[1]}pred_otter.npy": STRONG}
    for outcome in ("on time", "unchanged"):
        assert [line.outcome for line in bring(term, files)] == [outcome] * 2
        assert graded(term) == {"Ann": "weak", "Bo": "weak", "Cy": "strong", "Di": None}


def test_a_claimed_codename_and_typed_members_draw_no_file(term, enrol):
    enrol()
    term.upload("otter", STRONG, members="Cy Kim", at=START - 2 * DAY)
    [line] = bring(term, {"kimcy_13_901_pred_otter.npy": WEAK})
    assert "'otter' is another group's" in line.detail
    assert graded(term) == NOBODY | {"Cy": "weak"}


def test_a_resubmission_gives_its_plain_codename(term, enrol):
    enrol()
    [line] = bring(term, {"kimcy_13_901_pred_otter-1.npy": WEAK})
    assert (line.codename, line.detail) == ("otter", "")


def test_a_canvas_group_that_the_roster_lacks_is_pointed_out(term, enrol):
    enrol()
    [line] = bring(term, {"teamblue_13_901_pred_otter.npy": WEAK})
    assert "for Cy Kim alone" in line.detail


def test_submitters_with_no_work_of_their_own_join_their_partners(term, enrol):
    enrol()
    together(term, ("Cy Di", "heron", STRONG))
    assert graded(term) == NOBODY | {"Cy": "strong", "Di": "strong"}
    lines = together(term, ("Cy Di", "heron", STRONG), ("Ann Cy", "otter", WEAK))
    assert lines[1].outcome == "waiting" and "different groups" in lines[1].detail
    assert graded(term) == NOBODY | {"Cy": "strong", "Di": "strong"}


def test_submitters_past_the_team_size_wait(term):
    term.add(enrolment="roster", team_size=2)
    course_roster.send(term.course, STAFF, ROSTER.encode())
    lines = together(term, ("Ann Bo Cy", "otter", WEAK), ("Cy Di", "heron", STRONG))
    assert [line.outcome for line in lines] == ["waiting", "on time"]


def test_a_stranger_waits_once_and_lands_when_the_roster_has_them(term, enrol):
    enrol()
    files = {"eggeve_15_901_pred_lynx.npy": WEAK}
    for _ in range(2):
        assert [line.outcome for line in bring(term, files)] == ["waiting"]
    [file] = waits(term)
    assert (file.size, file.at) == (len(WEAK), START + 1)
    assert "not on the roster" in file.reason and graded(term) == NOBODY
    enrol(f"{ROSTER}Eve Egg,,15,,\n")
    assert [line.outcome for line in bring(term, files)] == ["on time"]
    assert waits(term) == [] and graded(term) == NOBODY | {"Eve": "weak"}


def test_a_placed_or_dismissed_file_does_not_come_back(term, enrol):
    enrol()
    files = {"a_15_901_pred_a.npy": WEAK, "b_16_902_pred_b.npy": STRONG, "c_17_903_pred_c.npy": BAD}
    bring(term, files)
    first, *others = waits(term)
    term.do(placing.place, first.id, "Di@example.edu")
    for file in others:
        term.do(placing.dismiss, file.id)
    assert [line.outcome for line in bring(term, files)] == ["unchanged", "unchanged", "refused"]
    assert waits(term) == [] and graded(term) == NOBODY | {"Di": "weak"}


@pytest.mark.parametrize(
    ("more", "folders", "said"),
    [
        ("Cy Kim,other@example.edu,,,\n", ["Cy Kim_43"], "2 people or teams"),
        ("Eve Egg,eve@example.edu,,,Cy Kim\n", ["Cy Kim_43"], "2 people or teams"),
        ("", ["Cy Kim_43", "Cy Kim_44"], "several students"),
        ("", ["Default group"], "not on the roster"),
    ],
)
def test_a_name_that_is_not_one_persons_is_never_guessed(term, enrol, more, folders, said):
    enrol(ROSTER + more)
    lines = bring(term, {f"{one}_assignsubmission_file/pred_a.npy": WEAK for one in folders})
    assert [said in line.detail for line in lines] == [True] * len(folders)
    assert [row["score"] for row in term.grades() if row["score"]] == []


def test_a_name_does_not_outweigh_another_id(term, enrol):
    enrol()
    metadata = "submission_1:\n  :submitters:\n  - :name: Cy Kim\n    :email: x@example.edu\n"
    [line] = bring(term, {"submission_metadata.yml": metadata, "submission_1/pred_a.npy": WEAK})
    assert line.outcome == "waiting"


def test_a_dropped_students_file_waits(term):
    term.add()
    course_roster.send(term.course, STAFF, ROSTER.encode())
    moves.drop(term.course, STAFF, "ckim")
    bring(term, {"kimcy_13_901_pred_otter.npy": WEAK})
    assert [file.reason for file in waits(term)] == ["Cy Kim has dropped the course."]


@pytest.mark.parametrize("has_a_roster", [True, False])
def test_a_bad_file_is_listed_until_a_later_good_one_comes(term, has_a_roster):
    term.add()
    if has_a_roster:
        course_roster.send(term.course, STAFF, ROSTER.encode())
    first = ("Cy", "heron", BAD)
    for _ in range(2):
        [line] = together(term, first)
    assert [(file.whose, file.size, file.reason) for file in waits(term)] == [
        ("Cy", 0, line.detail)
    ]
    together(term, first, ("Di Cy", "otter", WEAK))
    together(term, first)
    assert waits(term) == []
    assert graded(term)["Cy"] == graded(term)["Di"] == "weak"


def test_an_anonymous_export_makes_a_board_that_a_named_one_takes_over(term, enrol):
    enrol()
    bring(term, {"anon_aB3xZ_901_pred_otter.npy": WEAK})
    report = term.import_file(zip_of({"anon_aB3xZ_902_pred_otter-1.npy": STRONG}))
    assert imports.NAMES_NOBODY in report.message and graded(term) == NOBODY
    assert [entry.codename for entry in term.preview().entries] == ["otter"]
    bring(term, {"kimcy_13_902_pred_otter-1.npy": STRONG})
    assert [entry.codename for entry in term.preview().entries] == ["otter"]
    assert graded(term) == NOBODY | {"Cy": "strong"}


class Stop(Exception):
    pass


@pytest.mark.parametrize("stop", [1, 2, 3])
def test_an_import_that_was_stopped_ends_the_same_when_run_again(term, enrol, tmp_path, stop):
    def progress(_what, done, _total):
        if done == stop:
            raise Stop

    enrol()
    sent = [("Cy", BAD), ("Eve", WEAK), ("Cy Di", STRONG), ("Bo", WEAK)]
    entries = [
        (names.split(), f"2020-01-0{day} 10:00:00", {f"pred_g{day}.npy": data})
        for day, (names, data) in enumerate(sent, 1)
    ]
    export = gradescope_zip(tmp_path / "export.zip", entries)
    with suppress(Stop):
        term.do(imports.from_path, export, progress)
    term.do(imports.from_path, export)
    assert graded(term) == {"Ann": "weak", "Bo": "weak", "Cy": "strong", "Di": "strong"}
    assert [file.whose for file in waits(term)] == ["Eve"]
