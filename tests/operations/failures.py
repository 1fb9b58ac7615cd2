"""The failure drills at full size, on loopback. Each checks its own outcome.

Run them all with `python -m tests.operations.failures`, or add some names, such as `kills limits`.
It needs Linux, PostgreSQL and Caddy, and root for the full disk.
"""

import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from tests.harness import Site, bearer
from tests.operations import abuse, contract, drills
from tests.operations.proxy import cluster
from tests.operations.rush import Y
from tests.postgres import Postgres


def sites(folder, postgres, **settings):
    for name, url in (("SQLite", None), ("PostgreSQL", postgres.new_database())):
        with Site(folder / name, url, **settings) as site:
            yield name, site


def kills(folder, postgres):
    for name, site in sites(folder, postgres, throttle=0):
        yield f"50 kills, {name}", drills.kill_server(site, 50)
    with Site(folder / "workers", throttle=0) as site:
        yield "10 kills of 2 workers, SQLite", drills.kill_server(site, 10, "--workers", "2")


def outages(folder, postgres):
    with Site(folder / "restart", postgres.new_database(), throttle=0) as site:
        yield "10 restarts of PostgreSQL", drills.restart_postgres(site, postgres, 10)
    with cluster(folder, postgres.new_database(), throttle=0) as running:
        yield "10 losses of a replica", drills.lose_replica(running, 10)


def disks(folder, postgres):
    for name in ("SQLite", "PostgreSQL"):
        with drills.small_disk(megabytes=100) as disk:
            if disk is None:
                sys.exit("Mounting a tmpfs needs root.")
            url = drills.database_on(disk, postgres) if name == "PostgreSQL" else None
            with Site(disk / "site", url, throttle=0) as site:
                full = partial(drills.filled, disk)
                yield f"a full disk, {name}", drills.fill_disk(site.start(), full)


def limits(folder, postgres):
    for name, site in sites(folder, postgres):
        slug = abuse.cap_memory(site.start()).create(Y)

        def wrong_key(http, _number, slug=slug):
            return http.get(f"/api/challenges/{slug}/submissions", headers=bearer("wrong"))

        attempts = {
            "a hall of 500": partial(abuse.hall, site, 500, "127.0.0.2"),
            "10,000 wrong keys": partial(abuse.flood, site, wrong_key, 10_000, "127.0.0.3"),
            "3,000 unfinished bodies": partial(abuse.hold_bodies, site, slug, 3000),
            "100 MB of requests back to back": partial(abuse.pipeline, site, 100),
        }
        for what, attempt in attempts.items():
            with abuse.bystander(site) as figures:
                outcome = attempt()
            yield f"{what}, {name}", (outcome, figures)


def spec(folder, postgres):
    for name, site in sites(folder, postgres, throttle=0):
        yield f"Schemathesis, {name}", contract.schemathesis(site.start(), examples=100)


DRILLS = {drill.__name__: drill for drill in (kills, outages, disks, limits, spec)}

if __name__ == "__main__":
    unknown = set(sys.argv[1:]) - set(DRILLS)
    if unknown:
        sys.exit(f"There is no drill {min(unknown)}. The drills: {', '.join(DRILLS)}.")
    for chosen in sys.argv[1:] or DRILLS:
        with tempfile.TemporaryDirectory() as scratch, closing(Postgres(durable=True)) as server:
            for title, result in DRILLS[chosen](Path(scratch), server):
                print(f"{title}: {result}", flush=True)
