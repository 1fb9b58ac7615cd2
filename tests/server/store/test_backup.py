import sqlite3
import stat
import zipfile
from contextlib import closing

import pytest
from sqlalchemy import select

from server.store import backup, schema, tables
from server.store.database import Unavailable
from tests.harness import Site, guess, labels, npy
from tests.operations import drills
from tests.operations.rush import ROOMY, Rush, Y, check_stored, database_of
from tests.released import replay

FILES = {"files/données.bin": bytes(range(256)), "baselines/Model.npy": npy(guess(labels(), 0.3))}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A backup of a small course, and its groups' keys."""
    with Site(tmp_path_factory.mktemp("saved")).start() as site:
        site.create(slug="sealed", files=FILES)
        site.create(slug="live", feedback="live", enrolment="open")
        keys = {
            (slug, codename): site.upload(
                slug, codename, guess(labels(), seed=seed), estimate="0.5", members="Zoë"
            ).json()["key"]
            for slug in ("sealed", "live")
            for seed, codename in enumerate(("otter", "獺 🦦"))
        }
        site.upload("sealed", "otter", guess(labels(), seed=9))  # held
        site.act("sealed", "publications", final=False)
        assert "2 challenges, 4 groups, 5 uploads" in site.run("backup", "saved.zip").stdout
        return site.folder / "saved.zip", keys, shown(site, keys), contents(site)


def shown(site, keys):
    own = [site.get(slug, "submissions", key)["submissions"] for (slug, _), key in keys.items()]
    boards = [site.get(slug, "leaderboard") for slug in ("sealed", "live")]
    return own, boards, site.http.get("/challenges/sealed/files/données.bin").content


def contents(site):
    with database_of(site) as database, database.read() as connection:
        return {
            table.name: sorted(map(repr, connection.execute(select(table))))
            for table in tables.metadata.sorted_tables
            if table.name not in backup.NOT_COPIED
        }


def is_empty(database):
    schema.prepare(database, create=True)
    with database.read() as connection:
        return not connection.execute(select(tables.challenges)).all()


@pytest.mark.slow
def test_a_course_goes_to_postgresql_and_back_unchanged(saved, postgres, tmp_path):
    file, keys, seen, stored = saved
    for name, url in (("there", postgres.new_database()), ("back", None)):
        with Site(tmp_path / name, url) as site:
            site.run("restore", file)
            assert contents(site) == stored
            site.run("backup", file := tmp_path / f"{name}.zip")
            assert shown(site.start(), keys) == seen
            again = site.upload("live", "otter", guess(labels(), 3), keys["live", "otter"])
            assert (again.status_code, again.json()["rank"]) == (201, 1)


@pytest.mark.slow
def test_a_backup_during_a_rush_is_one_moment_of_it(tmp_path, new_database):
    with Site(tmp_path / "busy", new_database(), throttle=0).start() as site:
        rush = Rush(site.create(Y, **ROOMY))
        with rush.against(site.url, students=4), database_of(site) as database:
            rush.wait_for(100)
            before = dict(rush.receipts)
            backup.save(database, tmp_path / "saved.zip")
            rush.wait_for(10)
    assert not rush.failures
    with Site(tmp_path / "restored") as restored, database_of(restored) as database:
        backup.restore(tmp_path / "saved.zip", database)
        assert check_stored(restored, rush.slug, before) < len(rush.receipts)


def test_a_database_with_a_challenge_is_never_overwritten(saved, any_site):
    with database_of(any_site) as database:
        backup.restore(saved[0], database)
        with database.write() as connection:
            connection.execute(tables.challenges.delete().filter_by(slug="live"))
        before = contents(any_site)
        with pytest.raises(Unavailable, match="never overwritten"):
            backup.restore(saved[0], database)
    assert contents(any_site) == before


