"""How late an upload's time can be, and how long its reply takes, while the server is busy."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

import httpx
import sqlalchemy

from benchmarks import rig
from benchmarks.product import npy
from benchmarks.rig import report
from benchmarks.traffic import populated

SMALL = rig.draw_labels(100)
NAMES = count()


def busy(database):
    url = database()
    with rig.serving(url) as site:
        watch = partial(_beside_a_bystander, site, url)
        watch("60 CSVs of 100,000 rows, sent within 2 s", _large_uploads(site))
        watch("Correcting 1,000,000 labels with ids", _correction(site))
        watch("Rescoring 3,000 uploads", _rescore(site))
        watch("Six zips of 200 MB, each for another host", _zips(site))
        slug, _ = populated(site, rig.draw_labels(), metric="roc_auc")
        watch("Publishing ROC AUC", lambda _sent: site.act(slug, "publications"))


def _beside_a_bystander(site, url, what, work):
    """The bystander uploads to another challenge 20 times a second, until the work is done."""
    slug = site.create(SMALL, uploads_per_day=10**6)
    [invite] = site.act(slug, "invites", count=1)["rows"]
    sent = {}
    waits = []

    def upload(values):
        waits.append(rig.seconds(partial(_put, site, slug, npy(values), sent, invite["key"])))

    with ThreadPoolExecutor(64) as pool:
        working = pool.submit(work, sent)
        uploads = []
        while not working.done():
            uploads.append(pool.submit(upload, rig.predict(SMALL)))
            time.sleep(0.05)
        for one in (working, *uploads):
            one.result()
    times = _stored_times(site, url)
    lag = max(times[upload_id] - began for upload_id, began in sent.items())
    report(what, f"time off by {lag:.2f} s at most; bystander's slowest reply {max(waits):.2f} s")


def _put(site, slug, data, sent, key=""):
    """It notes when it began to send, so the time that sending takes counts against the server."""
    began = time.time()
    path = f"/api/challenges/{slug}/submissions/pred_g{next(NAMES)}.csv"
    reply = site.http.put(path, content=data, headers={"Authorization": f"Bearer {key}".strip()})
    assert reply.status_code == 201, reply.text
    sent[reply.json()["id"]] = began


def _stored_times(site, url):
    """Replies give whole seconds only."""
    default = f"sqlite:///{site.folder}/labboard-data/labboard.sqlite"
    engine = sqlalchemy.create_engine(
        (url or default).replace("postgresql:", "postgresql+psycopg:")
    )
    with engine.connect() as connection:
        times = dict(connection.exec_driver_sql("SELECT id, at FROM uploads").all())
    engine.dispose()
    return times


def _table(values):
    rows = (f"row{number},{value}" for number, value in enumerate(values.tolist()))
    return "\n".join(["id,y", *rows]).encode()


def _edit(site, slug, labels):
    reply = site.http.post(
        f"/api/challenges/{slug}/edit",
        headers={"Authorization": f"Bearer {site.token}"},
        data={"rescore": "true"},
        files={"labels": ("labels", labels)},
    )
    assert reply.is_success, reply.text


def _large_uploads(site):
    y = rig.draw_labels(100_000)
    slug = site.create(y)
    _edit(site, slug, _table(y))
    data = _table(rig.predict(y))

    def work(sent):
        with ThreadPoolExecutor(60) as pool:
            uploads = []
            for _ in range(60):
                uploads.append(pool.submit(_put, site, slug, data, sent))
                time.sleep(2 / 60)
            for one in uploads:
                one.result()

    return work


def _correction(site):
    y = rig.draw_labels(1_000_000)
    slug = site.create(y)
    corrected = _table(1 - y)

    def work(_sent):
        _edit(site, slug, corrected)
        site.get(slug, "leaderboard")

    return work


def _rescore(site):
    y = rig.draw_labels()
    slug, keys = populated(site, y, feedback="ladder", enrolment="invite")
    for step in range(9):
        for number, key in enumerate(keys):
            site.upload(slug, f"group {number}", rig.predict(y, 0.15 + step / 20), key)
    return lambda _sent: _edit(site, slug, npy(1 - y))


def _zips(site):
    files = {"files/data.bin": rig.rng.bytes(200_000_000), "files/start.ipynb": b'"{{site}}"'}
    slug = site.create(SMALL, files)

    def download(number):
        path = f"{site.url}/challenges/{slug}/files.zip"
        host = {"Host": f"host{number}.example"}
        with httpx.stream("GET", path, headers=host, timeout=600, trust_env=False) as reply:
            assert sum(map(len, reply.iter_raw())) > 200_000_000

    def work(_sent):
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(download, range(6)))

    return work
