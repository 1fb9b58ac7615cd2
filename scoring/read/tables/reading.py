"""CSV as people, pandas, R and spreadsheets write it, read into columns of text."""

import io
import re
from dataclasses import replace

import numpy as np

from scoring.read.advice import advice_for
from scoring.read.formats import refuse_lookalike
from scoring.read.sources import Frame
from scoring.read.tables.layouts import Layout, find_layout
from scoring.read.tables.records import needed_columns, read_records
from scoring.read.tables.table import MAX_CELLS, Expected, Table, ragged, too_many_cells
from scoring.read.tables.texts import read_texts
from scoring.refusal import Refusal
from scoring.wording import quoted

_NOTHING = Expected()
_TOTALS = ("total", "totals", "grand total", "sum", "average")
_EMPTY_ROW = re.compile(r"\n[ \t,;]+(?=\n)")
# R quotes every name, and its own are "" for row names and "x" for a vector. It quotes no number.
_R_HEADER = re.compile(r'""[,;]"|"x"\n|"[^"\n]*+"(?:[,; ]"[^"\n]*+")*+\n(?:[^\n]*[,; ])?[-\d]')


def table_of(content: Frame | bytes, max_cells: int, expected: Expected = _NOTHING) -> Table:
    """The table in an opened file."""
    if isinstance(content, bytes):
        return _read_text(content, max_cells, expected)
    columns = [[cell.strip() for cell in column] for column in content.columns]
    names = [name.strip() for name in content.names]
    table = Table(names, columns, from_r=_are_r_names(names))
    if not columns or not table.rows:
        raise _no_rows(from_r=table.from_r)
    return table


def read_table(data: bytes, max_cells: int = MAX_CELLS) -> Table:
    """The table in a file that has to be text."""
    refuse_lookalike(data)
    return _read_text(data, max_cells, _NOTHING)


def _read_text(data: bytes, max_cells: int, expected: Expected) -> Table:
    text = _decode(data)
    from_r = bool(_R_HEADER.match(text, 0, 100_000))
    if expected.takes == "text":
        table = read_texts(text, expected, max_cells)
        table = _without_padding(table) if table.header else table
    else:
        text = _without_empty_rows(text)
        table = _read_values(text, expected, max_cells)
    from_r = from_r or _are_r_names(table.header or [])
    if not table.columns or not table.rows:
        raise _no_rows(from_r=from_r)
    if expected.takes != "text":
        _refuse_totals(table, expected)
    return replace(table, from_r=True) if from_r else table


def _read_values(text: str, expected: Expected, max_cells: int) -> Table:
    layout = find_layout(text, expected)
    kept = needed_columns(layout, expected)
    if kept is not None:
        return read_records(text, layout, kept, max_cells)
    # The cells are counted before any is made, since making them takes the memory.
    if len(text) > max_cells and text.count("\n") + text.count(layout.delimiter) > max_cells:
        is_wide = expected.needed is not None and len(layout.header or ()) > 4
        raise too_many_cells(max_cells, is_unnamed=is_wide and expected.takes != "probabilities")
    columns = _columns(text, layout)
    if " " in text or "\xa0" in text or (layout.delimiter != "\t" and "\t" in text):
        columns = [[_trim(cell) for cell in column] for column in columns]
    header = layout.header
    if header and columns[0] and len(header) != len(columns):
        raise ragged(layout.skip + 1, len(header))
    return _without_padding(Table(header, columns, layout.delimiter, notes=layout.notes))


def _without_padding(table: Table) -> Table:
    """Spreadsheets pad a table with columns that have neither a name nor a value."""
    header = table.header
    used = [i for i, column in enumerate(table.columns) if any(column) or (header and header[i])]
    if len(used) == len(table.columns):
        return table
    columns = [table.columns[i] for i in used]
    return replace(table, header=header and [header[i] for i in used], columns=columns)


def _decode(data: bytes) -> str:
    """The text, with plain line ends."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refusal(
            "unreadable_file",
            f"Expected a NumPy .npy array or a CSV table in UTF-8, but line {line} is not UTF-8 "
            "text. In a spreadsheet, save it as CSV UTF-8.",
        ) from None
    if "\r" in text:
        return text.replace("\r\n", "\n").replace("\r", "\n")
    return text


def _without_empty_rows(text: str) -> str:
    if any(filler in text for filler in " \t,;"):
        return _EMPTY_ROW.sub("\n", f"\n{text}\n")[1:]
    return f"{text}\n"


def _columns(text: str, layout: Layout) -> list[list[str]]:
    body = text.split("\n", layout.skip)[-1]
    if not body or body.isspace():
        return [[]]
    if layout.is_one_row:
        row = body.strip().split(None if layout.delimiter == " " else layout.delimiter)
        return [[cell.strip().strip('"') for cell in row]]
    if layout.delimiter == "\t" and "\t" not in body and '"' not in body:
        return [list(filter(None, body.split("\n")))]  # Each line is one cell.
    lines = io.BytesIO(body.encode())
    del body  # Each copy of a million rows takes 25 MB.
    try:
        cells = np.loadtxt(
            lines,
            dtype=object,
            delimiter=None if layout.delimiter == " " else layout.delimiter,
            quotechar='"',
            comments=None,
            encoding="utf-8",
            ndmin=2,
        )
    except ValueError:
        line = layout.skip + lines.getvalue().count(b"\n", 0, lines.tell())
        raise ragged(line, len(layout.header or ())) from None
    if cells[-1, -1].endswith("\n") and not text.rstrip().endswith('\n"'):
        raise Refusal(
            "unreadable_file",
            f"Expected quotes in pairs, but one in row {len(cells)} is never closed. "
            "Close it or remove it.",
        )
    if '"' in text and cells.shape[1] > 1:  # Alone on a line, "" is how pandas writes NaN.
        cells = cells[(cells != "").any(axis=1)]  # A row of empty quotes is an empty row.
    columns: list[list[str]] = cells.T.tolist()
    return columns


def _trim(cell: str) -> str:
    # A quote after a delimiter and a space, as in `1, "cat"`, reaches here unread.
    trimmed = cell.strip()
    return trimmed[1:-1] if cell[:2] == ' "' and trimmed[-1] == '"' else trimmed


def _are_r_names(names: list[str]) -> bool:
    """tidymodels names its predictions .pred, .pred_class and so on."""
    return any(name.startswith(".pred") for name in names)


def _refuse_totals(table: Table, expected: Expected) -> None:
    first = table.columns[0]
    last = first[-1]
    if len(table.columns) == 1 or last.lower() not in _TOTALS or first.count(last) > 1:
        return
    if last not in expected.ids and (expected.rows is None or last not in expected.classes):
        raise Refusal(
            "wrong_shape",
            f"Expected only rows of data, but the last is headed {quoted(last)}. Remove it.",
        )


def _no_rows(*, from_r: bool) -> Refusal:
    return Refusal(
        "unreadable_file",
        "Expected a NumPy .npy array or a CSV table, but the file is text with no rows of data. "
        f"Save the values with {advice_for(from_r=from_r).save}.",
    )
