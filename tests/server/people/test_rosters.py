import io
import zipfile

import pytest

from scoring.refusal import Refusal
from server.people.members import Member
from server.people.rosters import read_roster
from server.teams import challenge_roster, course_roster
from tests.server.term import STAFF, refused

A, B = Member("Aa Zz", "a@example.edu"), Member("Bé Yy", "b@example.edu")


def rows(text):
    return read_roster(text.encode()).rows


def teams(text):
    return [row.team for row in rows(text)]


def ids(row):
    return {identity.kind.value: identity.text for identity in row.identities}


@pytest.mark.parametrize(
    "text",
    [
        "name,email,group\nAa Zz,a@example.edu,1\nBé Yy,b@example.edu,1\n",
        "\ufeffTeam;E-mail;Full Name\r\n1;a@example.edu;Aa Zz\r\n;;\r\n1;b@example.edu;Bé Yy\r\n",
        "```csv\nname,email,team\n---,,\nAa Zz,a@example.edu,1\nBé Yy,b@example.edu,1\n```\n",
        "Class list\n\nFirst name,Surname,Email address,Groups\n"
        "Aa,Zz,a@example.edu,1\nBé,Yy,b@example.edu,1",
        "Name\tSurname\tMail\tTeam\nAa\tZz\ta@example.edu\t1\nBé\tYy\tb@example.edu\t1\nTotal: 2\n",
        'name, email, group,,\n"Aa  Zz", a@example.edu, 1,,\nname, email, group,,\n'
        "Bé Yy, b@example.edu , 1\n",
        'Identifier,"Full name","Email address",Status,Group,Grade\n'
        '"Participant 7","Aa Zz",a@example.edu,,1,\n"Participant 8","Bé Yy",b@example.edu,,1,\n',
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(text):
    assert [(row.member, row.team) for row in rows(text)] == [(A, "1"), (B, "1")]


def test_canvas_gradebook_keeps_every_id_and_only_its_students():
    roster = read_roster(
        b"Student,ID,SIS User ID,SIS Login ID,Section,Group project (7),Team work Final Score\n"
        b",,,,,Manual Posting,\n"
        b"    Points Possible,,,,,10.00,(read only)\n"
        b'"Zz, Aa",51,007,a@example.edu,Tue,9,90\n'
        b'"Student, Test",59,,3f9a0c,Tue,,\n'
    )
    [row] = roster.rows
    assert (row.name, row.section, row.team) == ("Zz, Aa", "Tue", None)
    assert ids(row) == {
        "canvas_id": "51",
        "student_id": "007",
        "login": "a@example.edu",
        "email": "a@example.edu",
    }
    assert [(one.label, one.is_a_student) for one in roster.skipped] == [("Student, Test", False)]


@pytest.mark.parametrize(
    ("text", "expected", "team"),
    [
        ("Student,ID,Section\n Points Possible,,\nAa,51,Tue", {"canvas_id": "51"}, None),
        ("Student,ID,Section\nAa,051,Tue", {"student_id": "051"}, None),
        (
            "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
            "Aa,51,007,aa,Tue,Red,71,\n",
            {"canvas_id": "51", "student_id": "007", "login": "aa"},
            "Red",
        ),
        (
            '"Last Name","First Name","Username","Student ID","Team quiz [Total Pts: 2] |53"\n'
            '"Zz","Aa","aa","007","2"\n"Tt_PreviewUser","Pp","pt_previewuser","",""\n',
            {"student_id": "007", "login": "aa"},
            None,
        ),
        (
            "OrgDefinedId,Username,Last Name,First Name,Email,End-of-Line Indicator\n"
            "#007,#aa,Zz,Aa,a@example.edu,#\n",
            {"student_id": "007", "login": "aa", "email": "a@example.edu"},
            None,
        ),
        ('name,email,sid\nAa,n/a,="007"\n', {"student_id": "007"}, None),
    ],
)
def test_each_platforms_ids_get_their_kinds(text, expected, team):
    [row] = rows(text)
    assert (ids(row), row.team) == (expected, team)


def test_gradescopes_staff_are_skipped():
    roster = read_roster(b"Name,Email,Role\nAa,a@x,Student\nPp,p@x,Instructor\nTt,t@x,TA\n")
    assert [row.name for row in roster.rows] == ["Aa"]
    assert [(one.label, one.is_a_student) for one in roster.skipped] == [
        ("Pp", False),
        ("Tt", False),
    ]


@pytest.mark.parametrize("heading", ["Group Number", "Team #", "Project group", "team_id", "Grp"])
def test_teams_are_read_under_any_plain_name(heading):
    assert teams(f"name,{heading}\nAa,1\nBb,1\nCc,\n") == ["1", "1", ""]


@pytest.mark.parametrize("mark", ["n/a", "NaN", "None", "#N/A", "#REF!", "-", "?", "No group"])
def test_a_mark_for_no_group_makes_no_team(mark):
    assert teams(f"name,group\nAa,{mark}\nBb,{mark}\nCc,#1\nDd,#1\n") == ["", "", "#1", "#1"]


def test_an_empty_column_ends_no_team_or_section_but_dashes_do():
    assert [(row.team, row.section) for row in rows("name,team,section\nAa,,\n")] == [(None, None)]
    assert teams("name,team\nAa,-\nBb,-\n") == ["", ""]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('name,Groups\nAa,"Team 1, Tue"\nBb,"Fri, Team 1"\nCc,Tue\n', ["Team 1", "Team 1", ""]),
        ('name,Groups,Team\nAa,"Red, Tue",Red\nBb,"Red, Fri",Red\n', ["Red", "Red"]),
        ('name,team\nAa,"Salt, Pepper"\nBb,"Salt, Pepper"\n', ["Salt, Pepper"] * 2),
    ],
)
def test_lists_of_groups_give_the_teams_where_those_are_clear(text, expected):
    assert teams(text) == expected


