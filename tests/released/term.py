"""A small term with a bit of everything, stored through a release's commands and HTTP."""

import base64
import csv
import io
import json
import shutil
import zipfile
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import numpy as np

from tests.harness import bearer, eventually, guess, labels, npy, write_folder

ROWS = 120
Y = labels(rows=ROWS)
PRICES = np.random.default_rng(1).normal(200, 50, ROWS).round(1)
KINDS = np.random.default_rng(2).integers(3, size=ROWS)
# These are not in sorted order, so a lost `classes` rule changes the scores.
CLASSES = ["żubr", "cat", "dog"]
IDS = [f"r{1000 + 7 * row}" for row in range(ROWS)]
FAR = "2099-02-09T21:00:00"
JOIN_CODE = "sésame"
PACE = timedelta(minutes=17)
# Even a look with one of these is stored as a refusal, so they are tried only on a copy.
ENDED_KEYS = ["rounds/mole", "rounds/lynx before reset", "gradescope/mole", "canvas/mole"]
ROSTER = """name,email,student id,team
Aa One,aa@example.edu,1001,Red
Bb Two,bb@example.edu,1002,Red
Çç Three,cc@example.edu,1003,Blue
Dd Four,dd@example.edu,1004,
Ee Five,ee@example.edu,1005,
"""
# The same students are in other teams here, and two are spelled in another way.
OTHER_ROSTER = """name,email,student id,team
"One, Aa",AA@example.edu,1001,North
Cc Three,cc@example.edu,1003,North
Bb Two,bb@example.edu,1002,South
Dd Four,,,
"""


def table(**columns):
    lines = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines).encode()


def shuffled(seed, **columns):
    """A CSV whose rows can be placed only by their ids."""
    order = np.random.default_rng(seed).permutation(ROWS)
    columns = {"id": IDS, **columns}
    return table(**{name: np.asarray(values)[order] for name, values in columns.items()})


def odds(skill, seed):
    # Rounded values make the fixtures compress well.
    return guess(Y, skill, seed).round(3).clip(0.001, 0.999)


def prices(error, seed):
    return (PRICES + np.random.default_rng([seed, 2]).normal(0, error, ROWS)).round(1)


def kind_odds(skill, seed):
    noise = np.random.default_rng([seed, 3]).normal(size=(ROWS, 3))
    weights = np.exp(skill * np.eye(3)[KINDS] + noise)
    return (weights / weights.sum(axis=1, keepdims=True)).round(4)


def kinds(skill, seed):
    return kind_odds(skill, seed).argmax(axis=1)


def as_file(codename, values):
    """Bytes are a table, and anything else is an array."""
    if isinstance(values, bytes):
        return (f"pred_{codename}.csv", values)
    return (f"pred_{codename}.npy", npy(values))


def write_exports(folder):
    """Both databases import the same two zips."""
    aa = ("Aa One", "aa@example.edu", "1001")
    bb = ("Bb Two", "bb@example.edu", "1002")
    cc = ("Çç Three", "cc@example.edu", "1003")
    dd = ("Dd Four", "dd@example.edu", "1004")
    ee = ("Ee Five", "ee@example.edu", "1005")
    ff = ("Ff Six", "ff@example.edu", "1006")
    gg = ("Gg Seven", "gg@example.edu", "1007")
    hh = ("Hh Eight", "hh@example.edu", "1008")
    ii = ("Ii Nine", "ii@example.edu", "1009")
    handins = [
        ([aa, bb], "01 10:00:00", as_file("otter", odds(1.2, 1))),
        ([bb, cc], "01 11:30:00", as_file("heron", odds(0.8, 2).astype("float32"))),
        ([dd], "03 08:00:00", as_file("snail", odds(1.5, 3))),
        ([ee], "01 12:00:00", as_file("short", odds(1, 4)[:-1])),
        ([ff], "01 13:00:00", as_file("mole", odds(0.5, 5))),
        ([gg], "01 14:00:00", as_file("gg-seven", table(p=odds(0.7, 6)))),
        ([hh], "01 15:00:00", as_file("otter", odds(0.3, 7))),
        ([ii], "01 16:00:00", as_file("stoat", odds(0.9, 8))),
    ]
    files = {}
    metadata = ""
    for number, (people, at, (name, data)) in enumerate(handins, 100):
        files[f"assignment_1_export/submission_{number}/{name}"] = data
        metadata += f"submission_{number}:\n  :submitters:\n"
        for person in people:
            metadata += "  - :name: {}\n    :email: {}\n    :sid: '{}'\n".format(*person)
        metadata += f"  :created_at: 2020-04-{at}.000000000 Z\n"
    files["assignment_1_export/submission_metadata.yml"] = metadata.encode()
    _write_zip(folder / "gradescope.zip", files)
    files = {
        "oneaa_501_9001_pred_otter.npy": npy(odds(0.4, 1)),
        "oneaa_501_9005_pred_otter-1.npy": npy(odds(1.1, 2)),
        "twobb_LATE_502_9002_pred_snail.npy": npy(odds(1.3, 3)),
        "threecc_LATE_503_9003_pred_sloth.npy": npy(odds(0.9, 4)),
        "fourdd_504_9004_predictions.csv": table(p=odds(0.6, 5)),
        "fiveee_505_9006_pred_mole.npy": npy(odds(0.2, 6)),
    }
    _write_zip(folder / "canvas.zip", files)


