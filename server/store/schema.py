"""Bringing a database to this version's tables."""

import logging
import sqlite3
from contextlib import closing
from importlib import resources
from pathlib import Path

from sqlalchemy import Connection, inspect

from server.store.database import Database, Unavailable

SCRIPTS = resources.files("migrations")

log = logging.getLogger("labboard")


def known_versions() -> list[str]:
    """From the file names, because importing Alembic would slow every start."""
    names = (script.name for script in (SCRIPTS / "versions").iterdir())
    return sorted(name.partition("_")[0] for name in names if name.endswith(".py"))


def version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def stored_version(database: Database) -> str | None:
    """None for a database that is yet to be made. This makes and changes nothing."""
    if database.file and not database.file.exists():
        return None
    with database.read() as connection:
        return _usable_version(database, connection)


def require_version(database: Database) -> str:
    found = stored_version(database)
    if found is None:
        raise Unavailable(
            f"There is no Labboard database at {database.place}. Run this where the server runs,"
            " set LABBOARD_DATA_DIR or LABBOARD_DATABASE_URL, or make one with `labboard serve`."
        )
    return found


def prepare(database: Database, *, create: bool, quiet: bool = False) -> None:
    """Migrate if need be, and say so unless `quiet`. Only with `create` may the database be new."""
    found = stored_version(database) if create else require_version(database)
    latest = known_versions()[-1]
    if found == latest:
        return
    # Another process may have migrated it since it was read.
    found = migrate(database, latest)
    if found not in (None, latest) and not quiet:
        # Where logging is not set up, as in a command, a warning goes to stderr.
        log.warning(
            "Migrated the database at %s from format %s to %s. An older Labboard can no longer"
            " use it, so stop any that is still running.",
            database.place,
            found,
            latest,
        )


def migrate(database: Database, target: str) -> str | None:
    """Returns the version that it had. Processes that start together take turns."""
    from alembic import command, config

    if database.file:
        _create_file(database.file)
    # It is closed whatever happens, so that the next connection has foreign keys on again.
    with closing(database), database.write() as connection:
        found = _usable_version(database, connection)
        if database.file:
            if found not in (None, target):
                _copy(database.file, Path(f"{database.file}.before-{found}-was-migrated"))
            # With foreign keys on, rebuilding a table deletes its children. The switch
            # works only between transactions; the file lock is held throughout.
            connection.exec_driver_sql("COMMIT")
            for setting in ("journal_mode = WAL", "foreign_keys = OFF"):
                connection.exec_driver_sql(f"PRAGMA {setting}")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
        command.upgrade(settings, target)
    return found


def _usable_version(database: Database, connection: Connection) -> str | None:
    found = version(connection)
    if found is not None and found not in known_versions():
        raise Unavailable(
            f"The database at {database.place} was written by a newer Labboard (format"
            f" {found}; this one knows up to {known_versions()[-1]}). Upgrade Labboard."
        )
    return found


def _create_file(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not file.exists():
        # Closing any handle to an open database would drop SQLite's locks on it.
        file.touch(mode=0o600)  # Its log files take the same mode.


def _copy(file: Path, copy: Path) -> None:
    _create_file(copy)
    with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
