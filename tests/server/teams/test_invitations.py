import pytest

from server.course import actors
from server.groups import changes
from server.people import accounts
from server.teams import challenge_roster, invitations
from tests.harness import guess, labels
from tests.server.teams.test_course_roster import graded, teams
from tests.server.term import DAY, START, iso, refused

Y = labels()
RULES = {
    "feedback": "live",
    "enrolment": "roster",
    "team_size": 3,
    "deadline": iso(START + 9 * DAY),
}


class Student:
    def __init__(self, term, name, key):
        self.term = term
        self.email = f"{name}@example.edu"
        self.key = key
        self.sent = 0

    def do(self, rule, *arguments):
        return self.term.do(rule, *arguments, actor=actors.visitor(self.key))

    @property
    def invitations(self):
        with self.term.course.read() as connection:
            me = accounts.whoever_asks(connection, actors.visitor(self.key), self.term.now)
            return invitations.visible_to(connection, self.term.challenge, me)

    def invite(self, other):
        return self.do(invitations.invite, other.email)

    def agree(self):
        return self.do(invitations.agree, self.invitations[-1].id)

    def upload(self, times=1):
        for _ in range(times):
            self.sent += 1
            receipt = self.term.upload(
                "{codename}", guess(Y, seed=self.sent * ord(self.email[0])), self.key
            )
        return receipt

    @property
    def left(self):
        return self.term.own(self.key).uploads_left


@pytest.fixture
def students(term):
    term.add(**RULES)
    keys = term.enrol(a="Red", b="", c="Red", d="")
    return [Student(term, name, key) for name, key in keys.items()]


def test_a_team_needs_every_members_consent(term, students):
    a, b, c, d = students
    a.upload()
    a.invite(b)
    assert teams(term) == ["a"] and b.invitations[0].others == ["a"]
    assert refused(c.do, invitations.agree, a.invitations[0].id).code == "not_found"
    assert "when everyone has" in a.agree()
    assert "one team now" in b.agree()
    c.invite(a)
    assert b.invitations == []
    a.agree()
    assert teams(term) == ["ab"] and b.invitations[0].waits_for_me
    b.agree()
    assert teams(term) == ["abc"] and len(term.own(c.key).submissions) == 1
    assert "full" in refused(a.invite, d).message
    d.invite(a)
    assert "at most 3" in refused(a.agree).message
    assert term.audit_log()[0].who == "b b@example.edu"


def test_an_invitation_says_nothing_of_who_is_enrolled(students):
    a, b, *_ = students
    replies = [a.do(invitations.invite, email) for email in (b.email, "x@example.edu")]
    assert replies[0].replace("b@", "x@") == replies[1]
    assert [one.others for one in a.invitations] == [[b.email], ["x@example.edu"]]
    a.invite(b)
    assert len(b.invitations) == 1
    b.do(invitations.decline, b.invitations[0].id)
    assert len(a.invitations) == 1


def test_consent_ends_when_a_team_changes(term, students):
    a, b, c, _ = students
    a.invite(b)
    a.invite(c)
    c.agree()
    assert b.invitations == [] and teams(term) == ["ac"]


def test_who_leaves_loses_access_and_gains_no_upload(term, students):
    a, b, *_ = students
    a.invite(b)
    b.agree()
    codename = a.upload(2).codename
    b.do(invitations.leave)
    assert (a.left, b.left, term.own(b.key).submissions) == (2, 1, [])
    assert graded(term)["a"] == codename and graded(term)["b"] is None
    assert "in no team" in refused(b.do, invitations.leave).message


def test_leaving_ends_the_shared_keys_too(term):
    term.add(**RULES | {"enrolment": "invite"})
    key = term.enrol(a="", b="")["a"]
    roster = b"email,group\na@example.edu,1\nb@example.edu,1\n"
    shared = term.do(challenge_roster.enrol, roster).rows[0]["key"]
    Student(term, "a", key).do(invitations.leave)
    assert refused(term.own, shared).code == "wrong_key"


def test_working_apart_first_gains_a_team_no_uploads(term, students):
    a, b, *_ = students
    a.upload(5)
    b.upload(3)
    a.invite(b)
    assert "you can join in 1 day" in refused(b.agree).message
    term.wait(DAY)
    b.agree()
    assert (a.left, len(term.board().entries)) == (2, 1)


def test_teams_are_fixed_at_the_deadline_or_by_the_instructor(term, students):
    a, b, c, _ = students
    a.invite(b)
    b.agree()
    a.invite(c)
    term.wait(10 * DAY)
    assert refused(c.agree).code == refused(b.do, invitations.leave).code == "not_open"
    term.add(**RULES | {"slug": "fixed", "team_size": None})
    assert refused(a.invite, b).code == "not_allowed" and teams(term) == ["ac"]


def test_changing_teams_without_end_is_stopped(students):
    a, b, *_ = students
    for _ in range(invitations.MAX_CHANGES // 2):
        a.invite(b)
        b.agree()
        b.do(invitations.leave)
    a.invite(b)
    assert refused(b.agree).code == "throttled"


def test_a_round_keeps_the_teams_that_it_was_published_with(term, students):
    a, b, c, _ = students
    a.invite(b)
    b.agree()
    a.upload()
    c.upload()
    term.publish(final=False)
    before = graded(term, number=1)
    b.do(invitations.leave)
    b.invite(c)
    c.agree()
    assert graded(term, number=1) == before and before["a"] == before["b"] != before["c"]


def test_a_group_renames_itself_until_it_is_published(term, students):
    a, b, *_ = students
    a.do(changes.rename_own, "otter")
    assert a.upload().codename == "otter"
    assert refused(b.do, changes.rename_own, "Otter").code == "codename_taken"
    a.do(changes.rename_own, "heron")
    assert term.publish(final=False).entries[0].codename == "heron"
    assert refused(a.do, changes.rename_own, "lynx").code == "not_allowed"
    term.add(slug="open")
    stranger = actors.visitor(term.upload("otter", guess(Y)).key)
    assert refused(term.do, changes.rename_own, "x", actor=stranger).code == "not_allowed"


def test_a_dropped_students_invitation_ends_and_their_team_waits_for_them(term, students):
    a, b, c, d = students
    a.invite(b)
    c.invite(d)
    d.agree()
    term.roster("b,b@example.edu,-", "d,d@example.edu,-", drop_missing=True)
    assert b.invitations == [] and teams(term) == ["d"]
    term.enrol(c="Red")
    assert teams(term) == ["cd"]
