"""The Parquet reader. It weighs every column before Arrow decodes any."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timezone
from functools import partial
from itertools import islice
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from scoring.read.binary.columns import (
    Column,
    frame_of,
    joined,
    looked_up,
    moment_cells,
    offsets_in,
)
from scoring.read.binary.failures import refusing_damage
from scoring.read.binary.parquet_pages import Page, pages, read_footer
from scoring.read.frames import Budget, Frame, check_width

BATCH_ROWS = 65_536

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_FLATTEN = "Give each of its values a column of its own"


@dataclass
class _Leaf:
    """A column as Parquet stores it. A nested column has one for each of its plain fields."""

    is_strings: bool
    width: int  # Arrow gives a value of a fixed width so many bytes, even one that is missing.
    size: int = 0
    has_delta_strings: bool = False


def read_parquet(data: bytes, budget: Budget) -> Frame:
    with refusing_damage("a whole Parquet file", "Save it again"):
        footer = read_footer(data)
        metadata = pq.read_metadata(pa.BufferReader(data))
        check_width(metadata.num_columns)
        leaves = _weigh(pages(data, footer), metadata, budget.renewed())
        budget.spend_cells(metadata.num_rows * metadata.num_columns)
        table = _decode(data, metadata, leaves, budget.renewed())
        columns = [
            Column(name, _column_cells(chunks, budget))
            for name, chunks in zip(table.column_names, table.columns, strict=True)
        ]
        return frame_of(_index_first(columns, table), table.num_rows, _FLATTEN)


def _weigh(stored: Iterable[Page], metadata: pq.FileMetaData, budget: Budget) -> list[_Leaf]:
    leaves = [
        _Leaf(
            is_strings=column.physical_type == "BYTE_ARRAY",
            width=column.length if column.physical_type == "FIXED_LEN_BYTE_ARRAY" else 0,
        )
        for column in map(metadata.schema.column, range(metadata.num_columns))
    ]
    for page in stored:
        leaf = leaves[page.column]
        budget.spend_cells(page.values)
        budget.spend_bytes(max(page.size, page.entries, page.values * leaf.width))
        leaf.size += page.size
        leaf.has_delta_strings |= page.has_delta_strings
    return leaves


def _decode(
    data: bytes, metadata: pq.FileMetaData, leaves: list[_Leaf], budget: Budget
) -> pa.Table:
    """Strings stay in dictionaries, so that a long one in every row takes its room only once."""
    opened = partial(pq.ParquetFile, pa.BufferReader(data), metadata=metadata, pre_buffer=False)
    strings = [at for at, leaf in enumerate(leaves) if leaf.is_strings]
    file = opened(read_dictionary=strings)
    shared = sum(_count_dictionaries(field.type) for field in file.schema_arrow)
    if shared == len(strings) and not any(leaf.has_delta_strings for leaf in leaves):
        return file.read(use_threads=False)

    # Arrow cannot keep every kind of string so. None is longer than its column's pages, though,
    # which bounds what a few rows can take.
    file = opened()
    stored = 1 + sum(leaves[at].size for at in strings)
    rows = min(BATCH_ROWS, 1 + 8 * budget.max_bytes // stored)
    batches = []
    for batch in file.iter_batches(rows, use_threads=False):
        varying = [array for array in batch.columns if not pa.types.is_primitive(array.type)]
        budget.spend_bytes(sum(array.nbytes for array in varying))
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _count_dictionaries(kind: pa.DataType) -> int:
    inner = [kind.field(at).type for at in range(kind.num_fields)]
    return int(pa.types.is_dictionary(kind)) + sum(map(_count_dictionaries, inner))


def _column_cells(chunks: pa.ChunkedArray, budget: Budget) -> list[str] | None:
    chunks.validate()
    # One array lets a column of times be written alike throughout.
    return _cells(chunks.combine_chunks(), budget)


def _cells(array: pa.Array, budget: Budget) -> list[str] | None:
    kind = array.type
    if isinstance(kind, pa.UuidType):
        return [str(UUID(bytes=raw)) if raw else "" for raw in array.storage.to_pylist()]
    if isinstance(kind, pa.BaseExtensionType):
        return _cells(array.storage, budget)  # What a type's own class makes of it is not used.
    if pa.types.is_dictionary(kind):
        array.validate(full=True)
        labels = _cells(array.dictionary, budget.renewed())
        return None if labels is None else looked_up(labels, array.indices.to_pylist(), budget)
    if isinstance(kind, _LISTS):
        return _list_cells(array, budget)
    if pa.types.is_nested(kind):
        return None
    if pa.types.is_timestamp(kind):
        return _timestamp_cells(array)
    if pa.types.is_floating(kind):
        # A float32 is written as the float64 that equals it, so it scores as it does in an array.
        numbers = array.to_pylist()
        return ["" if one is None or math.isnan(one) else repr(one) for one in numbers]
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return ["" if value is None else str(value) for value in array.to_pylist()]
    return _text_cells(array, budget)


def _text_cells(array: pa.Array, budget: Budget) -> list[str] | None:
    """Strings, and what Arrow writes as CSV would: decimals, dates and times of day."""
    try:
        texts = array if pa.types.is_string(array.type) else array.cast(pa.large_string())
    except pa.ArrowInvalid:  # These are bytes that are no text, such as pictures.
        return None
    cells = [text or "" for text in texts.to_pylist()]
    budget.spend_bytes(sum(map(len, cells)))
    return cells


def _list_cells(array: pa.Array, budget: Budget) -> list[str] | None:
    if pa.types.is_nested(array.type.value_type):
        return None
    items = _cells(array.flatten(), budget)
    if items is None:
        return None
    rest = iter(items)
    lengths = array.value_lengths().to_pylist()
    return joined([list(islice(rest, length or 0)) for length in lengths])


def _timestamp_cells(array: pa.Array) -> list[str]:
    ticks = array.view(pa.int64()).to_pylist()
    moments = np.array(ticks, f"datetime64[{array.type.unit}]")
    if not array.type.tz:
        return moment_cells(moments)
    offsets = offsets_in(pa.lib.string_to_tzinfo(array.type.tz), moments)
    cells = []
    for local, offset in zip(moment_cells(moments + offsets), offsets.tolist(), strict=True):
        midnight = "" if " " in local else " 00:00:00"
        suffix = timezone(offset).tzname(None).removeprefix("UTC") or "+00:00"
        cells.append(local + midnight + suffix if local else "")
    return cells


def _index_first(columns: list[Column], table: pa.Table) -> list[Column]:
    """pandas stores its index after the columns, or only describes it if it is a range."""
    described = json.loads((table.schema.metadata or {}).get(b"pandas", b"{}"))
    levels = described.get("index_columns", [])
    names = [column.name for column in columns]
    unnamed = [Column("", one.cells) for one in columns if _UNNAMED_INDEX.fullmatch(one.name)]
    others = [one for one in columns if not _UNNAMED_INDEX.fullmatch(one.name)]
    others.sort(key=lambda column: column.name not in levels)
    if len(levels) != 1 or not isinstance(levels[0], dict):
        return unnamed + others

    index = levels[0]
    numbers = range(index["start"], index["stop"], index["step"])
    name = "" if index["name"] is None else str(index["name"])
    only_counts = not name and numbers == range(table.num_rows)
    # Another program may have dropped rows, and kept the description.
    if only_counts or name in names or len(numbers) != table.num_rows:
        return unnamed + others
    if max(abs(numbers.start), abs(numbers.stop)) > 2**64:
        raise ValueError("An index of pandas has 64 bits.")
    return [*unnamed, Column(name, list(map(str, numbers))), *others]
