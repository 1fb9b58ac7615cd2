import re

import pytest
from fastapi import FastAPI, Request

from server.settings import Settings
from server.web.app import build
from server.web.http.origin import OriginCheck
from tests.harness import guess, labels, npy, problem
from tests.server.web.routes import call, routes

FROM_ELSEWHERE = [
    {"sec-fetch-site": "cross-site"},
    {"sec-fetch-site": "same-site"},
    {"origin": "http://elsewhere.example"},
    {"origin": "null"},
]


def changing_requests(slug):
    for route in routes(build(Settings())):
        if route.method != "GET":
            yield route.method, re.sub(r"{\w+}", "x", route.path.replace("{slug}", slug))


@pytest.mark.parametrize("headers", FROM_ELSEWHERE)
def test_every_route_outside_the_api_refuses_another_site(server, headers):
    requests = list(changing_requests(server.create()))
    assert len(requests) > 40
    for method, path in requests:
        reply = server.http.request(method, path, headers=headers)
        if path.startswith("/api/"):
            assert "cross_site" not in reply.text, path
        else:
            assert problem(reply) == (403, "cross_site"), path


def test_no_route_refuses_the_site_itself_or_a_script(server):
    slug = server.create()
    for headers in ({}, {"origin": server.url}, {"sec-fetch-site": "same-origin"}):
        for method, path in changing_requests(slug):
            assert "cross_site" not in server.http.request(method, path, headers=headers).text


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_the_check_comes_before_any_route(server, method):
    reply = server.http.request(method, "/not-written-yet", headers=FROM_ELSEWHERE[0])
    assert problem(reply) == (403, "cross_site")


def test_a_form_on_another_site_can_upload_to_the_api(server):
    reply = server.http.post(
        f"/api/challenges/{server.create()}/submissions",
        files={"file": ("pred_otter.npy", npy(guess(labels())))},
        headers={"sec-fetch-site": "cross-site", "origin": "http://elsewhere.example"},
    )
    assert reply.status_code == 201
    assert "access-control-allow-origin" not in reply.headers


def test_a_route_of_the_api_cannot_act_on_a_cookie():
    app = FastAPI()

    @app.post("/api/new")
    def new_route(request: Request):
        return request.cookies

    cookie = {"cookie": "session=secret"}
    assert call(app, "POST", "/api/new", cookie).json() == {"session": "secret"}
    assert call(OriginCheck(app), "POST", "/api/new", cookie).json() == {}
