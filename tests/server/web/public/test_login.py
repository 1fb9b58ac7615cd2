import csv
import io

import httpx
import pytest

from server.web.http.auth import PERSON_COOKIE, SIGN_IN_COOKIE
from server.web.public.login import own_page
from tests import campus
from tests.harness import TOKEN, Site, bearer, guess, labels

FILES = {"README.md": b"The licensed handout.", "files/secret-name.csv": b"licensed,rows\n"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, because the roster belongs to the whole site."""
    with Site(tmp_path_factory.mktemp("login")) as site:
        campus.enrol(site.start())
        yield site
        assert "Traceback" not in site.log


@pytest.fixture(scope="module")
def keys(server):
    rows = csv.DictReader(io.StringIO(server.run("people", "--keys").stdout))
    return {row["email"].partition("@")[0]: row["key"] for row in rows}


def test_opening_a_link_uses_nothing_up_and_leaks_no_code(server, keys, client):
    link = server.run("login-link", "aa@example.edu").stdout.strip()
    code = link.partition("code=")[2]
    client.head(link)
    shown = client.get(link)
    assert "Aa &lt;b&gt;One" in shown.text and not client.cookies
    assert shown.headers["cache-control"] == "no-store"
    assert shown.headers["referrer-policy"] == "strict-origin"
    assert client.post("/login", data={"code": code}).headers["location"] == "/me"
    assert "You are signed in as" in client.get(link).text
    client.cookies.clear()
    for again in (client.get(link), client.post("/login", data={"code": code})):
        assert again.status_code == 403 and "for a new link" in again.text
    assert not client.cookies and code not in server.log


def test_back_leads_only_to_a_page_of_this_site(keys, client):
    for good in ("/", "/me", "/challenges/cv-lab#upload", "/admin/audit?page=2"):
        assert own_page(good) == good
    elsewhere = ("//example.invalid", "/\\example.invalid", "https://example.invalid", "/\t/a")
    for bad in (*elsewhere, "/../other", "/%2e%2e/other", "/me\n", "me", "/a" * 300):
        assert own_page(bad) == ""
    for back, place in (("/challenges/a", "/challenges/a"), ("//example.invalid", "/me")):
        reply = client.post("/login", data={"key": keys["aa"], "back": back})
        assert reply.headers["location"] == place


def test_a_site_offers_only_what_is_set_up(client):
    page = client.get("/login").text
    assert "Personal key" in page and "campus" not in page and "Mail me" not in page
    assert client.get("/login/oidc").status_code == 404
    assert client.post("/login/mail", data={"email": "aa@example.edu"}).status_code == 404


def test_another_site_can_sign_nobody_in(keys, client):
    headers = {"sec-fetch-site": "cross-site"}
    assert client.post("/login", data={"key": keys["aa"]}, headers=headers).status_code == 403
    assert not client.cookies


@pytest.mark.parametrize("way_out", ["/logout", "/admin/logout"])
def test_signing_out_ends_a_persons_sign_in_and_not_just_the_cookie(keys, client, way_out):
    assert client.post("/login", data={"key": keys["ta"]}).headers["location"] == "/admin"
    cookies = dict(client.cookies)
    assert "You are signed in as" in client.get("/login").text
    client.post(way_out)
    assert not client.cookies
    client.cookies.update(cookies)
    assert "You are signed in as" not in client.get("/login").text
    assert client.get("/admin").status_code == 401


def test_the_console_takes_staffs_key_in_place_of_the_admins_sign_in(server, keys, client):
    client.post("/admin/login", data={"token": TOKEN})
    assert client.post("/admin/login", data={"token": keys["ta"]}).headers["location"] == "/admin"
    assert PERSON_COOKIE in client.cookies and SIGN_IN_COOKIE not in client.cookies
    assert client.get("/admin/audit").status_code == 403
    line = server.admin("GET", "/audit").json()[0]
    assert (line["who"], line["door"]) == ("ta@example.edu", "console")


def test_the_console_tells_a_student_that_it_is_not_for_them(keys, client):
    reply = client.post("/admin/login", data={"token": keys["aa"]})
    assert "the console is for staff" in reply.text and not client.cookies
    assert 'href="/login?back=' in client.get("/admin/audit").text
    client.post("/login", data={"key": keys["aa"]})
    assert "You are signed in as a student" in client.get("/admin").text


def replies_about(server, slug, headers):
    """Every reply that could hold a download, its name or the handout."""
    here = f"/challenges/{slug}"
    file = f"{here}/files/secret-name.csv"
    etag = server.http.get(file, headers=bearer(TOKEN)).headers["etag"]
    for warmed in (here, f"{here}/files.zip"):
        assert server.http.get(warmed, headers=bearer(TOKEN)).status_code == 200
    asked = [
        (file, {}),
        (f"{here}/files.zip", {}),
        (file, {"if-none-match": etag}),
        (file, {"range": "bytes=0-7"}),
        (file, {"range": "bytes=999-"}),
        (f"{here}/files/missing", {}),
        *((path, {}) for path in (here, f"{here}/group", f"/api{here}", "/api/challenges", "/")),
    ]
    return [httpx.get(server.url + p, headers=headers | h, trust_env=False) for p, h in asked]


def test_downloads_for_the_enrolled_reach_them_and_nobody_else(server, keys, client):
    slug = server.create(files=FILES, downloads="enrolled")
    claimed = server.upload(slug, "otter", guess(labels())).json()["key"]
    invited = server.run("invite", slug, "--count", "1").stdout.split()[-1]
    elsewhere = server.run("invite", server.create(), "--count", "1").stdout.split()[-1]
    outsiders = [bearer(key) for key in (None, claimed, elsewhere, "lbme0")]
    for headers in (*outsiders, {"cookie": f"labboard_key={claimed}"}):
        replies = replies_about(server, slug, headers)
        assert {reply.status_code for reply in replies[:6]} == {403 if headers else 401}
        assert not [one for one in replies if "licensed" in one.text or "secret-name" in one.text]
        assert "curl -f -H" in replies[6].text

    insiders = [bearer(key) for key in (keys["aa"], keys["ta"], invited, TOKEN)]
    for name in ("aa", "ta"):
        client.cookies.clear()
        client.post("/login", data={"key": keys[name]})
        insiders.append({"cookie": f"{PERSON_COOKIE}={client.cookies[PERSON_COOKIE]}"})
    for headers in (*insiders, {"cookie": f"labboard_key={invited}"}):
        replies = replies_about(server, slug, headers)
        assert [reply.status_code for reply in replies[:6]] == [200, 200, 304, 206, 416, 404]
        assert all("no-store" in reply.headers["cache-control"] for reply in replies)
        assert "The licensed handout." in replies[6].text
        assert ("secret-name" in replies[8].text) == ("Authorization" in headers)

    server.act(slug, "edit", enrolment="invite")
    assert replies_about(server, slug, bearer(claimed))[0].status_code == 200


def test_the_page_after_a_strangers_upload_has_no_handout(server, client):
    slug = server.create(files=FILES, downloads="enrolled")
    file = {"file": ("pred_otter.csv", "\n".join(map(str, guess(labels()))))}
    reply = client.post(f"/challenges/{slug}/submissions", files=file)
    assert reply.status_code == 201 and "licensed" not in reply.text


def test_downloads_that_were_public_and_cached_are_closed_at_once(server):
    slug = server.create(files=FILES)
    assert "licensed" in replies_about(server, slug, {})[6].text
    server.act(slug, "edit", downloads="enrolled")
    assert not [one for one in replies_about(server, slug, {}) if "licensed" in one.text]
