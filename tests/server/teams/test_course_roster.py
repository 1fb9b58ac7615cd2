import io
import random
import zipfile

import pytest

from server.course.actors import COMMAND, Role
from server.groups import changes, enrolment
from server.people import accounts
from server.teams import challenge_roster, moves
from server.uploads import corrections
from tests.harness import gradescope_zip, guess, labels, npy
from tests.server.databases import sqlite_only
from tests.server.term import DAY, HOUR, START, iso, refused

Y = labels()
LIVE = {"feedback": "live", "enrolment": "roster", "deadline": iso(START + 9 * DAY)}


def teams(term):
    """The groups of known people, as sorted strings of their one-letter names."""
    found = ("".join(sorted(m.name for m in group.members)) for group in term.overview().groups)
    return sorted(filter(None, found))


def graded(term, column="codename", number=None):
    rows = term.grades(number)
    assert len({row["name"] for row in rows}) == len(rows)
    return {row["name"]: row[column] for row in rows}


def changes_of(report):
    return {line.name: line.change for line in report.lines}


def test_one_key_works_in_every_challenge_and_needs_no_codename(term):
    term.add(slug="open")
    keys = term.enrol(a="Red", b="Red", c="")
    for rules in ({"slug": "open"}, {"slug": "invited", "feedback": "live"}, LIVE):
        term.add(**rules)
        first = term.upload("{codename}", guess(Y), keys["a"])
        assert first.key is None and "given a codename" in first.notes[0]
        assert term.upload("otter", guess(Y, 2), keys["b"]).codename == first.codename
        assert graded(term) == {"a": first.codename, "b": first.codename, "c": None}
        assert term.own(keys["c"]).submissions == []
        assert term.upload(first.codename, guess(Y), keys["c"]).codename != first.codename
        assert len(term.own(keys["a"]).submissions) == 2


def test_only_students_own_keys_work_where_the_roster_decides(term):
    term.add(enrolment="invite")
    [shared] = term.do(enrolment.invite, 1)
    term.enrol(a="")
    accounts.add_staff(term.course, COMMAND, "ta@example.edu", Role.TA)
    [of_the_ta] = [row["key"] for row in accounts.issue_keys(term.course, COMMAND) if row["key"]]
    term.add(enrolment="roster")
    assert term.upload("otter", guess(Y)).code == "key_required"
    assert (
        term.upload("otter", guess(Y), shared).code == refused(term.own, shared).code == "wrong_key"
    )
    assert term.upload("otter", guess(Y), of_the_ta).code == "not_allowed"
    assert "personal key" in refused(term.do, enrolment.invite, 1).message


def test_what_a_student_types_gives_nobody_a_grade(term):
    term.add()
    keys = term.enrol(a="", b="")
    receipt = term.upload("otter", guess(Y), keys["a"], members="a; b; b@example.edu")
    assert "`members` was ignored" in receipt.notes[0]
    term.publish()
    assert graded(term, "rank") == graded(term, "rank", 1) == {"a": 1, "b": None}


def test_a_dry_run_says_the_same_and_changes_nothing(term):
    term.add(**LIVE)
    term.enrol(a="Red", b="Red", c="Blue", d="Blue")
    rows = ("A,a@example.edu,Red", "b,b@example.edu,Blue", "c,c@example.edu,Blue", "e,e@x.edu,Red")
    expected = {"A": "changed", "b": "moved", "e": "added", "d": "dropped"}
    lines = len(term.audit_log())
    assert changes_of(term.roster(*rows, drop_missing=True, dry_run=True)) == expected
    assert (teams(term), len(term.audit_log())) == (["ab", "cd"], lines)
    assert changes_of(term.roster(*rows, drop_missing=True)) == expected
    assert teams(term) == ["Ae", "bc"]
    assert term.roster(*rows, drop_missing=True).lines == []


def test_a_late_joiner_alone_on_a_roster_joins_the_team(term):
    term.add(**LIVE)
    keys = term.enrol(a="Team A", b="Team A")
    term.upload("otter", guess(Y), keys["a"])
    assert changes_of(term.roster("c,c@example.edu,team a"))["a"] == "missing"
    assert graded(term) == dict.fromkeys("abc", "otter")


