import asyncio
import gzip
import os
import sys
from contextlib import closing

import pytest

from scoring.metrics import METRICS
from scoring.refusal import Refusal
from scoring.task import Task
from server.uploads.reading import SMALL_TABLE_BYTES, Reader
from server.uploads.reading_limits import Limits
from tests.harness import npy
from tests.server.uploads import misbehaving

TASK = Task(METRICS["rmse"], rows=1)
PACKED = gzip.compress(b"1")
LARGE = b"1" * (SMALL_TABLE_BYTES + 1)


@pytest.fixture
def reader():
    with closing(Reader(misbehaving.read, Limits(seconds=1))) as own:
        yield own


def read_together(reader, *files):
    """For each (name, data), the id of the process that read it, or the refusal's code."""

    async def read(name, data):
        try:
            return (await reader.read(data, name, TASK)).values[0]
        except Refusal as refusal:
            return refusal.code

    async def read_all():
        return await asyncio.gather(*(read(name, data) for name, data in files))

    return asyncio.run(read_all())


def test_only_a_small_plain_file_is_read_in_the_servers_process(reader):
    files = [b"1", npy([1]), LARGE, PACKED, b"PK\3\4", b"PAR1\x15", b"X\n\0\0\0\3"]
    text, array, large, *others = read_together(reader, *(("", data) for data in files))
    assert text == array == os.getpid()
    assert len(set(others)) == 1
    assert len({text, large, *others}) == 3


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("hang", "unreadable_file"),
        ("crash", "unreadable_file"),
        ("refuse", "wrong_length"),
        pytest.param(
            "exhaust",
            "too_large",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux"),
        ),
    ],
)
def test_a_file_that_breaks_the_reader_is_refused_and_its_neighbours_are_read(reader, name, code):
    before, bad, after = read_together(reader, ("", PACKED), (name, PACKED), ("", PACKED))
    assert bad == code
    assert isinstance(before, float)
    assert isinstance(after, float)


def test_an_upload_outlasts_any_number_of_bad_files_ahead_of_it(reader):
    *bad, good = read_together(reader, *[("crash", PACKED)] * 4, ("", PACKED))
    assert bad == ["unreadable_file"] * 4
    assert isinstance(good, float)


def test_an_import_is_guarded_too(reader):
    assert reader.read_and_wait(LARGE, "", TASK).values[0] == os.getpid()
    with pytest.raises(Refusal, match="took too long or too much memory, or is damaged"):
        reader.read_and_wait(PACKED, "crash", TASK)
    assert reader.read_and_wait(PACKED, "", TASK).values[0] != os.getpid()
