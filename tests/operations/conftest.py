import shutil
from contextlib import closing

import pytest

from tests import postgres as programs
from tests.operations import drills


@pytest.fixture(scope="session")
def caddy(need):
    return need(shutil.which("caddy"), "Caddy")


@pytest.fixture
def own_postgres(need):
    """A server that the test may stop or damage."""
    need(programs.programs(), "PostgreSQL")
    with closing(programs.Postgres()) as running:
        yield running


@pytest.fixture
def disk():
    with drills.small_disk(megabytes=100) as folder:
        if folder is None:
            pytest.skip("mounting a tmpfs needs root")
        yield folder
