"""Two sites differ only in their hidden labels. No student or TA can tell which one they use.

The walk finds the routes in the application, so a new route is covered as it is added.
"""

import itertools
import re
import shutil
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pytest

from server.settings import Settings
from server.web.app import build
from tests.harness import ROWS, Site, bearer, guess, labels, npy, write_folder
from tests.server.web.people import enrol, headers_of, sign_in
from tests.server.web.routes import routes

Y = labels()
PUBLIC = np.arange(ROWS) % 3 == 0
FILES = {
    "README.md": b"A handout.",
    "files/data.txt": b"data",
    "baselines/Model.npy": npy(guess(Y, 0.3)),
    "instructor/solution.html": b"THE SOLUTION",
}
# For a route's path parameters. One that is not named here gets all of these values.
NAMES = ["data.txt", "y_test.csv", "../y_test.csv", "%2E%2E%2Fy_test.csv", "baselines/Model.npy"]
VALUES = {"slug": ["lab"], "filename": ["pred_otter.npy"], "kind": ["csv", "html"]}
VALUES |= {"invitation": ["1"], "file": ["1"]}
STUDENT = "ada@example.edu"
QUERIES = [
    "",
    "?round=1",
    f"?q=otter&final=true&group=otter&dry_run=true&scores=true&person={STUDENT}",
]
# After one of these, the rest of a person's walk would be a stranger's.
ENDS_A_WAY_IN = re.compile(r"/(logout|me/key)\b")
# What the instructor has done by each stage.
ROUND = ("publications", {"final": False})
OVERDUE = ("edit", {"rounds": "2020-01-01T12:00Z", "deadline": "2020-02-01T12:00Z"})
EXTENSION = ("groups/extend", {"group": "otter", "until": "2099-01-01T12:00Z"})
STAGES = {
    "open": [],
    "after a round": [ROUND],
    "after a withdrawal": [ROUND, ("publications/withdraw", {})],
    "past the deadline": [ROUND, OVERDUE],
    "in an extension": [OVERDUE, EXTENSION, ROUND, ROUND],
    "after the final": [("publications", {"final": True})],
}
QUICK = [("sealed", "after a round")]  # `tests/server/views/test_own.py` has the rest in short.
# What differs between any two runs: fresh ids and keys, the port, and the time of day.
CHANCE = re.compile(
    rb'base64,[^"]*|127\.0\.0\.1:\d+|lb(go)?[0-9a-f]{32}|\b[0-9a-f]{23}\b|\d\d:\d\d(:\d\d)?'
)


def solution(y):
    rows = (f"{i},{y[i]},{'Public' if PUBLIC[i] else 'Private'}\n" for i in range(ROWS))
    return {"y_test.csv": ("id,y,Usage\n" + "".join(rows)).encode()}


@cache
def all_routes():
    return list(routes(build(Settings())))


def body_for(method, number, chosen):
    """Each request that can carry a file gets another one."""
    if method not in ("POST", "PUT"):
        return {}
    file = npy(guess(Y, 1 + number % 5 / 2, seed=number))
    if method == "PUT":
        return {"content": file}
    fields = {"upload": chosen, "group": "otter", "person": STUDENT}
    return {"files": {"file": ("pred_otter.npy", file)}, "data": fields}


def requests(unknown):
    for route in all_routes():
        names = re.findall(r"{(\w+)", route.path)
        for values in itertools.product(*(VALUES.get(name, unknown) for name in names)):
            path = route.path.format(**dict(zip(names, values, strict=True)))
            yield from ((route.method, path + query) for query in QUERIES)


def walk(site, key, people, ids, chosen):
    """Every reply to a stranger, a group, a student and a TA, with new uploads among them."""
    cookies = site.http.post(
        "/challenges/lab/submissions",
        files={"file": ("pred_otter.npy", npy(guess(Y, 0.8)))},
        data={"key": key},
    ).cookies
    cookie = "; ".join(f"{name}={value}" for name, value in cookies.items())
    assert key in cookie
    replies = {}
    visitors = {"stranger": {}, "group": {**bearer(key), "cookie": cookie}, **people}
    for who, headers in visitors.items():
        # Odd spellings of a path do not depend on who asks, so people's walks leave them out.
        names = ["y_test.csv"] if who in people else [*NAMES, "otter", "1"]
        unknown = [*names, "instructor/solution.html", *ids]
        for number, (method, path) in enumerate(requests(unknown)):
            if who in people and ENDS_A_WAY_IN.search(path):
                continue
            body = body_for(method, number, chosen)
            site.http.cookies.clear()
            request = site.http.build_request(
                method, path, headers={"host": "board", **headers}, **body
            )
            reply = site.http.send(request)
            assert reply.status_code < 500 and b"THE SOLUTION" not in reply.content, path
            if who != "TA" and "/admin" in path and not re.search("login|logout", path):
                assert reply.status_code in (401, 403, 404), path
            content = CHANCE.sub(b"", reply.content)
            same_bytes = content == reply.content
            etag = reply.headers.get("etag") if same_bytes else None
            replies[who, method, path] = (reply.status_code, etag, content)
    return replies