@pytest.mark.slow
def test_a_damaged_file_is_refused_unless_its_data_are_whole(saved, tmp_path):
    whole, file = saved[0].read_bytes(), tmp_path / "damaged.zip"
    ends = [*range(45), *range(len(whole) - 83, len(whole))]  # the zip's own records
    for place in ends[::3]:
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        with Site(tmp_path / str(place)) as site, database_of(site) as database:
            try:
                backup.restore(file, database)
            except Unavailable as error:
                assert "is damaged" in str(error)
                assert not database.file.exists()
            else:
                assert contents(site) == saved[3]


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:-1000],
        lambda whole: whole.replace(b"otter", b"utter", 1),
        lambda whole: whole.replace(backup.MEMBER.encode(), b"x" * len(backup.MEMBER)),
    ],
    ids=["empty", "cut off", "one letter", "another zip"],
)
def test_a_damaged_file_restores_nothing(saved, database, tmp_path, damage):
    (file := tmp_path / "damaged.zip").write_bytes(damage(saved[0].read_bytes()))
    with pytest.raises(Unavailable, match="damaged, or not a Labboard backup"):
        backup.restore(file, database)
    assert is_empty(database)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("UPDATE alembic_version SET version_num = '9000'", "newer Labboard"),
        ("UPDATE upload_files SET data = x'00'", "is damaged"),
        ("UPDATE materials SET data = x'00'", "is damaged"),
        ("DELETE FROM upload_files", "is damaged"),
        ("DELETE FROM groups", "is damaged"),
        ("DROP TABLE keys", "is damaged"),
    ],
)
def test_a_sound_zip_of_an_unsound_database_restores_nothing(
    saved, database, tmp_path, change, said
):
    with zipfile.ZipFile(saved[0]) as archive:
        plain = archive.extract(backup.MEMBER, tmp_path)
    with closing(sqlite3.connect(plain)) as connection:
        connection.executescript(change)
    with zipfile.ZipFile(file := tmp_path / "changed.zip", "w") as archive:
        archive.write(plain, backup.MEMBER)
    with pytest.raises(Unavailable, match=said):
        backup.restore(file, database)
    assert is_empty(database)


def test_a_backup_is_private_and_needs_a_new_name_in_a_folder(saved):
    file, site = saved[0], Site(saved[0].parent)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with database_of(site) as database:
        with pytest.raises(Unavailable, match="never replaces"):
            backup.save(database, file)
        with pytest.raises(Unavailable, match=r"no folder .*nowhere"):
            backup.save(database, file.parent / "nowhere/saved.zip")


def test_a_backup_that_does_not_fit_leaves_no_file(saved):
    with drills.small_disk(megabytes=16) as disk, database_of(Site(saved[0].parent)) as database:
        if disk is None:
            pytest.skip("mounting a tmpfs needs root")
        (disk / "other").write_bytes(bytes(2**24 - saved[0].stat().st_size * 3 // 2))
        with pytest.raises(OSError, match=r"full|No space|I/O"):
            backup.save(database, disk / "saved.zip")
        assert [path.name for path in disk.iterdir()] == ["other"]


@pytest.fixture
def old_site(any_site):
    """Its database is one that the first release wrote."""
    kind = "postgresql" if any_site.env.get("LABBOARD_DATABASE_URL") else "sqlite"
    replay.load(any_site, replay.HERE / "0001" / kind)
    return any_site


def version_of(site):
    with database_of(site) as database:
        return schema.stored_version(database)


def test_a_backup_keeps_an_old_format_and_migrates_nothing(old_site, tmp_path):
    file = tmp_path / "old.zip"
    assert old_site.run("backup", file).stderr == ""
    assert version_of(old_site) == "0001"
    with zipfile.ZipFile(file) as archive:
        plain = archive.extract(backup.MEMBER, tmp_path)
    with closing(sqlite3.connect(plain)) as connection:
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
        assert connection.execute("SELECT * FROM sign_ins").fetchall() == []


def test_a_restore_that_is_refused_migrates_nothing(saved, old_site):
    with database_of(old_site) as database, pytest.raises(Unavailable, match="never overwritten"):
        backup.restore(saved[0], database)
    assert version_of(old_site) == "0001"


def test_a_command_that_migrates_says_so_once(old_site):
    first = old_site.run("admin-token")
    assert f"from format 0001 to {schema.known_versions()[-1]}" in first.stderr
    again = old_site.run("admin-token")
    assert (again.stdout, again.stderr) == (first.stdout, "")


def test_a_backup_refuses_a_missing_or_newer_database(database, tmp_path):
    with pytest.raises(Unavailable, match="There is no Labboard database"):
        backup.save(database, tmp_path / "saved.zip")
    schema.prepare(database, create=True)
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9000'")
    with pytest.raises(Unavailable, match="newer Labboard"):
        backup.save(database, tmp_path / "saved.zip")


def test_a_database_with_only_a_roster_is_not_overwritten(saved, site):
    (site.folder / "roster.csv").write_text("name,email\nAa,aa@example.edu\n")
    site.run("roster", "roster.csv")
    assert "has people, and is never overwritten" in site.run("restore", saved[0], expect=1).stderr
