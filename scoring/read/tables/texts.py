"""The layout of a table whose cells are free text.

Any line could be a text, with its commas and spaces. So looks prove little here: only names, ids
and the number of rows decide, and a file that they leave open is refused.
"""

import csv
import re
from dataclasses import replace
from itertools import islice

from scoring.read.cells import are_row_numbers
from scoring.read.tables.layouts import SAMPLE_CHARACTERS, SAMPLE_ROWS, Layout, lines_of
from scoring.read.tables.looks import MAX_TITLE_ROWS
from scoring.read.tables.names import (
    ANSWER_WORDS,
    PREDICTION_WORDS,
    is_id_name,
    simplified,
    words_of,
)
from scoring.read.tables.records import needed_columns, read_records
from scoring.read.tables.table import MAX_COLUMNS, Expected, Table, too_many_cells, too_wide
from scoring.refusal import Refusal
from scoring.wording import quoted

_DELIMITERS = ",\t;|"
_RECORD = re.compile(r' *+"((?:[^"]++|"")*+)"[ \t]*+\n|([^\n]*+)\n')
_FIRST_CELL = re.compile(r"[^ ,\t;|]*(?=[ ,\t;|])|")
_USUAL_NAMES = ANSWER_WORDS | {"text", "output", "x", "y", "v1"}


def read_texts(text: str, expected: Expected, max_cells: int) -> Table:
    for delimiter in _DELIMITERS:
        layout = _layout(text[:SAMPLE_CHARACTERS], delimiter, expected)
        if layout:
            return read_records(text, layout, needed_columns(layout, expected), max_cells)
    if text.count("\n") > max_cells:
        raise too_many_cells(max_cells)
    return _one_column(text if text.endswith("\n") else f"{text}\n", expected)


def _layout(sample: str, delimiter: str, expected: Expected) -> Layout | None:
    """The layout, if a header or the ids show that this delimiter parts several columns."""
    reader = csv.reader(lines_of(sample), delimiter=delimiter, skipinitialspace=True)
    rows = []
    ends = []
    for row in islice(filter(any, reader), SAMPLE_ROWS):
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    if len(sample) == SAMPLE_CHARACTERS and 2 < len(rows) < SAMPLE_ROWS:
        rows.pop()  # The end of the sample may have cut this row short.
    if not rows:
        return None
    layout = Layout(delimiter)
    for at, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if len(row) > 1 and _is_header(row, rows[at + 1 :], expected, is_first=at == 0):
            layout = replace(layout, header=row, skip=ends[at], first_rows=rows[at + 1 :])
            break
        if at == 0 and len(row) == 1 and _is_name(row[0], expected):
            return None
    else:
        if min(map(len, rows)) == 1 or not _are_keys([row[0] for row in rows], expected):
            return None
        if expected.rows is None:
            raise _unclear_first_line(delimiter.join(rows[0]))
        layout = replace(layout, first_rows=rows)
    if len(layout.header or rows[0]) > MAX_COLUMNS:
        raise too_wide("its first row has more")
    return layout


def _is_header(
    row: list[str], below: list[list[str]], expected: Expected, *, is_first: bool
) -> bool:
    if row[0] in expected.ids:
        return False
    if not is_first:
        is_named = any(_is_known(cell, expected) or cell.lower() == "id" for cell in row)
        return is_named and all(len(other) == len(row) for other in below)
    keys = [other[0] for other in below if len(other) > 1]
    if keys and _are_keys([row[0], *keys], expected):
        return False
    if any(_is_name(cell, expected) or is_id_name(cell) for cell in row):
        return True
    are_numbers = all(map(str.isdecimal, keys)) and not row[0].isdecimal()
    return 0 < len(keys) == len(below) and (are_numbers or _are_keys(keys, expected))


def _are_keys(cells: list[str], expected: Expected) -> bool:
    are_ids = len(set(cells)) == len(cells) and all(cell in expected.ids for cell in cells)
    return are_ids or are_row_numbers(cells)


def _is_known(cell: str, expected: Expected) -> bool:
    return simplified(cell) in map(simplified, expected.names)


