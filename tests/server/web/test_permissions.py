"""Who may do what. Every route of the application is tried as each kind of visitor.

Each request is one that would work, and the database is put back after it.
"""

import base64
import html
import re
import socket
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from server.settings import Settings
from server.web.app import build
from server.web.http.auth import KEY_COOKIE
from tests.harness import Site, bearer, guess, labels, npy
from tests.server.web.people import ROSTER, enrol, file, headers_of, sign_in
from tests.server.web.routes import routes

Y = labels()
NOBODY = frozenset()
STUDENT = frozenset({"student"})
GROUPS = STUDENT | {"another group"}
INSTRUCTOR = frozenset({"instructor"})
STAFF = INSTRUCTOR | {"TA"}
PEOPLE = STUDENT | STAFF
ANYONE = GROUPS | STAFF | {"stranger"}

# Who may before the final, and who after it. ~ stands for both /api and /admin, and ? for both
# /api and nothing.
TABLE = {
    (ANYONE, ANYONE): """
        GET /
        GET /docs
        GET /openapi.json
        GET /healthz
        GET /static/{path}
        GET /self-check
        GET /self-check/{path}
        GET /favicon.ico
        GET /api/challenges
        GET ?/challenges/{slug}
        GET ?/challenges/{slug}/leaderboard
        GET /api/challenges/{slug}/leaderboard.csv
        GET /challenges/{slug}/files/{name}
        GET /challenges/{slug}/files.zip
        GET /challenges/{slug}/submissions
        POST /challenges/{slug}/submissions
        GET /challenges/{slug}/group
        POST /challenges/{slug}/forget
        GET /me/key
        GET /admin/login
        POST /admin/logout
        GET /login
        POST /login/mail
        GET /login/oidc
        POST /logout
    """,
    (ANYONE - STAFF, ANYONE - STAFF): """
        POST /api/challenges/{slug}/submissions
        PUT /api/challenges/{slug}/submissions
        PUT /api/challenges/{slug}/submissions/{filename}
    """,
    (GROUPS, GROUPS): """
        GET /api/challenges/{slug}/submissions
        POST /challenges/{slug}/key
    """,
    (GROUPS, NOBODY): "POST ?/challenges/{slug}/choice",
    (NOBODY, GROUPS): "GET /api/challenges/{slug}/report",
    (PEOPLE, PEOPLE): """
        GET ?/me
        POST ?/me/key
    """,
    (STUDENT, NOBODY): """
        POST ?/challenges/{slug}/codename
        POST ?/challenges/{slug}/team/invitations
        POST ?/challenges/{slug}/team/invitations/{invitation}/agree
        POST ?/challenges/{slug}/team/invitations/{invitation}/decline
        POST ?/challenges/{slug}/team/leave
    """,
    (STAFF, STAFF): """
        GET /admin
        GET /admin/challenges/{slug}
        GET ~/challenges/{slug}/groups
        GET ~/challenges/{slug}/group
        GET ~/challenges/{slug}/export.{kind}
        GET ~/challenges/{slug}/uploads/{upload}/file
        GET ~/people
        GET ~/people.csv
        GET /admin/person
        POST ~/people/link
    """,
    (STAFF, INSTRUCTOR): """
        POST ~/challenges/{slug}/groups/reset-key
        POST ~/challenges/{slug}/groups/rename
        POST ~/challenges/{slug}/groups/merge
        POST ~/challenges/{slug}/groups/hide
        POST ~/challenges/{slug}/groups/show
        POST ~/challenges/{slug}/groups/extend
        POST ~/challenges/{slug}/uploads/{upload}/exclude
        POST ~/challenges/{slug}/uploads/{upload}/restore
        POST ~/challenges/{slug}/uploads/{upload}/accept
        POST ~/challenges/{slug}/waiting/{file}/place
        POST ~/challenges/{slug}/people/move
        POST ~/challenges/{slug}/people/drop
    """,
    (INSTRUCTOR, STAFF): "GET ~/challenges/{slug}/grades.{kind}",
    (INSTRUCTOR, INSTRUCTOR): """
        GET /metrics
        GET ~/audit
        GET /admin/new
        GET /admin/staff
        GET /admin/people/confirm-deletion
        GET /admin/challenges/{slug}/enrolment
        GET /admin/challenges/{slug}/materials
        GET /admin/challenges/{slug}/settings
        GET ~/challenges/{slug}/preview
        GET ~/challenges/{slug}/materials/{path}
        GET ~/challenges/{slug}/uploads.zip
        POST ~/admin-token
        POST ~/labs/{name}
        POST ~/challenges
        POST ~/challenges/{slug}/edit
        POST ~/challenges/{slug}/archive
        POST ~/challenges/{slug}/delete
        POST ~/challenges/{slug}/reopen
        POST ~/challenges/{slug}/publications
        POST ~/challenges/{slug}/publications/withdraw
        POST ~/challenges/{slug}/imports
        POST ~/challenges/{slug}/invites
        POST ~/challenges/{slug}/roster
        POST ~/challenges/{slug}/imported-keys
        POST ~/challenges/{slug}/groups/remove
        POST /admin/challenges/{slug}/groups/confirm-removal
        POST ~/challenges/{slug}/waiting/{file}/dismiss
        POST ~/roster
        POST /admin/roster/preview
        POST /admin/roster/confirm
        POST ~/people/keys
        POST ~/people/drop
        POST ~/people/delete
        POST ~/staff
        POST ~/staff/remove
    """,
    # Each needs a secret, which nobody sends here.
    (NOBODY, NOBODY): """
        POST /login
        GET /login/oidc/callback
        POST /admin/login
    """,
}
PREFIXES = {"~": ("/api", "/admin"), "?": ("/api", "")}
MAY = {
    (method, prefix + path.lstrip("~?")): who
    for who, lines in TABLE.items()
    for method, path in map(str.split, lines.strip().splitlines())
    for prefix in PREFIXES.get(path[0], [""])
}
FIELDS = {
    "group": "otter",
    "into": "heron",
    "person": "ada@example.edu",
    "email": "dee@example.edu",
    "role": "ta",
    "codename": "newt",
    "count": 1,
    "roster": base64.b64encode(ROSTER).decode(),
}
NEED_ANOTHER_SERVER = ("/login/mail", "/login/oidc")
JOIN_CODE = "told in the lecture"


