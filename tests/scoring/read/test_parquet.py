import csv
import io
import subprocess
import sys
from datetime import date, time
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.scoring.read.samples import (
    MAX_BYTES,
    MAX_CELLS,
    count_refused_when_damaged,
    parquet_of,
    refusal_of,
    table_in,
)

FRAME = pd.DataFrame({"id": [7, 3, 5], "p": [0.25, 0.5, 0.75]})
DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}


def as_csv(frame, **options):
    rows = csv.reader(io.StringIO(frame.to_csv(**options)))
    return [(name, cells) for name, *cells in zip(*rows, strict=True)]


def moments(*texts):
    return pd.to_datetime(texts, format="ISO8601")


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_are_exactly_those_that_were_saved(dtype):
    saved = np.random.default_rng(0).normal(size=500).astype(dtype)
    saved[:3] = np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max, -np.inf
    [(_, cells)] = table_in(parquet_of({"p": saved}))
    assert list(map(float, cells)) == saved.tolist()


def test_cells_are_what_pandas_writes_to_csv():
    frame = pd.DataFrame(
        {
            "long id": np.array([2**64 - 1, 2**53 + 1, 0], np.uint64),
            "count": pd.array([1, None, -3], "Int64"),
            "p": [0.1, np.nan, 1.0],
            "flag": pd.array([True, None, False], "boolean"),
            "word": ["Zoë", None, "a, b"],
            "kind": pd.Categorical(["dog", None, "cat"], ["dog", "cat", "eel"]),
            "grade": pd.Categorical([3, 1, 3]),
            "price": [Decimal("1.10"), None, Decimal("12345678901234567890.12")],
            "day": [date(2026, 1, 31), None, date(1900, 1, 1)],
            "midnight": moments("2026-01-31", None, "1950-01-01"),
            "second": moments("2026-01-31", None, "2026-01-31 10:20:30"),
            "nano": moments("2026-01-31", None, "2026-01-31 10:20:30.000000001"),
            "zoned": moments("2026-01-31", None, "2026-07-01").tz_localize("America/New_York"),
            "utc": moments("2026-01-31 10:00", None, "2026-07-01").tz_localize("UTC"),
        }
    )
    for options in {}, {"row_group_size": 1}, {"use_dictionary": False, "data_page_version": "2.0"}:
        assert table_in(frame.to_parquet(**options)) == as_csv(frame, index=False)


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        (pa.array([b"cat", None]), ["cat", ""]),
        (pa.array(["cat", None], pa.string_view()), ["cat", ""]),
        (pa.array(['"cat"', None], pa.json_()), ['"cat"', ""]),
        (pa.array([UUID(int=1).bytes, None], pa.uuid()), [str(UUID(int=1)), ""]),
        (pa.array([time(10, 20), None], pa.time32("ms")), ["10:20:00.000", ""]),
        (pa.array([None, None]), ["", ""]),
        (pa.array([[3, 1, 2], None, [], [9]]), ["3 1 2", "", "", "9"]),
        (pa.array([["b", "a"], ["c"]], pa.large_list(pa.large_string())), ["b a", "c"]),
        (pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2)), ["1 2", "3 4"]),
    ],
)
def test_other_types_become_text(column, cells):
    assert table_in(parquet_of({"a": column})) == [("a", cells)]


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "brotli", "zstd", "lz4"])
def test_every_compression_is_read(compression):
    assert table_in(FRAME.to_parquet(compression=compression)) == as_csv(FRAME, index=False)


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "PLAIN"])
def test_every_encoding_of_strings_is_read(encoding):
    ids = [f"image_{number:06}" for number in range(20_000)]
    options = {"use_dictionary": False, "column_encoding": encoding, "write_page_checksum": True}
    assert table_in(parquet_of({"id": ids}, **options)) == [("id", ids)]


INDEXED = {
    "shuffled": FRAME.iloc[[2, 0, 1]],
    "reversed": FRAME[::-1],
    "a slice": FRAME[1:],
    "named": FRAME.set_index("id"),
    "named range": FRAME[["p"]].rename_axis("id"),
    "two levels": FRAME.assign(site="a").set_index(["site", "id"]),
}


@pytest.mark.parametrize("frame", INDEXED.values(), ids=INDEXED)
def test_an_index_comes_first_as_it_does_in_csv(frame):
    assert table_in(frame.to_parquet()) == as_csv(frame)


