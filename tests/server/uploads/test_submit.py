import time
from datetime import datetime

import pytest

from scoring.refusal import Refusal
from server.authoring import installing as challenges
from server.challenges.folders import Folder
from server.challenges.rules import check
from server.uploads import corrections as groups
from server.uploads.incoming import Upload
from server.uploads.submit import MAX_HELD, submit
from server.views import public as visible
from server.views import staff as overview
from tests.harness import guess, labels, npy

Y = labels()
NOW = time.time()


def add(course, y=Y, rescore=False, **rules):
    rules = check({"slug": "lab", "title": "Lab", "metric": "log_loss", **rules})
    challenges.add(course, Folder(rules, {"y_test.npy": npy(y)}), rescore)


def send(course, seed=0, name="otter", at=None, address="10.0.0.1", challenge=None, **more):
    upload = Upload(
        npy(guess(Y, seed=seed)), f"pred_{name}.npy", at or time.time(), address, **more
    )
    try:
        return submit(course, challenge or course.current("lab"), upload).result()
    except Refusal as refusal:
        return refusal


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def test_a_lost_first_reply_gets_a_second_key_and_both_work(course):
    add(course)
    first, again = send(course), send(course)
    assert not again.new and again.key != first.key
    assert {visible.own_group(course, "lab", r.key).codename for r in (first, again)} == {"otter"}


@pytest.mark.parametrize("other", [{"address": "10.0.0.2"}, {"seed": 1}, {"at": NOW + 7200}])
def test_no_key_goes_to_another_address_file_or_time(course, other):
    add(course)
    send(course)
    assert send(course, **other).code == "codename_taken"


def test_no_key_is_recovered_once_the_first_was_used_or_reset(course):
    add(course)
    send(course, seed=1, key=send(course).key)
    assert send(course, seed=1).code == "codename_taken"
    send(course, name="heron")
    groups.reset_key(course, "lab", "heron")
    assert send(course, name="heron").code == "codename_taken"


def test_a_held_upload_counts_with_its_own_time_once_accepted(course):
    add(course, deadline="2020-02-09T21:00:00Z")
    key = send(course, at=moment("2020-02-09T20:00:00Z")).key
    refusal = send(course, seed=1, at=moment("2020-02-09T20:59:59Z"))
    assert refusal.code == "codename_taken" and "held" in refusal.message
    assert len(visible.own_group(course, "lab", key).submissions) == 1
    [held] = overview.overview(course, "lab").held
    groups.accept(course, "lab", held.id)
    latest = visible.own_group(course, "lab", key).submissions[0]
    assert (latest.id, latest.counts, latest.late) == (held.id, True, False)


def test_a_stranger_cannot_push_out_a_held_upload(course):
    add(course)
    send(course)
    send(course, seed=1)
    for seed in range(2, 12):
        send(course, seed=seed, address="10.6.6.6")
    held = overview.overview(course, "lab").held
    assert len(held) == MAX_HELD and held[0].address == "10.0.0.1"


def test_the_deadline_is_exact_and_a_late_upload_displaces_nothing(course):
    add(course, deadline="2020-07-01T21:00:00", timezone="America/Los_Angeles")
    deadline = moment("2020-07-02T04:00:00Z")
    first = send(course, at=deadline)
    late = send(course, seed=1, at=deadline + 0.001, key=first.key)
    assert (first.late, late.late) == (False, True)
    assert overview.overview(course, "lab").groups[0].counted.id == first.id
    groups.extend(course, "lab", ["otter"], "2020-07-01T21:01")
    assert overview.overview(course, "lab").groups[0].counted.id == late.id
    groups.extend(course, "lab", ["otter"], None)
    assert overview.overview(course, "lab").groups[0].counted.id == first.id


def test_arrival_time_not_commit_order_decides_which_is_latest(course):
    add(course)
    later = send(course, at=NOW)
    earlier = send(course, seed=1, at=NOW - 1, key=later.key)
    assert "later upload" in earlier.message
    assert overview.overview(course, "lab").groups[0].counted.id == later.id


def test_the_day_is_the_challenges_own_even_when_it_has_25_hours(course):
    add(course, uploads_per_day=1, timezone="America/New_York")
    key = send(course, at=moment("2020-11-01T00:00:00-04:00")).key
    refusal = send(course, seed=1, at=moment("2020-11-01T23:59:00-05:00"), key=key)
    assert (refusal.code, refusal.retry_after) == ("daily_limit", 60)
    assert send(course, seed=1, at=moment("2020-11-02T00:00:00-05:00"), key=key).new


def test_an_upload_that_races_a_correction_is_scored_by_the_new_labels(course):
    add(course)
    stale = course.current("lab")
    add(course, y=1 - Y)
    send(course, challenge=stale)
    assert overview.overview(course, "lab").groups[0].counted.score > 1


def test_a_full_challenge_stores_nothing_and_claims_nothing(course):
    add(course, max_groups=2, storage_gb=5000 / 1e9)
    key = send(course).key
    assert send(course, seed=1, key=key).code == "challenge_full"
    assert send(course, name="heron").code == "challenge_full"
    add(course, max_groups=1)
    assert send(course, name="heron").code == "challenge_full"
    assert [group.uploads for group in overview.overview(course, "lab").groups] == [1]


def test_a_join_code_is_asked_once(course):
    add(course, join_code="owl")
    assert send(course).code == send(course, join_code="cat").code == "join_code_required"
    assert send(course, seed=1, key=send(course, join_code="owl").key).new
