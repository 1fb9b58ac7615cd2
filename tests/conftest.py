import os
import shutil
import subprocess
from contextlib import closing

import pytest

from tests import campus
from tests import postgres as cluster
from tests.harness import Site

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests already run side by side


@pytest.fixture(scope="session")
def need():
    """Skips a test whose program is missing, except in CI, where that is a failure."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
        return found

    return check


@pytest.fixture(scope="session")
def rscript(need):
    """Call it with R code and a folder to run that in. It gives what R printed."""
    program = need(shutil.which("Rscript"), "R")

    def run(code, folder):
        done = subprocess.run(
            [program, "--vanilla", "-"],
            input=code,
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            timeout=60,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def postgres(need):
    need(cluster.programs(), "PostgreSQL")
    with closing(cluster.Postgres()) as running:
        yield running


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request):
    """Call it for the URL of an empty database; None means SQLite in the site's folder."""
    if request.param == "sqlite":
        return lambda: None
    return request.getfixturevalue("postgres").new_database


@pytest.fixture
def site(tmp_path):
    """A site of the test's own on SQLite, not yet started."""
    with Site(tmp_path / "site") as own:
        yield own


@pytest.fixture
def any_site(tmp_path, new_database):
    """The same, on each database in turn."""
    with Site(tmp_path / "site", new_database()) as own:
        yield own


@pytest.fixture(scope="session")
def server(tmp_path_factory, new_database):
    """A running server that tests share, on each database. Each test makes its own challenge."""
    with Site(tmp_path_factory.mktemp("server"), new_database(), throttle=0) as shared:
        yield shared.start()
        assert "Traceback" not in shared.log


@pytest.fixture
def mailbox():
    with closing(campus.Mailbox()) as running:
        yield running


@pytest.fixture(scope="session")
def new_provider(need):
    """Call it for an OpenID provider."""
    need(shutil.which("node") and shutil.which("npm"), "Node.js with npm")
    campus.install_provider()
    return campus.Provider


@pytest.fixture
def provider(new_provider):
    with closing(new_provider()) as running:
        yield running


@pytest.fixture(scope="module")
def browser(need):
    from playwright.sync_api import sync_playwright

    chromium = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield (launched := playwright.chromium.launch(executable_path=chromium, args=quiet))
        launched.close()
