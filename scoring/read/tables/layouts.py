"""How a table is laid out: its delimiter, title and header, settled before any cell is kept."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from scoring.read.tables.delimiters import QUOTED, find_delimiter
from scoring.read.tables.headers import find_heading
from scoring.read.tables.looks import Top
from scoring.read.tables.table import MAX_COLUMNS, Expected, too_wide

SAMPLE_CHARACTERS = 131_072  # the csv module's limit for one cell
SAMPLE_ROWS = 30

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_SECOND_LINE = re.compile(r"[^\n]\n++[^\n]")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str] | None = None
    skip: int = 0  # lines above the first row of data
    first_rows: list[list[str]] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    is_one_row: bool = False  # The values stand side by side, as MATLAB writes a vector.


def find_layout(text: str, expected: Expected) -> Layout:
    one_row = _as_one_row(text, expected.rows)
    if one_row:
        return one_row
    sample = text[:SAMPLE_CHARACTERS]
    if len(text) > len(sample) and sample.count("\n") < 2:
        raise too_wide(f"its first lines are longer than {SAMPLE_CHARACTERS:,} characters")
    lines = QUOTED.sub("q", sample).split("\n", 10 * SAMPLE_ROWS)[: 10 * SAMPLE_ROWS]
    lines = list(islice(filter(None, lines), SAMPLE_ROWS))
    # Stored labels must be read as they always were, so only predictions have spaced words.
    delimiter = find_delimiter(lines or [""], spaced_words=expected.rows is not None)

    uncommented = sample.removeprefix("# ")  # np.savetxt writes its header as a comment.
    reader = csv.reader(lines_of(uncommented), delimiter=delimiter, skipinitialspace=True)
    rows = []
    ends = [0]
    for row in islice(filter(any, reader), SAMPLE_ROWS):
        if len(row) > MAX_COLUMNS:
            raise too_wide(f"line {reader.line_num} has {len(row):,} columns")
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    if len(text) > len(sample) and 2 < len(rows) < SAMPLE_ROWS:
        rows.pop()  # The end of the sample may have cut this row short.
    if not rows:
        return Layout(delimiter)
    heading = find_heading(Top(rows, text, delimiter), expected)
    notes = (heading.note,) if heading.note else ()
    return Layout(delimiter, heading.header, ends[heading.above], rows[heading.above :], notes)


def lines_of(text: str) -> Iterator[str]:
    """One line at a time, since a list of them all would be another copy of the text."""
    return (line[0] for line in _LINE.finditer(text))


def _as_one_row(text: str, rows: int | None) -> Layout | None:
    if rows is None or rows < 3 or _SECOND_LINE.search(text):
        return None
    line = text.strip()
    delimiter = next((mark for mark in "\t;|," if mark in line), " ")
    cells = len(line.split(None, rows)) if delimiter == " " else line.count(delimiter) + 1
    if cells != rows:
        return None
    note = "The file has one row, whose cells were read as the predictions in order."
    return Layout(delimiter, notes=(note,), is_one_row=True)
