import signal
import socket
import sys
from functools import partial

import pytest

from tests.harness import Site, guess, labels, npy
from tests.operations import drills
from tests.operations.proxy import cluster

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and addresses")


@pytest.mark.slow
def test_a_killed_server_loses_no_acknowledged_upload(tmp_path, new_database):
    with Site(tmp_path, new_database(), throttle=0) as site:
        drills.kill_server(site, 3)


@pytest.mark.slow
def test_killed_workers_on_one_sqlite_file_lose_nothing(tmp_path):
    with Site(tmp_path, throttle=0) as site:
        drills.kill_server(site, 2, "--workers", "2")


@pytest.mark.slow
def test_a_postgresql_restart_gives_503_and_then_passes(tmp_path, own_postgres):
    with Site(tmp_path, own_postgres.new_database(), throttle=0) as site:
        drills.restart_postgres(site, own_postgres, 2)


@pytest.mark.slow
def test_the_loss_of_a_replica_costs_at_most_a_503(tmp_path, postgres, caddy):
    with cluster(tmp_path, postgres.new_database(), throttle=0) as running:
        drills.lose_replica(running, 1)


@pytest.mark.slow
def test_sqlite_on_a_full_disk_serves_boards_and_recovers(disk):
    with Site(disk, throttle=0) as site:  # its log is on that disk too
        drills.fill_disk(site.start(), partial(drills.filled, disk))


@pytest.mark.slow
def test_sqlite_under_a_file_size_limit_serves_boards_and_recovers(tmp_path):
    with Site(tmp_path, throttle=0) as site:
        drills.fill_disk(site.start(), partial(drills.file_size_limit, site, 500_000))


@pytest.mark.slow
def test_postgresql_on_a_full_disk_serves_boards_and_recovers(disk, own_postgres, tmp_path):
    with Site(tmp_path, drills.database_on(disk, own_postgres), throttle=0) as site:
        drills.fill_disk(site.start(), partial(drills.filled, disk))


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_graceful_stop_finishes_the_upload_under_way(site, workers):
    slug, data = site.start("--workers", workers).create(), npy(guess(labels()))
    address = ("127.0.0.1", site.http.base_url.port)
    head = f"PUT /api/challenges/{slug}/submissions/pred_otter.npy HTTP/1.1\r\nHost: localhost\r\n"
    head += f"Content-Length: {len(data)}\r\nExpect: 100-continue\r\n\r\n"
    idle = socket.create_connection(address, 60)
    with idle, socket.create_connection(address, 60) as upload, upload.makefile("rb") as reply:
        upload.sendall(head.encode())
        assert b"100 Continue" in reply.readline()
        upload.sendall(data[:100])
        site.process.send_signal(signal.SIGTERM)
        assert is_dropped(idle)  # so the stop has begun
        upload.sendall(data[100:])
        assert b"HTTP/1.1 201" in reply.read()
    site.process.wait(60)
    site.stop()
    assert "Traceback" not in site.log
    assert [group["codename"] for group in groups(site.start(), slug)] == ["otter"]


def is_dropped(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionError:
        return True


def groups(site, slug):
    return site.admin("GET", f"/challenges/{slug}/groups").json()["groups"]