@pytest.mark.parametrize(
    "nested",
    [[{"a": 1}], [[[1]]], [["two words"]], [[1, None]], [b"\x89PNG"]],
    ids=["struct", "lists", "spaces", "gap", "picture"],
)
def test_a_nested_column_is_blanked_only_where_it_is_an_extra(nested):
    assert table_in(parquet_of({"id": [1], "p": [0.5], "extra": nested}))[2] == ("extra", [""])
    assert "column 'answer'" in refusal_of(parquet_of({"id": [1], "answer": nested})).message
    beside_features = parquet_of({"id": [1], "age": [30], "prediction": nested})
    assert "column 'prediction'" in refusal_of(beside_features).message


def test_an_extension_type_is_read_as_its_storage_and_never_unpickled(tmp_path):
    marker = tmp_path / "made"
    metadata = {
        "ARROW:extension:name": "arrow.py_extension_type",
        "ARROW:extension:metadata": f"cos\nmkdir\n(V{marker}\ntR.",
    }
    schema = pa.schema([pa.field("p", pa.float64(), metadata=metadata)])
    assert table_in(parquet_of(pa.table({"p": [0.5]}, schema))) == [("p", ["0.5"])]
    assert not marker.exists()


def test_an_empty_table_is_refused():
    assert "empty" in refusal_of(FRAME[:0].to_parquet()).message


def repeated(text, times):
    return pa.DictionaryArray.from_arrays(np.zeros(times, np.int32), pa.array([text]))


def understated():
    """The footer gives the column a small size, and only its page's header has the true one."""
    data = parquet_of({"a": ["x" * 60_000_000]}, compression="zstd", use_dictionary=False)
    size = pq.read_metadata(io.BytesIO(data)).row_group(0).column(0).total_uncompressed_size
    claim = bytes([0x80 | (2 * size >> shift) & 0x7F for shift in (0, 7, 14)] + [2 * size >> 21])
    lying = data.replace(claim, b"\x82\x80\x80\x00")
    assert pq.read_metadata(io.BytesIO(lying)).row_group(0).column(0).total_uncompressed_size == 1
    return lying


LONG = "x" * (MAX_BYTES // 5)
BOMBS = {
    "runs": lambda: parquet_of({"a": np.zeros(5_000_000, np.int8)}),
    "nulls": lambda: parquet_of({"a": pa.nulls(MAX_CELLS + 1)}),
    "one long list": lambda: parquet_of({"a": pa.array([np.zeros(1_000_000, np.int8)])}),
    "dictionary": lambda: parquet_of({"a": repeated(LONG, 50_000)}, store_schema=False),
    "dictionary in a list": lambda: parquet_of(
        {"a": pa.ListArray.from_arrays([0, 50_000], repeated(LONG, 50_000))}, store_schema=False
    ),
    "large strings": lambda: parquet_of({"a": pa.array([LONG] * 300, pa.large_string())}),
    "json": lambda: parquet_of({"a": pa.array([LONG] * 300, pa.json_())}),
    "prefixes": lambda: parquet_of({"a": [LONG] * 300}, **DELTA),
    "fixed width": lambda: parquet_of({"a": pa.nulls(300, pa.binary(len(LONG)))}),
    "understated": understated,
    "wide": lambda: parquet_of({str(number): [1] for number in range(2001)}),
}
MEASURE = f"""
import pathlib, sys, pyarrow
from scoring.read.sources import open_source
from scoring.refusal import Refusal
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        open_source(path.read_bytes(), max_bytes={MAX_BYTES}, max_cells={MAX_CELLS})
    except Refusal as refusal:
        is_bounded = pyarrow.default_memory_pool().max_memory() < {30 * MAX_BYTES}
        print(path.name, refusal.code, is_bounded)
"""


def test_bombs_are_refused_in_bounded_memory(tmp_path):
    for name, make in BOMBS.items():
        (tmp_path / name).write_bytes(make())
    # Arrow keeps one peak for a whole process.
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, tmp_path], text=True)
    assert printed.splitlines() == [f"{name} too_large True" for name in sorted(BOMBS)]


def test_a_damaged_file_is_refused():
    data = FRAME.assign(word=["a", "b", "a"], ids=[[1], [], [2, 3]]).to_parquet()
    for end in range(8, len(data), 97):
        assert "damaged or cut off" in refusal_of(data[:end]).message
    assert count_refused_when_damaged(data) > 100


def test_a_footer_whose_statistics_do_not_fit_the_schema_does_not_end_the_process():
    data = parquet_of({"p": [0.5]}, store_schema=False)
    optional = b"\x25\x02\x18\x01p"
    assert optional in data
    assert "damaged" in refusal_of(data.replace(optional, b"\x25\x00\x18\x01p")).message


def test_a_huge_footer_is_not_parsed():
    table = pa.table({"p": [0.5]}).replace_schema_metadata({"remark": "x" * 2_000_000})
    assert "footer" in refusal_of(parquet_of(table)).message
