"""A score.py beside a real server: hangs, crashes, kills, backups and offline scoring."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests.harness import Site, eventually, npy, ranking, write_folder

Y = np.random.default_rng(0).normal(size=200)
NOISE = np.random.default_rng(1).normal(size=200)
SCRIPT = """
import os, time

def score(y_true, y_pred):
    if y_pred.max() == 666:
        os.abort()
    if y_pred.max() == 777:
        open(f"{folder}/{{os.getpid()}}", "w").close()
        time.sleep(600)
    return abs(y_true - y_pred).mean()

def check(y_pred):
    if y_pred.min() < -100:
        raise ValueError("Nothing is that cold.")
"""


def add(site, tmp_path, **rules):
    (tmp_path / "hanging").mkdir()
    files = {"score.py": SCRIPT.format(folder=tmp_path / "hanging").encode()}
    rules = {"metric": "score.py", "takes": "values", "higher_is_better": False, **rules}
    return site.run("add", write_folder(tmp_path / "lab", "lab", Y, files, **rules))


def hanging(tmp_path):
    return [int(file.name) for file in (tmp_path / "hanging").iterdir()]


@pytest.mark.slow
def test_a_hang_or_a_crash_harms_no_other_upload(tmp_path):
    site = Site(tmp_path / "site")
    add(site, tmp_path, score_seconds=6)
    with site.start(), ThreadPoolExecutor() as threads:
        key = site.upload("lab", "sloth", Y).json()["key"]
        slow = [
            threads.submit(site.upload, "lab", "sloth", np.append(Y[1:] + n, 777), key)
            for n in (1, 2)
        ]
        eventually(lambda: hanging(tmp_path))
        assert site.upload("lab", "mole", np.full(200, 666)).status_code == 201
        assert site.upload("lab", "otter", Y + NOISE).status_code == 201
        assert "Nothing is that cold." in site.upload("lab", "lynx", Y - 500, dry_run="true").text
        assert len(hanging(tmp_path)) == 1 and not any(one.done() for one in slow)
        assert [one.result().status_code for one in slow] == [201, 201]
        published = site.run("publish", "lab")
        assert (
            "more than 6 s" in published.stderr and "crashed (score.py, line 6)" in published.stderr
        )
        assert ranking(eventually(lambda: published_board(site))) == [(1, "otter")]


def published_board(site):
    board = site.get("lab", "leaderboard")
    return board if board["state"] == "published" else None


@pytest.mark.slow
def test_a_worker_does_not_outlive_a_killed_server_for_long(tmp_path):
    site = Site(tmp_path / "site")
    add(site, tmp_path, score_seconds=3)
    with site.start(), ThreadPoolExecutor() as threads:
        threads.submit(site.upload, "lab", "sloth", np.full(200, 777))
        [pid] = eventually(lambda: hanging(tmp_path))
        site.stop(signal.SIGKILL)
    status = Path(f"/proc/{pid}/status")
    eventually(lambda: not status.exists() or "zombie" in status.read_text())
    with site.start():
        assert site.upload("lab", "sloth", Y + 1).status_code == 201


@pytest.mark.slow
def test_a_backup_a_copied_folder_and_offline_scoring_give_the_servers_board(tmp_path):
    site = Site(tmp_path / "site")
    tried = add(site, tmp_path, feedback="ladder", enrolment="open", metric_title="mean miss")
    assert "for the labels in another order" in tried.stderr and "Check" not in tried.stderr
    files = tmp_path / "files"
    files.mkdir()
    with site.start():
        for name, noise in (("otter", 0.5), ("heron", 1)):
            (files / f"pred_{name}.npy").write_bytes(npy(Y + noise * NOISE))
            receipt = site.upload("lab", name, Y + noise * NOISE).json()
    site.run("backup", tmp_path / "backup.zip")
    restored = Site(tmp_path / "restored")
    restored.run("restore", tmp_path / "backup.zip")
    with restored.start():
        slightly = np.where(np.arange(200) < 3, Y, Y + NOISE)
        assert (
            restored.upload("lab", "heron", slightly, receipt["key"]).json()["score"]
            == receipt["score"]
        )
    restored.run("publish", "lab")
    restored.run("export", "lab", "-o", "served.json")
    restored.run("init", "copy", "--from", "lab")
    restored.run("score", "copy", files, "-o", "offline.json")
    served, offline = (
        json.loads((restored.folder / f"{name}.json").read_text()) for name in ("served", "offline")
    )
    assert served["entries"] == offline["entries"] and ranking(served) == [
        (1, "otter"),
        (2, "heron"),
    ]
    assert served["metric_title"] == offline["metric_title"] == "mean miss"

    (files / "pred_mole.npy").write_bytes(npy(np.full(200, 666)))
    (files / "pred_lynx.npy").write_bytes(npy(Y - 500))
    done = restored.run("score", "copy", files, expect=1)
    assert "gave it no score" in done.stderr and "Nothing is that cold." in done.stderr
    assert "otter" in done.stdout and "mole" not in done.stdout


def test_a_wrong_direction_is_pointed_out(tmp_path):
    tried = add(Site(tmp_path / "site"), tmp_path, higher_is_better=True)
    assert "Is higher_is_better the wrong way?" in tried.stderr
