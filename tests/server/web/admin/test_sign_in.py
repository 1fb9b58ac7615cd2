import re

from tests.harness import TOKEN, Site


def test_a_sign_in_link_works_once_but_can_be_clicked_again(server, client):
    link = server.run("login-link").stdout.strip()
    for _ in range(2):
        assert "Bundled labs" in client.get(link, follow_redirects=True).text
    client.cookies.clear()
    assert client.get(link).status_code == 403


def test_signing_in_leads_back_only_into_the_console(client):
    for back, place in (("/admin/audit", "/admin/audit"), ("//example.invalid", "/admin")):
        reply = client.post("/admin/login", data={"token": TOKEN, "back": back})
        assert reply.headers["location"] == place


def test_signing_out_ends_the_sign_in_and_not_just_the_cookie(client):
    client.post("/admin/login", data={"token": TOKEN})
    cookies = dict(client.cookies)
    client.post("/admin/logout")
    client.cookies.update(cookies)
    assert client.get("/admin").status_code == 401


def test_a_new_token_is_shown_and_signs_everyone_out(tmp_path):
    with Site(tmp_path, admin_token=None) as site:
        site.start().http.get(site.run("login-link").stdout.strip())
        assert "Replace the token" in site.http.get("/admin").text
        token = re.search(r"<code>(\w+)</code>", site.http.post("/admin/admin-token").text)[1]
        assert site.http.get("/admin").status_code == 401
        assert site.http.post("/admin/login", data={"token": token}).status_code == 303


def test_an_action_leads_back_only_into_the_console(server, client):
    client.post("/admin/login", data={"token": TOKEN})
    page = f"/admin/challenges/{server.create()}"
    for back, place in (("/admin/audit", "/admin/audit"), ("//example.invalid", page)):
        assert client.post(f"{page}/archive", params={"back": back}).headers["location"] == place


def test_the_audit_log_tells_the_console_from_the_api(server, client):
    client.post("/admin/login", data={"token": TOKEN})
    slug = server.create()
    client.post(f"/admin/challenges/{slug}/archive")
    lines = server.admin("GET", "/audit").json()
    assert [line["door"] for line in lines[:3]] == ["console", "API", "console"]