def _is_name(cell: str, expected: Expected) -> bool:
    if _is_known(cell, expected) or cell.lower() in _USUAL_NAMES:
        return True
    return " " not in cell and not PREDICTION_WORDS.isdisjoint(words_of(cell))


def _one_column(text: str, expected: Expected) -> Table:
    """The file is either CSV of one column, or a plain text on each line."""
    records = list(_RECORD.finditer(text))
    bare = [record[2].strip() for record in records if record[2] is not None]
    has_quoted = len(bare) < len(records)
    for line in bare:
        if line.startswith('"') or (has_quoted and ("," in line or '"' in line)):
            raise _unclear_cells(line, "is quoted otherwise than CSV is", expected)
    # None stands for an empty line, which is either an empty text or no row at all.
    cells = [
        (record[2].strip() or None) if record[1] is None else record[1].replace('""', '"').strip()
        for record in records
    ]
    header = _header(cells, expected)
    body = cells[1:] if header else cells
    if not has_quoted or header:
        _refuse_hidden_columns(bare if has_quoted else body, header, expected)
    column, notes = _without_empty_lines(body, header, expected)
    if header is None and column:
        _check_first_line(column, expected)
        notes.append(f"The first line, {quoted(column[0])}, was read as a prediction.")
    return Table([header] if header else None, [column], "\t", notes=tuple(notes))


def _header(cells: list[str | None], expected: Expected) -> str | None:
    first = cells[0] or ""
    is_pandas_header = first == "0" and len(cells) - 1 == expected.rows and None not in cells
    if first and (_is_name(first, expected) or is_pandas_header):
        return first
    if expected.rows is None:
        raise _unclear_first_line(first)
    return None


def _refuse_hidden_columns(
    cells: list[str] | list[str | None], header: str | None, expected: Expected
) -> None:
    lines = [cell for cell in cells if cell]
    if len(lines) < 2:
        return
    keys = [found[0] for line in lines if (found := _FIRST_CELL.match(line))]
    starts_with_keys = len(lines) == expected.rows and _are_keys(keys, expected)
    if header:
        has_columns = starts_with_keys or are_row_numbers(keys)
    else:
        has_columns = starts_with_keys or any(
            all(mark in line for line in lines) for mark in _DELIMITERS
        )
    if has_columns:
        raise _unclear_cells(lines[0], "could be one text or several columns", expected)


def _without_empty_lines(
    cells: list[str | None], header: str | None, expected: Expected
) -> tuple[list[str], list[str]]:
    """The texts, and notes. Empty lines are empty texts if the rows add up with them."""
    rows = expected.rows or 0
    while len(cells) > rows and cells[-1] is None:
        cells.pop()
    if None not in cells:
        return [cell or "" for cell in cells], []
    if expected.rows is None:
        raise Refusal(
            "unreadable_file",
            f"Line {cells.index(None) + 2} is empty, and could be an empty text or no row at all. "
            'Write an empty text as "", or remove the line.',
        )
    filled = [cell for cell in cells if cell is not None]
    if header and len(filled) == rows:
        return filled, []
    return [cell or "" for cell in cells], ["Empty lines were read as empty texts."]


def _check_first_line(column: list[str], expected: Expected) -> None:
    if len(column) - 1 == expected.rows:
        raise Refusal(
            "wrong_length",
            f"Expected {expected.rows} predictions, but got {len(column)} lines. If the first, "
            f"{quoted(column[0])}, is a header, change it to `prediction`. Otherwise remove the "
            "row too many.",
        )


def _unclear_first_line(line: str) -> Refusal:
    return Refusal(
        "unreadable_file",
        f"The first line, {quoted(line)}, could be a header or a text. Start the file with a "
        "header such as `target` or `id,target`, or give the column's name in `target`.",
    )


def _unclear_cells(line: str, why: str, expected: Expected) -> Refusal:
    name = "target" if expected.rows is None else "prediction"
    return Refusal(
        "unreadable_file",
        f"The line {quoted(line)} {why}. Write the file as CSV, with a header such as `{name}` "
        f"or `id,{name}`, and with quotes around each text.",
    )
