"""The instructor's downloads and views, as the routes send them."""

import csv
import io
import zipfile

import pytest
from sklearn.metrics import log_loss

from tests.harness import TOKEN, guess, labels, npy, problem, ranking
from tests.server.databases import sqlite_only

pytestmark = sqlite_only
Y = labels()
SCORE = pytest.approx(log_loss(Y, guess(Y)), abs=1e-12)


def test_the_grade_sheet_has_exact_scores_and_no_name_that_a_spreadsheet_would_run(server):
    slug = server.create()
    [row] = server.act(slug, "roster", files={"file": b"name,email\n=Cc,c@example.edu\n"})["rows"]
    server.upload(slug, "otter", guess(Y), row["key"])
    [grade] = server.get(slug, "grades.json", TOKEN)
    assert (grade["name"], grade["score"], grade["rank"]) == ("=Cc", SCORE, 1)
    [line] = csv.DictReader(io.StringIO(server.admin("GET", f"/challenges/{slug}/grades.csv").text))
    assert (line["name"], line["status"], float(line["score"])) == ("'=Cc", "on time", SCORE)


def test_the_overview_has_exact_scores_flags_and_the_stored_size(server):
    slug = server.create()
    for name in ("source", "copy"):
        server.upload(slug, name, guess(Y))
    overview = server.get(slug, "groups", TOKEN)
    assert [group["counted"]["score"] for group in overview["groups"]] == [SCORE, SCORE]
    assert [flag["codenames"] for flag in overview["flags"]] == [["source", "copy"]]
    assert overview["stored_bytes"] == 2 * len(npy(guess(Y)))


def test_each_kind_of_export_has_codenames_and_nobodys_name(server):
    slug = server.create()
    server.upload(slug, "otter", guess(Y), members="Secret Name", note="Secret")
    server.act(slug, "publications")
    for kind in ("csv", "json", "md", "html"):
        reply = server.admin("GET", f"/challenges/{slug}/export.{kind}")
        assert f"{slug}-board.{kind}" in reply.headers["content-disposition"]
        assert "otter" in reply.text
        assert "Secret" not in reply.text


def test_the_grade_sheet_and_the_export_take_a_publications_number(server):
    slug = server.create(public_fraction=1)
    key = server.upload(slug, "otter", guess(Y)).json()["key"]
    server.act(slug, "publications", final=False)
    server.upload(slug, "otter", guess(Y, 2), key)
    server.upload(slug, "heron", guess(Y, 3))
    server.act(slug, "publications", final=False)

    grades = {row["codename"]: row for row in server.get(slug, "grades.json?round=1", TOKEN)}
    assert (grades["otter"]["score"], grades["otter"]["rank"]) == (SCORE, 1)
    assert ranking(server.get(slug, "export.json?round=1", TOKEN)) == [(1, "otter")]
    assert ranking(server.get(slug, "export.json", TOKEN)) == [(1, "heron"), (2, "otter")]
    for route, name in [("grades", "grades"), ("export", "board")]:
        reply = server.admin("GET", f"/challenges/{slug}/{route}.csv?round=1")
        assert f"{slug}-round-1-{name}.csv" in reply.headers["content-disposition"]
        missing = server.admin("GET", f"/challenges/{slug}/{route}.csv?round=3")
        assert problem(missing) == (404, "not_found")


def test_uploads_are_sent_byte_for_byte_alone_and_as_a_zip(server):
    slug = server.create()
    upload = server.upload(slug, "a|b", guess(Y)).json()["id"]
    single = server.admin("GET", f"/challenges/{slug}/uploads/{upload}/file")
    zipped = server.admin("GET", f"/challenges/{slug}/uploads.zip")
    with zipfile.ZipFile(io.BytesIO(zipped.content)) as archive:
        assert archive.read("pred_a_b.npy") == single.content == npy(guess(Y))