def test_a_move_leaves_challenges_that_have_ended_as_they_were(term):
    term.add(slug="past", deadline=iso(START + HOUR))
    term.add(**LIVE)
    keys = term.enrol(a="Red", b="Red", c="Blue")
    term.slug = "past"
    term.upload("otter", guess(Y), keys["a"])
    term.wait(DAY)
    report = term.roster("b,b@example.edu,Blue", "d,d@example.edu,Red", "e,e@example.edu,Blue")
    assert "past has ended" in report.message
    late = accounts.issue_keys(term.course, COMMAND)[3]["key"]
    assert term.upload("lynx", guess(Y), late).late
    assert teams(term) == ["ab", "ce", "d"]
    term.slug = "lab"
    assert teams(term) == ["ad", "bce"]


def test_individuals_become_a_team_with_their_uploads_and_no_more_quota(term):
    term.add(**LIVE)
    keys = term.enrol(a="", b="", c="")
    for name, count in (("a", 2), ("b", 2)):
        for skill in range(count):
            term.upload(name, guess(Y, 1 + skill, seed=ord(name)), keys[name])
    term.enrol(a="Red", b="Red", c="Red")
    own = term.own(keys["c"])
    assert (len(own.submissions), own.uploads_left, len(term.board().entries)) == (4, 1, 1)
    term.enrol(c="-")
    assert (term.own(keys["c"]).submissions, term.own(keys["c"]).uploads_left) == ([], 1)


def test_teams_that_swap_their_names_keep_their_uploads(term):
    term.add(**LIVE)
    keys = term.enrol(a="1", b="1", c="2", d="2", e="2")
    term.upload("otter", guess(Y), keys["a"])
    term.upload("heron", guess(Y, 2), keys["c"])
    term.enrol(a="2", b="2", c="1", d="1", e="3")
    assert graded(term) == {"a": "otter", "b": "otter", "c": "heron", "d": "heron", "e": None}


def test_a_roster_with_no_teams_in_it_leaves_them_and_staffs_moves_alone(term):
    term.add(**LIVE)
    term.enrol(a="Red", b="Red", c="Blue")
    term.do(moves.move, "b@example.edu", "c@example.edu")
    term.roster("a,a@example.edu", "b,b@example.edu", "c,c@example.edu", header="name,email")
    term.enrol(a="Red", b="Red", c="Blue")
    assert teams(term) == ["a", "bc"]


def test_a_dropped_student_loses_access_and_gets_their_work_back_on_returning(term):
    term.add(**LIVE)
    keys = term.enrol(a="", b="Red", c="Red")
    term.upload("otter", guess(Y), keys["a"])
    term.roster("c,c@example.edu,Red", drop_missing=True)
    assert {refused(term.own, keys[name]).code for name in "ab"} == {"wrong_key"}
    assert "have dropped the course. (otter)" in str(term.overview().flags[0])
    assert teams(term) == ["a", "c"]
    assert term.enrol(a="", b="Red") == {}
    assert term.own(keys["a"]).codename == "otter" and teams(term) == ["a", "bc"]


def test_a_new_address_replaces_the_old_one_but_a_row_number_matches_nobody(term):
    header = "name,email,sid"
    term.roster("Ada,ada@old.edu,S001", "Bo,bo@example.edu,2", header=header)
    report = term.roster("Ada,ada@new.edu,S001", "Cy,cy@example.edu,2", header=header)
    assert changes_of(report) == {"Ada": "changed", "Cy": "added", "Bo": "missing"}
    assert refused(accounts.link_for, term.course, COMMAND, "ada@old.edu").code == "not_found"
    assert [row["sid"] for row in accounts.listing(term.course, COMMAND)] == ["S001", "2", ""]


def test_staff_and_a_row_with_two_peoples_ids_are_skipped(term):
    header = "name,email,sid"
    accounts.add_staff(term.course, COMMAND, "pat@example.edu", Role.TA)
    term.roster("Ada,ada@example.edu,S001", "Bo,bo@example.edu,S002", header=header)
    rows = ("Pat,pat@example.edu,S009", "Ada,bo@example.edu,S001", "Cy,cy@example.edu,S003")
    report = term.roster(*rows, header=header)
    assert [line.change for line in report.lines[:3]] == ["added", "skipped", "skipped"]
    assert [row["role"] for row in accounts.listing(term.course, COMMAND)] == ["student"] * 3 + [
        "ta"
    ]


def test_a_teammate_remakes_a_group_that_staff_removed(term):
    term.add(**LIVE)
    keys = term.enrol(a="Red", b="Red")
    term.upload("otter", guess(Y), keys["a"])
    term.do(changes.remove, ["otter"])
    term.upload("heron", guess(Y), keys["a"])
    assert term.upload("lynx", guess(Y, 2), keys["b"]).codename == "heron"
    assert teams(term) == ["ab"]


