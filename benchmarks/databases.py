"""Empty databases. Each context gives a function that returns a new one's URL."""

import os
import secrets
import subprocess
from contextlib import contextmanager

import psycopg

from benchmarks.product import free_port


@contextmanager
def sqlite():
    yield lambda: None  # A site with no URL keeps SQLite in its own folder.


@contextmanager
def postgresql():
    """A throwaway cluster on loopback, from Debian's pg_virtualenv."""
    # pg_virtualenv turns fsync off unless it is told otherwise.
    options = ["-t", "-o", "fsync=on", "-o", "ssl=off", "-i", "--no-locale --encoding=UTF8"]
    # The cluster is dropped when this script ends, which it does when its input is closed.
    script = 'echo "postgresql://$PGUSER:$PGPASSWORD@127.0.0.1:$PGPORT"; cat'
    with subprocess.Popen(
        ["pg_virtualenv", *options, "sh", "-c", script],
        env=os.environ | {"PGPORT": str(free_port())},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as cluster:
        urls = (line.strip() for line in cluster.stdout if line.startswith("postgresql://"))
        server = next(urls, None)
        assert server, "pg_virtualenv did not start a cluster."

        def new_database():
            name = f"b{secrets.token_hex(6)}"
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                for setting in ("fsync", "synchronous_commit"):
                    assert connection.execute(f"SHOW {setting}").fetchone() == ("on",), setting
                connection.execute(f"CREATE DATABASE {name}")
            return f"{server}/{name}"

        try:
            yield new_database
        finally:
            cluster.communicate()
