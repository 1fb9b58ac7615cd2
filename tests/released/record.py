"""Have a release store a term, and keep its databases with all that it showed.

    python -m tests.released.record RELEASE/.venv/bin/labboard RELEASE

RELEASE is a clone at the released commit. The result is a folder beside this file, named after the
release's last migration. Record each format once: when a test fails, mend the code, not the folder.

    examples/                    the code blocks of the release's docs
    exports/                     the zips that were imported
    sqlite/, postgresql/         the term, stored once on each database
        labboard.sqlite.gz       the database, or for PostgreSQL labboard.sql.gz
        backup.zip.gz            from `labboard backup`, for SQLite only
        keys.json                the token and the keys, which open only this term
        shown.json.gz            requests, with the release's answers
        sequels.json.gz          the same, for what the release did next with a copy

The release runs unchanged, but on a clock that is set to 2020. So deadlines really pass, and all
that it stores lies in the past on whichever day the tests run.
"""

import argparse
import gzip
import json
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from tests import postgres
from tests.harness import Site
from tests.released import replay, term

PAGES = ["README.md", "docs/instructors.md", "docs/students.md"]
CLOCK = """
import pathlib
import time

file = pathlib.Path(__file__).with_name("offset")
real = time.time_ns
time.time_ns = lambda: real() + int(file.read_text())
time.time = lambda: time.time_ns() / 1e9
"""
# The term has dates only in 2020, 2098 and 2099, so any other comes from today's clock.
TODAY = re.compile(r"\b20(?!20|98|99)\d\d-\d\d-\d\d(T[\d:]{8}(Z|[+-][\d:]{5})| [\d:]{8} [\w:+-]+)?")
ID_OR_KEY = re.compile(r"\b([0-9a-f]{23}|lb[0-9a-f]{32})\b")


class Release(Site):
    """A site that runs the release's program, with the admin token in its database."""

    def __init__(self, program, folder, database_url):
        super().__init__(folder, database_url, admin_token=None)
        self.program = program
        self.clock = self.folder / "clock"
        self.clock.mkdir()
        (self.clock / "sitecustomize.py").write_text(CLOCK)
        # Replacing the path also keeps the code of this clone away from the release.
        self.env["PYTHONPATH"] = str(self.clock)
        self.set_clock(None)

    def set_clock(self, moment):
        offset = int(moment.timestamp() * 1e9) - time.time_ns() if moment else 0
        # The server must never read half a number.
        (self.clock / "next").write_text(str(offset))
        (self.clock / "next").replace(self.clock / "offset")

    def run(self, *arguments, expect=0):
        return self._call([self.program, *map(str, arguments)], expect)

    def start(self):
        return super().start(command=[self.program, "serve", "--empty"])


def masked(value, known=None):
    """Hide today's date. After a sequel, also hide the quota and what `known` does not have."""
    if isinstance(value, list):
        return [masked(item, known) for item in value]
    if isinstance(value, dict):
        # A sequel may run across midnight, which changes both of these.
        daily = ("uploads_left", "progress") if known else ()
        return {k: replay.ANY if k in daily else masked(v, known) for k, v in value.items()}
    if not isinstance(value, str):
        return value
    if known:
        value = ID_OR_KEY.sub(lambda found: found[0] if found[0] in known else replay.ANY, value)
    return TODAY.sub(replay.ANY, value)


class Recorder:
    def __init__(self, site, keys, known=None):
        self.site = site
        self.keys = keys
        self.known = known
        self.exchanges = []

    def ask(self, request):
        answer = replay.ask(self.site, self.keys, request)
        assert answer["status"] < 500, self.site.log
        self.exchanges.append({"request": request, "answer": masked(answer, self.known)})
        return answer

    def get(self, path, key=None, read="json"):
        request = {"path": path, "read": read} | ({"as": key} if key else {})
        return self.ask(request).get("json")

    def public_views(self, slug):
        api = f"/api/challenges/{slug}"
        about = self.get(api)
        last = max((publication["round"] for publication in about["publications"]), default=0)
        # Rounds that were withdrawn or never made must stay missing.
        for query in ["", *(f"?round={number}" for number in range(1, last + 2))]:
            self.get(f"{api}/leaderboard{query}")
            self.get(f"{api}/leaderboard.csv{query}", read="csv")
        for download in about["downloads"]:
            self.get(f"/challenges/{slug}/files/{quote(download['name'])}", read="sha256")
        self.get(f"/challenges/{slug}/files.zip", read="zip")
        self.get(f"/challenges/{slug}", read="status")
        self.get(f"/challenges/{slug}/leaderboard", read="status")

    def groups_views(self, slug):
        for key in self.keys:
            if key.startswith(f"{slug}/") and key not in term.ENDED_KEYS:
                self.get(f"/api/challenges/{slug}/submissions", key)
                self.get(f"/api/challenges/{slug}/report", key)

    def previews(self, slug):
        self.get(f"/api/challenges/{slug}/preview", "admin")
        self.get(f"/api/challenges/{slug}/preview?final=true", "admin")

    def instructors_views(self, slug):
        api = f"/api/challenges/{slug}"
        self.get(f"{api}/grades.json", "admin")
        self.get(f"{api}/grades.csv", "admin", "csv")
        self.get(f"{api}/export.json", "admin")
        self.get(f"{api}/uploads.zip", "admin", "zip")
        for group in self.get(f"{api}/groups", "admin")["groups"]:
            for upload in self.get(f"{api}/group?group={group['id']}", "admin")["submissions"]:
                self.get(f"{api}/uploads/{upload['id']}/file", "admin", "sha256")


