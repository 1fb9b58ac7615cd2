"""One server with default settings and capped memory. A bystander is served during every test."""

import io
import itertools
import sys
import time
import zipfile
from functools import partial

import pytest

from server.settings import Settings
from server.web.http import auth
from server.web.http.body_limits import MAX_BUFFERED
from server.web.http.connection import MAX_QUEUED
from tests.harness import Site, bearer, guess, npy, problem
from tests.operations import abuse
from tests.operations.abuse import endless, talk, upload_head
from tests.operations.rush import Y, client, database_of, send, together

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]
CHUNKED = "Transfer-Encoding: chunked"
THROTTLE = Settings.model_fields["throttle"].default
FILE = npy(guess(Y))


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("capped")) as site:
        yield abuse.cap_memory(site.start())


@pytest.fixture
def slug(capped):
    with abuse.bystander(capped) as figures:
        yield capped.create(Y)
    assert figures["grew"] < 100


def test_oversized_and_endless_bodies_are_refused(capped, slug):
    chunk = b"10000\r\n" + bytes(0x10000) + b"\r\n"
    elsewhere = b"POST /admin/login HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\n%s\r\n\r\n"
    elsewhere %= (b"application/x-www-form-urlencoded", CHUNKED.encode())
    for pieces in (
        endless(upload_head(slug, f"Content-Length: {10**15}"), bytes(65_536)),
        endless(upload_head(slug, CHUNKED), chunk),
        endless(upload_head(slug, CHUNKED), b"1\r\nx\r\n" * 10_000),
        endless(elsewhere, chunk),
    ):
        assert talk(capped, pieces)[0] == 413


def test_oversized_endless_and_broken_heads_are_refused_in_our_shape(capped, slug):
    start = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"
    for pieces in (
        [start + b"Cookie: " + b"x" * 100_000 + b"\r\n\r\n"],
        [start + b"A: b\r\n" * 1000 + b"\r\n"],
        endless(start + b"Cookie: ", b"x" * 1000),
        endless(start, b"A: b\r\n" * 100),
        endless(b"GET /", b"x" * 1000),
        endless(upload_head(slug, CHUNKED) + b"1;", b"x" * 1000),
        endless(upload_head(slug, CHUNKED) + b"0\r\n", b"A: b\r\n" * 100),
        [b"not HTTP\r\n\r\n"],
    ):
        assert talk(capped, pieces) == (400, "bad_request")
    assert talk(capped, [start + b"Cookie: " + b"x" * 60_000 + b"\r\n\r\n"]) == (200, None)


def test_trickled_heads_and_bodies_are_cut_off(capped, slug):
    head = upload_head(slug, "Content-Length: 80000")
    trickles = []
    for _ in range(10):
        trickles += [[], endless(b"GET /", b"x"), [head], endless(head, b"x")]
    replies = together([partial(talk, capped, pieces, pause=1) for pieces in trickles])
    assert replies == [None, None, (408, "too_slow"), (408, "too_slow")] * 10


def test_requests_sent_back_to_back_do_not_pile_up(capped, slug):
    assert abuse.pipeline(capped, megabytes=20) <= MAX_QUEUED + 1


def test_hanging_up_on_queued_requests_harms_nothing(capped, slug):
    for _ in range(50):
        with abuse.connect(capped) as connection:
            connection.sendall(b"GET /docs HTTP/1.1\r\nHost: localhost\r\n\r\n" * 3)
    assert capped.http.get("/docs").status_code == 200


@pytest.mark.parametrize("form", [False, True])
def test_unfinished_bodies_make_way_for_new_ones(site, form):
    capped = abuse.cap_memory(site.start())  # a fresh one, which has no freed memory to reuse
    slug = capped.create(Y)
    count = 4 * MAX_BUFFERED // capped.get(slug, "")["max_bytes"]

    def keep_the_writer_busy():  # so that each refusal must wait to be recorded
        with database_of(capped) as database, database.write():
            time.sleep(5)

    with abuse.bystander(capped) as figures:
        oldest, _ = together(
            [partial(abuse.hold_bodies, capped, slug, count, form), keep_the_writer_busy]
        )
    assert figures["grew"] < 2.5 * MAX_BUFFERED / 1e6
    assert set(oldest) <= {(429, "throttled"), (408, "too_slow")}


@pytest.mark.parametrize("filename", [None, "pred_otter.npy"])
def test_thousands_of_form_parts_are_refused(capped, slug, filename):
    for path, parts, headers in (
        (f"/api/challenges/{slug}/submissions", 3000, {}),
        (f"/challenges/{slug}/submissions", 3000, {}),
        (f"/api/challenges/{slug}/choice", 3000, {}),
        ("/admin/login", 3000, {}),
        (f"/api/challenges/{slug}/edit", 20_000, bearer(capped.env["LABBOARD_ADMIN_TOKEN"])),
    ):
        reply = capped.http.post(path, files=[("a", (filename, "x"))] * parts, headers=headers)
        assert reply.status_code in (413, 422), path


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in members.items():
            with archive.open(name, "w") as member:
                member.writelines(pieces)
    return {"file": ("export.zip", file.getvalue())}