def test_the_ways_on_from_a_large_group_work():
    students = "".join(f"S{number},Tue\n" for number in range(30))
    assert "to Team, and if not, to Section" in refused(rows, f"name,Groups\n{students}").message
    assert set(teams(f"name,Team\n{students}")) == {"Tue"}
    assert {(row.team, row.section) for row in rows(f"name,Section\n{students}")} == {(None, "Tue")}


def workbook():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "empty"),
        ("name\nZoë\n".encode("cp1252"), "line 2 .*CSV UTF-8"),
        ("name\nAa\n".encode("utf-16"), "CSV UTF-8"),
        (workbook(), "workbook.*CSV UTF-8"),
        (b"name,email\n", "no students"),
        (b"Aa,a@example.edu,Student\nBb,b@example.edu,Student", "header"),
        (b"name\nAa\nAa", "twice"),
        (b"name,email\nZz, Aa,a@example.edu\n", "Line 2 .*more cells"),
        (b'name,email\n"Aa,a@example.edu\nBb,b@example.edu\n', "line 2 .*quote"),
        (b"name\n" + b"a" * 300, "at most 254"),
        (b"name,sid\nAa,1.23457E+11\n", "rounded"),
        (b'name,Groups\nAa,"Red, Tue"\nBb,"Red, Fri"\n', "Which .* are teams"),
        (b'name,Team\nAa,"Red, Tue"\nBb,"Red, Fri"\n', "Which .* are teams"),
        (b'name,Groups\nAa,"Team 1, Team 2"\n', "Which .* are teams"),
        (b'name,Groups\nAa,"Team Tue, Project 2"\n', "Which .* are teams"),
        (b"name,Lab group,Team\nAa,Tue,1\nBb,Tue,2\n", "different teams"),
        (b"name,Which team are you on?\nAa,1\n", "rename it to Team"),
        (b"name,team\nAa,Team 1\nBb,team1.\n", "spell them alike"),
        (b"name,team\nAa,1\nBb,\nCc,2\nDd,\n", "merged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unclear_roster_is_refused_in_a_rosters_words(data, said):
    with pytest.raises(Refusal, match=said) as caught:
        read_roster(data)
    assert "roster" in caught.value.message


def test_two_rows_that_share_an_email_are_not_silently_one(term):
    data = b"name,email\nAa,a@example.edu\nBb,A@example.edu\n"
    term.add(enrolment="invite")
    assert "shares an id with Aa" in refused(term.do, challenge_roster.enrol, data).message
    lines = course_roster.send(term.course, STAFF, data).lines
    assert [(line.name, line.change) for line in lines] == [("Aa", "added"), ("Bb", "skipped")]
