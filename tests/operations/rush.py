"""A rush of uploads that remembers what it was told, and the check of a database against that."""

import hashlib
import itertools
import math
import ssl
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import numpy as np
from sqlalchemy import select

from server.store import tables
from server.store.database import Database, parse_url
from tests.harness import bearer, eventually, guess, labels, npy

Y = labels(rows=10_000)
ROOMY = {"uploads_per_day": 1_000_000, "max_groups": 1_000_000}
MOST = 100_000  # uploads of one rush, should nothing stop it
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # loading certificates makes a client slow


def client(url, source="127.0.0.1", tls=None):
    """`source` is the loopback address that its requests come from."""
    transport = httpx.HTTPTransport(local_address=source, verify=tls or _NO_TLS)
    return httpx.Client(base_url=url, transport=transport, timeout=120, trust_env=False)


def send(http, slug, codename, seed, key=None, y=Y):
    """The seed goes along as the note, so that a stored upload says what its bytes must be."""
    return http.put(
        f"/api/challenges/{slug}/submissions/pred_{codename}.npy",
        params={"note": seed},
        content=npy(guess(y, seed=seed)),
        headers=bearer(key),
    )


def together(calls):
    """Each call in a thread of its own, all let go at once. Returns their results."""
    gate = threading.Barrier(len(calls))

    def run(call):
        gate.wait(60)
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


@contextmanager
def database_of(site):
    default = f"sqlite:///{site.folder}/labboard-data/labboard.sqlite"
    with closing(Database(parse_url(site.env.get("LABBOARD_DATABASE_URL", default)))) as database:
        yield database


class Rush:
    """Students who each claim a codename, upload a few different files, and start again."""

    def __init__(self, slug):
        self.slug = slug
        self.receipts = {}  # by seed
        self.failures = []  # as (status, code); a lost connection is (None, its kind)
        self._seeds = itertools.count()

    @contextmanager
    def against(self, *urls, students=8, tls=None):
        over = threading.Event()
        with ThreadPoolExecutor(students) as pool:
            targets = itertools.islice(itertools.cycle(urls), students)
            running = [pool.submit(self._student, url, tls, over) for url in targets]
            try:
                yield self
            finally:
                over.set()
        for student in running:
            student.result()

    def wait_for(self, more):
        wanted = len(self.receipts) + more
        eventually(lambda: len(self.receipts) >= wanted, 120)

    def wait_for_failures(self, more):
        wanted = len(self.failures) + more
        eventually(lambda: len(self.failures) >= wanted, 120)

    @property
    def failed(self):
        return Counter(self.failures)

    def _student(self, url, tls, over):
        codename = key = None
        with client(url, tls=tls) as http:
            while not over.is_set() and (seed := next(self._seeds)) < MOST:
                if key is None or seed % 5 == 0:
                    codename, key = f"group{seed}", None
                try:
                    reply = send(http, self.slug, codename, seed, key)
                except httpx.TransportError as error:
                    self.failures.append((None, type(error).__name__))
                else:
                    if reply.status_code == 201:
                        self.receipts[seed] = reply.json()
                        key = key or reply.json()["key"]
                        continue
                    self.failures.append((reply.status_code, reply.json()["error"]["code"]))
                over.wait(0.05)


def check_stored(site, slug, receipts, y=Y):
    """Every receipt's upload and key is there, and every stored upload is whole and rightly
    scored against `y`. Returns how many are stored."""
    groups = tables.groups
    uploads = tables.uploads
    with database_of(site) as database, database.read() as connection:
        if database.file:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        stored, by_group = {}, defaultdict(list)
        challenge = connection.execute(select(tables.challenges).filter_by(slug=slug)).one()
        ours = groups.c.challenge_id == challenge.id
        query = select(
            uploads, tables.upload_files.c.data, tables.scores.c.value, groups.c.codename
        ).select_from(uploads.join(groups).outerjoin(tables.upload_files).outerjoin(tables.scores))
        rows = connection.execute(query.where(ours), execution_options={"yield_per": 100})
        for row in rows:
            values = guess(Y, seed=int(row.note))
            assert row.data == npy(values)
            assert math.isclose(row.value, -np.log(np.where(y, values, 1 - values)).mean())
            stored[row.id] = (int(row.note), row.codename)
            by_group[row.group_id].append((row.at, row.id))
        keys = select(tables.keys.c.digest, groups.c.codename).join(groups).where(ours)
        owners = dict(connection.execute(keys).all())
        with_key = set(owners.values())
        for group in connection.execute(select(groups).where(ours)):
            assert group.codename in with_key
            assert by_group[group.id], "a codename was claimed without its upload"
            assert group.latest_id == max(by_group[group.id])[1]
    assert challenge.stored_bytes == len(stored) * len(npy(guess(Y)))
    for seed, receipt in receipts.items():
        assert stored.get(receipt["id"]) == (seed, receipt["codename"])
        if key := receipt.get("key"):
            assert owners[hashlib.sha256(key.encode()).hexdigest()] == receipt["codename"]
    return len(stored)
