import httpx
import pytest

from tests.harness import TOKEN, Site, bearer, guess, labels, problem


def sign_in(site):
    reply = site.http.get(site.run("login-link").stdout.strip())
    site.http.cookies.clear()
    return reply, {"cookie": reply.headers["set-cookie"].partition(";")[0]}


def test_a_link_signs_in_once_with_a_safe_cookie(server):
    reply, cookie = sign_in(server)
    assert {"httponly", "samesite=lax", "path=/admin"} <= set(
        reply.headers["set-cookie"].lower().split("; ")
    )
    assert server.http.get("/admin", headers=cookie).status_code == 200
    assert server.http.get(reply.request.url).status_code == 403
    assert problem(server.http.get("/api/audit", headers=cookie)) == (401, "key_required")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"origin": "http://elsewhere.example"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-origin"}, 303),
    ],
)
def test_a_form_from_another_site_does_nothing(server, headers, status):
    slug = server.create()
    _, cookie = sign_in(server)
    reply = server.http.post(f"/admin/challenges/{slug}/publications", headers=cookie | headers)
    server.http.cookies.clear()
    assert reply.status_code == status
    assert (server.get(slug, "leaderboard")["state"] == "published") == (status == 303)


def test_every_instructor_route_refuses_a_stranger_and_a_group(server):
    slug = server.create()
    key = server.upload(slug, "otter", guess(labels())).json()["key"]
    guarded = [
        (method, path.replace("{slug}", slug))
        for path, operations in server.http.get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
        if "Instructor" in operation["tags"]
    ]
    assert len(guarded) > 25
    for method, path in guarded:
        assert server.http.request(method, path).status_code == 401, path
        assert server.http.request(method, path, headers=bearer(key)).status_code == 403, path


@pytest.mark.parametrize(
    ("header", "status"),
    [
        (f"Bearer {TOKEN}", 200),
        (f"bearer  {TOKEN}", 200),
        (TOKEN, 200),
        ("Bearer", 401),
        (f"Basic {TOKEN}", 401),
    ],
)
def test_the_header_is_read_leniently(server, header, status):
    assert server.http.get("/api/audit", headers={"authorization": header}).status_code == status


def test_rotating_the_token_ends_the_old_one_and_every_sign_in(tmp_path):
    with Site(tmp_path, admin_token=None).start() as site:
        old = site.run("admin-token").stdout.strip()
        _, cookie = sign_in(site)
        assert site.http.get("/metrics", headers=bearer(old)).status_code == 200
        new = site.run("admin-token", "--rotate").stdout.strip()
        assert site.http.get("/metrics", headers=bearer(old)).status_code == 403
        assert site.http.get("/metrics", headers=bearer(new)).status_code == 200
        assert site.http.get("/admin", headers=cookie).status_code == 401


def test_logs_and_metrics_hold_no_key_token_or_score(server):
    slug = server.create(feedback="live", enrolment="open", join_code="secret-code")
    path = f"/api/challenges/{slug}/submissions?join_code=secret-code"
    file = "\n".join(map(str, guess(labels())))
    receipt = server.http.post(path, files={"file": ("pred_otter.csv", file)}).json()
    link, _ = sign_in(server)
    server.http.get("/static/icon.svg")
    metrics = server.http.get("/metrics", headers=bearer(TOKEN)).text
    assert f'labboard_groups{{challenge="{slug}"}} 1.0' in metrics
    assert 'labboard_request_seconds_count{route="upload_a_form",status="201"}' in metrics
    assert 'labboard_request_seconds_count{route="static",status="200"}' in metrics
    assert f"POST /api/challenges/{slug}/submissions 201" in server.log
    code = httpx.URL(link.request.url).params["code"]
    for secret in (receipt["key"], TOKEN, code, "secret-code", f"{receipt['score']}\n"):
        assert secret not in server.log + metrics
    assert str(receipt["score"]) not in server.log