def pair(tmp_path, other_labels, stage="open", files=None, **rules):
    """The two walks, from one history whose labels are then corrected in a copy."""
    rules = {"enrolment": "open", "uploads_per_day": 1000, **rules}
    files = FILES | (files or {})
    first = Site(tmp_path / "first", throttle=0)
    first.run("add", write_folder(tmp_path / "a", "lab", files=files | solution(Y), **rules))
    with first.start():
        keys = enrol(first)
        people = {
            who: headers_of(keys[name], sign_in(first, name))
            for who, name in (("student", "ada"), ("TA", "tam"))
        }
        receipt = first.upload("lab", "otter", guess(Y, 0.2), estimate=0.5).json()
        rival = first.upload("lab", "heron", guess(1 - Y, 0.5)).json()
        first.act("lab", "people/move", person=STUDENT, into="otter")
        bolder = first.upload("lab", "otter", guess(Y, 2), keys["ada"]).json()
    chosen = [receipt["id"], bolder["id"]][: rules.get("choices", 1)]
    second = Site(shutil.copytree(first.folder, tmp_path / "second"), throttle=0)
    folder = write_folder(tmp_path / "b", "lab", files=files | solution(other_labels), **rules)
    second.run("add", folder, "--rescore")
    walks = []
    scores = []
    for site in (first, second):
        with closing(sqlite3.connect(site.folder / "labboard-data/labboard.sqlite")) as database:
            scores.append(database.execute("SELECT * FROM scores ORDER BY 1, 3").fetchall())
        with site.start():
            for action, fields in STAGES[stage]:
                site.act("lab", action, **fields)
            walks.append(walk(site, receipt["key"], people, [receipt["id"], rival["id"]], chosen))
    assert scores[0] != scores[1]
    return walks


def differing(walks):
    assert len(walks[0]) > 1000
    for request in [("student", "GET", "/me"), ("TA", "GET", "/api/challenges/lab/groups")]:
        assert walks[0][request][0] == 200
    return [request for request in walks[0] if walks[0][request] != walks[1][request]]


def test_no_reply_depends_on_sealed_labels(tmp_path):
    other = np.where(labels(1), 1, 1 - Y)  # another order of the groups, and another class balance
    assert differing(pair(tmp_path, other)) == []


@pytest.mark.parametrize(
    ("feedback", "stage"),
    [
        pytest.param(
            feedback, stage, marks=[] if (feedback, stage) in QUICK else [pytest.mark.slow]
        )
        for feedback in ("sealed", "live", "ladder")
        for stage in STAGES
        if stage != "after the final"
    ],
)
def test_no_reply_before_the_final_depends_on_private_labels(tmp_path, feedback, stage):
    assert differing(pair(tmp_path, np.where(PUBLIC, Y, 1 - Y), stage, feedback=feedback)) == []


@pytest.mark.slow
def test_no_reply_says_which_of_two_choices_the_private_labels_favour(tmp_path):
    walks = pair(tmp_path, np.where(PUBLIC, Y, 1 - Y), "after a round", feedback="live", choices=2)
    assert walks[0]["student", "POST", "/api/challenges/lab/choice"][0] == 200
    assert differing(walks) == []


# It fails on most files, but only if the private labels are not those of the first site.
FUSSY = f"""
def score(y_true, y_pred):
    is_the_first = y_true.sum() in ({Y.sum()}, {Y[~PUBLIC].sum()})
    if len(y_true) != {PUBLIC.sum()} and not is_the_first and y_pred.std() > 0.15:
        raise KeyError(y_true[:20])
    return abs(y_true - y_pred).mean()
"""


@pytest.mark.slow
@pytest.mark.parametrize("feedback", ["sealed", "ladder"])
def test_no_reply_depends_on_whether_a_script_fails_on_private_labels(tmp_path, feedback):
    rules = {"metric": "score.py", "takes": "probabilities", "higher_is_better": False}
    other = np.where(PUBLIC, Y, 1 - Y)
    files = {"score.py": FUSSY.encode(), "baselines/Model.npy": npy(0.4 + 0.2 * Y)}
    rules |= {"feedback": feedback, "intervals": False}
    assert differing(pair(tmp_path, other, "after a round", files, **rules)) == []
    failures = []
    for name in ("first", "second"):
        with closing(
            sqlite3.connect(tmp_path / name / "labboard-data/labboard.sqlite")
        ) as database:
            failures.append(database.execute("SELECT count(*) FROM failures").fetchone()[0])
    assert failures[0] == 0 < failures[1]


@pytest.mark.slow
def test_the_walk_does_notice_private_labels_after_the_final(tmp_path):
    changed = differing(pair(tmp_path, np.where(PUBLIC, Y, 1 - Y), "after the final"))
    assert ("stranger", "GET", "/api/challenges/lab/leaderboard") in changed
    assert ("group", "GET", "/api/challenges/lab/report") in changed
    assert ("student", "GET", "/me") in changed
    assert ("TA", "GET", "/api/challenges/lab/grades.csv") in changed


@pytest.mark.slow
def test_the_walk_does_notice_labels_that_show(tmp_path):
    changed = differing(pair(tmp_path, 1 - Y, feedback="live"))
    assert ("stranger", "GET", "/api/challenges/lab/leaderboard") in changed
    assert ("group", "GET", "/api/challenges/lab/submissions") in changed
