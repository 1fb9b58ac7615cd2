import csv
import io
import zipfile

import pytest
from sklearn.metrics import log_loss

from tests.harness import TOKEN, from_now, guess, labels, npy, problem, ranking

Y = labels()


def preview(server, slug):
    return [name for _, name in ranking(server.get(slug, "preview", TOKEN))]


def test_excluding_an_upload_keeps_the_group_and_its_earlier_one(server):
    slug = server.create()
    key = server.upload(slug, "otter", guess(Y, 0.1)).json()["key"]
    cheat = server.upload(slug, "otter", guess(Y, 9), key).json()["id"]
    server.upload(slug, "heron", guess(Y, 1))
    server.act(slug, f"uploads/{cheat}/exclude")
    assert preview(server, slug) == ["heron", "otter"]
    assert "excluded" in server.upload(slug, "otter", guess(Y, 9), key).json()["message"]
    server.act(slug, f"uploads/{cheat}/restore")
    assert preview(server, slug) == ["otter", "heron"]


def test_renaming_merging_hiding_and_removing(server):
    slug = server.create()
    keys = {n: server.upload(slug, n, guess(Y, i / 2)).json()["key"] for i, n in enumerate("abcde")}
    taken = server.admin(
        "POST", f"/challenges/{slug}/groups/rename", data={"group": "a", "codename": "B"}
    )
    assert problem(taken) == (409, "codename_taken")
    server.act(slug, "groups/rename", group="A", codename="ant")
    server.act(slug, "groups/merge", group=["ant", "e"], into="ant")
    assert preview(server, slug) == ["ant", "d", "c", "b"]
    assert len(server.get(slug, "submissions", keys["e"])["submissions"]) == 2
    server.act(slug, "groups/hide", group=["b", "c"])
    server.act(slug, "groups/remove", group=["d"])
    assert preview(server, slug) == ["ant"]
    server.act(slug, "groups/show", group=["b"])
    assert preview(server, slug) == ["ant", "b"]
    assert server.get(slug, "groups", TOKEN)["stored_bytes"] == 4 * len(npy(guess(Y)))
    logged = [line for line in server.admin("GET", "/audit").json() if line["challenge"] == slug]
    assert [line["action"].split()[0] for line in logged] == [
        *("Showed", "Removed", "Hid", "Merged", "Renamed", "Created")
    ]
    assert {line["door"] for line in logged} == {"API"}


def test_a_bulk_action_with_one_unknown_group_does_nothing(server):
    slug = server.create()
    server.upload(slug, "otter", guess(Y))
    reply = server.admin(
        "POST", f"/challenges/{slug}/groups/remove", data={"group": ["otter", "x"]}
    )
    assert problem(reply) == (404, "not_found") and preview(server, slug) == ["otter"]


def test_a_reset_key_replaces_the_old_one(server):
    slug = server.create()
    old = server.upload(slug, "otter", guess(Y)).json()["key"]
    [row] = server.act(slug, "groups/reset-key", group="otter")["rows"]
    assert problem(server.upload(slug, "otter", guess(Y, 2), old)) == (403, "wrong_key")
    assert server.upload(slug, "otter", guess(Y, 2), row["key"]).status_code == 201


def test_an_invite_key_takes_its_codename_from_its_first_upload(server):
    slug = server.create(feedback="live")
    first, second = (row["key"] for row in server.act(slug, "invites", count=2)["rows"])
    assert problem(server.upload(slug, "otter", guess(Y))) == (401, "key_required")
    assert problem(server.upload(slug, "{codename}", guess(Y), first)) == (422, "bad_filename")
    receipt = server.upload(slug, "otter", guess(Y), first).json()
    assert (receipt["codename"], receipt["uploads_left"], "key" in receipt) == ("otter", 4, False)
    assert problem(server.upload(slug, "otter", guess(Y), second)) == (409, "codename_taken")
    assert problem(server.upload(slug, "otter", guess(Y))) == (409, "codename_taken")


def test_a_roster_gives_a_key_a_group_and_a_grade_a_member(server):
    slug = server.create(enrolment="invite")
    roster = "Name,Email,Group\nAa,a@example.edu,1\nBb,b@example.edu,1\n=Cc,c@example.edu,\n"
    rows = server.act(slug, "roster", files={"file": ("roster.csv", roster)})["rows"]
    assert rows[0]["key"] == rows[1]["key"] != rows[2]["key"]
    server.upload(slug, "otter", guess(Y), rows[1]["key"])
    server.act(slug, "roster", files={"file": ("r.csv", roster + "Dd,d@example.edu,1\n")})
    sheet = csv.DictReader(io.StringIO(server.admin("GET", f"/challenges/{slug}/grades.csv").text))
    grades = {row["name"]: row for row in sheet}
    assert {name: row["status"] for name, row in grades.items()} == {
        **dict.fromkeys(["Aa", "Bb", "Dd"], "on time"),
        "'=Cc": "no valid file",
    }
    assert float(grades["Aa"]["score"]) == pytest.approx(log_loss(Y, guess(Y)), abs=1e-12)


def test_the_grade_sheet_has_a_late_groups_score_but_no_rank(server):
    slug = server.create(deadline=from_now(hours=-1))
    server.upload(slug, "otter", guess(Y), members="Doe, Jo; Roe, Al")
    rows = server.get(slug, "grades.json", TOKEN)
    assert [(r["name"], r["status"], r["rank"]) for r in rows] == [
        ("Doe, Jo", "late", None),
        ("Roe, Al", "late", None),
    ]
    assert rows[0]["score"] == pytest.approx(log_loss(Y, guess(Y)))


def test_copies_in_another_format_and_bursts_of_codenames_are_flagged(server):
    slug = server.create()
    server.upload(slug, "source", guess(Y))
    server.upload(slug, "copy", "\n".join(map(repr, guess(Y).tolist())).encode())
    [flag] = server.get(slug, "groups", TOKEN)["flags"]
    assert flag["codenames"] == ["source", "copy"] and "identical" in flag["message"]
    for number in range(8):
        server.upload(slug, f"bot{number}", guess(Y, seed=number + 1))
    assert "bot7" in server.get(slug, "groups", TOKEN)["flags"][1]["codenames"]


def test_the_instructor_gets_the_files_byte_for_byte(server):
    slug = server.create()
    upload = server.upload(slug, "a|b", guess(Y)).json()["id"]
    single = server.admin("GET", f"/challenges/{slug}/uploads/{upload}/file")
    with zipfile.ZipFile(
        io.BytesIO(server.admin("GET", f"/challenges/{slug}/uploads.zip").content)
    ) as all:
        assert all.read("pred_a_b.npy") == single.content == npy(guess(Y))


def test_a_roster_that_moves_someone_gives_no_team_anothers_key(server):
    slug = server.create(enrolment="invite")
    server.act(slug, "roster", files={"file": b"name,group\nAa,1\nBb,1\nCc,2\n"})
    moved = {"file": b"name,group\nAa,1\nBb,2\nCc,2\n"}
    refused = server.admin("POST", f"/challenges/{slug}/roster", files=moved)
    assert refused.status_code == 422 and "Bb; Cc" in refused.text


def test_merged_groups_keep_a_row_for_each_typed_member(server):
    slug = server.create()
    server.upload(slug, "a", guess(Y), members="Aa Z, Bb Y")
    server.upload(slug, "b", guess(Y, 2), members="Aa Z and Cc X")
    server.act(slug, "groups/merge", group="b", into="a")
    assert [r["name"] for r in server.get(slug, "grades.json", TOKEN)] == ["Aa Z", "Bb Y", "Cc X"]
