"""What a release stored opens with today's code, shows the same, and can be carried on.

These tests use only commands and HTTP, so that they hold however the code is arranged.
`record.py` says what the folders hold, and how a release adds its own. `changes.py` names what is
meant to differ.
"""

import csv
import io
import time
import zipfile
from contextlib import contextmanager

import pytest

from tests.harness import Site, eventually, from_now, write_folder
from tests.released import changes, replay

SLOW = pytest.mark.slow
MIGRATIONS = {"0001_first.py": "ec015bfc346d425e0783a4646dd1bf935b2a95cec8a18d6299574dc38f547837"}
# Each form has the database that the release wrote to, and the one that is opened today.
FORMS = {
    "sqlite": ("sqlite", "sqlite"),
    "postgresql": ("postgresql", "postgresql"),
    "backup-into-sqlite": ("sqlite", "sqlite"),
    "backup-into-postgresql": ("sqlite", "postgresql"),
}
CASES = [
    pytest.param((name, form), id=f"{name}-{form}", marks=[SLOW] if "backup" in form else [])
    for name in replay.FORMATS
    for form in FORMS
]
SEQUELS = [
    "old keys upload",
    "ended keys stay ended",
    "live uploads are told their scores",
    "the instructor changes things",
]
# Release 0001 previewed a star for a group whose interval lay wholly above the winner's.
CORRECTED = ".json.entries[3].score_low was 0.32943, and is 0.32744"


class Stored:
    """One release's term in one form, with what the release showed of it."""

    def __init__(self, name, form, new_database):
        self.folder = replay.HERE / name / FORMS[form][0]
        self.is_backup = form.startswith("backup")
        self.new_database = new_database
        self.keys = replay.read_keys(self.folder)
        self.shown = replay.read_recording(self.folder, "shown")
        self.exchanges = changes.for_today(self.shown["exchanges"])

    @contextmanager
    def opened(self, folder):
        """A site with a copy of the term, not yet started."""
        with Site(folder, self.new_database(), admin_token=None) as site:
            if self.is_backup:
                backup = site.folder / "backup.zip"
                backup.write_bytes(replay.unpack(self.folder / "backup.zip.gz"))
                site.run("restore", backup)
            else:
                replay.load(site, self.folder)
            yield site
        for log in site.folder.glob("server-*.log"):
            assert "Traceback" not in log.read_text(errors="replace")

    def exchange(self, path):
        return next(each for each in self.exchanges if each["request"]["path"] == path)

    def recorded(self, slug, what):
        """The release's own answer, with none of today's changes."""
        path = f"/api/challenges/{slug}/{what}"
        found = (each for each in self.shown["exchanges"] if each["request"]["path"] == path)
        return next(found)["answer"]["json"]

    def about(self, slug):
        prefixes = (f"/api/challenges/{slug}/", f"/challenges/{slug}/")
        found = [each for each in self.exchanges if each["request"]["path"].startswith(prefixes)]
        return [self.exchange(f"/api/challenges/{slug}"), *found]


@pytest.fixture(scope="module", params=CASES)
def stored(request):
    name = request.param[0]
    form = request.param[1]
    if FORMS[form][1] == "sqlite":
        return Stored(name, form, lambda: None)
    return Stored(name, form, request.getfixturevalue("postgres").new_database)


@pytest.fixture(scope="module")
def shared(stored, tmp_path_factory):
    """A running site for the tests that change nothing."""
    with stored.opened(tmp_path_factory.mktemp("released")) as site:
        yield site.start()


@pytest.fixture
def own(stored, tmp_path):
    with stored.opened(tmp_path / "site") as site:
        yield site


def expect_none(differences):
    found = list(differences)
    assert not found, f"{len(found)} differences from the release:\n" + "\n".join(found[:40])


def read_sheet(file):
    return list(csv.DictReader(io.StringIO(file.read_text(encoding="utf-8-sig"))))


def as_cell(codename):
    """A spreadsheet would run a cell that starts with an equals sign."""
    return f"'{codename}" if codename.startswith("=") else codename


def test_a_released_migration_is_never_edited():
    """Databases have run it already, so an edit would reach only new ones. Add a migration."""
    assert {name.partition("_")[0] for name in MIGRATIONS} >= set(replay.FORMATS) >= {"0001"}
    for name, digest in MIGRATIONS.items():
        file = replay.HERE.parent.parent / "migrations/versions" / name
        assert replay.sha256(file.read_bytes()) == digest, name


