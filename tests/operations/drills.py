"""Things that break during an upload rush. Each drill checks the outcome and returns its counts.

The tests run them small, and `python -m tests.operations.failures` at full size.
"""

import random
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.harness import eventually, problem
from tests.operations.rush import ROOMY, Rush, Y, check_stored

UNAVAILABLE = (503, "unavailable")


def kill_server(site, times, *arguments):
    rush, pause = Rush(site.start(*arguments).create(Y, **ROOMY)), random.Random(0)
    for _ in range(times):
        with rush.against(site.url):
            rush.wait_for(10)
            time.sleep(pause.uniform(0, 0.3))
            site.stop(signal.SIGKILL)
            rush.wait_for_failures(1)
        assert "Traceback" not in site.log
        site.start(*arguments)
    assert {status for status, _ in rush.failures} == {None}
    return _outcome(site, rush)


def restart_postgres(site, postgres, times):
    """In turn as an administrator does it, and as a crash does."""
    rush = Rush(site.start().create(Y, **ROOMY))
    with rush.against(site.url):
        for turn in range(times):
            rush.wait_for(20)
            postgres.stop("immediate" if turn % 2 else "fast")
            rush.wait_for_failures(10)
            assert problem(eventually(lambda: _refused(site, "/healthz"))) == UNAVAILABLE
            eventually(lambda: site.http.get("/").status_code == 503)  # once its cache is too old
            postgres.start()
        rush.wait_for(20)
    assert set(rush.failures) == {UNAVAILABLE}
    assert site.http.get("/healthz").status_code == 200
    return _outcome(site, rush)


def lose_replica(cluster, times):
    rush = Rush(cluster.replicas[0].create(Y, **ROOMY))
    with rush.against(cluster.url, tls=cluster.tls), cluster.client() as http:
        for turn in range(times):
            victim = cluster.replicas[turn % 2]
            port = victim.http.base_url.port
            eventually(lambda victim=victim: "PUT /course/api" in victim.log, 60)
            victim.stop(signal.SIGKILL)
            rush.wait_for(40)
            for _ in range(6):
                assert http.get(f"/api/challenges/{rush.slug}/leaderboard").status_code == 200
            victim.start(port=port)
    assert set(rush.failures) <= {UNAVAILABLE}
    return _outcome(cluster.replicas[0], rush)


def fill_disk(site, full):
    """`site` is running, and inside `full()` its database has little room."""
    # With no private rows each upload has one score, which is what `check_stored` expects.
    rush = Rush(site.create(Y, public_fraction=1, **ROOMY))
    with rush.against(site.url):
        rush.wait_for(10)
        site.act(rush.slug, "publications", final=False)
        with full():
            rush.wait_for_failures(40)
            assert problem(eventually(lambda: _refused(site, "/healthz"))) == UNAVAILABLE
            assert len(site.get(rush.slug, "leaderboard")["entries"]) > 1
            assert site.http.get(f"/challenges/{rush.slug}/leaderboard").status_code == 200
        rush.wait_for(20)
    assert set(rush.failures) == {UNAVAILABLE}
    eventually(lambda: site.http.get("/healthz").status_code == 200)
    return _outcome(site, rush)


@contextmanager
def small_disk(megabytes):
    """A folder on a file system of its own, or None where this user cannot mount one."""
    with tempfile.TemporaryDirectory(prefix="labboard-disk-") as folder:
        command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", folder]
        if subprocess.run(command, capture_output=True).returncode:
            yield None
            return
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    with (disk / "ballast").open("wb", buffering=0) as ballast, suppress(OSError):
        for _ in range(shutil.disk_usage(disk).total // 2**16 + 1):
            ballast.write(bytes(2**16))
    try:
        yield
    finally:
        (disk / "ballast").unlink()


@contextmanager
def file_size_limit(site, size):
    """A stand-in for a full disk that needs no privilege."""
    before = resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (size, before[1]))
    yield
    resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, before)


def database_on(disk, postgres):
    """The URL of an empty database whose tables, but not its log, are on `disk`."""
    url = postgres.new_database()
    server, _, name = url.rpartition("/")
    (disk / "tables").mkdir()
    if postgres.user:
        for folder in (disk, disk / "tables"):
            shutil.chown(folder, postgres.user)
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE TABLESPACE {name} LOCATION '{disk}/tables'")
        connection.execute(f"ALTER DATABASE {name} SET TABLESPACE {name}")
    return url


def _refused(site, path):
    reply = site.http.get(path)
    return reply if reply.is_error else None


def _outcome(site, rush):
    assert "Traceback" not in site.log, site.log[site.log.find("Traceback") :][:5000]
    return {
        "acknowledged": len(rush.receipts),
        "stored": check_stored(site, rush.slug, rush.receipts),
        "503": rush.failed[UNAVAILABLE],
    }
