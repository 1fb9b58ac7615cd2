"""Real servers around a deadline and a publication, while they are held up in several ways."""

import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from server.store.database import Database, parse_url
from tests.harness import LABBOARD, TOKEN, Site, eventually, guess, labels, npy, ranking

pytestmark = pytest.mark.slow
Y = labels(rows=5000)
TABLE = "\n".join(map(str, guess(Y).tolist())).encode()  # It is too large to be read in place.


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as threads:
        yield threads


def children(pid):
    listed = (file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
    return [int(child) for text in listed for child in text.split()]


def reader_of(site):
    """The id of the process that reads large files, which this starts."""
    assert site.upload(site.create(Y), "first", TABLE).status_code == 201
    commands = {
        pid: Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children(site.process.pid)
    }
    [reader] = [pid for pid, command in commands.items() if b"spawn_main" in command]
    return reader


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().split()[2] != "Z"


@contextmanager
def frozen(pid):
    time.sleep(0.3)  # The process first finishes the request that it has just answered.
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def database_of(site):
    default = f"sqlite:///{site.folder}/labboard-data/labboard.sqlite"
    return closing(Database(parse_url(site.env.get("LABBOARD_DATABASE_URL", default))))


@contextmanager
def writers_turn(site):
    with database_of(site) as database, database.write():
        yield


def due_in(site, slug, seconds):
    """Set the deadline, and return a function that waits until it has passed."""
    deadline = time.time() + seconds
    site.act(slug, "edit", deadline=datetime.fromtimestamp(deadline, UTC).isoformat())
    return lambda: time.sleep(max(deadline + 0.5 - time.time(), 0))


def put(slug, name, data):
    path = f"/api/challenges/{slug}/submissions/pred_{name}.npy"
    return f"PUT {path} HTTP/1.1\r\nHost: a\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data


def connect(site):
    return socket.create_connection(("127.0.0.1", site.http.base_url.port), timeout=60)


@pytest.mark.parametrize("obstacle", ["reading", "writing", "frozen"])
def test_a_punctual_upload_is_on_time_whatever_holds_the_server_up(any_site, pool, obstacle):
    site = any_site.start()
    reader = reader_of(site)
    slug = site.create(Y)
    wait_for_the_deadline = due_in(site, slug, 3)
    held = {
        "reading": frozen(reader),
        "writing": writers_turn(site),
        "frozen": frozen(site.process.pid),
    }
    # A frozen server reads nothing, so there the file has to fit the system's buffer.
    data = npy(guess(Y)) if obstacle == "frozen" else TABLE
    with held[obstacle]:
        sent = [pool.submit(site.upload, slug, f"group{number}", data) for number in range(8)]
        wait_for_the_deadline()
        assert not any(one.done() for one in sent)
    assert [one.result().json()["late"] for one in sent] == [False] * 8
    assert site.upload(slug, "tardy", data).json()["late"]


def test_an_upload_parked_behind_an_unread_download_gets_no_earlier_time(site):
    site.start()
    slug = site.create(Y, files={"files/big.bin": os.urandom(30_000_000)})
    wait_for_the_deadline = due_in(site, slug, 2)
    with connect(site) as parked:
        download = f"GET /challenges/{slug}/files/big.bin HTTP/1.1\r\nHost: a\r\n\r\n".encode()
        parked.sendall(download + put(slug, "sly", npy(guess(Y))))
        wait_for_the_deadline()
        tail = b""
        while b'"late":' not in tail:
            tail = tail[-100:] + parked.recv(1 << 20)
    assert b'"late":true' in tail


@pytest.mark.parametrize("obstacle", ["reading", "frozen"])
def test_a_final_waits_for_an_upload_that_another_process_has_yet_to_store(
    any_site, pool, obstacle
):
    first = any_site.start()
    reader = reader_of(first)
    slug = first.create(Y)
    first.upload(slug, "early", guess(Y, 0.1))
    with Site(first.folder, first.env.get("LABBOARD_DATABASE_URL")) as second:
        second.start()
        with connect(first) as client:
            with frozen(reader if obstacle == "reading" else first.process.pid):
                client.sendall(put(slug, "slow", TABLE if obstacle == "reading" else npy(guess(Y))))
                time.sleep(0.2)
                publishing = pool.submit(second.act, slug, "publications")
                # Only a process that is alive can ask for more than five seconds.
                time.sleep(7 if obstacle == "reading" else 2)
                assert not publishing.done()
            assert b"201 Created" in client.recv(65_536)
        publishing.result()
        assert ranking(second.get(slug, "leaderboard")) == [(1, "slow"), (2, "early")]


def test_a_killed_server_leaves_no_process_and_no_publication_waits_for_it_for_good(any_site):
    site = any_site.start()
    reader = reader_of(site)
    slug = site.create(Y)
    site.process.kill()
    eventually(lambda: not is_running(reader))
    assert "Published the final board" in site.run("publish", slug).stdout


def test_a_reader_that_dies_is_replaced_and_loses_no_upload(site, pool):
    site.start()
    reader = reader_of(site)
    slug = site.create(Y)
    os.kill(reader, signal.SIGSTOP)
    sent = [pool.submit(site.upload, slug, f"group{number}", TABLE) for number in range(4)]
    time.sleep(0.5)
    os.kill(reader, signal.SIGKILL)
    assert [one.result().status_code for one in sent] == [201] * 4
    assert site.upload(slug, "short", TABLE[:50_000]).json()["error"]["code"] == "wrong_length"


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT])
def test_a_final_that_is_killed_leaves_the_challenge_as_it_was(any_site, sign):
    site = any_site.start()
    reader = reader_of(site)
    slug = site.create(Y)
    key = site.upload(slug, "otter", guess(Y, 0.1)).json()["key"]
    before = site.http.get(f"/api/challenges/{slug}").json(), site.admin("GET", "/audit").json()
    with connect(site) as client:
        with frozen(reader):  # This keeps the command from finishing.
            client.sendall(put(slug, "slow", TABLE))
            command = [LABBOARD, "publish", slug, "--final"]
            with subprocess.Popen(command, cwd=site.folder, env=site.env) as publishing:
                eventually(lambda: is_closing(site))
                publishing.send_signal(sign)
        client.recv(65_536)
    assert not site.upload(slug, "otter", guess(Y, 2), key).json()["late"]
    after = site.http.get(f"/api/challenges/{slug}").json(), site.admin("GET", "/audit").json()
    assert after == before
    assert ranking(site.get(slug, "preview", TOKEN)) == [(1, "otter"), (2, "slow")]


