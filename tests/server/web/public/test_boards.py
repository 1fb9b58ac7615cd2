import csv
import io

from tests.harness import guess, labels, problem, ranking
from tests.server.databases import sqlite_only

pytestmark = sqlite_only
Y = labels()


def test_an_earlier_round_is_served_by_its_number_until_it_is_withdrawn(server):
    slug = server.create()
    server.upload(slug, "otter", guess(Y))
    server.act(slug, "publications", final=False)
    first = server.get(slug, "leaderboard")
    server.upload(slug, "heron", guess(Y, 2))
    server.act(slug, "publications", final=False)
    assert ranking(server.get(slug, "leaderboard")) == [(1, "heron"), (2, "otter")]
    assert server.get(slug, "leaderboard?round=1") == first
    server.act(slug, "publications/withdraw", round=1)
    gone = server.http.get(f"/api/challenges/{slug}/leaderboard?round=1")
    assert problem(gone) == (404, "not_found")


def test_the_csv_has_the_boards_codenames_and_scores(server):
    slug = server.create()
    for name, skill in [("獺 🦦", 2), ("=1+1", 1.5), ("a,b", 1), ("<b>x", 0.5)]:
        server.upload(slug, name, guess(Y, skill))
    server.act(slug, "publications")
    reply = server.http.get(f"/api/challenges/{slug}/leaderboard.csv")
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    assert [row["codename"] for row in rows] == ["獺 🦦", "'=1+1", "a,b", "<b>x"]
    scores = [entry["score"] for entry in server.get(slug, "leaderboard")["entries"]]
    assert [float(row["score"]) for row in rows] == scores
