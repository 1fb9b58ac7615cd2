import io

import pytest

from server.authoring import installing
from server.challenges.challenge import State
from server.course import actors
from server.groups import changes
from server.publications import publishing, snapshots
from server.publications.rounds import GRACE_SECONDS
from server.uploads import corrections
from tests.harness import guess, labels, npy
from tests.server.term import DAY, HOUR, canvas_zip, iso, ranks, refused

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

    def withdraw():
        term.do(publishing.withdraw)

    finish = term.publish
    assert states(term, restore, term.reopen, finish, archive, archive, restore, withdraw) == [
        State.OPEN,
        State.OPEN,
        State.FINISHED,
        State.ARCHIVED,
        State.ARCHIVED,
        State.FINISHED,
        State.CLOSED,
    ]
    assert states(term, archive, finish, withdraw, restore, finish, term.reopen) == [
        State.ARCHIVED_CLOSED,
        State.ARCHIVED,
        State.ARCHIVED_CLOSED,
        State.CLOSED,
        State.FINISHED,
        State.OPEN,
    ]
    assert states(term, archive, finish, term.reopen, restore) == [
        State.ARCHIVED_UNFINISHED,
        State.ARCHIVED,
        State.ARCHIVED_UNFINISHED,
        State.OPEN,
    ]
    assert term.challenge.closed_at is None


@pytest.mark.parametrize("final", [True, False])
@pytest.mark.parametrize("step", ["judge", "store"])
def test_a_publication_that_fails_halfway_leaves_nothing(term, monkeypatch, step, final):
    term.add()
    key = term.upload("otter", guess(Y)).key
    before = term.about(), term.audit_log(), term.grades()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(snapshots, step, lambda *_, **__: 1 / 0)
        term.publish(final=final)
    assert (term.about(), term.audit_log(), term.grades()) == before
    assert not term.upload("otter", guess(Y, 2), key).late
    assert term.publish().scored_on == "all"


def while_judging(monkeypatch, action):
    judge = snapshots.judge

    def judge_once_it_is_done(*given, **options):
        monkeypatch.setattr(snapshots, "judge", judge)
        action()
        return judge(*given, **options)

    monkeypatch.setattr(snapshots, "judge", judge_once_it_is_done)


def test_an_upload_that_is_told_it_counts_during_a_slow_final_is_on_it(term, monkeypatch):
    term.add()
    term.upload("otter", guess(Y))
    receipts = []
    while_judging(monkeypatch, lambda: receipts.append(term.upload("heron", guess(Y, 2))))
    began = term.now
    assert ranks(term.publish()) == [(1, "heron"), (2, "otter")]
    assert not receipts[0].late
    assert term.now >= began + publishing.FIRST_PAUSE_SECONDS  # It had to wait for its answer.


def test_an_extension_given_during_a_final_keeps_the_group_off_it(term, monkeypatch):
    term.add()
    term.upload("otter", guess(Y))
    while_judging(monkeypatch, lambda: term.do(corrections.extend, ["otter"], iso(term.now + DAY)))
    assert term.publish().entries == ()


def test_a_choice_cannot_hold_off_a_final(term, monkeypatch):
    term.add(feedback="live", enrolment="open")
    first = term.upload("otter", guess(Y, 0.2))
    term.upload("otter", guess(Y, 2), first.key)
    group = actors.visitor(first.key)
    while_judging(
        monkeypatch, lambda: refused(term.do, corrections.choose, [first.id], actor=group)
    )
    assert term.publish().entries[0].score < 0.3


@pytest.mark.parametrize("final", [True, False])
def test_a_group_that_is_renamed_during_a_publication_has_its_new_name(term, monkeypatch, final):
    term.add()
    term.upload("JaneDoe", guess(Y))
    while_judging(monkeypatch, lambda: term.do(changes.rename, "JaneDoe", "otter"))
    assert ranks(term.publish(final=final)) == [(1, "otter")]


def test_a_round_that_is_tried_again_past_the_deadline_is_still_a_round(term, monkeypatch):
    term.add(deadline=iso(term.now + 2))
    while_judging(monkeypatch, lambda: (term.edit(title="Another"), term.wait(5)))
    assert not term.publish().final


