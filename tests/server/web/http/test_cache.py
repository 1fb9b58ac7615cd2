from concurrent.futures import ThreadPoolExecutor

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
