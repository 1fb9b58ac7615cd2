"""A table read row by row, so that only the columns that are needed take memory."""

import csv
from collections.abc import Iterator
from itertools import islice

from scoring.read.tables.layouts import Layout, lines_of
from scoring.read.tables.table import (
    MAX_PASSED_CELLS,
    Expected,
    Table,
    ragged,
    too_many_cells,
)
from scoring.refusal import Refusal


def needed_columns(layout: Layout, expected: Expected) -> list[int] | None:
    """The columns to keep, or None for all of them."""
    header = layout.header
    # A few more columns cost less than finding out whether they are needed.
    if not (expected.needed and header) or len(header) <= 4 or layout.delimiter == " ":
        return None
    if {len(row) for row in layout.first_rows} != {len(header)}:
        return None
    columns = [list(column) for column in zip(*layout.first_rows, strict=True)]
    kept = expected.needed(Table(header, columns, layout.delimiter))
    return kept if len(kept) + 2 < len(header) else None


def read_records(text: str, layout: Layout, kept: list[int] | None, max_cells: int) -> Table:
    if len(text) > MAX_PASSED_CELLS and text.count(layout.delimiter) > MAX_PASSED_CELLS:
        raise too_many_cells(MAX_PASSED_CELLS)
    header = layout.header
    width = len(header or layout.first_rows[0])
    places = list(range(width)) if kept is None else kept
    columns: list[list[str]] = [[] for _ in places]
    for count, row in enumerate(_rows(text, layout, width), 1):
        if count * len(places) > max_cells:
            raise too_many_cells(max_cells)
        for column, at in zip(columns, places, strict=True):
            column.append(row[at].strip())
    if header is None:
        return Table(None, columns, layout.delimiter)
    left_out = sorted(set(range(width)) - set(places))
    return Table(
        [header[at] for at in places],
        columns,
        layout.delimiter,
        left_out=tuple(header[at] for at in left_out),
    )


def _rows(text: str, layout: Layout, width: int) -> Iterator[list[str]]:
    # The csv module makes all of a line's cells at once, so a line of many is refused before.
    lines = islice(lines_of(text), layout.skip, None)
    checked = (_not_huge(line, layout.delimiter) for line in lines)
    reader = csv.reader(checked, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    try:
        for row in filter(any, reader):
            if len(row) != width:
                raise ragged(layout.skip + reader.line_num, width)
            yield row
    except csv.Error:
        raise Refusal(
            "unreadable_file",
            f"Expected quotes in pairs around whole cells, and at most {csv.field_size_limit():,} "
            f"characters in a cell, but line {layout.skip + reader.line_num} breaks that. Write a "
            'quote inside a cell twice, as in "a ""b"" c".',
        ) from None


def _not_huge(line: str, delimiter: str) -> str:
    most = csv.field_size_limit()
    if len(line) > most and line.count(delimiter) > most:
        raise too_many_cells(most)
    return line