def look(site, stored):
    """All that the release shows of the term."""
    recorder = Recorder(site, stored.keys)
    folders = {}
    for slug in [about["slug"] for about in recorder.get("/api/challenges")]:
        recorder.public_views(slug)
        recorder.groups_views(slug)
        recorder.previews(slug)
        recorder.instructors_views(slug)
        folders[slug] = replay.written_back(site, slug)
        for path in folders[slug]["files"]:
            recorder.get(f"/api/challenges/{slug}/materials/{quote(path)}", "admin", "sha256")
    recorder.get("/api/challenges/deleted")
    recorder.get("/api/audit", "admin")
    # Tests share a site, so looking must change nothing.
    assert replay.replay(site, stored.keys, recorder.exchanges) == []
    return {"exchanges": recorder.exchanges, "folders": folders, "imports": stored.imports}


def go_on(site, keys, shown, requests):
    """What the release answers to these requests, and shows after them."""
    known = json.dumps([keys, shown])
    done = Recorder(site, keys, known)
    for request in requests:
        status = done.ask(request)["status"]
        assert request.get("as") != "admin" or status < 300, request["path"]
    time.sleep(replay.SETTLE_SECONDS)
    after = Recorder(site, keys, known)
    by_groups = any(request.get("as") != "admin" for request in requests)
    for slug in dict.fromkeys(request["path"].split("/")[3] for request in requests):
        after.public_views(slug)
        after.groups_views(slug)
        after.previews(slug)
        # The instructor would see the wording of new refusals, and new exact scores, whose last
        # digit may depend on the processor.
        if not by_groups:
            after.instructors_views(slug)
    return {"done": done.exchanges, "shown": after.exchanges}


def pack(file, data):
    file.write_bytes(gzip.compress(data, mtime=0))


def as_json(value):
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()


def dump(url):
    options = ["--no-owner", "--no-privileges", "--column-inserts", "--encoding=UTF8"]
    command = [postgres.programs() / "pg_dump", *options, url]
    sql = subprocess.run(command, check=True, capture_output=True).stdout
    # Only recent versions of psql know these two lines, and no driver does.
    return re.sub(rb"(?m)^\\(un)?restrict \w+\n", b"", sql)


def record(program, folder, scratch, new_database):
    folder.mkdir()
    url = new_database()
    with Release(program, scratch / "term", url) as site:
        stored = term.store(site, folder.parent / "exports")
        site.set_clock(None)
        time.sleep(replay.SETTLE_SECONDS)
        shown = look(site, stored)
        reader = Recorder(site, stored.keys)
        sequels = term.sequels(lambda path: reader.get(f"/api/challenges/{path}", "admin"))
    assert "Traceback" not in site.log, site.log
    if url:
        pack(folder / "labboard.sql.gz", dump(url))
    else:
        # The release does not compress its backups.
        site.run("backup", scratch / "backup.zip")
        pack(folder / "backup.zip.gz", (scratch / "backup.zip").read_bytes())
        database = site.folder / "labboard-data/labboard.sqlite"
        assert not Path(f"{database}-wal").exists(), "part of the database is still in its log"
        pack(folder / "labboard.sqlite.gz", database.read_bytes())
    (folder / "keys.json").write_bytes(as_json(stored.keys))
    pack(folder / "shown.json.gz", as_json(shown))

    recorded = {}
    for name, requests in sequels.items():
        with Release(program, scratch / name, new_database()) as site:
            replay.load(site, folder)
            recorded[name] = go_on(site.start(), stored.keys, shown, requests)
    pack(folder / "sequels.json.gz", as_json(recorded))


def freeze_examples(clone, folder):
    for page in PAGES:
        text = (clone / page).read_text(encoding="utf-8")
        blocks = re.findall(r"```(?:sh|python)\n.*?```\n", text, re.DOTALL)
        (folder / page).parent.mkdir(parents=True, exist_ok=True)
        (folder / page).write_text("\n".join(blocks), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", type=Path, help="the release's labboard command")
    parser.add_argument("clone", type=Path, help="the release's source, for its docs")
    arguments = parser.parse_args()
    program = arguments.program.absolute()
    last = max(arguments.clone.glob("migrations/versions/[0-9]*.py"))
    target = replay.HERE / last.name.partition("_")[0]
    if target.exists():
        parser.error(f"{target} exists, and a format is recorded only once.")
    with tempfile.TemporaryDirectory() as directory, closing(postgres.Postgres()) as cluster:
        scratch = Path(directory)
        folder = scratch / "recorded"
        term.write_exports(folder / "exports")
        freeze_examples(arguments.clone, folder / "examples")
        record(program, folder / "sqlite", scratch / "sqlite", lambda: None)
        record(program, folder / "postgresql", scratch / "postgresql", cluster.new_database)
        shutil.copytree(folder, target)
    print(f"Wrote {target}.")


if __name__ == "__main__":
    main()
