"""Bad requests against a server under a memory cap, while a student goes on working."""

import itertools
import re
import resource
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.operations.rush import ROOMY, Y, client, send

MEMORY_CAP = 1_500_000_000  # all private mappings, so the threads' untouched stacks count too
FORM = "Content-Type: multipart/form-data; boundary=b"
PATIENCE = 90  # seconds


def cap_memory(site):
    resource.prlimit(site.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    return site


@contextmanager
def bystander(site, source="127.0.0.1"):
    """Uploads and reads the board throughout. Afterwards, the dict has the slowest of those in
    seconds, and by how many MB the server's memory grew at its peak."""
    slug, over, waits, figures = site.create(Y, **ROOMY), threading.Event(), [], {}

    def work(http, key):
        for seed in range(1, 10_000):
            last, began = over.wait(0.2), time.monotonic()
            assert send(http, slug, "bystander", seed, key).status_code == 201
            assert http.get(f"/api/challenges/{slug}/leaderboard").status_code == 200
            waits.append(time.monotonic() - began)
            if last:
                return

    with client(site.url, source) as http, ThreadPoolExecutor(1) as pool:
        key = send(http, slug, "bystander", 0).json()["key"]
        Path(f"/proc/{site.process.pid}/clear_refs").write_text("5")  # resets the peak
        before = _megabytes(site, "VmRSS")
        working = pool.submit(work, http, key)
        try:
            yield figures
        finally:
            over.set()
        working.result()
    figures |= {"slowest": round(max(waits), 2), "grew": _megabytes(site, "VmHWM") - before}
    assert "Traceback" not in site.log, site.log[site.log.find("Traceback") :][:5000]


def connect(site):
    return socket.create_connection(("127.0.0.1", site.http.base_url.port), PATIENCE)


def upload_head(slug, *headers):
    line = f"PUT /api/challenges/{slug}/submissions/pred_otter.npy HTTP/1.1"
    return "\r\n".join([line, "Host: localhost", *headers, "", ""]).encode()


def talk(site, pieces, pause=0.0):
    """Send until the server answers or hangs up. Returns (status, code), or None for no reply."""
    with connect(site) as connection, ThreadPoolExecutor(1) as pool:
        answer, end = pool.submit(read_reply, connection), time.monotonic() + PATIENCE
        with suppress(ConnectionError):
            for piece in pieces:
                if answer.done() or time.monotonic() > end:
                    break
                connection.sendall(piece)
                time.sleep(pause)
        return answer.result()


def read_reply(connection):
    reply = b""
    with suppress(ConnectionError):
        while b"}" not in reply and (more := connection.recv(65_536)):
            reply += more
    code = re.search(rb'"code": ?"(\w+)"', reply)
    return (int(reply[9:12]), code and code[1].decode()) if reply else None


def endless(head, piece):
    return itertools.chain([head], itertools.repeat(piece, 2**31 // len(piece)))


def hold_bodies(site, slug, count, form=False):
    """Each connection sends nearly a whole file and then waits. Returns what the first quarter
    of them were told."""
    size = site.get(slug, "")["max_bytes"]
    head = upload_head(slug, f"Content-Length: {size}")
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="p.npy"\r\n\r\n'
    if form:
        head = upload_head(slug, f"Content-Length: {size}", FORM).replace(b"PUT", b"POST")
    request = head.replace(b"/pred_otter.npy", b"" if form else b"/p.npy") + start.ljust(size - 1)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:
        connections = []
        for _ in range(count):
            connections.append(stack.enter_context(connect(site)))
            with suppress(ConnectionError):
                connections[-1].sendall(request)
        return Counter(read_reply(connection) for connection in connections[: count // 4])


def pipeline(site, megabytes):
    """Requests sent back to back. Returns how many were answered before the server hung up."""
    request = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"

    def count_replies(connection):
        count = 0
        with suppress(ConnectionError):
            while count < 10_000 and (more := connection.recv(2**20)):
                count += more.count(b"HTTP/1.1 ")
        return count

    with ThreadPoolExecutor(1) as pool, connect(site) as connection:
        replies = pool.submit(count_replies, connection)
        with suppress(ConnectionError):
            connection.sendall(request * (megabytes * 10**6 // len(request)))
        return replies.result()


def flood(site, request, count, source, threads=16):
    """Call `request(http, number)` so many times. Returns the replies' statuses, counted."""

    def loop(first):
        with client(site.url, source) as http:
            return Counter(request(http, n).status_code for n in range(first, count, threads))

    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(loop, range(threads)), Counter())


def hall(site, students, source):
    """Each student claims a codename, from the address of a neighbour whose loop keeps failing."""
    slug, over, refused = site.create(Y), threading.Event(), Counter()

    def failing_loop():
        with client(site.url, source) as http:
            for _ in range(20_000):
                refused[send(http, slug, "neighbour", 0, y=Y[:9]).status_code] += 1
                if over.is_set():
                    return

    with ThreadPoolExecutor(1) as pool:
        neighbour = pool.submit(failing_loop)
        try:
            while not refused[429] and not neighbour.done():
                time.sleep(0.05)
            began = time.monotonic()
            replies = flood(
                site, lambda http, n: send(http, slug, f"s{n}", n), students, source, 50
            )
            seconds = round(time.monotonic() - began, 1)
        finally:
            over.set()
        neighbour.result()
    return {"students": replies, "seconds": seconds, "neighbour": refused}


def _megabytes(site, name):
    status = Path(f"/proc/{site.process.pid}/status").read_text()
    return int(re.search(rf"{name}:\s+(\d+)", status)[1]) * 1024 // 10**6
