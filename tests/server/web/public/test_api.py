import hashlib
import io
import json
import urllib.request
import zipfile

import pytest

from tests.harness import ROWS, bearer, from_now, guess, labels, npy, problem
from tests.server.databases import sqlite_only

DATA = bytes(range(256)) * 5000
NOTEBOOK = json.dumps({"source": 'SITE = "{{site}}/challenges/{{slug}}"'}).encode()


@pytest.fixture(scope="module")
def slug(server):
    files = {"files/data.bin": DATA, "files/start.ipynb": NOTEBOOK, "files/é x.html": b"<script>"}
    return server.create(files=files | {"instructor/answers.txt": b"42"})


def test_the_listed_downloads_match_their_sizes_and_checksums(server, slug):
    about = server.get(slug, "")
    assert (about["expected_length"], len(about["downloads"])) == (ROWS, 3)
    with zipfile.ZipFile(
        io.BytesIO(server.http.get(f"/challenges/{slug}/files.zip").content)
    ) as all:
        assert len(all.namelist()) == 3
        for download in about["downloads"]:
            with urllib.request.urlopen(download["url"]) as reply:
                data = reply.read()
            assert (len(data), hashlib.sha256(data).hexdigest()) == (
                download["size"],
                download["sha256"],
            )
            assert all.read(f"{slug}/{download['name']}") == data


def test_each_host_gets_its_own_notebook_in_the_zip_and_any_range_of_it(server, slug):
    def get(host, **headers):
        return server.http.get(f"/challenges/{slug}/files.zip", headers={"host": host, **headers})

    replies = {host: get(host) for host in ("a.example", "another.example")}
    assert len({reply.headers["etag"] for reply in replies.values()}) == 2
    for host, reply in replies.items():
        with zipfile.ZipFile(io.BytesIO(reply.content)) as bundle:
            assert bundle.testzip() is None
            assert f"http://{host}/" in bundle.read(f"{slug}/start.ipynb").decode()
        size = len(reply.content)
        for first in range(size - 1000, size, 70):
            part = get(host, range=f"bytes={first}-{first + 99}")
            assert part.content == reply.content[first : first + 100]


def test_a_notebook_names_the_server_that_served_it(server, slug):
    path = f"/challenges/{slug}/files/start.ipynb"
    assert server.http.get(path).json()["source"] == f'SITE = "{server.url}/challenges/{slug}"'
    assert server.http.get(path, headers={"host": 'x";import os'}).status_code in (400, 422)


@pytest.mark.parametrize(
    ("asked", "part"),
    [
        ("0-9", slice(10)),
        ("100-", slice(100, None)),
        ("-7", slice(-7, None)),
        ("5-99999999", slice(5, None)),
    ],
)
def test_a_download_honours_range(server, slug, asked, part):
    path = f"/challenges/{slug}/files/data.bin"
    reply = server.http.get(path, headers={"range": f"bytes={asked}"})
    assert (reply.status_code, reply.content) == (206, DATA[part])
    assert reply.headers["content-range"].endswith(f"/{len(DATA)}")


def test_a_download_honours_its_etag(server, slug):
    path = f"/challenges/{slug}/files/data.bin"
    etag = server.http.head(path).headers["etag"]
    assert server.http.get(path, headers={"if-none-match": etag}).status_code == 304
    assert server.http.get(path, headers={"range": "bytes=5-", "if-range": '"old"'}).content == DATA
    beyond = server.http.get(path, headers={"range": "bytes=99999999-"})
    assert (beyond.status_code, beyond.headers["content-range"]) == (416, f"bytes */{len(DATA)}")


def test_a_download_can_never_run_as_the_site(server, slug):
    headers = server.http.get(f"/challenges/{slug}/files/é x.html").headers
    assert headers["content-disposition"].startswith("attachment")
    assert headers["content-security-policy"].startswith("sandbox")


@pytest.mark.parametrize("name", ["y_test.npy", "..%2Fy_test.npy", "..%2Finstructor%2Fanswers.txt"])
def test_only_files_are_served(server, slug, name):
    assert server.http.get(f"/challenges/{slug}/files/{name}").status_code == 404


def test_an_unchanged_board_is_not_sent_again(server):
    slug = server.create()
    path = f"/api/challenges/{slug}/leaderboard"
    unchanged = {"if-none-match": server.http.get(path).headers["etag"]}
    server.upload(slug, "otter", guess(labels()))
    assert server.http.get(path, headers=unchanged).status_code == 304
    server.act(slug, "publications")
    assert server.http.get(path, headers=unchanged).json()["state"] == "published"


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("GET", "/api/nothing", (404, "not_found")),
        ("GET", "/api/challenges/a%00b/submissions", (404, "not_found")),
        ("GET", "/api/challenges/{slug}/leaderboard?round=x", (422, "bad_request")),
        ("DELETE", "/api/challenges", (405, "wrong_method")),
        ("POST", "/api/challenges/{slug}/publications", (401, "key_required")),
    ],
)
def test_the_frameworks_errors_have_the_one_shape(server, slug, method, path, expected):
    assert problem(server.http.request(method, path.format(slug=slug))) == expected


def test_a_stray_slash_changes_nothing(server, slug):
    assert server.get(slug, "leaderboard/") == server.get(slug, "leaderboard")


@sqlite_only
def test_no_route_serves_a_challenge_before_it_opens(server):
    files = {"files/data.txt": b"early", "README.md": b"The secret task"}
    slug = server.create(files=files, opens=from_now(hours=1))
    assert problem(server.upload(slug, "otter", guess(labels()))) == (403, "not_open")
    for path in ("files/data.txt", "files.zip"):
        assert server.http.get(f"/challenges/{slug}/{path}").status_code == 403
    assert "secret task" not in server.http.get(f"/challenges/{slug}").text
    file = {"file": ("pred_a.npy", npy(guess(labels())))}
    assert server.http.post(f"/challenges/{slug}/submissions", files=file).status_code == 403


@sqlite_only
def test_a_group_chooses_an_upload_and_gets_its_report_with_its_key(server):
    slug = server.create(feedback="live", enrolment="open")
    receipt = server.upload(slug, "otter", guess(labels())).json()
    key = receipt["key"]

    def choose(upload):
        path = f"/api/challenges/{slug}/choice"
        return server.http.post(path, data={"upload": upload}, headers=bearer(key))

    assert problem(choose("unknown")) == (404, "not_found")
    assert choose(receipt["id"]).json()["chosen"]
    assert not choose("").json()["chosen"]
    early = server.http.get(f"/api/challenges/{slug}/report", headers=bearer(key))
    assert problem(early) == (403, "not_open")
    server.act(slug, "publications", final=True)
    assert problem(choose("")) == (403, "not_open")
    report = server.get(slug, "report", key)
    assert report["entry"]["rank"] == 1
    assert report["diagnostics"]["calibration"]
    assert [attempt["public"] for attempt in report["attempts"]] == [receipt["score"]]
