"""A class of 300 goes through three challenges, and staff never hold a student's key."""

import csv
import re
import zipfile

import httpx
import pytest
from sklearn.metrics import log_loss

from tests import campus
from tests.harness import Site, bearer, from_now, guess, labels, npy, write_folder

Y = labels()
CLASS = 300
LEAVERS = (7, 8, 100)
JOINERS = (300, 301)


def email(number):
    return f"s{number}@example.edu"


def predictions(number):
    return guess(Y, 0.2 + number / 200, seed=number)


def score(number):
    return pytest.approx(log_loss(Y, predictions(number)))


def send_roster(site, numbers, *options, team=lambda number: number // 3):
    """As Canvas exports a group set."""
    lines = ["name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id"]
    for n in numbers:
        lines.append(f'"Last{n}, First",{4000 + n},S{n:05},{email(n)},STAT 101,Team {team(n)},7,')
    (site.folder / "roster.csv").write_text("\n".join(lines))
    return site.run("roster", "roster.csv", *options).stdout


class Student:
    """Signs in by a mailed link, and makes a key."""

    def __init__(self, site, mailbox, number):
        self.site = site
        self.number = number
        expected = len(mailbox.mails) + 1
        site.http.post("/login/mail", data={"email": email(number)})
        mail = mailbox.wait_for(expected)
        assert mail["to"] == email(number)
        code = httpx.URL(campus.link_in(mail)).params["code"]
        [(name, value)] = site.http.post("/login", data={"code": code}).cookies.items()
        self.cookie = f"{name}={value}"
        site.http.cookies.clear()
        self.make_a_key()

    def make_a_key(self):
        page = self.site.http.post("/me/key", headers={"cookie": self.cookie})
        self.key = re.search(r"lbme\w+", page.text)[0]

    def upload(self, slug):
        url = f"/api/challenges/{slug}/submissions/submission.npy"
        return self.site.http.put(
            url, content=npy(predictions(self.number)), headers=bearer(self.key)
        )

    def team(self, path, **fields):
        url = f"/api/challenges/pairs/team/{path}"
        self.site.http.post(url, data=fields, headers=bearer(self.key)).raise_for_status()

    def pair_up(self, other):
        self.team("invitations", email=email(other.number))
        [invitation] = self.site.get("pairs", "submissions", other.key)["team"]["invitations"]
        other.team(f"invitations/{invitation['id']}/agree")


def grades(site, slug):
    """Each student's score, by their number."""
    site.run("export", slug, "--full", "-o", "grades.csv")
    rows = list(csv.DictReader((site.folder / "grades.csv").read_text().splitlines()))
    found = {int(row["sid"][1:]): float(row["score"]) if row["rank"] else None for row in rows}
    assert len(found) == len(rows)
    return found


@pytest.mark.slow
def test_a_term_with_late_joiners_drops_and_a_lost_key(tmp_path, new_database, mailbox):
    site = Site(tmp_path / "site", new_database(), **mailbox.settings)
    assert "300 added" in send_roster(site, range(CLASS))
    rules = {"enrolment": "roster", "deadline": from_now(days=9)}
    site.run("add", write_folder(tmp_path / "teams", "teams", **rules))
    site.run("add", write_folder(tmp_path / "pairs", "pairs", team_size=2, **rules))
    site.run("add", write_folder(tmp_path / "canvas", "canvas", **rules))
    with site.start():
        students = {n: Student(site, mailbox, n) for n in range(CLASS)}
        for n in range(0, CLASS, 3):
            assert students[n].upload("teams").status_code == 201
        site.run("publish", "teams", "--final")

        def team(number):
            return {5: 0, 300: 2, 301: 33}.get(number, number // 3)

        present = [n for n in (*range(CLASS), *JOINERS) if n not in LEAVERS]
        said = send_roster(site, present, "--drop-missing", team=team)
        assert "2 added, 1 moved, 3 dropped" in said and "teams has ended" in said
        students |= {n: Student(site, mailbox, n) for n in JOINERS}
        assert students[7].upload("pairs").status_code == 403

        lost = students[42].key
        students[42].make_a_key()
        assert site.http.get("/api/me", headers=bearer(lost)).status_code == 403
        partner = {n + 1: n for n in range(0, 100, 2) if n in present and n + 1 in present}
        for second, first in partner.items():
            students[first].pair_up(students[second])
        idle = 250
        for n in present:
            if n not in partner and n != idle:
                assert students[n].upload("pairs").status_code == 201
        site.run("publish", "pairs", "--final")

        senders = {team(n): n for n in present}
        with zipfile.ZipFile(site.folder / "submissions.zip", "w") as archive:
            for name, n in senders.items():
                archive.writestr(
                    f"team{name}_{4000 + n}_{9000 + n}_submission.npy", npy(predictions(n))
                )
        site.run("import", "canvas", "submissions.zip")
        site.run("publish", "canvas", "--final")

        me = site.http.get("/api/me", headers=bearer(students[5].key)).json()
        assert [one["result"]["final"] for one in me["challenges"]] == [True] * 3
    assert grades(site, "teams") == {n: score(n - n % 3) for n in range(CLASS)} | dict.fromkeys(
        JOINERS
    )
    assert grades(site, "pairs") == {n: score(partner.get(n, n)) for n in present} | {idle: None}
    assert grades(site, "canvas") == {n: score(senders[team(n)]) for n in present}