def test_it_shows_all_that_the_release_showed(stored, shared):
    expect_none(replay.replay(shared, stored.keys, stored.exchanges))


def test_rounds_stay_on_all_rows_only_where_a_sealed_one_was_out(stored, shared):
    listed = shared.http.get("/api/challenges").json()
    assert {one["slug"] for one in listed if one["rounds_use_all_rows"]} == changes.ON_ALL_ROWS
    for slug, rows in [("rounds", "all"), ("archived-open", "public"), ("live", "public")]:
        board = shared.get(slug, "preview", stored.keys["admin"])
        assert (board["final"], board["scored_on"]) == (False, rows)


def test_a_sign_in_lasts_but_is_not_in_a_backup(stored, shared):
    path = "/admin/challenges/rounds/grades.csv"
    assert shared.http.get(path).status_code == 401
    reply = shared.http.get(path, headers={"Cookie": stored.keys["console cookie"]})
    assert reply.status_code == (401 if stored.is_backup else 200)


def test_a_changed_score_or_a_lost_key_is_noticed(stored, shared):
    [overview] = changes.for_today([stored.exchange("/api/challenges/live/groups")])
    group = next(group for group in overview["answer"]["json"]["groups"] if group["counted"])
    group["counted"]["score"] += 1e-15
    [difference] = replay.replay(shared, stored.keys, [overview])
    assert ".counted.score was" in difference
    keys = stored.keys | {"live/otter": stored.keys["live/heron"]}
    assert replay.replay(shared, keys, [stored.exchange("/api/challenges/live/submissions")])


@pytest.mark.parametrize(
    ("then", "now", "count"),
    [
        ({"a": [{"b": 1}]}, {"a": [{"b": 1, "added": 2}], "added": 3}, 0),
        ({"a": [{"b": 1}]}, {"a": [{"b": 2}]}, 1),
        ({"a": None}, {}, 1),
        ({"a": {}}, {"a": None}, 1),
        ([1, 2], [2, 1], 2),
        ([1, 2], [1], 1),
        ([], [1], 1),
        (True, 1, 1),
        ("1", 1, 1),
        (replay.ANY, 5, 0),
        (replay.ANY, None, 1),
        (f"At {replay.ANY}. It counts.", "At noon. It counts.", 0),
        (f"At {replay.ANY}. It counts.", "At noon. It is late.", 1),
    ],
)
def test_the_comparison_allows_only_added_fields(then, now, count):
    assert len(list(replay.differences(then, now))) == count


@SLOW
def test_a_changed_database_is_noticed(stored, own):
    own.run("unpublish", "rounds", "--round", 1)
    found = replay.replay(own.start(), stored.keys, stored.exchanges)
    assert any("rounds/leaderboard?round=1" in difference for difference in found)


@SLOW
def test_commands_give_the_same_token_rules_and_materials(stored, own):
    # No server has run here, so a command is the first to open the old database.
    assert own.run("admin-token").stdout.strip() == stored.keys["admin"]
    for slug, then in stored.shown["folders"].items():
        now = replay.written_back(own, slug)
        expect_none(replay.differences(then["rules"], now["rules"], slug))
        assert (now["rules"].get("public_fraction") == 1) == (slug in changes.ON_ALL_ROWS), slug
        split = now["files"].pop("public_rows.npy", None)
        assert (split is not None) == (slug in changes.WITH_A_SPLIT), slug
        assert now["files"] == then["files"]


@SLOW
def test_each_old_publication_has_its_grade_sheet(stored, own):
    checked = 0
    for about in stored.exchange("/api/challenges")["answer"]["json"]:
        slug = about["slug"]
        for publication in about["publications"]:
            number = publication["round"]
            own.run("export", slug, "--full", "--round", number, "-o", "sheet.csv")
            ranked = {
                row["codename"]: (int(row["rank"]), float(f"{float(row['score']):.5g}"))
                for row in read_sheet(own.folder / "sheet.csv")
                if row["rank"]
            }
            entries = stored.recorded(slug, f"leaderboard?round={number}")["entries"]
            # A removed group stays on the board, but all that a sheet would say of it is deleted.
            kept = [entry for entry in entries if entry["codename"] != "mole"]
            assert ranked == {
                as_cell(entry["codename"]): (entry["rank"], entry["score"]) for entry in kept
            }, (slug, number)
            checked += 1
    assert checked == 8


