import asyncio
import json
import socket
import tempfile
import urllib.error
import urllib.request

import httpx
import numpy as np
import pytest
from fastapi import Request
from sklearn.metrics import log_loss

from server.web.public import uploads
from tests.harness import ROWS, TOKEN, bearer, guess, labels, npy, problem

Y = labels()


def curl(server, arguments):
    return json.loads(server.shell(f"curl -s {arguments}").stdout)


@pytest.fixture
def lab(server):
    """A sealed challenge, and pred_otter.npy in the working folder."""
    (server.folder / "pred_otter.npy").write_bytes(npy(guess(Y)))
    slug = server.create(receipt="Also hand in your notebook.", train_rows=90)
    return slug, f"{server.url}/api/challenges/{slug}/submissions"


@pytest.mark.parametrize(
    "how",
    [
        "-F file=@pred_otter.npy -F estimate=0.59 {url}",
        "-F file=@pred_otter.npy -F estimate=0,59 {url}/",
        "-F prediction=@pred_otter.npy '{url}?estimate=.59'",
        "-T pred_otter.npy '{url}/pred_otter.npy?estimate=0.59'",
        "-T pred_otter.npy '{url}?codename=otter&estimate=0.59'",
        "-T - '{url}/pred_otter.npy?estimate=0.59' < pred_otter.npy",
    ],
)
def test_curl_uploads_through_to_a_ranked_row(server, lab, how):
    slug, url = lab
    receipt = curl(server, how.format(url=url))
    assert (receipt["codename"], receipt["score"], receipt["late"]) == ("otter", None, False)
    assert receipt["key"] and "It counts" in receipt["message"]
    assert receipt["message"].endswith("Also hand in your notebook.")
    assert server.get(slug, "leaderboard")["entries"] == []

    server.act(slug, "publications")
    [entry] = server.get(slug, "leaderboard")["entries"]
    assert (entry["rank"], entry["codename"], entry["estimate"]) == (1, "otter", 0.59)
    assert entry["score"] == float(f"{log_loss(Y, guess(Y)):.5g}")


@pytest.mark.parametrize(
    ("slip", "remedy"),
    [
        ("-F file=pred_otter.npy {url}", "curl -F file=@pred_otter.npy {url}"),
        ("-d @pred_otter.npy {url}", "curl -F file=@pred_otter.npy {url}"),
        (
            "--data-binary @pred_otter.npy {url}/pred_otter.npy",
            "curl -F file=@pred_otter.npy {url}",
        ),
        ("-F file=@pred_otter.npy {page}", "curl -F file=@pred_otter.npy {url}"),
        ("-T pred_otter.npy {url}", "curl -T pred_otter.npy {url}/"),
    ],
)
def test_a_slip_with_curl_prints_a_command_that_works(server, lab, slip, remedy):
    slug, url = lab
    names = {"url": url, "page": f"{server.url}/challenges/{slug}"}
    message = curl(server, slip.format(**names))["error"]["message"]
    assert remedy.format(**names) in message
    assert curl(server, remedy.format(**names).removeprefix("curl "))["new"]


