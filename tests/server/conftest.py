from contextlib import closing

import pytest

from tests.server.term import Term


@pytest.fixture
def term(tmp_path, new_database):
    """A course with no server, on each database in turn."""
    with closing(Term(tmp_path / "data", new_database())) as opened:
        yield opened
