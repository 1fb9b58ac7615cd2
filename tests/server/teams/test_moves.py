from sqlalchemy import select

from server.course.actors import COMMAND
from server.store.tables import metadata
from server.teams import moves
from server.uploads import corrections
from tests.harness import guess, labels
from tests.server.teams.test_course_roster import LIVE, graded, teams
from tests.server.term import refused

Y = labels()


def test_merged_groups_have_spent_what_both_have(term):
    term.add(feedback="live", enrolment="open")
    for name, count in (("otter", 3), ("heron", 4)):
        key = None
        for seed in range(count):
            key = term.upload(name, guess(Y, seed=seed), key).key or key
    term.do(corrections.merge, ["heron"], "otter")
    assert term.own(key).uploads_left == 0


def test_who_works_alone_brings_their_uploads_and_who_has_a_team_does_not(term):
    term.add(**LIVE)
    keys = term.enrol(a="", b="Red", c="Red", d="Blue")
    term.upload("otter", guess(Y), keys["a"])
    term.upload("heron", guess(Y, 2), keys["b"])
    term.do(moves.move, "a@example.edu", "d@example.edu")
    term.do(moves.move, "b@example.edu", "otter")
    assert graded(term) == {"a": "otter", "b": "otter", "d": "otter", "c": "heron"}
    assert len(term.own(keys["b"]).submissions) == 1
    term.do(moves.move, "b@example.edu", None)
    assert teams(term) == ["ad", "b", "c"]


def test_a_mistaken_move_into_an_anonymous_group_can_be_undone(term):
    term.add()
    keys = term.enrol(a="", b="")
    term.upload("otter", guess(Y))
    term.upload("heron", guess(Y, 2), keys["b"])
    term.do(moves.move, "a@example.edu", "otter")
    term.do(moves.move, "a@example.edu", "heron")
    assert len(term.publish().entries) == 2 and graded(term)["a"] == "heron"


def test_deleting_a_person_leaves_nothing_that_names_them(term):
    term.add(slug="solo", team_size=1)
    term.add()
    keys = term.enrol(zelda="Red", b="Red")
    for term.slug in ("solo", "lab"):
        term.upload("otter", guess(Y), keys["zelda"])
        term.do(corrections.exclude, term.overview().groups[0].counted.id)
        term.upload("otter", guess(Y, 2), keys["zelda"])
        term.publish()
    term.do(moves.move, "zelda@example.edu", "otter")
    moves.delete_person(term.course, COMMAND, "zelda@example.edu")
    with term.course.read() as connection:
        stored = [connection.execute(select(table)).all() for table in metadata.sorted_tables]
    assert "zelda" not in repr(stored).lower()
    assert graded(term, "rank", 1) == {"b": 1}
    assert refused(term.own, keys["zelda"]).code == "wrong_key"
    term.slug = "solo"
    assert term.overview().groups == [] and term.overview().stored_bytes == 0


def test_deleting_a_person_keeps_a_former_teammates_published_grade(term):
    term.add(**LIVE)
    term.upload("otter", guess(Y), term.enrol(a="Red", b="Red")["a"])
    term.upload("lynx", guess(Y), members="b, b@example.edu")
    term.publish(final=True)
    term.do(moves.move, "a@example.edu", None)
    moves.delete_person(term.course, COMMAND, "b@example.edu")
    assert graded(term, "rank", 1)["a"] == 1 and term.overview().waiting == []
