import shutil
import sqlite3
import stat
from contextlib import closing
from functools import partial

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import delete, func, insert, inspect, select

from server.store import schema, tables
from server.store.database import Database, Unavailable
from tests.harness import guess, labels
from tests.operations.rush import database_of, together
from tests.server.databases import sqlite_only

NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{latest}"

def upgrade():
    rebuild = "always" if op.get_bind().dialect.name == "sqlite" else "auto"
    with op.batch_alter_table("challenges", recreate=rebuild) as table:
        table.add_column(sa.Column("colour", sa.Text()))
    {then}
"""
LATEST = schema.known_versions()[-1]


def prepare_apart(database):
    """With connections of its own, as another process has."""
    with closing(Database(database.engine.url)) as own:
        schema.prepare(own, create=True)


@pytest.fixture
def add_migration(database, tmp_path, monkeypatch):
    """The database holds a challenge with a child row. Call this to be one version ahead of it."""
    schema.prepare(database, create=True)
    row = {"rules": {}, "state": "open", "revision": "", "board_stamp": "", "stored_bytes": 0}
    with database.write() as connection:
        connection.execute(insert(tables.challenges), {"id": "lab", "slug": "lab", **row})
        connection.execute(insert(tables.splits), {"challenge_id": "lab", "public": b"1"})

    def add(then="pass"):
        scripts = shutil.copytree(schema.SCRIPTS, tmp_path / "migrations")
        script = NEXT_MIGRATION.format(latest=LATEST, then=then)
        (scripts / "versions/9000_next.py").write_text(script)
        monkeypatch.setattr(schema, "SCRIPTS", scripts)

    return add


def state(database):
    """Its version, whether it has the new column, and how many child rows."""
    with database.read() as connection:
        columns = [column["name"] for column in inspect(connection).get_columns("challenges")]
        children = connection.scalar(select(func.count()).select_from(tables.splits))
        return schema.version(connection), "colour" in columns, children


def test_the_migrations_make_exactly_the_tables_that_the_code_uses(database):
    schema.prepare(database, create=True)
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        for table in tables.metadata.sorted_tables:  # which Alembic does not compare
            found = inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert found == table.primary_key.columns.keys()


def test_several_may_create_one_database_at_the_same_moment(database):
    together([partial(prepare_apart, database)] * 6)
    assert state(database) == (LATEST, False, 0)


def test_rebuilding_a_table_keeps_its_children_and_their_cascade(database, add_migration):
    add_migration()
    schema.prepare(database, create=False)
    assert state(database) == ("9000", True, 1)
    with database.write() as connection:
        connection.execute(delete(tables.challenges))
    assert state(database) == ("9000", True, 0)


def test_a_migration_that_fails_changes_nothing(database, add_migration):
    add_migration(then="raise KeyError")
    with pytest.raises(KeyError):
        schema.prepare(database, create=False)
    assert state(database) == (LATEST, False, 1)
    with database.write() as connection:
        connection.execute(delete(tables.challenges))
    assert state(database) == (LATEST, False, 0)


@sqlite_only
def test_sqlite_is_copied_before_a_migration(database, add_migration):
    add_migration()
    together([partial(prepare_apart, database)] * 2)
    (copy,) = database.file.parent.glob("*.before-*")
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    with closing(sqlite3.connect(copy)) as old:
        assert old.execute("SELECT * FROM alembic_version, splits").fetchall() == [
            (LATEST, "lab", b"1")
        ]


def test_a_database_from_a_newer_version_is_refused_and_left_alone(any_site):
    with database_of(any_site) as database:
        schema.prepare(database, create=True)
        with database.write() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9000'")
        said = any_site.run("serve", "--port", "0", expect=1).stderr
        assert "written by a newer Labboard" in said and "Upgrade Labboard" in said
        assert state(database) == ("9000", False, 0)


def test_only_those_who_may_create_a_database_make_one(database):
    with pytest.raises(Unavailable, match="There is no Labboard database"):
        schema.prepare(database, create=False)
    assert not (database.file and database.file.parent.exists())


def test_only_their_owner_can_read_the_data_files(site):
    assert site.upload(site.start().create(), "otter", guess(labels())).status_code == 201
    data = site.folder / "labboard-data"
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (data, *data.iterdir())}
    assert modes.pop(data.name) == 0o700
    assert "labboard.sqlite-wal" in modes and set(modes.values()) == {0o600}