@dataclass
class Scene:
    site: Site
    is_final: bool
    headers: dict  # These are by kind of visitor.
    values: dict  # These are for the paths' parameters.
    sign_ins: list


@pytest.fixture(scope="module")
def ways_in():
    """Settings that add the routes of mail and single sign-on. Both servers are down."""
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        port = unanswered.getsockname()[1]
        yield {
            "smtp_url": f"smtp://127.0.0.1:{port}",
            "mail_from": "labs@example.edu",
            "oidc_issuer": f"http://127.0.0.1:{port}",
            "oidc_client_id": "labboard",
            "oidc_client_secret": "a secret of the tests",
        }


@pytest.fixture(scope="module", params=["before the final", "after the final"])
def scene(request, tmp_path_factory, ways_in):
    """Ada and Ben are otter, and Cy has invited her. Heron has only a shared key."""
    with Site(tmp_path_factory.mktemp("who"), throttle=0, **ways_in).start() as site:
        keys = enrol(site)
        files = {"files/data.txt": b"data"}
        site.create(files=files, slug="lab", feedback="live", enrolment="invite", team_size=3)
        site.upload("lab", "nobody", guess(Y, 3))
        site.act("lab", "edit", enrolment="open", join_code=JOIN_CODE)
        upload = site.upload("lab", "otter", guess(Y), keys["ada"], note="a private note").json()
        site.act("lab", "people/move", person="ben@example.edu", into="otter")
        shared = site.upload("lab", "heron", guess(Y, 2), join_code=JOIN_CODE).json()["key"]
        site.upload("lab", "otter", guess(Y, 4))
        invite = {"data": {"email": "ada@example.edu"}, "headers": bearer(keys["cy"])}
        assert site.http.post("/api/challenges/lab/team/invitations", **invite).is_success
        values = {
            "slug": "lab",
            "upload": upload["id"],
            "invitation": site.get("lab", "submissions", keys["ada"])["team"]["invitations"][0][
                "id"
            ],
            "file": site.get("lab", "groups", keys["ida"])["waiting"][0]["id"],
            "filename": "pred_newt.npy",
            "kind": "csv",
            "name": "data.txt",
            "path": "y_test.npy",
        }
        names = {"student": "ada", "TA": "tam", "instructor": "ida"}
        cookies = {who: sign_in(site, name) for who, name in names.items()}
        headers = {who: headers_of(keys[name], cookies[who]) for who, name in names.items()}
        headers["another group"] = {**bearer(shared), "cookie": f"{KEY_COOKIE}={shared}"}
        headers["stranger"] = {}
        is_final = request.param == "after the final"
        if is_final:
            site.act("lab", "publications", final=True)
        yield Scene(site, is_final, headers, values, list(cookies.values()))
        assert "Traceback" not in site.log


