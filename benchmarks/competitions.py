"""Custom metrics, and the formats that a prediction can come in."""

import gzip
import io
import statistics
from itertools import count

import numpy as np
import pandas as pd

from benchmarks import rig
from benchmarks.product import npy
from benchmarks.rig import GROUPS, report, seconds, timed

# It keeps its core busy, as a real metric would.
SCRIPT = """
import time

def score(y_true, y_pred):
    done = time.perf_counter() + 0.002
    while time.perf_counter() < done:
        pass
    return abs(y_true - y_pred).mean()
"""
METRICS = {
    "a `score.py` of 2 ms": 'metric = "score.py"\ntakes = "values"\nhigher_is_better = false',
    "`sklearn:mean_pinball_loss`": 'metric = "sklearn:mean_pinball_loss"',
}
UPLOADS = 20


def metrics(database):
    y = rig.draw_labels()
    slugs = (f"c{number}" for number in count())
    with rig.serving(database()) as site:
        files = rig.write_predictions(site.folder / "in", y)
        for name, rules in METRICS.items():
            for feedback in ("ladder", "sealed"):
                slug = next(slugs)
                _add(site, slug, f'{rules}\nfeedback = "{feedback}"', npy(y), "y_test.npy")
                bodies = [npy(rig.predict(y)) for _ in range(UPLOADS)]
                report(f"One upload, {name}, {feedback}", _median_upload(site, slug, bodies))
            what = f"`labboard import`, {GROUPS} files, {name}"
            timed(what, lambda slug=slug: site.run("import", slug, files), runs=1)
            timed(f"Publish, {name}", lambda slug=slug: site.act(slug, "publications"), runs=1)
            what = f"`labboard score`, {GROUPS} files, {name}"
            timed(what, lambda slug=slug: site.run("score", slug, files), runs=1)


def formats(database):
    y = rig.draw_labels()
    ids = np.array([f"row-{number:06}" for number in rig.rng.permutation(len(y))])
    labels = pd.DataFrame({"id": ids, "target": y}).to_csv(index=False).encode()
    features = pd.DataFrame(rig.rng.normal(size=(len(y), 40))).add_prefix("x")

    def frame():
        return pd.DataFrame({"id": ids, "target": rig.predict(y)}).sample(frac=1)

    def csv(table):
        return table.to_csv(index=False).encode()

    def parquet():
        file = io.BytesIO()
        frame().to_parquet(file, index=False)
        return file.getvalue()

    makers = {
        "`.npy`": lambda: npy(rig.predict(y)),
        "CSV with shuffled ids": lambda: csv(frame()),
        "the same, gzipped": lambda: gzip.compress(csv(frame())),
        "the same, as Parquet": parquet,
        "the same, beside 40 columns of features": lambda: csv(frame().join(features)),
    }
    with rig.serving(database()) as site:
        _add(site, "lab", 'metric = "log_loss"', labels, "y_test.csv")
        for name, make in makers.items():
            bodies = [make() for _ in range(UPLOADS)]
            report(f"One upload, {name}", _median_upload(site, "lab", bodies))


def _add(site, slug, rules, labels, name):
    folder = site.folder / slug
    folder.mkdir()
    common = f'slug = "{slug}"\ntitle = "Lab"\nenrolment = "open"\n'
    (folder / "challenge.toml").write_text(common + rules)
    (folder / "score.py").write_text(SCRIPT)
    (folder / name).write_bytes(labels)
    site.run("add", folder)


def _median_upload(site, slug, bodies):
    def send(body):
        name = f"pred_g{rig.rng.integers(10**9)}.npy"
        site.http.put(f"/api/challenges/{slug}/submissions/{name}", content=body).raise_for_status()

    took = statistics.median(seconds(lambda body=body: send(body)) for body in bodies)
    return f"{1000 * took:.0f} ms"
