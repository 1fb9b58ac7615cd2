"""Live play and the Ladder."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from scoring.metrics import METRICS
from tests.harness import ROWS, TOKEN, bearer, guess, labels, npy, problem, ranking

Y = labels()
PUBLIC = np.arange(ROWS) < 150


def kaggle(server, **rules):
    """A live challenge whose public rows are the first 150."""
    slug = server.create(**{"feedback": "live", "enrolment": "open", **rules})
    rows = (
        f"{i},{y},{'Public' if p else 'Private'}"
        for i, (y, p) in enumerate(zip(Y, PUBLIC, strict=True))
    )
    solution = "\n".join(["id,target,Usage", *rows])
    server.act(slug, "edit", files={"labels": ("solution.csv", solution)})
    return slug


def mixed(public, private):
    return np.where(PUBLIC, guess(Y, public), guess(Y, private))


def shown(values, rows):
    return float(f"{log_loss(Y[rows], values[rows]):.5g}")


def test_the_public_rows_rank_the_live_board_and_the_private_rows_the_final_one(server):
    slug = kaggle(server)
    steady = server.upload(slug, "steady", mixed(1, 1)).json()
    overfit = server.upload(slug, "overfit", mixed(3, 0)).json()
    assert (steady["score"], steady["rank"]) == (shown(mixed(1, 1), PUBLIC), 1)
    assert overfit["rank"] == 1 and server.get(slug, "submissions", steady["key"])["rank"] == 2
    server.act(slug, "groups/show", group="steady")  # any action makes the next read fresh
    live = server.get(slug, "leaderboard")
    assert (live["state"], ranking(live)) == ("live", [(1, "overfit"), (2, "steady")])
    assert [day["score"] for day in live["progress"]] == [overfit["score"]]

    early = server.admin("POST", f"/challenges/{slug}/publications")
    assert problem(early) == (422, "bad_request")
    server.act(slug, "publications?final=true")
    first = server.get(slug, "leaderboard")["entries"][0]
    assert (first["codename"], first["public_rank"]) == ("steady", 2)
    assert first["score"] == shown(mixed(1, 1), ~PUBLIC)
    late = server.upload(slug, "steady", mixed(2, 2), steady["key"]).json()
    assert (late["late"], late["score"], late["rank"]) == (True, None, None)
    [attempt] = server.get(slug, "report", steady["key"])["attempts"]
    assert (attempt["public"], attempt["private"]) == (steady["score"], first["score"])


def test_the_best_public_upload_counts_unless_the_group_chooses(server):
    slug = kaggle(server)
    key = server.upload(slug, "otter", mixed(3, 0)).json()["key"]
    safe = server.upload(slug, "otter", mixed(1, 1), key).json()["id"]
    other = server.upload(slug, "heron", mixed(0, 3)).json()["id"]

    def choose(upload):
        path = f"/api/challenges/{slug}/choice"
        return server.http.post(path, data={"upload": upload}, headers=bearer(key))

    def result():
        return server.get(slug, "preview", TOKEN)["entries"][1]["score"]

    assert result() == shown(mixed(3, 0), ~PUBLIC)
    assert problem(choose(other)) == (404, "not_found")
    assert choose(safe).json()["chosen"] and result() == shown(mixed(1, 1), ~PUBLIC)
    server.act(slug, f"uploads/{safe}/exclude")
    assert result() == shown(mixed(3, 0), ~PUBLIC)
    server.act(slug, "publications?final=true")
    assert problem(choose("")) == (403, "not_open")


def test_the_ladder_shows_nothing_of_an_unreleased_score(server):
    slug = kaggle(server, feedback="ladder")
    start = guess(Y, 0.5)
    better, worse = start.copy(), start.copy()
    better[0], worse[0] = abs(Y[0] - 0.01), abs(Y[0] - 0.99)
    seen = []
    for name, nudged in [("aa", better), ("bb", worse)]:
        first = server.upload(slug, name, start).json()
        second = server.upload(slug, name, nudged, first["key"]).json()
        history = server.get(slug, "submissions", first["key"])["submissions"]
        told = second["message"].split(". ", 1)[1]
        seen.append(
            (second["score"], second["rank"], told, [(s["score"], s["counts"]) for s in history])
        )
    assert seen[0] == seen[1] and seen[0][0] == shown(start, PUBLIC)
    real = server.upload(slug, "bb", guess(Y, 2), first["key"]).json()
    assert real["score"] == shown(guess(Y, 2), PUBLIC)


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_runs_from_the_ladder_to_a_report(server, metric):
    slug = server.create(metric=metric, feedback="ladder", enrolment="open")
    hard = METRICS[metric].takes == "classes"
    poor, good = (np.round(guess(Y, s)) if hard else guess(Y, s) for s in (0, 2.5))
    first = server.upload(slug, "otter", poor).json()
    second = server.upload(slug, "otter", good, first["key"]).json()
    assert (second["score"] > first["score"]) == METRICS[metric].higher_is_better
    assert second["score"] != first["score"]
    server.upload(slug, "heron", poor)
    server.act(slug, "publications?final=true")
    assert ranking(server.get(slug, "leaderboard")) == [(1, "otter"), (2, "heron")]
    assert server.get(slug, "report", first["key"])["entry"]["rank_high"] == 1


def test_the_split_lasts_through_edits_and_corrections(server):
    slug = server.create(feedback="live", enrolment="open")
    before = server.upload(slug, "otter", guess(Y)).json()["score"]
    for y in (1 - Y, Y):
        server.act(slug, "edit", files={"labels": ("y.npy", npy(y))}, rescore=True)
    assert server.upload(slug, "heron", guess(Y)).json()["score"] == before
    assert server.get(slug, "leaderboard")["entries"][0]["score"] == before
    for change in ({"public_fraction": 0.5}, {"feedback": "sealed"}):
        refused = server.admin("POST", f"/challenges/{slug}/edit", data={"rescore": True, **change})
        assert problem(refused) == (422, "bad_request")


def test_an_exclusion_releases_only_the_ladders_new_leader(server):
    slug = kaggle(server, feedback="ladder")
    first = server.upload(slug, "otter", guess(Y, 3)).json()
    for skill in (0.2, 1.5):
        server.upload(slug, "otter", guess(Y, skill), first["key"])
    server.act(slug, f"uploads/{first['id']}/exclude")
    told = [s["score"] for s in server.get(slug, "submissions", first["key"])["submissions"]]
    assert told == [shown(guess(Y, 1.5), PUBLIC), first["score"], None]


def test_an_edit_before_any_upload_keeps_the_split(server):
    slug = server.create(feedback="live", files={"baselines/Model.npy": npy(guess(Y))})
    before = server.get(slug, "leaderboard")["baselines"]
    server.act(slug, "edit", title="Other")
    assert server.get(slug, "leaderboard")["baselines"] == before
