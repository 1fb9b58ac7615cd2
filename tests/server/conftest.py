import shutil
from contextlib import closing

import pytest

from tests.server.term import Term


@pytest.fixture(scope="session")
def blank_course(tmp_path_factory, new_database):
    """Its folder and its URL. Copying a database is quicker than running the migrations again."""
    folder = tmp_path_factory.mktemp("blank") / "data"
    url = new_database()
    Term(folder, url).close()
    return folder, url


@pytest.fixture
def term(tmp_path, new_database, blank_course):
    """A course with no server, on each database in turn."""
    folder, url = blank_course
    if url:
        url = new_database(copy_of=url)
    else:
        shutil.copytree(folder, tmp_path / "data")
    with closing(Term(tmp_path / "data", url)) as opened:
        yield opened