def _write_zip(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


class Term:
    """The instructor and the students. Each works on the challenge that was added last."""

    def __init__(self, site, exports):
        self.site = site
        self.exports = exports
        self.slug = None
        self.keys = {}
        self.imports = []
        self.now = datetime(2020, 1, 1, tzinfo=UTC)
        self.pace = PACE

    def go_to(self, day):
        moment = datetime.fromisoformat(f"{day}T17:00:00Z")
        assert moment > self.now
        self.now = moment
        self.site.set_clock(moment)

    def tick(self):
        self.now += self.pace
        self.site.set_clock(self.now)

    def run(self, command, *arguments, expect=0):
        self.tick()
        return self.site.run(command, self.slug, *arguments, expect=expect).stdout

    def add(self, slug, *options, y=Y, files=None, **rules):
        self.tick()
        self.slug = slug
        folder = self.site.folder / slug
        shutil.rmtree(folder, ignore_errors=True)
        self.site.run("add", write_folder(folder, slug, y, files, **rules), *options)

    def call(self, method, path, key="admin", status=None, **options):
        self.tick()
        url = f"/api/challenges/{self.slug}/{path}"
        reply = self.site.http.request(method, url, headers=bearer(self.keys.get(key)), **options)
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json()

    def act(self, path, **fields):
        return self.call("POST", path, data=fields)

    def label(self, name):
        return f"{self.slug}/{name}"

    def upload(self, codename, values, keyless=False, status=201, **fields):
        """A group sends its key if it has one, and keeps the one that it is given."""
        key = None if keyless else self.label(codename)
        files = {"file": as_file(codename, values)}
        receipt = self.call("POST", "submissions", key, status, files=files, data=fields)
        if "key" in receipt:
            self.keys[self.label(codename)] = receipt["key"]
        return receipt

    def hold(self, codename, values):
        self.upload(codename, values, keyless=True, status=409)
        return self.call("GET", "groups")["held"][-1]["id"]

    def invite(self, *names):
        keys = self.run("invite", "--count", len(names)).split()
        self.keys.update(zip(map(self.label, names), keys, strict=True))

    def enrol(self, roster, *names):
        """`names` are for the roster's teams, in order."""
        file = self.site.folder / "roster.csv"
        file.write_text(roster, encoding="utf-8")
        keys = dict.fromkeys(row["key"] for row in self.rows("invite", "--roster", file))
        self.keys.update(zip(map(self.label, names), keys, strict=True))

    def rows(self, *command):
        return list(csv.DictReader(io.StringIO(self.run(*command).removeprefix("\ufeff"))))

    def bring_in(self, name, expect):
        self.run("import", self.exports / name, expect=expect)
        self.imports.append({"slug": self.slug, "file": name, "exit": expect})
        for row in self.rows("invite", "--imported"):
            self.keys[self.label(row["codename"])] = row["key"]


def store(site, exports):
    term = Term(site, exports)
    term.go_to("2020-01-02")
    site.start()
    term.keys["admin before rotation"] = site.run("admin-token").stdout.strip()
    term.keys["admin"] = site.run("admin-token", "--rotate").stdout.strip()
    # This refusal belongs to no challenge.
    assert site.http.get("/api/audit", headers=bearer("a wrong token")).status_code == 403
    _rounds(term)
    _reopened(term)
    _withdrawn(term)
    _multiclass(term)
    _live(term)
    _usage(term)
    _finished_ladder(term)
    _open_ladder(term)
    _gradescope(term)
    _canvas(term)
    _out_of_sight(term)
    _sign_in(term)
    return term


def _rounds(term):
    """Sealed and still open, with three rounds and all that can happen to a group."""
    term.go_to("2020-01-06")
    notebook = {"cells": [{"cell_type": "markdown", "source": "{{site}}/challenges/{{slug}}"}]}
    files = {
        "README.md": "# Données\n\nSend $p_i$ to {{site}}, under {{slug}}.\n".encode(),
        "files/X_test.npy": npy(np.arange(ROWS)),
        "files/more/données 1.txt": "naïve\r\n".encode(),
        "files/starter.ipynb": json.dumps(notebook).encode(),
        "baselines/coin.npy": npy(np.full(ROWS, 0.5)),
        "instructor/solution.txt": b"For the console only.\n",
    }
    term.add(
        "rounds",
        files=files,
        title="Prédiction, 第一",
        timezone="America/Los_Angeles",
        opens="2020-01-01T09:00:00",
        deadline=FAR,
        publish_at_deadline=True,
        join_code=JOIN_CODE,
        uploads_per_day=20,
        max_groups=50,
        storage_gb=0.5,
        train_rows=300,
        receipt="Merci — keep your notebook.",
    )
    code = {"join_code": JOIN_CODE}
    term.upload("Otter", odds(0.6, 1), members="Aa One, Bb Two", estimate=0.55, **code)
    term.upload("žluva 🦦", odds(1, 2).astype("float32"), members="Three, Çç; 丁 Four", **code)
    term.upload("heron", table(p=odds(0.8, 3)), note='Première, "v1"\n第二行', **code)
    term.upload("mole", odds(0.4, 4), members="Ff Six", **code)
    term.upload("vole", odds(1.6, 5), **code)
    term.upload("twin-a", odds(0.5, 6), members="Gg Seven", **code)
    term.upload("twin-b", odds(0.7, 7), members="hh@example.edu", estimate=0, **code)
    term.upload("=1+1", Y * 0, **code)
    term.run("publish")

    term.go_to("2020-01-08")
    term.upload("Otter", odds(1.1, 8), estimate=0.4, note="More trees")
    term.upload("Otter", odds(1.1, 8), status=200, estimate=0.35)
    term.upload("copycat", odds(0.8, 3), **code)
    term.act("groups/rename", group="heron", codename="Egret")
    term.act("groups/hide", group="vole")
    term.act("groups/remove", group="mole")
    term.act("groups/merge", group="twin-b", into="twin-a")
    term.act("publications")

    term.go_to("2020-01-10")
    term.upload("lynx", odds(0.2, 9), **code)
    term.act(f"uploads/{term.hold('lynx', odds(0.9, 10))}/accept")
    term.keys["rounds/lynx before reset"] = term.keys["rounds/lynx"]
    term.keys["rounds/lynx"] = term.run("reset-key", "lynx").strip()
    term.act(f"uploads/{term.upload('žluva 🦦', odds(4, 11))['id']}/exclude")
    term.act(f"uploads/{term.hold('Otter', odds(0.1, 12))}/exclude")
    term.hold("twin-a", odds(1.4, 13))
    term.run("publish")
    term.run("unpublish", "--round", 2)

    term.upload("Otter", odds(1.3, 14), estimate=0.3)
    term.upload("Otter", np.full(300, 0.5), status=422)
    term.upload("étourneau", np.full(ROWS, np.nan), status=422, **code)
    term.upload("stranger", odds(1, 15), status=403)
    term.run("extend", "lynx", "2099-02-11T21:00")
    term.invite("unused")


def _reopened(term):
    """Finished, then reopened by a new deadline, and rescored against corrected labels."""
    term.go_to("2020-01-13")
    rules = {"metric": "rmse", "timezone": "Europe/Berlin"}
    wrong = np.concatenate([PRICES[:10] + 100, PRICES[10:]])
    term.add("reopened", y=wrong, deadline="2020-01-15T12:00:00", **rules)
    term.upload("otter", prices(10, 1), estimate=12)
    term.upload("heron", prices(20, 2).astype("int32"))
    term.go_to("2020-01-16")
    term.upload("snail", prices(5, 3).astype("float32"))
    term.run("publish")
    term.upload("heron", prices(8, 4).astype("int64"))
    term.add("reopened", y=wrong, deadline=FAR, **rules)
    term.add("reopened", "--rescore", y=PRICES, deadline=FAR, **rules)


def _withdrawn(term):
    """The deadline published it, and the instructor took that back."""
    term.go_to("2020-01-20")
    rules = {"deadline": "2020-01-22T12:00:00+05:30", "publish_at_deadline": True}
    term.add("withdrawn", metric="brier", **rules)
    term.upload("otter", odds(1, 1))
    term.upload("heron", odds(0.5, 2))
    term.go_to("2020-01-23")
    eventually(lambda: term.site.get("withdrawn", "leaderboard")["state"] == "published")
    term.upload("heron", odds(1.5, 3))
    term.upload("snail", odds(0.8, 4))
    term.upload("sloth", odds(0.7, 5))
    term.hold("otter", odds(1.2, 6))
    term.run("extend", "sloth", "2020-01-25T12:00")
    term.run("unpublish")


def _multiclass(term):
    """Ended long before its deadline, so what came afterwards is late for that reason alone."""
    term.go_to("2020-01-27")
    names = np.array(CLASSES)
    rules = {"classes": CLASSES, "deadline": f"{FAR}Z"}
    wrong = np.concatenate([(KINDS[:5] + 1) % 3, KINDS[5:]])
    term.add("multiclass", files={"y_test.csv": table(id=IDS, kind=names[wrong])}, **rules)
    term.upload("otter", kind_odds(2, 1), estimate=0.5)
    by_name = dict(zip(CLASSES, kind_odds(1.5, 2).T, strict=True))
    term.upload("heron", shuffled(1, **dict(sorted(by_name.items()))))
    term.upload("sloth", kind_odds(1, 3).astype("float32"))
    term.run("publish", "--final")
    assert term.upload("snail", kind_odds(3, 4))["late"]
    assert term.upload("otter", kind_odds(2.5, 5))["late"]
    term.run("extend", "sloth", "2099-03-01T12:00")
    assert not term.upload("sloth", kind_odds(2.2, 6))["late"]
    # Reports hold back their diagnostics between a correction and the next publication.
    files = {"y_test.csv": table(id=IDS, kind=names[KINDS])}
    term.add("multiclass", "--rescore", files=files, **rules)


def _live(term):
    """Live and still open, on a drawn split, with a roster and a choice."""
    term.go_to("2020-02-03")
    files = {
        "baselines/coin.npy": npy(np.full(ROWS, 0.5)),
        "baselines/régression.csv": table(p=odds(0.4, 20)),
    }
    rules = {"timezone": "Asia/Tokyo", "deadline": FAR, "public_fraction": 0.4}
    term.add("live", files=files, feedback="live", metric="brier", **rules)
    term.enrol(ROSTER, "otter", "heron", "vole", "silent")
    term.invite("guest", "unused", "spare")
    first = term.upload("otter", odds(0.2, 1), estimate=0.2, members="Aa One & Zz Extra")
    term.upload("heron", odds(0.5, 2))
    term.go_to("2020-02-05")
    term.upload("otter", odds(1.5, 3))
    term.upload("otter", odds(-0.5, 4))
    term.upload("vole", odds(3, 5))
    term.upload("guest", odds(0.9, 6).astype("float32"))
    term.call("POST", "choice", "live/otter", data={"upload": first["id"]})
    term.act("groups/hide", group="vole")
    term.upload("stranger", odds(1, 7), status=401)


def _usage(term):
    """Live and open to anyone, with labels that bring their own split and clusters."""
    term.go_to("2020-02-10")
    usage = ["Public"] * 40 + ["Private"] * 72 + ["Ignored"] * 8
    clusters = [f"town{row // 4}" for row in range(ROWS)]
    files = {"y_test.csv": table(id=IDS, price=PRICES, Usage=usage, cluster=clusters)}
    term.add("usage", files=files, feedback="live", metric="r2", enrolment="open")
    term.upload("otter", shuffled(1, price=prices(30, 1)))
    term.upload("heron", prices(20, 2))
    term.go_to("2020-02-11")
    term.upload("otter", shuffled(2, price=prices(10, 3)), estimate=0.9)
    # A burst of claims is flagged, which shows that their times and address are kept.
    term.pace = timedelta(seconds=0.5)
    for number in range(8):
        term.upload(f"bot{number}", np.full(ROWS, 100 + number))
    term.pace = PACE


def _climb(term, codename, steps):
    """The split is random, so this checks that the Ladder released what the term needs."""
    receipts = []
    for values, released in steps:
        receipt = term.upload(codename, values)
        assert (not receipts or receipt["score"] != receipts[-1]["score"]) == released
        receipts.append(receipt)
    return receipts


def _nudged(values):
    """Better, but almost wholly on three rows, which is no clear gain."""
    better = values + (Y - values) * 1e-9
    better[::40] += (Y - values)[::40] * 0.5
    return better


def _finished_ladder(term):
    term.go_to("2020-02-17")
    rules = {"timezone": "America/Los_Angeles", "deadline": "2020-02-21T21:00:00"}
    term.add("ladder", feedback="ladder", **rules)
    term.enrol(OTHER_ROSTER, "otter", "heron", "stoat")
    term.invite("unused")
    good = odds(1.5, 2)
    _climb(term, "otter", [(odds(-0.5, 1), True), (good, True), (_nudged(good), False)])
    term.go_to("2020-02-19")
    steps = [(odds(-1, 3), True), (odds(6, 4), True), (odds(1, 5), False), (odds(2.5, 6), False)]
    leaked = _climb(term, "heron", steps)[1]
    term.act(f"uploads/{leaked['id']}/exclude")
    unreleased = _climb(term, "stoat", [(odds(1, 7), True), (odds(-0.2, 8), False)])[1]
    term.call("POST", "choice", "ladder/stoat", data={"upload": unreleased["id"]})
    term.go_to("2020-02-24")
    term.upload("otter", odds(3, 9))
    term.run("publish")


def _open_ladder(term):
    term.go_to("2020-03-02")
    term.add("ladder-open", feedback="ladder", deadline=f"{FAR}-08:00")
    term.invite("otter", "heron")
    _climb(term, "otter", [(odds(-1, 1), True), (odds(1, 2), True), (odds(-0.2, 3), False)])
    _climb(term, "heron", [(odds(0.3, 4), True)])


def _gradescope(term):
    term.go_to("2020-04-06")
    term.add("gradescope", timezone="America/New_York", deadline="2020-04-02T23:59:00")
    term.enrol("name,email,group\nIi Nine,ii@example.edu,1\nJj Ten,jj@example.edu,1\n", "roster")
    term.bring_in("gradescope.zip", expect=1)
    term.run("publish")
    term.act("groups/remove", group="mole")
    term.act("groups/rename", group="gg-seven", codename="wren")
    term.act("groups/merge", group="stoat", into="wren")


def _canvas(term):
    term.go_to("2020-04-13")
    term.add("canvas", metric="roc_auc", deadline="2020-04-10T23:59:00Z")
    term.bring_in("canvas.zip", expect=0)
    term.run("extend", "sloth", "2020-04-12T12:00")
    term.act("groups/remove", group="mole")
    term.run("publish")


def _out_of_sight(term):
    """Two are archived, one is not open yet, and one is deleted."""
    term.go_to("2020-05-04")
    term.add("archived-finished", y=KINDS, metric="f1_macro")
    term.upload("otter", kinds(2, 1), estimate=0.8)
    term.upload("heron", table(kind=kinds(1, 2)))
    term.upload("stoat", kinds(1.5, 3).astype("uint8"))
    term.run("publish", "--final")
    term.act("archive")

    names = np.array(CLASSES)
    term.add("archived-open", y=names[KINDS], metric="accuracy", deadline=f"{FAR}Z")
    term.upload("otter", names[kinds(2, 4)])
    term.act("archive")

    term.add("upcoming", files={"files/data.txt": b"Not yet.\n"}, opens="2099-01-01T00:00:00Z")
    term.invite("unused")

    term.add("deleted")
    term.upload("otter", odds(1, 1))
    term.act("delete", confirm="deleted")


def _sign_in(term):
    """Sign-ins run out within days, so these are made on a day that no test will reach."""
    term.go_to("2098-12-01")
    term.site.http.post("/admin/login", data={"token": term.keys["admin"]})
    [cookie] = term.site.http.cookies.jar
    term.keys["console cookie"] = f"{cookie.name}={cookie.value}"
    term.site.http.cookies.clear()
    link = term.site.run("login-link").stdout.strip()
    term.keys["console link"] = parse_qs(urlsplit(link).query)["code"][0]


def sequels(get):
    """Ways to go on with the term, each as requests. `get` reads an instructor's route."""

    def attached(name, data):
        return {"name": name, "base64": base64.b64encode(data).decode()}

    def upload(key, values, codename=None, **fields):
        slug = key.partition("/")[0]
        request = {
            "method": "POST",
            "path": f"/api/challenges/{slug}/submissions",
            "file": attached(*as_file(codename or key.partition("/")[2], values)),
            "fields": fields,
            "read": "json",
        }
        return request | ({"as": key} if "/" in key else {})

    def act(path, **fields):
        request = {"method": "POST", "path": f"/api/challenges/{path}", "fields": fields}
        return request | {"as": "admin", "read": "status"}

    def look(path, key):
        return {"path": f"/api/challenges/{path}", "as": key, "read": "status"}

    held = get("rounds/groups")["held"]
    [leaked] = [s for s in get("ladder/group?group=heron")["submissions"] if s["excluded"]]
    longer = ROSTER + "Ff Six,ff@example.edu,1006,Blue\n"
    return {
        "old keys upload": [
            upload("rounds/Otter", odds(1.3, 14)),
            upload("rounds/Otter", odds(1.5, 30)),
            upload("rounds/heron", odds(1, 31), "Egret"),
            upload("rounds/twin-b", odds(1, 32)),
            upload("rounds/unused", odds(1, 33), "newt"),
            upload("rounds/mole", odds(1, 34)),
            upload("rounds/lynx before reset", odds(1, 35), "lynx"),
            upload("rounds", odds(1, 36), "OTTER"),
            upload("rounds", odds(1, 37), "stranger"),
            upload("rounds", odds(1, 38), "mole", join_code=JOIN_CODE),
            upload("reopened/otter", prices(4, 30)),
            upload("withdrawn/otter", odds(1, 30)),
            upload("multiclass/heron", kind_odds(2, 30)),
            upload("multiclass/sloth", kind_odds(2, 31)),
            upload("archived-open/otter", np.array(CLASSES)[kinds(1, 30)]),
            upload("upcoming/unused", odds(1, 30), "newt"),
        ],
        "ended keys stay ended": [
            *(look(f"{key.partition('/')[0]}/submissions", key) for key in ENDED_KEYS),
            look("live/submissions", "ladder/otter"),
            look("live/groups", "admin before rotation"),
        ],
        "live uploads are told their scores": [
            upload("live/otter", odds(2.5, 30)),
            upload("live/heron", odds(-1, 31)),
            upload("live/silent", odds(1, 32), "newt"),
            upload("usage/heron", shuffled(3, price=prices(5, 30))),
            upload("ladder-open/otter", _nudged(odds(1, 2))),
            upload("ladder-open/heron", odds(3, 30)),
            upload("ladder/heron", odds(4, 30)),
        ],
        # Each of these needs something stored that no view shows, such as why an upload is late.
        "the instructor changes things": [
            *(act(f"rounds/uploads/{upload['id']}/accept") for upload in held),
            act("rounds/groups/show", group="vole"),
            act("reopened/edit", deadline="2020-01-15T12:00:00"),
            act("withdrawn/edit", deadline=FAR + "Z"),
            act("multiclass/publications/withdraw"),
            act("multiclass/edit", deadline="2099-02-10T21:00:00Z"),
            act(f"ladder/uploads/{leaked['id']}/restore"),
            act("gradescope/groups/extend", group="snail", until="2020-04-04T12:00"),
            act("canvas/groups/extend", group="sloth"),
            act("canvas/edit", deadline=FAR + "Z"),
            act("archived-open/archive", archived="false"),
            act("archived-finished/archive", archived="false"),
            act("live/roster") | {"file": attached("roster.csv", longer.encode())},
        ],
    }