def is_closing(site):
    with database_of(site) as database, database.read() as connection:
        return connection.exec_driver_sql("SELECT max(closing_at) FROM challenges").scalar()


def test_each_upload_that_is_told_it_counts_is_on_a_final_made_in_a_rush(any_site, pool):
    site = any_site.start("--workers", "2")
    slug = site.create(Y, uploads_per_day=10_000)

    def upload_until_late(name):
        counted = []
        key = None
        for seed in range(10_000):
            values = guess(Y, ord(name) / 100, seed)
            receipt = site.upload(slug, name, values, key, estimate=0.1 + seed).json()
            key = key or receipt["key"]
            if receipt["late"]:
                return counted[-1]
            counted.append(0.1 + seed)
            time.sleep(0.1)
        raise AssertionError("the challenge never ended")

    groups = {name: pool.submit(upload_until_late, name) for name in ("a", "b", "c", "d")}
    eventually(lambda: len(site.get(slug, "preview", TOKEN)["entries"]) == 4)
    site.run("publish", slug)
    told = {name: group.result() for name, group in groups.items()}
    entries = eventually(lambda: site.get(slug, "leaderboard")["entries"])
    assert {entry["codename"]: entry["estimate"] for entry in entries} == told
    assert site.get(slug, "groups", TOKEN)["flags"] == []