def test_a_publication_gives_up_on_a_challenge_that_keeps_changing(term, monkeypatch):
    term.add()
    judge = snapshots.judge
    monkeypatch.setattr(
        snapshots, "judge", lambda *given, **options: term.edit() and judge(*given, **options)
    )
    assert "kept changing" in refused(term.publish).message
    assert term.challenge.state is State.OPEN


def test_an_upload_is_late_by_its_time_and_not_by_when_it_is_stored(term):
    term.add(deadline=iso(term.now + DAY))
    term.wait(10)
    term.publish(final=True)
    assert not term.upload("before", guess(Y), at=term.now - 1).late
    assert term.upload("after", guess(Y), at=term.now + 1).late


@pytest.mark.parametrize("feedback", ["sealed", "ladder"])
@pytest.mark.parametrize("withdrawn", [False, True])
def test_nothing_but_reopening_lets_an_upload_count_after_the_final(term, feedback, withdrawn):
    term.add(feedback=feedback, enrolment="open", deadline=iso(term.now + HOUR))
    first = term.upload("otter", guess(Y, 0.2))
    term.wait(2 * HOUR)
    term.publish()
    if withdrawn:
        assert "stays closed" in term.do(publishing.withdraw)
    informed = term.upload("otter", guess(Y, 5), first.key)
    term.wait(DAY)

    def counted():
        return term.overview().groups[0].counted.id

    refusal = refused(term.edit, deadline=iso(term.now + DAY))
    assert all(way in refusal.message for way in ("new slug", "new labels", "reopen lab"))
    for deadline in (None, iso(term.now - HOUR)):
        term.edit(deadline=deadline)
        assert counted() == first.id
    assert "--reuse-rows" in refused(term.do, publishing.reopen, reuse_rows=False).message
    assert "late until you move" in term.reopen()
    assert counted() == informed.id
    assert "nothing to reopen" in term.reopen()
    assert term.audit_log()[0].action.startswith("Reopened lab")


@pytest.mark.parametrize("decision", ["extend", "reopen"])
def test_a_file_with_no_time_that_is_new_since_the_final_needs_a_decision(term, decision):
    term.add()
    handins = [(1, False, "pred_otter.npy", npy(guess(Y, 0.2)))]
    term.import_file(canvas_zip(io.BytesIO(), handins))
    final = term.publish()
    term.wait(HOUR)
    handins.append((1, False, "pred_otter-1.npy", npy(guess(Y, 5))))
    lines = term.import_file(canvas_zip(io.BytesIO(), handins)).lines
    assert [line.outcome for line in lines] == ["unchanged", "late"]
    assert "new since the final" in lines[1].detail
    assert term.publish().entries == final.entries
    if decision == "extend":
        term.do(corrections.extend, ["otter"], iso(term.now - 1))
    else:
        term.reopen()
    term.publish()
    term.edit(deadline=iso(term.now - 1))  # This has every upload decided again.
    assert term.preview().entries[0].score < final.entries[0].score


def test_a_late_upload_is_told_how_the_challenge_can_go_on(term):
    term.add()
    term.publish()
    message = term.upload("otter", guess(Y)).message
    assert "labboard reopen lab --reuse-rows" in message and "fresh lab" in message


def test_with_all_rows_public_a_withdrawal_or_a_new_deadline_reopens(term):
    term.add(public_fraction=1)
    term.publish(final=True)
    term.do(publishing.withdraw)
    assert term.challenge.state is State.OPEN
    term.publish(final=True)
    assert "open again" in term.edit(deadline=iso(term.now + DAY))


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
    term.reopen()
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
    term.reopen()
    assert publications_after(DAY) == 0
    term.edit(deadline=iso(term.now + HOUR))
    assert publications_after(2 * HOUR) == 1


@pytest.mark.parametrize(("reopened_after", "published_again"), [(0, True), (2 * HOUR, False)])
def test_an_early_final_comes_back_after_reopening_only_if_the_deadline_is_still_ahead(
    term, reopened_after, published_again
):
    term.add(deadline=iso(term.now + HOUR), publish_at_deadline=True)
    term.publish(final=True)
    term.wait(reopened_after)
    term.reopen()
    term.wait(DAY)
    publishing.publish_due(term.course)
    assert term.challenge.finished == published_again


def test_a_challenge_that_takes_a_deleted_ones_slug_is_another_challenge(term):
    term.add()
    old = term.challenge
    term.do(installing.remove, "lab")
    term.add()
    assert term.challenge.id != old.id
