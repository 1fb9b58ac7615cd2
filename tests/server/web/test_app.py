import re
import subprocess
import sys
from functools import partial

from fastapi import Depends, FastAPI

from scoring.refusal import Refusal
from server.course import actors
from server.people import access
from server.publications.rounds import GRACE_SECONDS
from server.settings import Settings
from server.web import app as application
from server.web.http.auth import SIGN_IN_COOKIE
from server.web.http.cache import Cache
from tests.harness import bearer, eventually, from_now
from tests.server.databases import sqlite_only
from tests.server.web.routes import call, routes


def test_a_dependency_of_the_application_runs_on_every_route(term, monkeypatch):
    course = term.course

    def refuse():
        raise Refusal("not_open", "The dependency ran.")

    monkeypatch.setattr(application, "FastAPI", partial(FastAPI, dependencies=[Depends(refuse)]))
    app = application.build(course.settings)

    async def started(scope, receive, send):
        await app({**scope, "state": {"course": course, "cache": Cache(course)}}, receive, send)

    token = access.admin_token(course, actors.COMMAND)
    cookie = access.sign_in(course, actors.visitor(None), token)
    instructor = bearer(token) | {"cookie": f"{SIGN_IN_COOKIE}={cookie}"}
    missed = []
    for route in routes(app):
        reply = call(started, route.method, re.sub(r"{\w+}", "x", route.path), instructor)
        if "The dependency ran." not in reply.text:
            missed.append(route)
    assert len(list(routes(app))) > 90
    assert [(route.path, route.is_folder) for route in missed] == [
        ("/static/{path}", True),
        ("/self-check/{path}", True),
    ]


def test_the_spec_says_which_bearer_each_route_takes():
    spec = application.build(Settings()).openapi()
    assert set(spec["components"]["securitySchemes"]) == {"key", "admin_token"}
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            is_upload = method in ("post", "put") and "/submissions" in path
            expected = {
                "Everyone": None,
                "Groups": [{}, {"key": []}] if is_upload else [{"key": []}],
                "Instructor": [{"admin_token": []}],
            }
            assert operation.get("security") == expected[operation["tags"][0]], path


def test_the_start_imports_nothing_that_only_some_requests_need():
    code = "import sys, server.web.app as a; a.create(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jinja2", "markdown_it", "sklearn", "rich"} & set(loaded)
    assert not {"authlib", "httpx2", "smtplib", "server.web.mail", "server.web.oidc"} & set(loaded)


@sqlite_only
def test_a_running_server_publishes_at_the_deadline(server):
    deadline = from_now(seconds=-GRACE_SECONDS - 1)
    slug = server.create(deadline=deadline, publish_at_deadline=True, publish_now=True)
    assert eventually(lambda: server.get(slug, "leaderboard")["final"])
