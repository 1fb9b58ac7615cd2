import pytest

from server.authoring import installing
from server.challenges.challenge import State
from server.publications import publishing, snapshots
from server.publications.publishing import GRACE_SECONDS
from tests.harness import guess, labels
from tests.server.term import DAY, HOUR, iso

Y = labels()


def states(term, *steps):
    seen = []
    for step in steps:
        step()
        seen.append(term.challenge.state)
    return seen


def test_each_state_is_reached_and_left_by_its_transitions(term):
    term.add()

    def archive():
        term.do(installing.archive, archived=True)

    def restore():
        term.do(installing.archive, archived=False)

    def finish():
        term.publish(final=True)

    def withdraw():
        term.do(publishing.withdraw)

    assert states(term, term.publish, restore, finish, archive, archive, restore, withdraw) == [
        State.OPEN,
        State.OPEN,
        State.FINISHED,
        State.ARCHIVED,
        State.ARCHIVED,
        State.FINISHED,
        State.OPEN,
    ]
    assert states(term, archive, finish, withdraw, restore) == [
        State.ARCHIVED_UNFINISHED,
        State.ARCHIVED,
        State.ARCHIVED_UNFINISHED,
        State.OPEN,
    ]
    assert term.challenge.closed_at is None


def test_a_final_publication_that_was_stopped_is_completed_by_the_next(term, monkeypatch):
    term.add()
    key = term.upload("otter", guess(Y)).key
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(snapshots, "judge", lambda *_: 1 / 0)
        term.publish(final=True)
    assert term.challenge.state is State.CLOSING
    assert term.upload("otter", guess(Y, 2), key).late
    assert term.publish().final
    assert term.challenge.state is State.FINISHED


def test_the_final_publications_share_the_last_round_until_it_is_reopened(term):
    deadline = term.now + DAY
    term.add(deadline=iso(deadline))
    term.wait(HOUR)
    term.publish()
    interim = term.now
    term.wait(2 * DAY)
    term.publish()
    term.publish()

    def rounds():
        return [(one.round.deadline, one.round.final) for one in term.challenge.publications]

    assert rounds() == [(interim, False), (deadline, True), (deadline, True)]
    assert len(term.challenge.rounds) == 2
    term.edit(deadline=iso(term.now + DAY))
    assert rounds() == [(interim, False), (deadline, False), (deadline, False)]


def test_a_deadline_is_published_once_a_minute_after_it_and_a_withdrawal_holds(term):
    term.add(deadline=iso(term.now + HOUR), publish_at_deadline=True)

    def publications_after(seconds):
        term.wait(seconds)
        publishing.publish_due(term.course)
        return len(term.challenge.publications)

    assert publications_after(HOUR + GRACE_SECONDS) == 0
    assert publications_after(1) == 1
    assert publications_after(DAY) == 1
    term.do(publishing.withdraw)
    assert publications_after(DAY) == 0
    term.edit(deadline=iso(term.now + HOUR))
    assert publications_after(2 * HOUR) == 1


@pytest.mark.parametrize(("withdrawn_after", "published_again"), [(0, True), (2 * HOUR, False)])
def test_an_early_final_that_is_withdrawn_comes_back_only_if_the_deadline_is_still_ahead(
    term, withdrawn_after, published_again
):
    term.add(deadline=iso(term.now + HOUR), publish_at_deadline=True)
    term.publish(final=True)
    term.wait(withdrawn_after)
    term.do(publishing.withdraw)
    term.wait(DAY)
    publishing.publish_due(term.course)
    assert term.challenge.finished == published_again


def test_a_challenge_that_takes_a_deleted_ones_slug_is_another_challenge(term):
    term.add()
    old = term.challenge
    term.do(installing.remove, "lab")
    term.add()
    assert term.challenge.id != old.id
