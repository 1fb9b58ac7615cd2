from contextlib import closing

import pytest

from server.course.course import Course
from server.settings import Settings


@pytest.fixture
def course(tmp_path, new_database):
    """In this process, for what needs a time or an address that HTTP cannot give."""
    settings = Settings(data_dir=tmp_path / "data", database_url=new_database(), admin_token=None)
    with closing(Course(settings, create=True)) as opened:
        yield opened
