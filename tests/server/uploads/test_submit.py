from datetime import datetime

import pytest

from server.course import actors
from server.groups import enrolment
from server.uploads import corrections
from server.uploads.arrival import MAX_HELD
from server.uploads.incoming import Incoming
from server.uploads.submit import submit
from tests.harness import guess, labels, npy
from tests.server.term import DAY, START

Y = labels()
SECRET = "known to this client alone"


def send(term, seed=0, name="otter", **more):
    return term.upload(name, guess(Y, seed=seed), **more)


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def test_a_lost_first_reply_gets_a_second_key_and_both_work(term):
    term.add()
    first = send(term, secret=SECRET)
    again = send(term, secret=SECRET, address="10.0.0.2")
    assert not again.new and again.key != first.key
    assert {term.own(r.key).codename for r in (first, again)} == {"otter"}


@pytest.mark.parametrize(
    "other",
    [{"secret": None}, {"secret": SECRET.upper()}, {"seed": 1}, {"at": START + 2 * DAY}],
)
def test_no_key_goes_to_another_secret_file_or_time(term, other):
    term.add()
    send(term, secret=SECRET)
    assert send(term, **{"secret": SECRET} | other).code == "codename_taken"


def test_no_key_is_recovered_once_the_first_was_used_or_reset(term):
    term.add()
    send(term, seed=1, key=send(term, secret=SECRET).key)
    assert send(term, seed=1, secret=SECRET).code == "codename_taken"
    send(term, name="heron", secret=SECRET)
    term.do(enrolment.reset_key, "heron")
    assert send(term, name="heron", secret=SECRET).code == "codename_taken"


def test_a_held_upload_counts_with_its_own_time_once_accepted(term):
    term.add(deadline="2020-02-09T21:00:00Z")
    key = send(term, at=moment("2020-02-09T20:00:00Z")).key
    refusal = send(term, seed=1, at=moment("2020-02-09T20:59:59Z"))
    assert refusal.code == "codename_taken" and "held" in refusal.message
    assert len(term.own(key).submissions) == 1
    [held] = term.overview().held
    term.do(corrections.accept, held.id)
    latest = term.own(key).submissions[0]
    assert (latest.id, latest.counts, latest.late) == (held.id, True, False)


def test_a_stranger_cannot_push_out_a_held_upload(term):
    term.add()
    send(term)
    send(term, seed=1)
    for seed in range(2, 12):
        send(term, seed=seed, address="10.6.6.6")
    held = term.overview().held
    assert len(held) == MAX_HELD and held[0].address == "10.0.0.1"


def test_the_deadline_is_exact_and_a_late_upload_displaces_nothing(term):
    term.add(deadline="2020-07-01T21:00:00", timezone="America/Los_Angeles")
    deadline = moment("2020-07-02T04:00:00Z")
    first = send(term, at=deadline)
    late = send(term, seed=1, at=deadline + 0.001, key=first.key)
    assert (first.late, late.late) == (False, True)
    assert term.overview().groups[0].counted.id == first.id
    term.do(corrections.extend, ["otter"], "2020-07-01T21:01")
    assert term.overview().groups[0].counted.id == late.id
    term.do(corrections.extend, ["otter"], None)
    assert term.overview().groups[0].counted.id == first.id


def test_arrival_time_not_commit_order_decides_which_is_latest(term):
    term.add()
    later = send(term, at=START)
    earlier = send(term, seed=1, at=START - 1, key=later.key)
    assert "later upload" in earlier.message
    assert term.overview().groups[0].counted.id == later.id


def test_the_day_is_the_challenges_own_even_when_it_has_25_hours(term):
    term.add(uploads_per_day=1, timezone="America/New_York")
    key = send(term, at=moment("2020-11-01T00:00:00-04:00")).key
    refusal = send(term, seed=1, at=moment("2020-11-01T23:59:00-05:00"), key=key)
    assert (refusal.code, refusal.retry_after) == ("daily_limit", 60)
    assert send(term, seed=1, at=moment("2020-11-02T00:00:00-05:00"), key=key).new


def test_an_upload_that_races_a_correction_is_scored_by_the_new_labels(term):
    term.add()
    stale = term.challenge
    term.add(y=1 - Y)
    incoming = Incoming(npy(guess(Y)), "pred_otter.npy", term.now)
    submit(term.course, actors.visitor(None), stale, incoming)
    assert term.overview().groups[0].counted.score > 1


def test_a_full_challenge_stores_nothing_and_claims_nothing(term):
    term.add(max_groups=2, storage_gb=5000 / 1e9)
    key = send(term).key
    assert send(term, seed=1, key=key).code == "challenge_full"
    assert send(term, name="heron").code == "challenge_full"
    term.add(max_groups=1)
    assert send(term, name="heron").code == "challenge_full"
    assert [group.uploads for group in term.overview().groups] == [1]


def test_a_join_code_is_asked_once(term):
    term.add(join_code="barn owl")
    assert send(term).code == send(term, join_code="wild cat").code == "join_code_required"
    assert send(term, seed=1, key=send(term, join_code="barn owl").key).new