@pytest.mark.parametrize(
    ("codename", "values", "fields", "code", "said"),
    [
        ("otter", np.full(90, 0.5), {}, "wrong_length", "training"),
        ("otter", np.full(ROWS, np.nan), {}, "not_finite", str(ROWS)),
        ("otter", np.linspace(-3, 3, ROWS), {}, "out_of_range", "logit"),
        ("otter", np.ones((ROWS, 3)), {}, "wrong_shape", "3"),
        ("otter", b"<!doctype html>", {}, "unreadable_file", "web page"),
        ("otter", b"", {}, "unreadable_file", "empty"),
        ("{codename}", guess(Y), {}, "bad_filename", "codename"),
        ("otter", guess(Y), {"estimate": "good"}, "bad_request", "0.59"),
        ("otter", guess(Y), {"estimate": "nan"}, "bad_request", "0.59"),
        ("otter", guess(Y), {"estimate": "1,250"}, "bad_request", "plain number"),
        ("otter", guess(Y), {"estimate": "-0.59"}, "bad_request", "neg_"),
        ("otter", guess(Y), {"note": "x" * 1001}, "bad_request", "1,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_teaches_and_costs_nothing(server, codename, values, fields, code, said):
    slug = server.create(uploads_per_day=1, train_rows=90)
    refused = server.upload(slug, codename, values, **fields)
    assert problem(refused) == (422, code)
    assert said in refused.json()["error"]["message"]
    accepted = server.upload(slug, "otter", guess(Y))
    assert accepted.status_code == 201 and accepted.json()["key"]
    assert [r["code"] for r in server.get(slug, "groups", TOKEN)["refusals"]] == [code]


def test_the_same_file_again_spends_nothing_and_updates_the_remarks(server):
    slug = server.create(uploads_per_day=1)
    first = server.upload(slug, "otter", guess(Y), estimate=0.5, note="first").json()
    again = server.upload(slug, "otter", guess(Y), first["key"], estimate=0.6, members="A, B")
    assert again.status_code == 200 and "key" not in again.json()
    assert again.json()["id"] == first["id"]
    own = server.get(slug, "submissions", first["key"])
    assert [(s["estimate"], s["note"]) for s in own["submissions"]] == [(0.6, "first")]
    assert own["members"] == "A, B"


def test_a_guess_belongs_to_its_file_and_the_reply_says_so(server):
    slug = server.create()
    key = server.upload(slug, "otter", guess(Y), estimate=0.5).json()["key"]
    assert "earlier guess" in server.upload(slug, "otter", guess(Y, 2), key).json()["message"]
    again = server.upload(slug, "otter", guess(Y, 2), key, estimate=0.2)
    assert "earlier guess" not in again.json()["message"]


def test_the_daily_limit_says_when_it_ends(server):
    slug = server.create(uploads_per_day=2, timezone="Asia/Kolkata")
    first = server.upload(slug, "otter", guess(Y)).json()
    second = server.upload(slug, "otter", guess(Y, seed=1), first["key"]).json()
    assert (first["uploads_left"], second["uploads_left"]) == (1, 0)
    assert second["resets_at"].endswith("T00:00:00+05:30")
    assert "replaces your upload of" in second["message"]
    third = server.upload(slug, "otter", guess(Y, seed=2), first["key"])
    assert problem(third) == (429, "daily_limit")
    assert 0 < int(third.headers["retry-after"]) <= 86_400


def test_a_key_decides_the_group_unless_the_name_is_anothers(server):
    slug = server.create()
    key = server.upload(slug, "Otter", guess(Y)).json()["key"]
    server.upload(slug, "heron", guess(Y))
    for seed, name in enumerate(["OTTER", "otter_v2", "{codename}"], 1):
        assert server.upload(slug, name, guess(Y, seed=seed), key).json()["codename"] == "Otter"
    assert problem(server.upload(slug, "heron", guess(Y), key)) == (409, "codename_taken")
    assert problem(server.upload(slug, "otter", guess(Y), "lbwrong")) == (403, "wrong_key")
    assert problem(server.upload(server.create(), "otter", guess(Y), key)) == (403, "wrong_key")
    history = server.http.get(f"/api/challenges/{slug}/submissions")
    assert problem(history) == (401, "key_required")


def test_a_dry_run_stores_nothing(server):
    slug = server.create()
    reply = server.upload(slug, "otter", Y, dry_run="true")
    assert reply.status_code == 200 and "predict_proba" in reply.json()["notes"][0]
    assert server.get(slug, "groups", TOKEN)["groups"] == []


def test_a_misspelt_field_is_pointed_out(server):
    reply = server.upload(server.create(), "otter", guess(Y), estimte=0.5)
    assert reply.status_code == 201 and "estimte" in reply.json()["notes"][0]


def test_control_characters_in_remarks_are_stored_harmlessly(server):
    slug = server.create()
    key = server.upload(slug, "otter", guess(Y), note="a\x00b\x1b[2J").json()["key"]
    assert server.get(slug, "submissions", key)["submissions"][0]["note"] == "a\ufffdb\ufffd[2J"


def test_a_declared_size_over_the_cap_is_refused_before_the_body(server, lab):
    head = f"PUT /api/challenges/{lab[0]}/submissions/pred_a.npy HTTP/1.1\r\nHost: a\r\n"
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=10) as sock:
        sock.sendall(f"{head}Content-Length: 999999999999\r\n\r\n".encode())
        assert sock.recv(100).startswith(b"HTTP/1.1 413")


def test_a_chunked_body_is_cut_off_at_the_cap(server, lab):
    reply = server.http.put(f"{lab[1]}/pred_a.npy", content=(bytes(65_536) for _ in range(100)))
    assert problem(reply) == (413, "too_large")


def test_a_client_that_reads_only_after_sending_still_gets_the_refusal(lab):
    request = urllib.request.Request(f"{lab[1]}/pred_a.npy", bytes(20_000_000), method="PUT")
    with pytest.raises(urllib.error.HTTPError) as caught:
        urllib.request.urlopen(request)
    with caught.value as reply:
        assert json.load(reply)["error"]["code"] == "too_large"


def test_a_form_that_was_cut_short_is_never_scored(server, lab):
    head = b'--x\r\nContent-Disposition: form-data; name="file"; filename="pred_a.csv"\r\n\r\n'
    body = head + b"0.25\n" * (ROWS - 1) + b"0.2"
    reply = server.http.post(
        lab[1], content=body, headers={"content-type": "multipart/form-data; boundary=x"}
    )
    assert reply.status_code == 422


def test_a_key_in_the_address_is_refused(server, lab):
    reply = server.http.put(f"{lab[1]}/pred_a.npy?key=lb1", content=npy(guess(Y)))
    assert problem(reply) == (422, "bad_request")


def test_an_empty_bearer_counts_as_no_key(server, lab):
    assert curl(server, f'-H "Authorization: Bearer " -T pred_otter.npy {lab[1]}/')["key"]
    assert server.http.get(lab[1], headers=bearer("x")).status_code == 403


def test_a_public_sample_file_recovers_no_key(server):
    slug = server.create(files={"files/pred_sample.npy": npy(guess(Y))})
    server.upload(slug, "otter", guess(Y))
    assert problem(server.upload(slug, "otter", guess(Y))) == (409, "codename_taken")


def test_a_dry_run_says_when_a_key_will_be_needed(server):
    reply = server.upload(server.create(enrolment="invite"), "otter", guess(Y), dry_run="true")
    assert problem(reply) == (401, "key_required")


def test_a_large_file_in_a_form_is_never_spooled_to_disk(monkeypatch):
    """This rests on an attribute of Starlette's parser, which a new version may change."""
    monkeypatch.delattr(tempfile.SpooledTemporaryFile, "rollover")
    data = bytes(3_000_000)
    form = httpx.Request("POST", "http://localhost", files={"file": ("pred_otter.npy", data)})

    async def receive():
        return {"type": "http.request", "body": form.read()}

    headers = [(b"content-type", form.headers["content-type"].encode())]
    request = Request({"type": "http", "headers": headers}, receive)
    assert asyncio.run(uploads._read_form(request, "lab", {})) == (data, "pred_otter.npy")
