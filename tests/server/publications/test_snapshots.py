import pytest
from sqlalchemy import select

from server.groups import changes, enrolment
from server.publications import snapshots
from server.store.tables import people, published_members
from server.teams import challenge_roster
from server.uploads import corrections
from tests.harness import guess, labels
from tests.server.term import HOUR, iso, ranks

Y = labels()
ROSTER = b"name,email,group\nAa,aa@example.edu,1\nBb,bb@example.edu,2\nCc,cc@example.edu,3\n"


def recorded(term):
    """Each counted upload's codename, and each person's group, in the latest publication."""
    challenge = term.challenge
    query = select(people.c.name, published_members.c.group_id).join(published_members)
    with term.course.read() as connection:
        rows = snapshots.by_present_group(connection, challenge, challenge.publications[-1])
        members = dict(connection.execute(query).all())
    return {one.upload_id: one.codename for own in rows.values() for one in own}, members


def test_a_publication_keeps_what_counted_and_who_was_in_which_group(term):
    term.add()
    keys = [row["key"] for row in term.do(challenge_roster.enrol, ROSTER).rows]
    otter = term.upload("otter", guess(Y), keys[0])
    heron = term.upload("heron", guess(Y, 2), keys[1])
    groups = {group.members[0].name: group.id for group in term.overview().groups}
    term.publish(final=False)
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

    def judge_while_it_goes(*given, **options):
        monkeypatch.setattr(snapshots, "judge", judge)
        term.do(rule, *arguments)
        return judge(*given, **options)

    monkeypatch.setattr(snapshots, "judge", judge_while_it_goes)
    assert [entry.codename for entry in term.publish(final=True).entries] == ["otter"]


def test_the_latest_upload_counts_not_the_best(term):
    term.add()
    key = term.upload("otter", guess(Y, 3)).key
    term.upload("otter", guess(Y, 0), key)
    term.upload("heron", guess(Y, 1))
    assert ranks(term.preview()) == [(1, "heron"), (2, "otter")]


def test_equal_scores_share_a_rank_and_a_later_one_never_displaces_the_earlier(term):
    term.add()
    for name, skill in [("zebra", 1), ("top", 2), ("ant", 1 + 1e-9), ("last", 0)]:
        term.upload(name, guess(Y, skill))
    term.publish()
    board = term.board()
    assert ranks(board) == [(1, "top"), (2, "zebra"), (2, "ant"), (4, "last")]
    plausible = [(entry.rank_low, entry.rank_high) for entry in board.entries]
    assert plausible == [(1, 1), (2, 3), (2, 3), (4, 4)]


def test_a_group_with_no_score_is_never_ranked(term):
    term.add(deadline=iso(term.now - HOUR))
    term.do(enrolment.invite, 1)
    assert term.upload("tardy", guess(Y, 3)).late
    term.publish()
    assert (term.board().entries, term.board().final) == ((), True)
