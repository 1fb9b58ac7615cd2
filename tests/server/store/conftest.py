from contextlib import closing

import pytest

from server.store.database import Database, parse_url


@pytest.fixture
def database(tmp_path, new_database):
    """Empty, and not yet migrated."""
    url = new_database() or f"sqlite:///{tmp_path}/data/labboard.sqlite"
    with closing(Database(parse_url(url))) as opened:
        yield opened
