import io

import pytest
from sqlalchemy import exc, func, select, update

from server.authoring import installing
from server.groups import changes
from server.store.tables import identities, memberships, people
from server.teams import challenge_roster
from server.uploads import corrections
from tests.harness import gradescope_zip, guess, labels, npy
from tests.server.term import canvas_zip

Y = labels()


def count(term, table, **only):
    with term.course.read() as connection:
        return connection.scalar(select(func.count()).select_from(table).filter_by(**only))


def enrol(term, slug, roster):
    term.add(slug=slug)
    term.do(challenge_roster.enrol, roster.encode())


@pytest.fixture
def twice(term):
    """An export that has one student in two groups."""
    term.add()
    handins = [
        (["Aa One"], "2020-01-01 10:00:00", {"pred_otter.npy": npy(guess(Y))}),
        (["Aa One", "Bb Two"], "2020-01-02 10:00:00", {"pred_heron.npy": npy(guess(Y, 2))}),
    ]
    term.import_file(gradescope_zip(io.BytesIO(), handins))
    return term


def test_an_email_is_one_person_across_challenges_and_each_sheet_keeps_its_spelling(term):
    enrol(term, "first", "name,email,sid\nAa One,aa@example.edu,7\n")
    enrol(term, "second", 'name,email\n"One, Aa",AA@example.edu\n')
    assert count(term, people) == 1
    assert count(term, identities) == 2
    assert [row["name"] for row in term.grades()] == ["One, Aa"]


def test_a_name_or_a_row_number_makes_no_two_people_one(term):
    enrol(term, "first", "name,id\nAa One,1\nCc Three,\n")
    enrol(term, "second", "name,id\nBb Two,1\nCc Three,\n")
    assert count(term, people) == 4
    enrol(term, "third", "name,id\nAa One,1\n")
    assert count(term, people) == 4


def test_canvas_ids_are_not_taken_for_student_ids(term):
    enrol(term, "first", "name,sid\nstudent0,100\n")
    for slug in ("second", "third"):
        term.add(slug=slug)
        term.import_file(canvas_zip(io.BytesIO(), [(0, False, "pred_a.npy", npy(guess(Y)))]))
    assert count(term, people) == 2


def test_what_a_student_types_makes_no_person(term):
    term.add()
    term.upload("otter", guess(Y), members="aa@example.edu; Bb Two")
    assert count(term, people) == 0
    assert len(term.grades()) == 2


def test_the_database_refuses_a_second_group_for_a_person(twice):
    assert count(twice, people) == 2
    assert count(twice, memberships, disputed=True) == 1
    with pytest.raises(exc.IntegrityError), twice.course.write() as connection:
        connection.execute(update(memberships).values(disputed=False))


@pytest.mark.parametrize(
    ("rule", "arguments"),
    [
        (changes.remove, [["otter"]]),
        (corrections.merge, [["otter"], "heron"]),
        (corrections.merge, [["heron"], "otter"]),
    ],
)
def test_removing_or_merging_a_group_ends_the_dispute(twice, rule, arguments):
    twice.do(rule, *arguments)
    assert count(twice, memberships, disputed=False) == count(twice, memberships) == 2
    assert [row["name"] for row in twice.grades()] == ["Aa One", "Bb Two"]
    assert twice.overview().flags == []


def test_a_person_is_deleted_with_the_last_of_their_groups(twice):
    twice.publish()
    enrol(twice, "second", "name,email\nAa One,AaOne@example.edu\n")
    twice.slug = "lab"
    twice.do(changes.remove, ["heron"])
    assert count(twice, people) == 1
    twice.do(installing.remove, "lab")
    assert count(twice, people) == 1
    twice.slug = "second"
    twice.do(installing.remove, "second")
    assert count(twice, people) == count(twice, identities) == 0
