"""Uploads and reads over HTTP, each beside the floor."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks import rig
from benchmarks.product import npy
from benchmarks.rig import GROUPS, beside, report, wrk

MARK = b"314159"  # what uploads.lua replaces
BOUNDARY = "-" * 24 + "d74496d66958873e"  # as long as curl's
FORM = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="pred.npy"\r\n\r\n'


def populated(site, y, groups=GROUPS, **rules):
    """A challenge in which each group has uploaded once, and the groups' keys."""
    slug = site.create(y, uploads_per_day=10**6, storage_gb=100, max_groups=groups, **rules)
    keys = [row["key"] for row in site.act(slug, "invites", count=groups)["rows"]]
    for number, key in enumerate(keys):
        site.upload(slug, f"group {number}", rig.predict(y, 0.1), key, estimate=0.7)
    return slug, keys


def bodies(site, y, keys, method="POST", *, csv=False, count=32):
    """The arguments of uploads.lua. Each round beats the last, which is the hardest case live."""
    folder = site.folder / "bodies"
    folder.mkdir(exist_ok=True)
    (folder / "keys").write_text("\n".join(keys))
    for number in range(count):
        values = rig.predict(y, 0.2 + number * 0.15)
        if csv:
            data = b"0.5" + MARK + "".join(f"\n{v!r}" for v in values[1:].tolist()).encode()
        else:
            # The mark takes the place of the last number's low six bytes.
            data = npy(values)[:-8] + MARK + npy(values)[-2:]
        whole = (
            FORM.encode() + data + f"\r\n--{BOUNDARY}--\r\n".encode() if method == "POST" else data
        )
        (folder / f"{number}.bin").write_bytes(whole)
    return [folder, method, str(count), BOUNDARY]


def uploads(database):
    compare_uploads(database, "Upload, form")
    compare_uploads(database, "Upload, `PUT`", method="PUT")
    compare_uploads(database, "Upload, CSV (floor: `.npy`)", csv=True)
    compare_uploads(database, "Upload, live, each a new best", feedback="live")
    compare_uploads(database, "Upload, Ladder, each a gain to test", feedback="ladder")


def compare_uploads(
    database, what, method="POST", csv=False, feedback="sealed", rows=rig.ROWS, groups=GROUPS
):
    y = rig.draw_labels(rows)
    with rig.serving(database()) as site, rig.floor(site.folder) as bare:

        def product():
            slug, keys = populated(site, y, groups, feedback=feedback)
            url = f"{site.url}/api/challenges/{slug}/submissions{'/pred.npy' * (method == 'PUT')}"
            return wrk(url, script=bodies(site, y, keys, method, csv=csv))

        beside(what, product, lambda: wrk(f"{bare}/upload", script=bodies(site, y, ["k"], method)))
        assert " 200 " not in "".join(x for x in site.log.splitlines() if "submissions" in x)


def reads(database, groups=GROUPS):
    y = rig.draw_labels()
    files = {"files/X_test.npy": npy(rig.rng.normal(size=(rig.ROWS, 20)))}
    files["README.md"] = b"## Task\n\nMinimise $-y \\log p$, and *say* how.\n\n" * 100
    with rig.serving(database()) as site, rig.floor(site.folder) as bare:
        slug, keys = populated(site, y, groups, files=files, public_fraction=1)
        report(f"Memory after {groups:,} uploads", rig.memory(site))
        site.act(slug, "publications", final=False)
        signed_in = site.http.get(site.run("login-link").stdout.strip()).cookies
        file = {"file": ("pred.npy", npy(y))}
        group = site.http.post(f"/challenges/{slug}/submissions", files=file, data={"key": keys[0]})
        page = f"/challenges/{slug}"
        api = f"/api/challenges/{slug}"
        cases = [
            ("Board, JSON", f"{api}/leaderboard", {}),
            ("Board, page", f"{page}/leaderboard", {}),
            ("Board, CSV", f"{api}/leaderboard.csv", {}),
            ("Challenge page", page, {}),
            ("Group's page", f"{page}/group", group.cookies),
            ("Download, 1.6 MB", f"{page}/files/X_test.npy", {}),
            ("Console, all groups", f"/admin{page}/groups", signed_in),
        ]
        for case in cases if groups == GROUPS else cases[:2]:
            compare_reads(site, bare, groups, *case)


def compare_reads(site, bare, groups, what, path, cookies):
    cookie = "; ".join(f"{name}={value}" for name, value in cookies.items())
    reply = site.http.get(path, headers={"cookie": cookie})
    assert reply.status_code == 200, path
    name = f"page{time.time_ns()}"
    (site.folder / name).write_bytes(reply.content)
    beside(
        what if groups == GROUPS else f"{what}, {groups:,} groups",
        lambda: wrk(site.url + path, "-H", f"Cookie: {cookie}"),
        lambda: wrk(f"{bare}/read/{name}"),
    )


def rush(database):
    """200 open boards ask every 2 s, as their script does, while uploads come flat out."""
    y = rig.draw_labels()
    with rig.serving(database()) as site, ThreadPoolExecutor() as pool:
        slug, keys = populated(site, y, feedback="live")
        site.http.get(f"/challenges/{slug}/leaderboard")
        url = f"{site.url}/api/challenges/{slug}/submissions"
        rate = pool.submit(wrk, url, script=bodies(site, y, keys), seconds=10)
        waits = asyncio.run(_listen(site.http.base_url.port, f"/challenges/{slug}/leaderboard"))
        what = f"Live board, 200 pages listening, during {rate.result():,.0f} uploads/s"
        report(what, f"p99 {np.quantile(waits, 0.99) * 1000:.0f} ms")


async def _listen(port, path):
    waits = []

    async def page():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.sleep(rig.rng.uniform(0, 2))
        for _ in range(4):
            start = time.perf_counter()
            writer.write(
                f"GET {path} HTTP/1.1\r\nHost: a\r\nAccept-Encoding: gzip\r\n\r\n".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200")
            await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            waits.append(time.perf_counter() - start)
            await asyncio.sleep(2)
        writer.close()

    await asyncio.gather(*(page() for _ in range(200)))
    return waits
