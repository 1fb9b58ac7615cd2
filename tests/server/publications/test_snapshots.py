import pytest
from sqlalchemy import select

from server.groups import changes, enrolment
from server.publications import snapshots
from server.store.tables import people, published_members
from server.uploads import corrections
from tests.harness import guess, labels

Y = labels()
ROSTER = b"name,email,group\nAa,aa@example.edu,1\nBb,bb@example.edu,2\nCc,cc@example.edu,3\n"


def recorded(term):
    """Each counted upload's codename, and each person's group, in the latest publication."""
    challenge = term.challenge
    query = select(people.c.name, published_members.c.group_id).join(published_members)
    with term.course.read() as connection:
        counted = snapshots.counted_in(connection, challenge, challenge.publications[-1])
        members = dict(connection.execute(query).all())
    return {upload_id: one.codename for upload_id, one in counted.items()}, members


def test_a_publication_keeps_what_counted_and_who_was_in_which_group(term):
    term.add()
    keys = [row["key"] for row in term.do(enrolment.enrol_roster, ROSTER)]
    otter = term.upload("otter", guess(Y), keys[0])
    heron = term.upload("heron", guess(Y, 2), keys[1])
    groups = {group.members[0].name: group.id for group in term.overview().groups}
    term.publish()
    then = recorded(term)
    assert then == ({otter.id: "otter", heron.id: "heron"}, groups)

    term.upload("otter", guess(Y, 3), keys[0])
    term.do(corrections.merge, ["heron"], "otter")
    term.do(changes.rename, "otter", "lynx")
    assert recorded(term) == then


@pytest.mark.parametrize(
    ("rule", "arguments"),
    [(changes.remove, [["heron"]]), (corrections.merge, [["heron"], "otter"])],
)
def test_a_group_that_goes_while_the_board_is_judged_is_not_published(
    term, monkeypatch, rule, arguments
):
    term.add()
    term.upload("otter", guess(Y))
    term.upload("heron", guess(Y, 2))
    judge = snapshots.judge

    def judge_while_it_goes(*given):
        monkeypatch.setattr(snapshots, "judge", judge)
        term.do(rule, *arguments)
        return judge(*given)

    monkeypatch.setattr(snapshots, "judge", judge_while_it_goes)
    assert [entry.codename for entry in term.publish(final=True).entries] == ["otter"]
