"""Files in the packed and binary formats, shared by the tests of their readers."""

import io
import random
import zipfile
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from scoring.read.sources import open_source
from scoring.refusal import Refusal

MAX_BYTES = 1_000_000
MAX_CELLS = 100_000


def opened(data):
    return open_source(data, max_bytes=MAX_BYTES, max_cells=MAX_CELLS)


def table_in(data):
    """A frame as (name, cells) for each column."""
    frame = opened(data).content
    return list(zip(frame.names, frame.columns, strict=True))


def refusal_of(data):
    with pytest.raises(Refusal) as caught:
        opened(data)
    return caught.value


def zip_of(files, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def parquet_of(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, **options)
    return file.getvalue()


def count_refused_when_damaged(data, tries=300, seed=0):
    """Changes a few bytes, many times over. Any error but a refusal comes through."""
    rng = random.Random(seed)
    read = 0
    for _ in range(tries):
        damaged = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(data))] = rng.choice(
                [0, 1, 127, 128, 255, rng.randrange(256)]
            )
        with suppress(Refusal):
            opened(bytes(damaged))
            read += 1
    return tries - read
