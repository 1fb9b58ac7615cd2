import csv
import io

from tests.harness import TOKEN, bearer, eventually, from_now, guess, labels, problem, ranking

Y = labels()


def test_a_publication_is_a_snapshot_and_each_round_stays_viewable(server):
    slug = server.create(deadline=from_now(days=1))
    otter = server.upload(slug, "otter", guess(Y, 0.2)).json()["key"]
    server.upload(slug, "heron", guess(Y, 0.6))
    server.act(slug, "publications")
    first = server.get(slug, "leaderboard")
    assert ranking(first) == [(1, "heron"), (2, "otter")] and not first["final"]

    receipt = server.upload(slug, "otter", guess(Y, 2), otter).json()
    assert (receipt["score"], receipt["late"]) == (None, False)
    assert server.get(slug, "leaderboard") == first
    server.act(slug, "publications")
    assert ranking(server.get(slug, "leaderboard")) == [(1, "otter"), (2, "heron")]
    assert server.get(slug, "leaderboard?round=1") == first

    server.act(slug, "publications/withdraw")
    assert server.get(slug, "leaderboard") == first
    server.act(slug, "publications/withdraw")
    assert server.get(slug, "leaderboard")["state"] == "sealed"
    gone = server.http.get(f"/api/challenges/{slug}/leaderboard?round=1")
    assert problem(gone) == (404, "not_found")


def test_the_latest_upload_counts_not_the_best(server):
    slug = server.create()
    key = server.upload(slug, "otter", guess(Y, 3)).json()["key"]
    server.upload(slug, "otter", guess(Y, 0), key)
    server.upload(slug, "heron", guess(Y, 1))
    assert ranking(server.get(slug, "preview", TOKEN)) == [(1, "heron"), (2, "otter")]


def test_equal_scores_share_a_rank_and_a_later_one_never_displaces_the_earlier(server):
    slug = server.create()
    for name, skill in [("zebra", 1), ("top", 2), ("ant", 1 + 1e-9), ("last", 0)]:
        server.upload(slug, name, guess(Y, skill))
    server.act(slug, "publications")
    board = server.get(slug, "leaderboard")
    assert ranking(board) == [(1, "top"), (2, "zebra"), (2, "ant"), (4, "last")]
    assert [(e["rank_low"], e["rank_high"]) for e in board["entries"]] == [
        (1, 1),
        (2, 3),
        (2, 3),
        (4, 4),
    ]


def test_a_group_with_no_score_is_never_ranked(server):
    slug = server.create(deadline=from_now(hours=-1))
    server.act(slug, "invites", count=1)
    assert server.upload(slug, "tardy", guess(Y, 3)).json()["late"]
    server.act(slug, "publications")
    board = server.get(slug, "leaderboard")
    assert (board["entries"], board["final"]) == ([], True)


def test_the_public_csv_has_scores_and_codenames_as_text_and_nobodys_name(server):
    slug = server.create()
    names = ["獺 🦦", "=1+1", "a,b", "<b>x"]
    for skill, name in enumerate(names):
        server.upload(slug, name, guess(Y, 1 - skill / 4), members="Secret Name", note="Secret")
    server.act(slug, "publications")
    reply = server.http.get(f"/api/challenges/{slug}/leaderboard.csv")
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    assert [row["codename"] for row in rows] == ["獺 🦦", "'=1+1", "a,b", "<b>x"]
    scores = [entry["score"] for entry in server.get(slug, "leaderboard")["entries"]]
    assert [float(row["score"]) for row in rows] == scores
    for kind in ("csv", "json", "md", "html"):
        assert "Secret" not in server.admin("GET", f"/challenges/{slug}/export.{kind}").text


def test_uploads_after_a_final_publication_stay_late_even_if_it_is_withdrawn(server):
    slug = server.create()
    key = server.upload(slug, "otter", guess(Y, 0.2)).json()["key"]
    server.act(slug, "publications?final=true")
    final = server.get(slug, "leaderboard")["entries"]
    assert server.upload(slug, "otter", guess(Y, 3), key).json()["late"]
    server.act(slug, "publications/withdraw")
    assert server.get(slug, "preview", TOKEN)["entries"] == final
    again = server.upload(slug, "otter", guess(Y, 3), key)
    assert (again.status_code, again.json()["late"]) == (201, False)