def test_an_extension_or_a_new_key_goes_by_email_before_any_upload(term):
    term.add(enrolment="roster", deadline=iso(START + HOUR))
    keys = term.enrol(a="", b="")
    term.do(corrections.extend, ["A@example.edu"], iso(START + DAY))
    new = term.do(enrolment.reset_key, "a@example.edu").key
    term.wait(2 * HOUR)
    assert term.upload("otter", guess(Y), keys["a"]).code == "wrong_key"
    assert not term.upload("otter", guess(Y), new).late
    assert term.upload("a@example.edu", guess(Y), keys["b"]).late
    twice = refused(term.do, corrections.extend, ["a@example.edu"], iso(START + DAY))
    assert "both a student and another group's codename" in twice.message


def test_a_challenges_own_roster_moves_people_and_locks_out_old_keys(term):
    term.add(slug="other", enrolment="roster")
    term.add(feedback="live")

    def enrol(text):
        rows = term.do(challenge_roster.enrol, f"name,group\n{text}".encode()).rows
        return {row["name"]: row["key"] for row in rows}

    first = enrol("a,1\nb,1\nc,2\n")
    term.upload("otter", guess(Y), first["a"])
    second = enrol("a,1\nb,2\nc,2\n")
    assert refused(term.own, first["b"]).code == "wrong_key"
    assert term.own(second["a"]).codename == "otter"
    assert term.own(second["b"]).uploads_left == term.own(first["c"]).uploads_left == 4
    assert term.own(enrol("d,1\n")["d"]).codename == "otter"
    assert teams(term) == ["ad", "bc"]
    assert accounts.listing(term.course, COMMAND) == []
    term.slug = "other"
    assert term.grades() == []


def test_a_guest_is_dropped_with_the_groups_keys_and_later_enrolled_as_the_same_person(term):
    term.add(enrolment="invite")
    roster = b"name,email,group\na,a@example.edu,1\nb,b@example.edu,1\n"
    shared = term.do(challenge_roster.enrol, roster).rows[0]["key"]
    assert "given a codename" in term.upload("{codename}", guess(Y), shared).notes[0]
    term.do(moves.drop_from, "b@example.edu")
    assert refused(term.own, shared).code == "wrong_key"
    assert len(term.own(term.enrol(a="")["a"]).submissions) == 1
    assert list(graded(term)) == ["a"]


@sqlite_only
@pytest.mark.parametrize("seed", range(4))
def test_random_rosters_give_their_teams_and_lose_no_upload(term, seed):
    rng = random.Random(seed)
    term.add(**LIVE | {"uploads_per_day": 1000})
    keys = {}
    wanted = {}
    sent = 0
    for _ in range(12):
        part = {name: rng.choice(["", "1", "2", "3"]) for name in rng.sample("abcdefg", 5)}
        keys |= term.enrol(**part)
        wanted |= part
        for name in wanted:
            sent += term.upload("{codename}", guess(Y, seed=sent), keys[name]).new
        expected = {team or name for name, team in wanted.items()}
        together = ["".join(n for n in sorted(wanted) if (wanted[n] or n) == t) for t in expected]
        assert teams(term) == sorted(together)
        groups = term.overview().groups
        assert sum(group.uploads for group in groups) == sent and len(groups) == len(together)
        assert sorted(graded(term)) == sorted(wanted)


def test_who_was_alone_at_the_deadline_stays_alone(term):
    term.add(enrolment="roster", deadline=iso(START + HOUR))
    keys = term.enrol(a="", b="")
    term.wait(DAY)
    term.enrol(a="Red", b="Red")
    term.edit(title="Edited")
    term.do(corrections.extend, ["a@example.edu"], iso(START + 2 * DAY))
    term.upload("otter", guess(Y), keys["a"])
    assert graded(term) == {"a": "otter", "b": None}


@pytest.mark.parametrize("ids", [("S9", "S1"), ("", "")])
def test_a_row_with_anothers_email_takes_over_nobody(term, ids):
    header = "name,email,sid"
    term.roster(f"Ada,ada@example.edu,{ids[1]}", header=header)
    rows = (f"Abe,ada@example.edu,{ids[0]}", f"Ada,ada@example.edu,{ids[1]}")
    assert changes_of(term.roster(*rows, header=header)) == {"Abe": "skipped"}
    assert [row["name"] for row in accounts.listing(term.course, COMMAND)] == ["Ada"]


