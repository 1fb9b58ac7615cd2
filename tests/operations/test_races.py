"""Two server processes on one database, with requests let go at the same moment."""

import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial

import pytest

from server.publications.rounds import GRACE_SECONDS
from server.store import tables
from tests.harness import Site, eventually, from_now, guess, labels, npy
from tests.operations.rush import ROOMY, Rush, Y, check_stored, client, database_of, send, together

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pair(tmp_path_factory, new_database):
    """They also race to create and migrate the database."""
    folder, url = tmp_path_factory.mktemp("pair"), new_database()
    with Site(folder, url, throttle=0) as one, Site(folder, url, throttle=0) as other:
        yield together([one.start, other.start])
        assert "Traceback" not in one.log + other.log


def create(pair, **rules):
    slug = pair[0].create(Y, **rules)
    eventually(lambda: pair[1].http.get(f"/api/challenges/{slug}").is_success)
    return slug


def race(pair, slug, codenames, key=None, first_seed=0):
    with ExitStack() as stack:
        clients = [stack.enter_context(client(pair[i % 2].url)) for i in range(len(codenames))]
        return together(
            [
                partial(send, http, slug, codename, seed, key)
                for seed, (http, codename) in enumerate(
                    zip(clients, codenames, strict=True), first_seed
                )
            ]
        )


def statuses(replies):
    return Counter(reply.status_code for reply in replies)


def check_board(site, slug, rush):
    """The final board has each group's last upload that was told it was on time, and no other."""
    assert not rush.failures
    assert {receipt["late"] for receipt in rush.receipts.values()} == {False, True}
    counted = {r["codename"]: r["id"] for _, r in sorted(rush.receipts.items()) if not r["late"]}
    with database_of(site) as database, database.read() as connection:
        published = tables.published_uploads
        query = published.select().where(published.c.challenge_id == tables.challenges.c.id)
        rows = connection.execute(query.where(tables.challenges.c.slug == slug)).all()
    eventually(lambda: site.get(slug, "leaderboard")["final"])
    assert sorted((row.codename, row.upload_id) for row in rows) == sorted(counted.items())
    assert {entry["codename"] for entry in site.get(slug, "leaderboard")["entries"]} == set(counted)


def test_one_of_many_claims_gets_the_codename(pair):
    slug = create(pair)
    for turn in range(5):
        replies = race(pair, slug, [f"otter{turn}", f"OTTER{turn}", f"Otter{turn}"] * 4)
        assert statuses(replies) == {201: 1, 409: 11}
        (receipt,) = (reply.json() for reply in replies if "key" in reply.json())
        own = pair[1].get(slug, "submissions", receipt["key"])["submissions"]
        assert [upload["id"] for upload in own] == [receipt["id"]]


def test_one_of_many_uploads_gets_the_last_slot_of_the_day(pair):
    slug = create(pair, uploads_per_day=2)
    for codename in ("otter", "heron", "lynx", "wren", "vole"):
        key = pair[0].upload(slug, codename, guess(Y, 2)).json()["key"]
        assert statuses(race(pair, slug, [codename] * 12, key)) == {201: 1, 429: 11}
        assert len(pair[1].get(slug, "submissions", key)["submissions"]) == 2


def test_no_more_groups_get_in_than_there_is_room_for(pair):
    slug = create(pair, max_groups=3)
    assert statuses(race(pair, slug, [f"group{i}" for i in range(12)])) == {201: 3, 403: 9}


def test_an_upload_is_late_exactly_when_it_arrived_after_the_deadline(pair):
    rush = Rush(slug := create(pair, **ROOMY))
    with rush.against(*(site.url for site in pair)):
        rush.wait_for(20)
        deadline = datetime.fromtimestamp(int(time.time()) + 3, UTC)
        pair[0].act(slug, "edit", deadline=deadline.isoformat())
        in_force = time.time()
        eventually(lambda: time.time() > deadline.timestamp())
        rush.wait_for(20)
    with database_of(pair[0]) as database, database.read() as connection:
        stored = {row.id: row for row in connection.execute(tables.uploads.select())}
    for receipt in rush.receipts.values():
        row = stored[receipt["id"]]
        late = row.status == "late"
        assert late == (row.at > deadline.timestamp())
        assert receipt["late"] == late or row.at < in_force
    assert {receipt["late"] for receipt in rush.receipts.values()} == {False, True}


def test_each_upload_is_in_a_final_publication_or_was_told_that_it_is_late(pair):
    rush = Rush(slug := create(pair, **ROOMY))
    with rush.against(*(site.url for site in pair)):
        rush.wait_for(40)
        pair[0].act(slug, "publications?final=true")
        rush.wait_for(20)
    check_board(pair[0], slug, rush)


def test_publications_at_the_same_moment_get_a_round_each(pair):
    race(pair, slug := create(pair), ["otter", "heron"])
    together([partial(site.act, slug, "publications?final=false") for site in pair * 2])
    eventually(lambda: pair[1].get(slug, "leaderboard")["round"] == 4)
    assert [p["round"] for p in pair[1].get(slug, "")["publications"]] == [1, 2, 3, 4]


def test_the_automatic_publication_is_made_once(pair):
    # Enough work that each process is still busy with it when the other's turn comes.
    slugs = [create(pair, metric="roc_auc") for _ in range(3)]
    for slug in slugs:
        race(pair, slug, [f"group{i}" for i in range(10)])
    # Extensions that have ended keep the uploads on time for a deadline that is already past.
    for slug in slugs:
        groups = [f"group{i}" for i in range(10)]
        pair[0].act(slug, "groups/extend", group=groups, until=from_now())
    deadline = from_now(seconds=3 - GRACE_SECONDS)
    for slug in slugs:
        pair[0].act(slug, "edit", deadline=deadline, publish_at_deadline=True, publish_now=True)
    for slug in slugs:
        eventually(lambda slug=slug: pair[0].get(slug, "leaderboard")["entries"], 120)
    time.sleep(4)  # two more turns of each process
    for slug in slugs:
        assert len(pair[1].get(slug, "")["publications"]) == 1


def test_rescoring_leaves_no_upload_with_its_old_score(pair):
    rush = Rush(slug := create(pair, **ROOMY))
    corrected = labels(seed=1, rows=len(Y))
    with rush.against(*(site.url for site in pair)):
        rush.wait_for(40)
        pair[0].act(slug, "edit", {"labels": ("y_test.npy", npy(corrected))}, rescore="true")
        rush.wait_for(40)
    assert not rush.failures
    assert check_stored(pair[0], slug, rush.receipts, corrected) == len(rush.receipts)
