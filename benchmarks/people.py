"""A large course: its roster, its keys, and uploads with personal keys."""

import csv

from benchmarks import rig, traffic
from benchmarks.rig import GROUPS, beside, timed, wrk

PEOPLE = 3000
CHALLENGES = 5
TEAM = 3


def term(database):
    y = rig.draw_labels()
    rules = {"enrolment": "roster", "uploads_per_day": 10**6, "storage_gb": 100}
    with rig.serving(database()) as site, rig.floor(site.folder) as bare:
        slugs = [site.create(y, **rules) for _ in range(CHALLENGES)]
        teams = rig.rng.permutation(PEOPLE) // TEAM
        what = f"`labboard roster`, {PEOPLE:,} people in teams, {CHALLENGES} challenges"
        timed(what, lambda: _send(site, teams), runs=1)
        moved = rig.rng.choice(PEOPLE, PEOPLE // 20, replace=False)
        teams[moved] = rig.rng.permutation(teams[moved])
        timed(f"The same again, with {len(moved)} moves", lambda: _send(site, teams), runs=1)
        printed = []
        timed(
            "`labboard people --keys`", lambda: printed.append(site.run("people", "--keys")), runs=1
        )
        keys = [row["key"] for row in csv.DictReader(printed[0].stdout.splitlines())][:GROUPS]
        url = f"{site.url}/api/challenges/{slugs[0]}/submissions"
        beside(
            "Upload, form, with a personal key",
            lambda: wrk(url, script=traffic.bodies(site, y, keys)),
            lambda: wrk(f"{bare}/upload", script=traffic.bodies(site, y, ["k"])),
        )
        timed(
            "`labboard export --full`",
            lambda: site.run("export", slugs[0], "--full", "-o", "g.csv"),
        )


def _send(site, teams):
    rows = (f"Student {n},s{n}@example.edu,S{n:06},Team {team}" for n, team in enumerate(teams))
    (site.folder / "roster.csv").write_text("\n".join(["name,email,sid,team", *rows]))
    site.run("roster", "roster.csv")