@SLOW
@pytest.mark.parametrize("slug", ["live", "ladder", "usage"])
def test_a_folder_that_is_written_back_scores_offline_as_the_server_did(stored, own, slug):
    own.run("init", "folder", "--from", slug)
    request = {"path": f"/api/challenges/{slug}/uploads.zip", "as": "admin"}
    counted = replay.send(own.start(), stored.keys, request).content
    with zipfile.ZipFile(io.BytesIO(counted)) as archive:
        archive.extractall(own.folder / "counted")
    own.run("score", "folder", "counted", "--full", "-o", "offline.csv")
    offline = read_sheet(own.folder / "offline.csv")
    served = stored.recorded(slug, "grades.json")
    scores = {row["codename"]: row["score"] for row in served if row["score"] is not None}
    assert len(scores) >= 3
    assert {row["codename"]: float(row["score"]) for row in offline} == pytest.approx(
        scores, rel=1e-12
    )


@SLOW
def test_an_unused_sign_in_link_works_once(stored, own):
    own.start()
    link = f"/admin/login?code={stored.keys['console link']}"
    assert own.http.get(link).status_code == (403 if stored.is_backup else 303)
    own.http.cookies.clear()
    assert own.http.get(link).status_code == 403


@SLOW
@pytest.mark.parametrize("sequel", SEQUELS)
def test_the_term_goes_on_as_it_did_with_the_release(stored, own, sequel):
    recorded = replay.read_recording(stored.folder, "sequels")[sequel]
    expected = {part: changes.for_today(exchanges, sequel) for part, exchanges in recorded.items()}
    found = replay.replay_sequel(own.start(), stored.keys, expected)
    expect_none(difference for difference in found if not difference.endswith(CORRECTED))


@SLOW
def test_importing_again_changes_nothing_and_brings_no_removed_group_back(stored, own):
    for made in stored.shown["imports"]:
        export = stored.folder.parent / "exports" / made["file"]
        own.run("import", made["slug"], export, expect=made["exit"])
    own.start()
    for made in stored.shown["imports"]:
        groups = own.get(made["slug"], "groups", stored.keys["admin"])["groups"]
        assert "mole" not in [group["codename"] for group in groups]
        expect_none(replay.replay(own, stored.keys, stored.about(made["slug"])))


@SLOW
def test_publishing_again_gives_the_recorded_preview(stored, own):
    def act(slug, action, **fields):
        request = {"method": "POST", "path": f"/api/challenges/{slug}/{action}", "fields": fields}
        reply = replay.send(own, stored.keys, request | {"as": "admin"})
        assert reply.is_success, reply.text
        return reply

    own.start()
    # A final has this group only once its extension has ended.
    act("multiclass", "groups/extend", group="sloth", until=from_now())
    for slug in stored.shown["folders"]:
        preview = stored.recorded(slug, "preview")
        if not preview["final"] and slug not in changes.ON_ALL_ROWS:
            act(slug, "edit", public_fraction=1)  # The release scored a round on all rows.
        assert act(slug, "publications", final=preview["final"]).status_code == 201
        expect_none(replay.differences(preview, own.get(slug, "leaderboard"), slug))


@SLOW
def test_a_withdrawn_automatic_final_stays_withdrawn(stored, own):
    # That another overdue challenge gets published shows that the server did look.
    rules = {"deadline": "2020-01-22T12:00:00Z", "publish_at_deadline": True}
    own.run("add", write_folder(own.folder / "witness", "witness", **rules), "--publish-now")
    own.start()
    eventually(lambda: own.get("witness", "leaderboard")["state"] == "published")
    time.sleep(replay.SETTLE_SECONDS)
    assert own.get("withdrawn", "leaderboard")["state"] == "sealed"
    expect_none(replay.replay(own, stored.keys, stored.about("withdrawn")))


@SLOW
@pytest.mark.parametrize("migrated", [False, True])
def test_a_backup_of_the_term_restores(stored, own, tmp_path, migrated):
    if migrated:
        own.run("admin-token")
    own.run("backup", tmp_path / "again.zip")
    with Site(tmp_path / "again", stored.new_database(), admin_token=None) as again:
        assert "Migrated" not in again.run("restore", tmp_path / "again.zip").stderr
        expect_none(replay.replay(again.start(), stored.keys, stored.exchanges))