def test_a_guess_cannot_be_changed_once_the_result_is_out(server):
    slug = server.create()
    key = server.upload(slug, "otter", guess(Y), estimate=0.3).json()["key"]
    server.act(slug, "publications?final=true")
    assert not server.upload(slug, "otter", guess(Y), key, estimate=0.4).json()["late"]
    assert server.get(slug, "preview", TOKEN)["entries"][0]["estimate"] == 0.3


def test_a_new_deadline_reopens_for_another_round(server):
    slug = server.create(deadline=from_now(hours=1))
    key = server.upload(slug, "otter", guess(Y)).json()["key"]
    server.act(slug, "publications?final=true")
    server.act(slug, "edit", title="Renamed")
    assert server.get(slug, "leaderboard")["final"]
    server.act(slug, "edit", deadline=from_now(days=7))
    assert not server.get(slug, "leaderboard")["final"]
    assert not server.upload(slug, "otter", guess(Y, 2), key).json()["late"]


def test_the_deadline_publishes_once_and_a_withdrawal_holds(server):
    slug, waiting = server.create(), server.create()
    server.act(waiting, "edit", deadline=from_now(seconds=-1), publish_at_deadline=True)
    server.act(slug, "edit", deadline=from_now(seconds=-61), publish_at_deadline=True)
    assert eventually(lambda: server.get(slug, "leaderboard")["final"])
    assert server.get(waiting, "leaderboard")["state"] == "sealed"
    server.act(slug, "publications/withdraw")
    # Another challenge's publication shows that the watcher has come round again.
    server.act(waiting, "edit", deadline=from_now(seconds=-61))
    assert eventually(lambda: server.get(waiting, "leaderboard")["final"])
    assert server.get(slug, "leaderboard")["state"] == "sealed"


def test_the_report_comes_only_with_the_final_publication(server):
    slug = server.create()
    key = server.upload(slug, "otter", guess(Y, 0.5)).json()["key"]
    server.upload(slug, "heron", guess(Y, 2))

    def asked():
        return server.http.get(f"/api/challenges/{slug}/report", headers=bearer(key))

    server.act(slug, "publications")
    assert problem(asked()) == (403, "not_open")
    server.act(slug, "publications?final=true")
    report = asked().json()
    [behind] = report["differences"]
    assert (behind["against"], behind["kind"]) == ("heron", "winner") and behind["low"] > 0
    assert report["entry"]["rank"] == 2 and report["diagnostics"]["calibration"]

    server.act(slug, "groups/extend", group="otter", until=from_now(days=1))
    assert problem(asked()) == (403, "not_open")


def test_a_second_deadline_is_published_and_withdrawn_like_the_first(server):
    slug = server.create()
    key = server.upload(slug, "otter", guess(Y, 0.1)).json()["key"]
    server.act(slug, "publications", final=True)
    server.act(slug, "edit", deadline=from_now(days=1))
    server.upload(slug, "otter", guess(Y, 2), key)
    server.act(slug, "publications", final=True)
    server.act(slug, "publications/withdraw")
    assert not server.upload(slug, "otter", guess(Y, 3), key).json()["late"]
    server.act(slug, "edit", deadline=from_now(seconds=-61), publish_at_deadline=True)
    assert eventually(lambda: server.get(slug, "leaderboard")["final"])
    assert server.get(slug, "leaderboard")["round"] == 2


def test_an_extension_past_the_final_board_is_flagged_and_told_plainly(server):
    slug = server.create(feedback="live", enrolment="open")
    key = server.upload(slug, "otter", guess(Y, 0.1)).json()["key"]
    server.act(slug, "groups/extend", group="otter", until=from_now(days=1))
    server.act(slug, "publications", final=True)
    receipt = server.upload(slug, "otter", guess(Y, 2), key).json()
    assert "publishes again" in receipt["message"] and receipt["rank"] is None
    running, missing = server.get(slug, "groups", TOKEN)["flags"]
    assert "Extensions" in running["message"] and "publish again" in missing["message"]


def test_a_reopened_live_challenge_shows_nothing_of_its_private_rows(server):
    slug = server.create(feedback="live", enrolment="open")
    server.upload(slug, "otter", guess(Y))
    server.act(slug, "publications", final=True)
    server.act(slug, "edit", deadline=from_now(days=1))
    assert server.get(slug, "leaderboard")["state"] == "live"
    assert server.http.get(f"/api/challenges/{slug}/leaderboard?round=1").status_code == 404