def test_swapped_ids_are_corrected_and_a_new_email_ends_the_old_way_in(term):
    term.add(enrolment="roster")
    header = "name,email,sid"
    term.roster("a,b@example.edu,S1", "b,a@example.edu,S2", header=header)
    wrong = accounts.issue_keys(term.course, COMMAND)[0]["key"]
    report = term.roster("a,a@example.edu,S1", "b,b@example.edu,S2", header=header)
    assert "need a new way in" in report.message and refused(term.own, wrong).code == "wrong_key"
    term.roster("a,a@example.edu,S2", "b,b@example.edu,S1", header=header)
    rows = accounts.issue_keys(term.course, COMMAND)
    assert [(row["email"][0], row["sid"], bool(row["key"])) for row in rows] == [
        ("a", "S2", True),
        ("b", "S1", True),
    ]


def test_a_challenges_own_roster_moves_nobody_after_the_deadline(term):
    term.add(enrolment="invite", deadline=iso(START + HOUR))
    rows = term.do(challenge_roster.enrol, b"name,group\na,Red\nb,Red\nd,Blue\n").rows
    term.upload("otter", guess(Y), rows[2]["key"])
    term.wait(DAY)
    again = term.do(challenge_roster.enrol, b"name,group\na,Red\nb,Blue\nd,Blue\ne,Blue\n")
    assert "nobody moves" in again.remarks[0] and teams(term) == ["ab", "d", "e"]


def test_uploads_stay_with_whoever_stays_and_the_report_says_what_moves(term):
    term.add(**LIVE)
    keys = term.enrol(a="Red", b="Red", c="Red", d="Blue", e="")
    for name in "ade":
        term.upload(f"of {name}", guess(Y), keys[name])
    rows = (f"{name},{name}@example.edu,Blue" for name in "bcde")
    said = term.roster("a,a@example.edu,Red", *rows).message
    assert "'b', 'c' leave their team's uploads" in said and "uploads of of e join" in said
    assert graded(term) == {"a": "of a", **dict.fromkeys("bcde", "of d")}


def test_a_drop_by_mistake_is_undone_also_after_the_deadline(term):
    term.add(**LIVE)
    keys = term.enrol(a="Red", b="Red")
    term.upload("otter", guess(Y), keys["a"])
    term.roster("b,b@example.edu,Red", drop_missing=True)
    term.wait(10 * DAY)
    term.enrol(a="Red", b="Red")
    assert graded(term) == {"a": "otter", "b": "otter"}


def test_a_drop_ends_shared_keys_even_after_the_deadline(term):
    term.add(enrolment="invite", deadline=iso(START + HOUR))
    term.enrol(a="Red", b="Red")
    roster = b"email,group\na@example.edu,Red\nb@example.edu,Red\n"
    shared = term.do(challenge_roster.enrol, roster).rows[0]["key"]
    term.wait(DAY)
    moves.drop(term.course, COMMAND, "a@example.edu")
    assert refused(term.own, shared).code == "wrong_key"
    assert [row["email"] for row in term.do(challenge_roster.enrol, roster).rows] == [
        "b@example.edu"
    ]


def test_unused_teams_give_way_to_a_team_size(term):
    term.add(**LIVE)
    keys = term.enrol(a="Red", b="Red", c="Blue", d="Blue")
    term.upload("otter", guess(Y), keys["a"])
    term.edit(team_size=2)
    assert teams(term) == ["ab"]


@pytest.mark.parametrize(
    "path", ["Team Red_31_assignsubmission_file/pred_otter.npy", "teamred_4101_900_pred_otter.npy"]
)
def test_a_teams_hand_in_that_came_before_the_roster_counts_for_the_team(term, path):
    term.add(deadline=iso(START - DAY))
    with zipfile.ZipFile(export := io.BytesIO(), "w") as archive:
        archive.writestr(path, npy(guess(Y)))
    term.import_file(export)
    header = "name,canvas_user_id,user_id,login_id,sections,group_name"
    term.roster(
        "a,4101,S1,a@example.edu,1,Team Red", "b,4102,S2,b@example.edu,1,Team Red", header=header
    )
    assert graded(term) == {"a": "otter", "b": "otter"}
    assert len(accounts.listing(term.course, COMMAND)) == 2


def test_naming_a_classmate_on_a_hand_in_takes_nothing_of_theirs(term, tmp_path):
    term.add(enrolment="roster", deadline=iso(START + HOUR))
    term.upload("otter", guess(Y), term.enrol(a="", b="")["a"])
    handin = (["b", "a"], "2030-02-09 10:00:00", {"pred_junk.npy": npy(guess(Y, 0))})
    term.import_file(gradescope_zip(tmp_path / "export.zip", [handin]).read_bytes())
    assert graded(term) == {"a": "otter", "b": None} and len(term.overview().waiting) == 1
