"""The instructor's downloads and views, as the routes send them."""

import csv
import io
import zipfile

import pytest
from sklearn.metrics import log_loss

from tests.harness import TOKEN, guess, labels, npy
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


def test_uploads_are_sent_byte_for_byte_alone_and_as_a_zip(server):
    slug = server.create()
    upload = server.upload(slug, "a|b", guess(Y)).json()["id"]
    single = server.admin("GET", f"/challenges/{slug}/uploads/{upload}/file")
    zipped = server.admin("GET", f"/challenges/{slug}/uploads.zip")
    with zipfile.ZipFile(io.BytesIO(zipped.content)) as archive:
        assert archive.read("pred_a_b.npy") == single.content == npy(guess(Y))