def test_a_bomb_and_climbing_paths_in_an_import_are_refused_one_by_one(capped, slug, tmp_path):
    members = {
        "pred_bomb.npy": itertools.repeat(bytes(10**6), 300),
        f"../../../../../../..{tmp_path}/pred_climber.npy": [FILE],
        f"{tmp_path}/pred_absolute.npy": [FILE],
        "pred_otter.npy": [FILE],
    }
    rows = capped.act(slug, "imports", zipped(members))["rows"]
    assert sorted(row["outcome"] for row in rows) == ["on time", "refused", "refused", "refused"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "members",
    [
        lambda: {f"{n}.txt": [] for n in range(60_000)},
        lambda: {"submission_metadata.yml": [b"[" * 1_000_000]},
        lambda: {"submission_metadata.yml": [b"- " * 1_000_000]},
        lambda: {"submission_metadata.yml": itertools.repeat(b"#" * 10**6, 300)},
    ],
    ids=["many files", "deep flow", "deep block", "large metadata"],
)
def test_an_import_built_to_exhaust_the_server_is_refused(capped, slug, members):
    file = zipped({"submission_1/pred_otter.npy": [FILE], **members()})
    reply = capped.admin("POST", f"/challenges/{slug}/imports", files=file)
    assert problem(reply) in ((413, "too_large"), (422, "unreadable_file"))


def test_a_flood_of_new_codenames_is_throttled_and_a_key_still_works(tmp_path):
    with Site(tmp_path, throttle=20).start() as site, abuse.bystander(site, "127.0.0.2"):
        slug = site.create(Y)
        replies = abuse.flood(site, lambda http, n: send(http, slug, f"g{n}", n), 100, "127.0.0.2")
    assert replies == {201: 19, 429: 81}  # the bystander's own claim is the twentieth


def wrong_secrets(slug):
    """For each route that takes a key or a token, a request with a wrong one."""
    api = f"/api/challenges/{slug}"
    page = f"/challenges/{slug}"
    file = {"file": ("p.npy", FILE)}
    wrong = {"headers": bearer("wrong")}
    return [
        ("POST", f"{api}/submissions", {"files": file, **wrong}),
        ("PUT", f"{api}/submissions/pred_otter.npy", {"content": FILE, **wrong}),
        ("PUT", f"{api}/submissions?dry_run=true", {"content": FILE, **wrong}),
        ("GET", f"{api}/submissions", wrong),
        ("POST", f"{api}/choice", wrong),
        ("GET", f"{api}/report", wrong),
        ("POST", f"{api}/publications", wrong),
        ("GET", f"{api}/groups", wrong),
        ("GET", "/metrics", wrong),
        ("POST", f"{page}/submissions", {"files": file, "data": {"key": "wrong"}}),
        ("POST", f"{page}/key", {"data": {"key": "wrong"}}),
        ("POST", "/admin/login", {"data": {"token": "wrong"}}),
        ("GET", "/admin/login?code=wrong", {}),
    ]


def test_a_flood_of_wrong_keys_is_throttled_on_every_route(capped, slug):
    requests = wrong_secrets(slug)

    def guess_a_key(http, number):
        method, path, options = requests[number % len(requests)]
        return http.request(method, path, **options)

    replies = abuse.flood(capped, guess_a_key, THROTTLE + 100, "127.0.0.3")
    assert set(replies) == {403, 429}
    with client(capped.url, "127.0.0.3") as http:
        for number, request in enumerate(requests):
            tries = (guess_a_key(http, number) for _ in range(THROTTLE + 1))  # a minute may pass
            throttled = next(reply for reply in tries if reply.status_code != 403)
            assert throttled.status_code == 429, request[:2]
        assert send(http, slug, "otter", 0).status_code == 201


def test_a_flood_of_wrong_cookies_opens_nothing(capped, slug):
    """These are not throttled: a browser sends its old cookie through no fault of its user."""
    cookies = {"cookie": f"{auth.SIGN_IN_COOKIE}=wrong; {auth.KEY_COOKIE}=wrong"}
    for method, path, status in (
        ("GET", "/admin", 401),
        ("POST", f"/admin/challenges/{slug}/publications", 401),
        ("POST", f"/challenges/{slug}/choice", 403),
        ("GET", f"/challenges/{slug}/group", 200),  # which asks for the key
    ):

        def ask(http, _number, method=method, path=path):
            return http.request(method, path, headers=cookies)

        assert abuse.flood(capped, ask, 100, "127.0.0.5") == {status: 100}


def test_a_hall_of_500_at_one_address_gets_in_beside_a_failing_loop(capped, slug):
    outcome = abuse.hall(capped, 500, "127.0.0.4")
    assert outcome["students"] == {201: 500}
    assert set(outcome["neighbour"]) == {422, 429}
