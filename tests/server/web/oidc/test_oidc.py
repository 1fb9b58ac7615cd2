"""The campus's sign-in, through a real provider."""

from contextlib import closing

import httpx
import pytest

from server.web.http.auth import PERSON_COOKIE
from tests import campus
from tests.harness import Site


@pytest.fixture(scope="module")
def server(tmp_path_factory, new_provider):
    with (
        closing(new_provider()) as provider,
        Site(tmp_path_factory.mktemp("oidc"), **provider.settings) as site,
    ):
        campus.enrol(site.start())
        provider.register(site.url)
        yield site
        assert "Traceback" not in site.log


def at_the_campus(client, login, start="/login/oidc", **altered):
    """Sign in and consent there. Returns the address that it sends the browser back to."""
    address = httpx.URL(client.get(start).headers["location"]).copy_merge_params(altered)
    forms = iter([{"prompt": "login", "login": login, "password": "x"}, {"prompt": "consent"}])
    while not address.path.endswith("/callback"):
        is_form = address.path.startswith("/interaction/")
        reply = client.post(address, data=next(forms)) if is_form else client.get(address)
        address = address.join(reply.headers["location"])
    return address


def assert_refused(client, reply, words, status=403):
    assert (reply.status_code, words in reply.text) == (status, True), reply.text
    assert PERSON_COOKIE not in client.cookies


def test_a_student_signs_in_and_a_second_account_with_their_email_does_not(client):
    callback = at_the_campus(client, "aa", "/login/oidc?back=/challenges/lab")
    assert client.get(callback).headers["location"] == "/challenges/lab"
    assert "Aa &lt;b&gt;One" in client.get("/login").text
    client.cookies.clear()
    assert_refused(client, client.get(at_the_campus(client, "aa-again")), "Another campus account")


def test_staff_go_to_the_console(server, client):
    assert client.get(at_the_campus(client, "ta")).headers["location"] == "/admin"
    assert server.admin("GET", "/audit").json()[0]["who"] == "ta@example.edu"


@pytest.mark.parametrize(
    ("login", "words"),
    [
        ("unverified", "did not confirm an email"),
        ("silent", "did not confirm an email"),
        ("stranger", "is not on this course"),
    ],
)
def test_only_a_verified_email_on_the_roster_gets_in(client, login, words):
    assert_refused(client, client.get(at_the_campus(client, login)), words)


@pytest.mark.parametrize(
    ("altered", "words"),
    [
        ({"state": "another"}, "another browser"),
        ({"nonce": "another"}, "sign-in failed"),
        ({"code_challenge": "a" * 43}, "sign-in failed"),
        ({"prompt": "none"}, "login_required"),
    ],
)
def test_an_answer_to_another_request_is_refused(client, altered, words):
    assert_refused(client, client.get(at_the_campus(client, "aa", **altered)), words)


def test_the_way_back_works_once_and_only_in_the_browser_that_set_out(server, client):
    callback = at_the_campus(client, "aa")
    assert_refused(server.http, server.http.get(callback), "another browser")
    server.http.get("/login/oidc")
    assert_refused(server.http, server.http.get(callback), "another browser")
    cookie = {"cookie": f"labboard_oidc={client.cookies['labboard_oidc']}"}
    assert client.get(callback).status_code == 303
    assert_refused(server.http, server.http.get(callback, headers=cookie), "sign-in failed")


def test_one_replica_finishes_what_another_began_under_a_sub_path(tmp_path, provider, client):
    port = campus.free_port()
    settings = {"base_url": f"http://127.0.0.1:{port}/labs", **provider.settings}
    provider.register(settings["base_url"], method="client_secret_post", emailInIdToken=True)
    with Site(tmp_path, **settings) as one, Site(tmp_path, **settings) as two:
        campus.enrol(one.start(port=port))
        two.start(port=campus.free_port())
        callback = at_the_campus(client, "aa", f"{two.url}/labs/login/oidc")
        assert callback.port == port
        assert client.get(callback).headers["location"] == "/labs/me"
        assert "You are signed in as" in client.get(f"{two.url}/labs/login").text


def test_a_forged_token_is_refused_and_an_outage_is_explained(tmp_path, provider):
    with Site(tmp_path, **provider.settings) as site:
        campus.enrol(site.start())
        provider.register(site.url, emailInIdToken=True, forges={"email": "bb@example.edu"})
        client = site.http
        assert_refused(client, client.get(at_the_campus(client, "stranger")), "sign-in failed")
        assert "signature" in site.log
        client.cookies.clear()
        callback = at_the_campus(client, "aa")
        provider.close()
        for address in (callback, "/login/oidc"):
            assert_refused(client, client.get(address), "keys still work", 503)
