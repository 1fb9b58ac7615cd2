"""A backup is a zip that holds one SQLite database, whichever database it came from.

It has the format of that database, so the Labboard that wrote the database can restore it. An old
backup is brought up to date by the same migrations as any database.
"""

import errno
import hashlib
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, MetaData, delete, func, insert, inspect, select

from server.store import schema, tables
from server.store.database import Database, Unavailable

MEMBER = "labboard.sqlite"
# These tables describe running sites and their visitors, and would be wrong after a restore.
NOT_COPIED = ("sign_ins", "servers")
Counts = dict[str, int]


def save(database: Database, file: Path) -> Counts:
    """One snapshot, while uploads go on. The file appears only once it is whole.

    The database is never migrated, because an older Labboard may still be serving it.
    """
    version = schema.require_version(database)
    if file.exists():
        raise Unavailable(f"{file} exists. Name a new file: a backup never replaces one.")
    if not file.parent.is_dir():
        raise Unavailable(f"There is no folder {file.parent}. Make it first.")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".labboard-") as directory:
        plain = Path(directory) / MEMBER
        packed = Path(directory) / "backup.zip"
        with closing(Database(URL.create("sqlite", database=str(plain)))) as copy:
            schema.migrate(copy, version)
            layout = MetaData()
            layout.reflect(copy.engine, only=lambda name, _: name != "alembic_version")
            with database.read() as source, copy.write() as target:
                counts = _copy(source, target, layout)
            # Damage is better found now than on the day when the backup is needed.
            _verify(copy, layout, f"The database at {database.place}")
        packed.touch(mode=0o600)
        with zipfile.ZipFile(packed, "w") as archive:
            archive.write(plain, MEMBER)
        with packed.open("ab") as written:
            os.fsync(written.fileno())
        packed.rename(file)
    return counts


def restore(file: Path, database: Database) -> Counts:
    """All or nothing, and only into a database with no challenge and no people."""
    with _opened(file) as backup:
        if schema.stored_version(database):
            # A database that is refused must not have been migrated first.
            with database.read() as connection:
                _require_empty(database, connection)
        schema.prepare(database, create=True)
        with backup.read() as source, database.write() as target:
            _require_empty(database, target)
            for table in reversed(tables.metadata.sorted_tables):
                target.execute(delete(table))  # A first, empty start has left a token.
            return _copy(source, target, tables.metadata)


def _require_empty(database: Database, connection: Connection) -> None:
    for table in (tables.challenges, tables.people):
        # An older format may lack the table.
        if inspect(connection).has_table(table.name) and connection.scalar(
            select(func.count()).select_from(table)
        ):
            raise Unavailable(
                f"The database at {database.place} has {table.name}, and is never overwritten."
                " Point LABBOARD_DATA_DIR or LABBOARD_DATABASE_URL at a new one."
            )


@contextmanager
def _opened(file: Path) -> Iterator[Database]:
    with file.open("rb") as stream, tempfile.TemporaryDirectory() as directory:
        try:
            with zipfile.ZipFile(stream) as archive:
                plain = archive.extract(MEMBER, directory)  # This checks its CRC.
        except Exception as error:  # zipfile raises a dozen unrelated types on damaged input.
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise Unavailable(f"{directory} has no room to unpack it. Set TMPDIR.") from None
            raise Unavailable(f"{file} is damaged, or not a Labboard backup: {error}") from None
        with closing(Database(URL.create("sqlite", database=plain))) as backup:
            backup.place = str(file)
            schema.prepare(backup, create=False, quiet=True)  # Only the unpacked copy changes.
            _verify(backup, tables.metadata, str(file))
            yield backup


def _verify(copy: Database, layout: MetaData, name: str) -> None:
    with copy.read() as connection:
        if faults := list(_faults(connection, layout)):
            raise Unavailable(f"{name} is damaged: {'; '.join(faults[:5])}.")


def _faults(connection: Connection, layout: MetaData) -> Iterator[str]:
    if missing := layout.tables.keys() - inspect(connection).get_table_names():
        yield f"it has no table {min(missing)}"
        return
    if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        yield f"a row of {orphan.table} belongs to none of {orphan.parent}"
    challenges = layout.tables["challenges"]
    materials = layout.tables["materials"]
    uploads = layout.tables["uploads"]
    files = layout.tables["upload_files"]
    for query in (
        select(
            challenges.c.slug + "/" + materials.c.path, materials.c.digest, materials.c.data
        ).join(materials),
        select("upload " + uploads.c.id, uploads.c.digest, files.c.data).outerjoin(files),
    ):
        for name, digest, data in connection.execute(query):
            if data is None or hashlib.sha256(data).hexdigest() != digest:
                yield f"{name} does not match its checksum"


def _copy(source: Connection, target: Connection, layout: MetaData) -> Counts:
    counts = {}
    for table in layout.sorted_tables:
        if table.name in NOT_COPIED:
            continue
        at_once = 8 if "data" in table.c else 1000  # Files may be large.
        rows = source.execute(select(table), execution_options={"yield_per": at_once})
        for batch in rows.partitions(at_once):
            target.execute(insert(table), [row._asdict() for row in batch])
        count = select(func.count()).select_from(table)
        counts[table.name] = target.execute(count).scalar_one()
        if counts[table.name] != source.scalar(count):
            raise Unavailable(f"The table {table.name} was not copied whole, so nothing was kept.")
    return counts
