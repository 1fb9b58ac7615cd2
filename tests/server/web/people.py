"""A running site with a roster, and ways to be each of its people."""

import re
from contextlib import closing

import httpx

from server.course.course import Course
from server.people import credentials, person
from server.settings import Settings
from server.web.http.auth import PERSON_COOKIE
from tests.harness import bearer, npy

ROSTER = b"""name,email,sid,section,team
Ada Quill,ada@example.edu,70001,A,Team Red
Ben <b>Okafor,ben@example.edu,70002,A,Team Red
Cy Marsh,cy@example.edu,70003,B,
,dee@example.edu,70004,B,
"""


def enrol(site, roster=ROSTER):
    """With a TA, tam, and an instructor, ida. Returns each one's key by their email's start."""
    assert site.admin("POST", "/roster", files={"file": ("roster.csv", roster)}).is_success
    for name, role in (("tam", "ta"), ("ida", "instructor")):
        fields = {"email": f"{name}@example.edu", "role": role, "name": name.title()}
        assert site.admin("POST", "/staff", data=fields).is_success
    rows = site.admin("POST", "/people/keys").json()["rows"]
    return {row["email"].partition("@")[0]: row["key"] for row in rows}


def sign_in(site, name):
    """The value of their browser's cookie. The site must be on SQLite."""
    settings = Settings(data_dir=site.folder / "labboard-data", database_url=None)
    with closing(Course(settings)) as course, course.write() as connection:
        who = person.require(connection, f"{name}@example.edu")
        return credentials.sign_in(connection, who, course.now())


def headers_of(key, cookie):
    return {**bearer(key), "cookie": f"{PERSON_COOKIE}={cookie}"}


def browser_of(site, name=None):
    """A client with cookies of its own, which follows redirects and leaves no connection open."""
    client = httpx.Client(
        base_url=site.url,
        headers={"accept": "text/html"},
        trust_env=False,
        follow_redirects=True,
        limits=httpx.Limits(max_keepalive_connections=0),
    )
    if name:
        client.cookies.set(PERSON_COOKIE, sign_in(site, name), domain="127.0.0.1")
    return client


def file(values, name="predictions.npy"):
    return {"file": (name, npy(values))}


def words(reply):
    """A page's text, on one line."""
    return " ".join(re.sub(r"<[^>]*>", "", reply.text).split())
