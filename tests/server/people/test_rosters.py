import pytest

from scoring.refusal import Refusal
from server.people.members import Member
from server.people.rosters import read_roster

A, B = Member("Aa Zz", "a@example.edu"), Member("Bé Yy", "b@example.edu")


@pytest.mark.parametrize(
    "text",
    [
        "name,email,group\nAa Zz,a@example.edu,Red\nBé Yy,b@example.edu,red\n",
        "\ufeffTeam;E-mail;Full Name\r\n1;a@example.edu;Aa Zz\r\n;;\r\n1;b@example.edu;Bé Yy\r\n",
        "Class list\n\nFirst name,Surname,Email address,Groups\n"
        "Aa,Zz,a@example.edu,1\nBé,Yy,b@example.edu,1",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(text):
    [team] = read_roster(text.encode())
    assert team.members == [A, B]


def test_students_with_no_group_work_alone():
    teams = read_roster(b"email\na@example.edu\nb@example.edu\n")
    assert [[m.email for m in team.members] for team in teams] == [[A.email], [B.email]]


@pytest.mark.parametrize("mark", ["n/a", "NaN", "None", "#N/A", "#REF!", "#DIV/0!", "-", "?"])
def test_a_mark_for_no_group_makes_no_team(mark):
    teams = read_roster(f"name,group\nAa,{mark}\nBb,{mark}\nCc,#1\nDd,#1\n".encode())
    assert [len(team.members) for team in teams] == [1, 1, 2]


@pytest.mark.parametrize(
    ("text", "said"), [("Aa,a@example.edu\nBb,b@example.edu", "header"), ("name\nAa\nAa", "twice")]
)
def test_an_unclear_roster_is_refused_with_the_cause(text, said):
    with pytest.raises(Refusal, match=said):
        read_roster(text.encode())
