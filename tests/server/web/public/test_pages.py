"""What the pages' routes answer. These need no browser."""

import html
import json
import re
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.harness import TOKEN, Site, eventually, guess, labels, npy
from tests.postgres import free_port
from tests.server.databases import sqlite_only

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


@sqlite_only
@pytest.mark.parametrize("rules", [{}, {"join_code": "JOIN_CODE"}, {"enrolment": "invite"}])
def test_the_r_lines_run_as_shown_and_keep_the_key(server, rscript, tmp_path, rules):
    slug = server.create(**rules)
    invite = server.act(slug, "invites", count=1)["rows"][0]["key"]
    code = shown(server, slug, "r").replace("YOUR_KEY", invite)
    save = 'write.csv(data.frame(p = runif({})), "pred_otter.csv", row.names = FALSE)\n'.format
    first = rscript(save(400) + code, tmp_path)
    assert "Received for otter" in first
    assert ("Your key: " in first) == ("enrolment" not in rules)
    again = f"""
        submit("pred_otter.csv")
        {save(9)}
        tryCatch(submit("pred_otter.csv"), error = function(e) cat("Stopped:", e$message))
    """
    printed = rscript(save(400) + definition_in_r(server, slug) + again, tmp_path)
    assert "replaces your upload" in printed and "Your key" not in printed
    assert re.search(r"Stopped: .*400", printed)


def definition_in_r(server, slug):
    return shown(server, slug, "r").rpartition("\n")[0]


@sqlite_only
def test_r_sends_any_name_and_fields_and_prints_the_reply_as_it_is(server, rscript, tmp_path):
    receipt = 'Say "key":"x", \\n and\nthen ] é 🦦'
    slug = server.create(receipt=receipt)
    codename = "Ö's $HOME [1] {a} 100%25 & `b`"
    note = 'a&b=c + 5% "é"'
    (tmp_path / f"pred_{codename}.npy").write_bytes(npy(guess(Y)))
    call = f"submit(r'(pred_{codename}.npy)', estimate = 0.59, note = r'({note})', colour = 1)"
    printed = rscript(definition_in_r(server, slug) + call, tmp_path)
    assert receipt in printed and "\nIgnored: colour." in printed
    own = server.get(slug, "submissions", re.search(r"Your key: (\w+)\n", printed)[1])
    [upload] = own["submissions"]
    assert (own["codename"], upload["estimate"], upload["note"]) == (codename, 0.59, note)


@sqlite_only
def test_r_gets_a_key_again_after_a_lost_reply_but_not_with_the_same_seed(
    server, rscript, tmp_path
):
    slug = server.create()
    code = f"""
        set.seed(1)
        write.csv(data.frame(p = runif(400)), "pred_otter.csv", row.names = FALSE)
        before <- .Random.seed
        {definition_in_r(server, slug)}
        tryCatch(submit("pred_otter.csv"), error = function(e) cat(e$message))
        stopifnot(identical(before, .Random.seed))
        keys <- dget("labboard-keys.txt")
        keys[[1]]$key <- NULL
        dput(keys, "labboard-keys.txt")
    """
    assert "Your key: " in rscript(code, tmp_path)
    assert "Your key: " in rscript(code, tmp_path)
    (tmp_path / "classmate").mkdir()
    assert "otter is claimed" in rscript(code, tmp_path / "classmate")


@sqlite_only
def test_r_says_when_no_answer_comes(server, rscript, tmp_path):
    (tmp_path / "pred_otter.csv").write_text("0.5\n")
    call = 'tryCatch(submit("pred_otter.csv"), error = function(e) cat(e$message))'
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        code = definition_in_r(server, server.create()).replace(server.url, address)
        assert re.match(r"No answer came .*curl: \(7\)", rscript(code + call, tmp_path))


@sqlite_only
def test_the_students_page_in_the_docs_works_with_the_r_lines(server, rscript, tmp_path):
    page = (Path(__file__).parents[4] / "docs/students.md").read_text()
    [lines] = re.findall(r"```r\n(.*?)```", page, re.DOTALL)
    slug = server.create(labels(rows=10_000))
    assert "Received for otter" in rscript(definition_in_r(server, slug) + lines, tmp_path)
