"""Each route passes its fields to its rule, and answers in the documented shape.

The rules themselves are tested without a server, on both databases.
"""

import io

import pytest

from tests.harness import TOKEN, from_now, gradescope_zip, guess, labels, npy, problem, ranking
from tests.server.databases import sqlite_only

pytestmark = sqlite_only
Y = labels()
FAR = "2099-02-09T21:00:00Z"
ROUNDS = ["2099-01-26T21:00:00Z", "2099-02-02T21:00:00Z"]


@pytest.fixture
def slug(server):
    return server.create()


@pytest.fixture
def post(server, slug):
    """The reply to an action on the test's challenge."""

    def send(action, files=None, **fields):
        return server.admin("POST", f"/challenges/{slug}/{action}", data=fields, files=files)

    return send


def done(reply, status=200):
    assert reply.status_code == status, reply.text
    assert reply.json().keys() == {"message", "rows"}
    return reply.json()


def groups(server, slug, field):
    return {one["codename"]: one[field] for one in server.get(slug, "groups", TOKEN)["groups"]}


def test_creating_takes_rules_and_labels_and_never_replaces_a_challenge(server, slug):
    def create(name):
        data = {"slug": name, "title": "Other", "metric": "mse"}
        return server.admin("POST", "/challenges", data=data, files={"labels": npy(guess(Y)[:9])})

    assert problem(create(slug)) == (422, "bad_request")
    assert done(create(f"{slug}-2"))["message"].startswith(f"Created {slug}-2: 9 rows")
    assert server.get(f"{slug}-2", "")["metric"] == "mse"


def test_an_edit_takes_rules_files_removals_and_empty_fields(server, slug, post):
    done(post("edit", {"files": ("a.txt", b"a")}, uploads_per_day=7))
    said = done(post("edit", {"files": ("c.txt", b"c")}, remove="files/a.txt", max_groups=9))
    assert "max_groups from 2000 to 9; stored 'files/c.txt'; removed 'files/a" in said["message"]
    assert server.get(slug, "")["uploads_per_day"] == 7
    done(post("edit", uploads_per_day=""))
    assert server.get(slug, "")["uploads_per_day"] == 100


def test_an_edit_takes_labels_in_either_format_and_a_confirmation(server, slug, post):
    server.upload(slug, "otter", guess(Y))
    flipped = {"labels": ("y.npy", npy(1 - Y))}
    assert problem(post("edit", flipped)) == (422, "bad_request")
    assert "Rescored 1 upload" in done(post("edit", flipped, rescore=True))["message"]
    table = "id,target\n" + "".join(f"{row},{label}\n" for row, label in enumerate(Y))
    said = done(post("edit", {"labels": ("solution.csv", table)}, rescore=True))
    assert "stored 'y_test.csv'; removed 'y_test.npy'" in said["message"]


def test_an_automatic_deadline_that_has_passed_takes_a_confirmation(server, slug, post):
    overdue = {"deadline": from_now(hours=-1), "publish_at_deadline": True}
    refused = post("edit", **overdue)
    assert problem(refused) == (422, "bad_request")
    assert "publish_now=true" in refused.text
    assert not server.get(slug, "")["publish_at_deadline"]
    done(post("edit", **overdue, publish_now=True))
    assert server.get(slug, "")["publish_at_deadline"]


@pytest.mark.parametrize("rounds", [ROUNDS, ", ".join(ROUNDS)], ids=["several", "one"])
def test_an_edit_takes_rounds_in_one_field_or_several(server, slug, post, rounds):
    done(post("edit", deadline=FAR, rounds=rounds))
    assert server.get(slug, "")["rounds"] == ROUNDS
    done(post("edit", rounds=""))
    assert server.get(slug, "")["rounds"] == []


def test_archiving_and_undoing_it(server, slug, post):
    done(post("archive"))
    assert problem(server.upload(slug, "otter", guess(Y))) == (403, "not_open")
    done(post("archive", archived=False))
    assert server.upload(slug, "otter", guess(Y)).status_code == 201


def test_deleting_takes_the_slug_as_confirmation(server, slug, post):
    assert problem(post("delete")) == (422, "bad_request")
    done(post("delete", confirm=slug))
    assert problem(server.http.get(f"/api/challenges/{slug}")) == (404, "not_found")


@pytest.mark.parametrize(
    ("deadline", "query", "fields", "final"),
    [
        (FAR, "", {}, False),
        (FAR, "?final=true", {}, True),
        (FAR, "", {"final": True}, True),
        ("", "", {}, True),
        ("", "?final=false", {}, False),
        ("", "", {"final": False}, False),
    ],
)
def test_publishing_takes_final_from_the_query_or_the_form(
    server, slug, post, deadline, query, fields, final
):
    done(post("edit", deadline=deadline))
    server.upload(slug, "otter", guess(Y))
    assert "with 1 group" in done(post(f"publications{query}", **fields), 201)["message"]
    board = server.get(slug, "leaderboard")
    assert (ranking(board), board["final"]) == ([(1, "otter")], final)


