"""The rules guard themselves, whichever route or command calls them."""

import importlib
import inspect
import pkgutil

import pytest
from sqlalchemy import select

import server
from scoring.refusal import Refusal
from server.course import actors
from server.course.actors import Actor, Channel, Kind, Role
from server.people import person
from server.people.members import IdentityKind
from server.people.person import Identity
from server.publications import publishing
from server.store import tables
from server.teams import challenge_roster
from tests.harness import guess, labels

# These go by the group's key or are open to all. Every other rule is for staff.
FOR_GROUPS = {
    *("submit", "choose", "own_group", "report", "record", "rename_own", "me", "new_own_key"),
    *("invitations.invite", "agree", "decline", "leave"),
}
FOR_A_TA = {
    *("overview", "summary", "group_detail", "group_counts", "grade_sheet", "uploaded_file"),
    *("some_groups", "accounts.listing", "students", "one_person", "suggestions", "name_of"),
    *("reset_key", "link_for", "rename", "hide", "merge", "extend", "moves.move", "drop_from"),
    *("exclude", "restore", "accept", "place"),
}
# These take no actor, because they give the same to everyone or only serve the site itself.
FOR_ANYONE = {
    *("board", "board_to_export", "public_file", "shared_zip", "rest_of_zip", "advice"),
    *("by_token", "by_cookie", "sign_in", "sign_out", "address", "has_history"),
    *("publish_due", "keep_old_values", "unscored.catch_up", "has_a_roster"),
    *("signed_in", "owner_of_link", "by_link", "by_key", "download_access.allows"),
    *("mailed_links.recipient", "mailed_links.issue", "mailed_links.allow_a_retry"),
}


def rules():
    """Every public function below the doors whose first parameter is the course."""
    for module in pkgutil.walk_packages(server.__path__, "server."):
        if module.name.startswith(("server.web", "server.cli")):
            continue
        for name, function in vars(importlib.import_module(module.name)).items():
            is_own = inspect.isfunction(function) and function.__module__ == module.name
            if (
                is_own
                and name[0] != "_"
                and [*inspect.signature(function).parameters][:1] == ["course"]
            ):
                yield function


def is_in(function, names):
    module = function.__module__.rpartition(".")[2]
    return function.__name__ in names or f"{module}.{function.__name__}" in names


def test_every_rule_takes_an_actor():
    without = [rule for rule in rules() if "actor" not in inspect.signature(rule).parameters]
    assert [rule for rule in without if not is_in(rule, FOR_ANYONE)] == []


def test_no_rule_for_instructors_serves_anyone_else(term):
    term.add()
    key = term.upload("otter", guess(labels())).key
    outsiders = [
        actors.visitor(None),
        actors.visitor(key),
        Actor(Kind.PERSON, Channel.PAGE, person_id="p", role=Role.STUDENT),
    ]
    guarded = [rule for rule in rules() if not is_in(rule, FOR_ANYONE | FOR_GROUPS)]
    assert len(guarded) > 30
    for rule in guarded:
        parameters = inspect.signature(rule).parameters.values()
        required = {one.name: "lab" for one in parameters if one.default is one.empty}
        for actor in outsiders:
            with pytest.raises(Refusal, match="Sign in as the instructor"):
                rule(**required | {"course": term.course, "actor": actor})


def test_the_audit_log_has_who_acted_and_the_time_on_the_courses_clock(term):
    term.add()
    term.do(challenge_roster.enrol, b"name,email\nAa One,aa@example.edu\n")
    with term.course.read() as connection:
        found = person.find(connection, Identity(IdentityKind.EMAIL, "aa@example.edu"))
    instructor = Actor(Kind.PERSON, Channel.CONSOLE, person_id=found.id, role=Role.INSTRUCTOR)
    term.wait(100)
    term.do(publishing.publish, actor=instructor)
    query = select(*tables.audit.c["actor", "person_id", "channel", "at"]).order_by("at")
    with term.course.read() as connection:
        first, *_, last = connection.execute(query)
    assert first == ("admin", None, "command", term.now - 100)
    assert last == ("person", found.id, "console", term.now)


def test_a_ta_is_refused_by_every_rule_but_the_chores(term):
    term.add()
    ta = Actor(Kind.PERSON, Channel.CONSOLE, person_id="p", role=Role.TA)
    guarded = [rule for rule in rules() if not is_in(rule, FOR_ANYONE | FOR_GROUPS | FOR_A_TA)]
    assert len(guarded) > 30
    for rule in guarded:
        parameters = inspect.signature(rule).parameters.values()
        required = {one.name: "lab" for one in parameters if one.default is one.empty}
        with pytest.raises(Refusal, match="you are a TA"):
            rule(**required | {"course": term.course, "actor": ta})
