"""What the pages' routes answer. These need no browser."""

import html
import json
import re
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from tests.harness import TOKEN, Site, eventually, guess, labels, npy
from tests.postgres import free_port

Y = labels()


def shown(site, slug, name):
    page = site.http.get(f"/challenges/{slug}").text
    return html.unescape(re.search(rf'<pre id="{name}"[^>]*>(.*?)</pre>', page, re.DOTALL)[1])


def test_the_curl_lines_run_as_shown(server):
    slug = server.create()
    (server.folder / "pred_otter.npy").write_bytes(npy(guess(Y)))
    key = json.loads(server.shell(shown(server, slug, "curl-first")).stdout)["key"]
    (server.folder / "pred_otter.npy").write_bytes(npy(guess(Y, 2)))
    later = shown(server, slug, "curl-key")
    assert json.loads(server.shell(later.replace("YOUR_KEY", key)).stdout)["new"]
    assert shown(server, slug, "windows-key") == later.replace("curl", "curl.exe", 1)


@pytest.mark.parametrize("rules", [{}, {"join_code": "JOIN_CODE"}, {"enrolment": "invite"}])
def test_the_python_lines_run_as_shown_and_keep_the_key(server, tmp_path, rules):
    slug = server.create(**rules)
    invite = server.act(slug, "invites", count=1)["rows"][0]["key"]
    code = shown(server, slug, "python").replace("YOUR_KEY", invite)

    def run(values):
        (tmp_path / "pred_otter.npy").write_bytes(npy(values))
        command = [sys.executable, "-I", "-S", "-c", code]  # the standard library alone
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "Received for otter" in run(guess(Y)).stdout
    assert "replaces your upload" in run(guess(Y, 2)).stdout
    refused = run(Y[:9])
    assert refused.returncode == 1
    assert re.fullmatch(r"RuntimeError: .*400.*", refused.stderr.splitlines()[-1])


def test_the_form_answers_with_the_status_and_records_a_refusal(server, client):
    slug = server.create()

    def send(values):
        files = {"file": ("pred_otter.npy", npy(values))}
        return client.post(f"/challenges/{slug}/submissions", files=files)

    assert send(Y[:9]).status_code == 422
    refusals = server.admin("GET", f"/challenges/{slug}/groups").json()["refusals"]
    assert [refusal["code"] for refusal in refusals] == ["wrong_length"]
    first = send(guess(Y))
    assert (first.status_code, first.headers["cache-control"]) == (201, "no-store")
    assert f"Path=/challenges/{slug};" in first.headers["set-cookie"]
    assert "HttpOnly" in first.headers["set-cookie"]
    assert send(guess(Y)).status_code == 200


@pytest.mark.parametrize("form", ["submissions", "key", "forget", "choice", "login", "logout"])
def test_a_form_from_another_site_is_refused(server, client, form):
    start = "/admin" if form.startswith("log") else f"/challenges/{server.create()}"
    reply = client.post(f"{start}/{form}", headers={"sec-fetch-site": "cross-site"})
    assert reply.status_code == 403
    assert "set-cookie" not in reply.headers


@pytest.mark.slow
def test_cached_pages_follow_the_clock(server, client):
    soon = datetime.fromtimestamp(time.time() + 5, UTC).isoformat()
    opening = server.create(files={"README.md": b"The secret task."}, opens=soon)
    closing = server.create(deadline=soon)
    assert "secret task" not in client.get(f"/challenges/{opening}").text
    assert "Uploads have closed" not in client.get(f"/challenges/{closing}/leaderboard").text
    eventually(lambda: "secret task" in client.get(f"/challenges/{opening}").text)
    assert "Uploads have closed" in client.get(f"/challenges/{closing}/leaderboard").text


def test_every_address_keeps_to_the_sub_path(tmp_path):
    with Site(tmp_path, base_url="http://course.invalid/lab") as site:
        site.start(port=free_port())
        slug = site.create(files={"README.md": b"[x](files/x.txt)", "files/x.txt": b"x"})
        site.upload(slug, "otter", guess(Y))
        site.act(slug, "publications")
        signed_in = site.http.post("/lab/admin/login", data={"token": TOKEN})
        assert signed_in.headers["location"] == "/lab/admin"
        seen = set()
        waiting = {"/lab/"}
        while waiting:
            path = waiting.pop()
            seen.add(path)
            reply = site.http.get(path)
            assert reply.status_code == 200, path
            if "/self-check" in path or "content-disposition" in reply.headers:
                continue
            if "/vendor/" in path:  # A browser test holds Swagger UI to the sub-path.
                continue
            for kind, link in re.findall(r' (href|src|\w*action)="([^"#]+)', reply.text):
                link = html.unescape(link).removeprefix("http://course.invalid")
                assert link.startswith("/lab/"), (path, link)
                if "action" not in kind and link not in seen:
                    waiting.add(link)
        assert len(seen) > 30
