import html

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss

from tests.harness import TOKEN, bearer, from_now, guess, labels, npy, problem, ranking

Y = labels()


def edit(server, slug, y=None, **fields):
    files = None if y is None else {"labels": ("y_test.npy", npy(y))}
    return server.admin("POST", f"/challenges/{slug}/edit", data=fields, files=files)


def exact(server, slug):
    return {
        g["codename"]: g["counted"]["score"] for g in server.get(slug, "groups", TOKEN)["groups"]
    }


def test_rescoring_is_in_place_and_leaves_publications_as_they_were(server):
    slug = server.create()
    key = server.upload(slug, "right", guess(Y)).json()["key"]
    server.upload(slug, "wrong", guess(1 - Y))
    server.act(slug, "publications?final=true")
    published = server.get(slug, "leaderboard")
    assert "--rescore" in edit(server, slug, 1 - Y).json()["error"]["message"]
    assert "Rescored 2 uploads" in edit(server, slug, 1 - Y, metric="brier", rescore=True).text
    assert exact(server, slug)["wrong"] == pytest.approx(brier_score_loss(1 - Y, guess(1 - Y)))
    assert server.get(slug, "leaderboard") == published
    assert server.get(slug, "report", key)["diagnostics"] is None
    server.act(slug, "publications")
    assert ranking(server.get(slug, "leaderboard")) == [(1, "wrong"), (2, "right")]


@pytest.mark.parametrize(
    ("change", "said"), [({"metric": "accuracy"}, "soft's upload"), ({"y": Y[:50]}, "400 rows")]
)
def test_a_change_that_stored_uploads_cannot_meet_changes_nothing(server, change, said):
    slug = server.create()
    server.upload(slug, "hard", Y)
    server.upload(slug, "soft", guess(Y))
    before = exact(server, slug)
    refused = edit(server, slug, rescore=True, title="New", **change)
    assert refused.status_code == 422 and said in refused.json()["error"]["message"]
    assert exact(server, slug) == before and server.get(slug, "")["title"] == "A lab"
    assert server.upload(slug, "third", guess(Y)).status_code == 201


def test_an_edit_changes_only_what_is_sent(server):
    slug = server.create(files={"files/a.txt": b"a", "files/b.txt": b"b"}, uploads_per_day=7)
    added = {"files": ("c.txt", b"c")}
    said = server.act(slug, "edit", files=added, remove="files/a.txt", max_groups=9)["message"]
    assert "max_groups from 2000 to 9; stored 'files/c.txt'; removed 'files/a.txt'" in said
    about = server.get(slug, "")
    assert [download["name"] for download in about["downloads"]] == ["b.txt", "c.txt"]
    assert about["uploads_per_day"] == 7
    server.act(slug, "edit", uploads_per_day="")
    assert server.get(slug, "")["uploads_per_day"] == 100


def test_the_consoles_create_never_replaces_a_challenge(server):
    data = {"slug": server.create(), "title": "Other", "metric": "mse"}
    reply = server.admin("POST", "/challenges", data=data, files={"labels": npy(np.arange(9.0))})
    assert problem(reply) == (422, "bad_request")


def test_before_it_opens_nothing_goes_in_or_out(server):
    files = {"files/data.txt": b"early", "README.md": b"The secret task"}
    slug = server.create(files=files, opens=from_now(hours=1))
    assert problem(server.upload(slug, "otter", guess(Y))) == (403, "not_open")
    for path in ("files/data.txt", "files.zip"):
        assert server.http.get(f"/challenges/{slug}/{path}").status_code == 403
    assert "secret task" not in server.http.get(f"/challenges/{slug}").text
    page = server.http.post(
        f"/challenges/{slug}/submissions", files={"file": ("pred_a.npy", npy(guess(Y)))}
    )
    assert page.status_code == 403


def test_an_archived_challenge_keeps_its_board_and_takes_no_uploads(server):
    slug = server.create()
    server.upload(slug, "otter", guess(Y))
    server.act(slug, "publications")
    server.act(slug, "archive")
    assert problem(server.upload(slug, "heron", guess(Y))) == (403, "not_open")
    assert ranking(server.get(slug, "leaderboard")) == [(1, "otter")]
    server.act(slug, "archive", archived=False)
    assert server.upload(slug, "heron", guess(Y)).status_code == 201


def test_deleting_needs_the_slug_and_leaves_nothing_of_the_students(server):
    slug = server.create()
    key = server.upload(slug, "unusual-name", guess(Y)).json()["key"]
    server.act(slug, "groups/hide", group="unusual-name")
    assert problem(server.admin("POST", f"/challenges/{slug}/delete")) == (422, "bad_request")
    server.act(slug, "delete", confirm=slug)
    assert problem(server.http.get(f"/api/challenges/{slug}")) == (404, "not_found")
    log = server.admin("GET", "/audit")
    assert "unusual-name" not in log.text and log.json()[0]["action"].startswith(f"Deleted {slug}")
    server.create(slug=slug)
    assert server.get(slug, "groups", TOKEN)["groups"] == []
    old = server.http.get(f"/api/challenges/{slug}/submissions", headers=bearer(key))
    assert problem(old) == (403, "wrong_key")


def test_a_class_with_a_comma_survives_the_settings_form(server):
    slug = server.create(np.array(["no, never", "yes"])[Y], classes='yes, "no, never"')
    assert server.get(slug, "")["classes"] == ["yes", "no, never"]
    server.http.get(server.run("login-link").stdout.strip())
    form = server.http.get(f"/admin/challenges/{slug}/settings")
    server.http.cookies.clear()
    assert 'yes, "no, never"' in html.unescape(form.text)


def test_a_held_or_excluded_file_blocks_no_correction_and_cannot_come_back_unfit(server):
    slug = server.create(metric="mse")
    server.upload(slug, "otter", guess(Y))
    server.upload(slug, "otter", Y + 5)
    wild = server.upload(slug, "heron", Y + 7).json()["id"]
    server.act(slug, f"uploads/{wild}/exclude")
    server.act(slug, "edit", metric="brier", rescore=True)
    restored = server.admin("POST", f"/challenges/{slug}/uploads/{wild}/restore")
    assert problem(restored) == (422, "out_of_range")
