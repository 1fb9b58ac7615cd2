import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from server.web.http.cache import Bodies, Body
from tests.harness import eventually, guess, labels

Y = labels()


def test_a_lone_upload_shows_on_the_live_board_at_once(site):
    slug = site.start().create(feedback="live", enrolment="open")
    assert site.get(slug, "leaderboard")["entries"] == []
    site.upload(slug, "otter", guess(Y))
    assert len(site.get(slug, "leaderboard")["entries"]) == 1


def test_in_a_rush_the_board_only_grows_and_ends_complete(server):
    slug = server.create(feedback="live", enrolment="open")
    with ThreadPoolExecutor(8) as pool:
        sent = [pool.submit(server.upload, slug, f"g{n}", guess(Y, seed=n)) for n in range(200)]
        sizes = []
        while not all(future.done() for future in sent):
            sizes.append(len(server.get(slug, "leaderboard")["entries"]))
    assert sizes == sorted(sizes) and {future.result().status_code for future in sent} == {201}
    eventually(lambda: len(server.get(slug, "leaderboard")["entries"]) == 200)


def test_a_body_is_made_and_compressed_once_for_all_who_wait():
    async def crowd():
        bodies = Bodies()
        asked = (bodies.get("board", lambda: Body(b"rows", "text/csv")) for _ in range(20))
        return await asyncio.gather(*asked)

    first, *others = asyncio.run(crowd())
    assert all(body.gzipped is first.gzipped for body in others)


def test_a_failure_is_not_kept():
    def fail():
        raise OSError

    async def twice():
        bodies = Bodies()
        with pytest.raises(OSError):
            await bodies.get("board", fail)
        return await bodies.get("board", lambda: Body(b"rows", "text/csv"))

    assert asyncio.run(twice()).content == b"rows"
