"""A newcomer's first minutes, by each way of installing."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import LABBOARD, Site, eventually, ranking

ROOT = Path(__file__).parent.parent


def paste_what_it_printed(site):
    """Through to a ranked row on both bundled boards."""
    eventually(lambda: "publish cv-lab" in site.log)
    assert "Only this machine can reach it" in site.log
    lines = re.findall(r"^  (\S.*)$", site.log, re.MULTILINE)
    printed = [site.shell(line).stdout for line in lines]
    practice, lab = json.loads(printed[1]), json.loads(printed[3])
    assert practice["score"] > 0 and practice["rank"] == 1
    assert lab["score"] is None and lab["key"]
    eventually(lambda: ranking(site.get("cv-lab", "leaderboard")) == [(1, "sample")])
    assert "sample" in site.http.get("/challenges/cv-lab/leaderboard").text
    link = re.search(r"http\S+/admin/login\S+", site.log)[0]
    assert "cv-lab" in site.http.get(link, follow_redirects=True).text
    for name in ("simulator.py", "X_train.npy", "y_train.npy", "X_test.npy", "starter.ipynb"):
        assert site.http.get(f"/challenges/cv-lab/files/{name}").status_code == 200
    assert site.http.get("/self-check/").status_code == 200


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def clone(tmp_path, need):
    need(shutil.which("git") and (ROOT / ".git").exists(), "git")
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    return tmp_path / "clone"


def test_the_first_start_prints_lines_that_work_and_the_second_leaves_the_course_alone(site):
    paste_what_it_printed(site.start(command=[LABBOARD, "serve"]))
    site.act("practice", "delete", confirm="practice")
    site.stop()
    site.start(command=[LABBOARD, "serve"])
    assert [about["slug"] for about in site.http.get("/api/challenges").json()] == ["cv-lab"]
    assert "publish cv-lab" not in site.log
    taken = site.run("serve", "--port", site.http.base_url.port, expect=1)
    assert "PORT=8001" in taken.stderr


@pytest.mark.slow
def test_the_readmes_first_command_works_in_a_fresh_clone(clone):
    command = re.search(r"```sh\n(.*)", (clone / "README.md").read_text())[1]
    with Site(clone, admin_token=None) as site:
        # The harness adds `--port 0`; make takes it as a variable.
        site.start(command=["bash", "-c", f'exec {command} PORT="$1"'], patience=900)
        paste_what_it_printed(site)


@pytest.mark.slow
def test_a_wheel_and_a_git_address_work_outside_the_checkout(clone, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "own")
    pip = tmp_path / "own/bin/pip"
    run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path / "dist", clone)
    [wheel] = (tmp_path / "dist").iterdir()
    for number, source in enumerate([wheel, f"git+file://{clone}"]):
        run(pip, "install", "-c", clone / "constraints.txt", source)
        with Site(tmp_path / f"course{number}") as site:
            paste_what_it_printed(site.start(command=[pip.with_name("labboard"), "serve"]))
        run(pip, "uninstall", "--yes", "labboard")
