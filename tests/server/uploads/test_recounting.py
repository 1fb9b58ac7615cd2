"""Uploads from format 0001 were stored without their values."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import func, select

from server.store import site, tables
from server.uploads import records, recounting
from tests.released import replay
from tests.server.term import Term

STORED = replay.HERE / "0001/sqlite"
COUNTED = (
    "SELECT slug, codename, leading_id FROM groups WHERE NOT hidden AND leading_id IS NOT NULL"
    " AND slug IN (SELECT slug FROM challenges WHERE rules LIKE '%\"sealed\"%log_loss%'"
    " OR rules LIKE '%log_loss%\"sealed\"%') ORDER BY id"
)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "labboard.sqlite").write_bytes(replay.unpack(STORED / "labboard.sqlite.gz"))
    return tmp_path / "labboard.sqlite"


def unread(term):
    query = select(func.count()).where(tables.uploads.c.read_for.is_(None))
    with term.course.read() as connection:
        return connection.scalar(query)


def previews(term):
    boards = {}
    for challenge in term.course.catalog().challenges:
        term.slug = challenge.slug
        boards[term.slug] = term.preview()
    return boards


def test_reading_them_changes_no_board_and_goes_on_where_it_was_stopped(file, monkeypatch):
    with closing(Term(file.parent)) as term:
        before = previews(term)
        total = unread(term)
        replace_values = records.replace_values

        def stop_halfway(*arguments):
            if unread(term) < total / 2:
                raise KeyboardInterrupt
            replace_values(*arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(records, "replace_values", stop_halfway)
            recounting.keep_old_values(term.course)
        assert 0 < unread(term) < total
        recounting.keep_old_values(term.course)
        assert unread(term) == 0
        assert previews(term) == before
        with term.course.read() as connection:
            assert site.get(connection, recounting.UNREAD) is None


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE upload_files SET data = x'00' WHERE upload_id = ?",
        "UPDATE uploads SET score = score + 0.001 WHERE id = ?",
    ],
    ids=["refused", "read otherwise"],
)
def test_one_that_no_longer_gives_its_score_keeps_it_and_is_listed(file, damage):
    with closing(sqlite3.connect(file)) as old, old:
        slug, codename, upload_id = old.execute(COUNTED).fetchone()
        old.execute(damage, [upload_id])
        [score] = old.execute("SELECT score FROM uploads WHERE id = ?", [upload_id]).fetchone()
    with closing(Term(file.parent)) as term:
        recounting.keep_old_values(term.course)
        term.slug = slug
        [flag] = [flag for flag in term.overview().flags if "cannot read" in flag.message]
        assert flag.codenames == [codename]
        entries = {entry.codename: entry for entry in term.publish(final=True).entries}
    assert entries[codename].score == pytest.approx(score, rel=1e-4)
    assert [name for name, entry in entries.items() if entry.score_low is None] == [codename]
