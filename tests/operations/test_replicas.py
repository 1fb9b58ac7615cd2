"""Two replicas on PostgreSQL, behind Caddy, under a sub-path."""

import re
from collections import Counter
from functools import partial

import pytest

from tests.harness import TOKEN, bearer, eventually, problem, ranking
from tests.operations.proxy import cluster
from tests.operations.rush import Y, client, send, together

pytestmark = pytest.mark.slow
THROTTLE = 6


@pytest.fixture(scope="module")
def running(tmp_path_factory, postgres, caddy):
    folder = tmp_path_factory.mktemp("replicas")
    with cluster(folder, postgres.new_database(), throttle=THROTTLE) as both:
        yield both
        assert not any("Traceback" in replica.log for replica in both.replicas)


@pytest.fixture
def slug(running):
    made = running.replicas[0].create(Y, feedback="live", enrolment="open", uploads_per_day=3)
    eventually(lambda: running.replicas[1].http.get(f"/api/challenges/{made}").is_success)
    return made


def everywhere(running, check):
    for replica in running.replicas:
        eventually(partial(check, replica))


def test_boards_and_publications_reach_every_replica(running, slug):
    everywhere(running, lambda replica: ranking(replica.get(slug, "leaderboard")) == [])
    with running.client("127.0.0.2") as http:
        assert send(http, slug, "otter", 0).status_code == 201
        everywhere(running, lambda r: ranking(r.get(slug, "leaderboard")) == [(1, "otter")])
        http.post(f"/api/challenges/{slug}/publications?final=true", headers=bearer(TOKEN))
        everywhere(running, lambda r: r.get(slug, "leaderboard")["state"] == "published")
        pages = [http.get(f"/challenges/{slug}/leaderboard") for _ in range(30)]
    assert len({page.headers["etag"] for page in pages}) == 1
    everywhere(running, lambda r: f"GET /course/challenges/{slug}/leaderboard 200" in r.log)


def test_the_daily_limit_and_the_throttle_count_across_replicas(running, slug):
    with running.client("127.0.0.3") as http:
        key = send(http, slug, "otter", 0).json()["key"]
        again = [send(http, slug, "otter", seed, key).status_code for seed in (1, 2, 3, 4)]
        assert again == [201, 201, 429, 429]
    with running.client("127.0.0.4") as http:
        claims = together([partial(send, http, slug, f"group{i}", i) for i in range(30)])
    assert Counter(reply.status_code for reply in claims) == {201: THROTTLE, 429: 30 - THROTTLE}
    everywhere(
        running, lambda replica: f"127.0.0.4 PUT /course/api/challenges/{slug}" in replica.log
    )
    with running.client("127.0.0.5") as http:
        assert send(http, slug, "heron", 0).status_code == 201


def test_a_sign_in_and_a_sign_out_hold_on_every_replica(running):
    link = running.replicas[0].run("login-link").stdout.strip()
    with running.client("127.0.0.6") as http:
        reply = http.get(link)
        assert reply.headers["location"] == "/course/admin"
        cookie, *options = reply.headers["set-cookie"].split("; ")
        assert {"Secure", "Path=/course/admin"} <= set(options)

        def consoles():
            ask = {"url": "/admin", "headers": {"cookie": cookie}}
            return {replica.http.get(**ask).status_code for replica in running.replicas}

        assert consoles() == {200}
        origin = {"origin": running.url.removesuffix("/course")}
        assert http.post("/admin/logout", headers=origin).status_code == 303
        assert consoles() == {401}


def test_every_link_stays_under_the_sub_path_and_works(running, slug):
    waiting, seen = {"/course/", "/course/admin"}, set()
    origin = running.url.removesuffix("/course")
    with running.client() as http:
        http.post("/admin/login", data={"token": TOKEN})
        while waiting:
            seen.add(path := waiting.pop())
            reply = http.get(origin + path)
            assert reply.status_code < 400, path
            if "html" in reply.headers.get("content-type", ""):
                links = re.findall(r'\b(href|src|action)="(/[^"#]*)', reply.text)
                assert all(f"{link}/".startswith("/course/") for _, link in links), path
                waiting |= {
                    link.replace("&amp;", "&")
                    for kind, link in links
                    if kind != "action" and (slug in link or "/challenges/" not in link)
                } - seen
    assert f"/course/admin/challenges/{slug}/settings" in seen


def test_only_the_named_proxy_may_say_who_the_client_is(running, slug):
    direct, claimed = running.replicas[0], {"x-forwarded-for": "192.0.2.7"}
    doors = {
        "by-proxy": running.client("127.0.0.7"),
        "by-stranger": client(direct.url, "127.0.0.8"),
        "as-proxy": client(direct.url, "127.0.0.1"),
    }
    for codename, http in doors.items():
        with http:
            http.headers.update(claimed)
            assert send(http, slug, codename, 0).status_code == 201
    groups = direct.admin("GET", f"/challenges/{slug}/groups").json()["groups"]
    assert {group["codename"]: group["latest"]["address"] for group in groups} == {
        "by-proxy": "127.0.0.7",
        "by-stranger": "127.0.0.8",
        "as-proxy": "192.0.2.7",
    }


def test_the_refusal_of_a_large_file_gets_through_the_proxy(running, slug):
    with running.client("127.0.0.9") as http:
        path = f"/api/challenges/{slug}/submissions/pred_otter.npy"
        assert problem(http.put(path, content=bytes(20_000_000))) == (413, "too_large")


def test_the_proxy_passes_over_a_stopped_replica_and_else_answers_in_our_shape(
    tmp_path, postgres, caddy
):
    with cluster(tmp_path, postgres.new_database()) as running, running.client() as http:
        slug = running.replicas[0].create(Y)
        running.replicas[0].stop()
        # Half meet the stopped replica first. Caddy 2.6 cannot send a body a second time.
        assert {http.get("/healthz").status_code for _ in range(30)} == {200}
        assert {send(http, slug, f"g{n}", n).status_code for n in range(30)} in ({201}, {201, 503})
        running.replicas[1].stop()
        reply = send(http, slug, "otter", 0)
        assert (problem(reply), reply.headers["retry-after"]) == ((503, "unavailable"), "10")