def ask(scene, who, method, pattern):
    headers = scene.headers[who]
    own_key = headers.get("Authorization", "").removeprefix("Bearer ")
    fields = FIELDS | {"join_code": JOIN_CODE}
    if pattern.endswith("{slug}/key"):
        fields["key"] = own_key
    options = {
        "GET": {"params": {"group": "otter", "person": FIELDS["person"]}},
        "PUT": {"params": fields, "content": npy(guess(Y, 5))},
        "POST": {"data": fields, "files": file(guess(Y, 5))},
    }
    scene.site.http.cookies.clear()
    path = pattern.format(**scene.values)
    return scene.site.http.request(method, path, headers=headers, **options[method])


def is_refused(reply):
    return reply.status_code in (401, 403) or reply.headers.get("location") == "/login"


def test_the_table_has_each_route_of_the_application_and_no_other(ways_in):
    assert {(route.method, route.path) for route in routes(build(Settings(**ways_in)))} == set(MAY)


@pytest.mark.parametrize("who", sorted(ANYONE))
def test_each_route_serves_whom_the_table_says(scene, who):
    wrong = []
    database = sqlite3.connect(scene.site.folder / "labboard-data/labboard.sqlite")
    with closing(database), closing(sqlite3.connect(":memory:")) as before:
        database.execute("PRAGMA synchronous = OFF")
        database.backup(before)
        for (method, pattern), allowed in MAY.items():
            reply = ask(scene, who, method, pattern)
            if method != "GET":
                before.backup(database)
            has_failed = reply.status_code >= 500 and pattern not in NEED_ANOTHER_SERVER
            if has_failed or is_refused(reply) == (who in allowed[scene.is_final]):
                wrong.append((method, pattern, reply.status_code))
            secrets = list(scene.sign_ins)
            if who != "instructor":
                secrets.append(JOIN_CODE)
            if who in ("stranger", "another group"):
                secrets += ["Quill", "Okafor", "ben@example.edu", "Team Red", "a private note"]
            sent = reply.text + str(reply.headers.get_list("set-cookie"))
            if pattern.endswith("{slug}/submissions") and method == "POST":
                sent = sent.replace(JOIN_CODE, "")  # A refused form keeps what was typed in it.
            assert not [secret for secret in secrets if secret in sent], (method, pattern)
    assert wrong == []


def test_the_console_offers_a_ta_only_what_a_ta_may_use(scene):
    patterns = {
        route: re.compile(re.sub(r"\\{\w+\\}", "[^/]+", re.escape(route[1]))) for route in MAY
    }
    pages = [route for route, who in MAY.items() if route[0] == "GET" and "TA" in who[1]]
    offered = set()
    for _, pattern in pages:
        reply = ask(scene, "TA", "GET", pattern)
        if pattern.startswith("/admin") and pattern != "/admin/login" and reply.status_code == 200:
            found = re.findall(r'(method="post" action|formaction|href)="(/[^"]*)"', reply.text)
            offered |= {
                ("GET" if how == "href" else "POST", urlsplit(html.unescape(address)).path)
                for how, address in found
            }
    assert len(offered) > 10
    for method, path in offered:
        fitting = [route for route in MAY if route[0] == method and patterns[route].fullmatch(path)]
        assert any("TA" in MAY[route][scene.is_final] for route in fitting), (method, path)


def test_a_ta_gets_no_way_in_of_other_staff(scene):
    options = {"data": {"person": "ida@example.edu"}, "headers": scene.headers["TA"]}
    assert scene.site.http.post("/api/people/link", **options).status_code == 403