def test_withdrawing_takes_the_latest_round_unless_one_is_named(server, slug, post):
    for _ in range(3):
        done(post("publications", final=False), 201)
    done(post("publications/withdraw", round=1))
    done(post("publications/withdraw"))
    assert [one["round"] for one in server.get(slug, "")["publications"]] == [2]


def test_reopening_takes_a_confirmation(server, slug, post):
    done(post("publications"), 201)
    assert problem(post("reopen")) == (422, "bad_request")
    assert server.upload(slug, "otter", guess(Y)).json()["late"]
    assert done(post("reopen", reuse_rows=True))["message"].startswith(f"Reopened {slug}")
    assert not server.upload(slug, "heron", guess(Y)).json()["late"]


def test_an_import_takes_an_export_or_one_named_file(server, slug, post):
    handin = (["Aa"], "2020-01-01 10:00:00", {"pred_otter.npy": npy(guess(Y))})
    export = gradescope_zip(io.BytesIO(), [handin]).getvalue()
    [line] = done(post("imports", {"file": ("export.zip", export)}))["rows"]
    assert line.keys() == {"file", "whose", "codename", "outcome", "detail"}
    assert (line["whose"], line["codename"]) == ("Aa", "otter")
    [row] = done(post("imported-keys"))["rows"]
    assert server.get(slug, "submissions", row["key"])["codename"] == "otter"
    [line] = done(post("imports", {"file": ("pred_heron.npy", npy(guess(Y, 2)))}))["rows"]
    assert line["codename"] == "heron"


def test_invites_and_resets_answer_with_keys_that_work(server, slug, post):
    first, _ = done(post("invites", count=2))["rows"]
    receipt = server.upload(slug, "otter", guess(Y), first["key"]).json()
    assert receipt["codename"] == "otter"
    assert "key" not in receipt
    [new] = done(post("groups/reset-key", group="otter"))["rows"]
    assert problem(server.upload(slug, "otter", guess(Y, 2), first["key"])) == (403, "wrong_key")
    assert server.upload(slug, "otter", guess(Y, 2), new["key"]).status_code == 201


def test_a_roster_answers_with_a_row_for_each_member(server, slug, post):
    rows = done(post("roster", {"file": b"name,group\nAa,1\nBb,1\nCc,2\n"}))["rows"]
    assert [(row["name"], row["group"]) for row in rows] == [("Aa", "1"), ("Bb", "1"), ("Cc", "2")]
    assert server.upload(slug, "otter", guess(Y), rows[0]["key"]).status_code == 201
    moved = done(post("roster", {"file": b"name,group\nAa,1\nBb,2\nCc,2\n"}))["rows"]
    assert moved[0]["key"] != moved[1]["key"] == moved[2]["key"]


def test_the_actions_on_groups_reach_each_one_named_and_are_logged(server, slug, post):
    for name in "abcde":
        server.upload(slug, name, guess(Y))
    assert problem(post("groups/rename", group="a", codename="B")) == (409, "codename_taken")
    assert problem(post("groups/remove", group=["a", "x"])) == (404, "not_found")
    done(post("groups/rename", group="A", codename="ant"))
    done(post("groups/merge", group=["ant", "e"], into="ant"))
    done(post("groups/hide", group=["b", "c"]))
    done(post("groups/remove", group=["d"]))
    done(post("groups/show", group=["b"]))
    assert groups(server, slug, "hidden") == {"ant": False, "b": False, "c": True}
    assert groups(server, slug, "uploads") == {"ant": 2, "b": 1, "c": 1}
    logged = [line for line in server.admin("GET", "/audit").json() if line["challenge"] == slug]
    verbs = [line["action"].split()[0] for line in logged]
    assert verbs == ["Showed", "Removed", "Hid", "Merged", "Renamed", "Created"]
    assert {line["door"] for line in logged} == {"API"}


def test_an_extension_is_given_with_a_time_and_taken_back_without(server, slug, post):
    done(post("edit", deadline=from_now(hours=-1)))
    server.upload(slug, "otter", guess(Y))
    # A final leaves out a group whose extension is still running.
    done(post("groups/extend", group="otter", until=from_now()))
    assert ranking(server.get(slug, "preview", TOKEN)) == [(1, "otter")]
    done(post("groups/extend", group="otter"))
    assert ranking(server.get(slug, "preview", TOKEN)) == []


def test_an_upload_is_accepted_excluded_and_restored_by_its_id(server, slug, post):
    first = server.upload(slug, "otter", guess(Y)).json()["id"]
    server.upload(slug, "otter", guess(Y, 2))
    [held] = server.get(slug, "groups", TOKEN)["held"]
    for action, counts in [("accept", held["id"]), ("exclude", first), ("restore", held["id"])]:
        done(post(f"uploads/{held['id']}/{action}"))
        assert groups(server, slug, "counted")["otter"]["id"] == counts
