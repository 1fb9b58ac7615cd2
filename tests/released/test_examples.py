"""The examples that a release's docs printed still work, since people have them in scripts.

They are run by the tests of today's docs, which are pointed at the frozen pages.
"""

import shutil

import pytest

from tests import test_docs
from tests.released import replay

pytestmark = pytest.mark.slow
RUNNERS = {
    "docs/instructors.md": test_docs.test_the_instructors_page_works_as_printed,
    "docs/students.md": test_docs.test_the_students_page_works_as_printed,
}


@pytest.mark.parametrize("page", RUNNERS)
@pytest.mark.parametrize("name", replay.FORMATS)
def test_the_released_examples_work_as_printed(name, page, site, monkeypatch):
    """The README's example runs with the instructors' page."""
    monkeypatch.setattr(test_docs, "ROOT", replay.HERE / name / "examples")
    RUNNERS[page](site)


@pytest.mark.parametrize("page", RUNNERS)
def test_it_is_the_frozen_page_that_runs(page, site, tmp_path, monkeypatch):
    pages = shutil.copytree(replay.HERE / "0001/examples", tmp_path / "examples")
    (pages / page).write_text("```sh\nlabboard no-such-command\n```\n")
    monkeypatch.setattr(test_docs, "ROOT", pages)
    with pytest.raises(AssertionError, match="no-such-command"):
        RUNNERS[page](site)
