"""Transactions. On either database one writer runs at a time, so a rule's check cannot race."""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import filelock
from sqlalchemy import URL, Connection, create_engine, event, exc, make_url

# This is long enough to sit out a restore. An upload keeps its arrival time while it waits.
WAIT_SECONDS = 60
_ADVISORY_LOCK = 0x4C414242


class Unavailable(OSError):
    """The database cannot be used. The text names the cause, for the instructor."""


def parse_url(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        parsed = URL.create("unreadable")
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return parsed
    raise Unavailable(
        "LABBOARD_DATABASE_URL must look like postgresql://user:password@host/name"
        " or sqlite:///path/to/file."
    )


class Database:
    def __init__(self, url: URL) -> None:
        self.file = Path(url.database or "") if url.drivername.startswith("sqlite") else None
        # As text, a URL hides its password.
        self.place = str(self.file or url.set(drivername="postgresql", query={}))
        try:
            self.engine = create_engine(
                url,
                hide_parameters=True,  # A logged error must carry no scores or files.
                json_serializer=partial(json.dumps, allow_nan=False),
                pool_pre_ping=not self.file,
                max_overflow=15,
                connect_args={"timeout": WAIT_SECONDS} if self.file else {"connect_timeout": 5},
            )
        except ImportError:
            raise Unavailable(
                "PostgreSQL needs its driver. In Labboard's folder: pip install '.[postgres]'"
            ) from None
        event.listen(self.engine, "connect", _set_up_sqlite if self.file else _set_up_postgresql)
        self._turn = threading.Lock()
        # SQLite before 3.51.3 can damage its log if one process commits while another
        # checkpoints. Both happen only under this lock, which keeps them apart.
        self._file_lock = self.file and filelock.FileLock(
            f"{self.file}.lock", timeout=WAIT_SECONDS, mode=0o600, poll_interval=0.002
        )

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot, which never waits for a writer."""
        with _translated(), self.engine.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends."""
        with _translated(), ExitStack() as held:
            if self._file_lock:
                held.enter_context(self._turn)
                held.enter_context(self._file_lock)
            connection = held.enter_context(self.engine.begin())
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE"
                if self.file
                else f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})"
            )
            yield connection

    def checkpoint(self) -> None:
        """Move SQLite's log into its file now, so that no later commit has to."""
        if self._file_lock:
            with _translated(), self._turn, self._file_lock, self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (exc.IntegrityError, exc.ProgrammingError, exc.DataError):
        raise  # These are our own mistakes, not an outage.
    except exc.DBAPIError as error:
        raise Unavailable(f"The database failed: {error.orig}") from error
    except (exc.TimeoutError, filelock.Timeout) as error:
        raise Unavailable("The database stayed busy for too long.") from error


def _set_up_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # `read` and `write` say how a transaction begins.
    connection.executescript(
        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
        # With large pages, an upload is a few writes and not twenty. The log holds 8 MB.
        "PRAGMA page_size = 32768; PRAGMA cache_size = -4000; PRAGMA wal_autocheckpoint = 250;"
        "PRAGMA journal_size_limit = 67108864;"
    )


def _set_up_postgresql(connection: Any, _record: object) -> None:
    # A replica that vanishes in mid-write must not hold the others up for long.
    connection.execute(
        f"SET lock_timeout = '{WAIT_SECONDS}s'; SET tcp_keepalives_idle = 10;"
        "SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;"
        "SET synchronous_commit = on"
    )
    connection.commit()
