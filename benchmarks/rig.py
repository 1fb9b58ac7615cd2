"""What every benchmark needs: fresh inputs, a server, the floor beside it, and wrk."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

from benchmarks.product import Site, free_port, npy, wait_for

ROWS = 10_000
GROUPS = 300
RUNS = 3
SECONDS = 3
HERE = Path(__file__).parent
rng = np.random.default_rng()  # It has no seed, so that nothing can be tuned to the inputs.


def report(what, figure, floor="", ratio=""):
    print(f"| {what} | {figure} | {floor} | {ratio} |", flush=True)


def draw_labels(rows=ROWS):
    return rng.integers(2, size=rows)


def predict(y, skill=None):
    skill = rng.uniform(0.2, 0.6) if skill is None else skill
    return 1 / (1 + np.exp(-skill * (2 * y - 1) - rng.normal(size=len(y))))


def write_predictions(folder, y, groups=GROUPS, *, hard=False):
    folder.mkdir()
    for number in range(groups):
        values = predict(y).round() if hard else predict(y)
        (folder / f"pred_group{number}.npy").write_bytes(npy(values))
    return folder


@contextmanager
def serving(database_url):
    """One worker with the default settings, in a folder of its own."""
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder, database_url)
        try:
            site.start()
            yield site
        finally:
            site.stop()


@contextmanager
def floor(folder):
    port = free_port()
    options = f"--port {port} --no-access-log --log-level warning --app-dir {HERE}".split()
    command = [sys.executable, "-m", "uvicorn", "floor:app", *options]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            with httpx.Client(base_url=url, trust_env=False) as http:
                wait_for(process, http, "/docs")
            yield url
        finally:
            process.terminate()


def wrk(url, *options, script=(), connections=32, seconds=SECONDS):
    """Requests a second. Any failed request fails the benchmark."""
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", *options]
    lua = ["-s", HERE / "uploads.lua", url, "--", *script] if script else [url]
    text = subprocess.run([*command, *lua], capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in text and "Socket errors" not in text, text
    return float(re.search(r"Requests/sec:\s*([\d.]+)", text)[1])


def beside(what, product, bare):
    """Alternate the two, and report the medians."""
    pairs = [(product(), bare()) for _ in range(RUNS)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    report(what, f"{ours:,.0f}/s", f"{theirs:,.0f}/s", f"{ours / theirs:.2f}")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def timed(what, work, runs=RUNS):
    report(what, f"{statistics.median(seconds(work) for _ in range(runs)):.2f} s")


def memory(site, field="VmRSS"):
    """The server's megabytes now, or with VmHWM at their highest."""
    status = Path(f"/proc/{site.process.pid}/status").read_text()
    return f"{int(re.search(rf'{field}:(.*)kB', status)[1]) / 1000:.0f} MB"
