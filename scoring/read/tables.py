"""CSV as people, pandas, R and spreadsheets write it, read into columns of text."""

import io
import re
from dataclasses import dataclass

import numpy as np

from scoring.read.cells import canonical, is_number, is_word
from scoring.read.formats import refuse_lookalike
from scoring.read.layouts import Layout, find_layout, is_id_name
from scoring.refusal import Refusal
from scoring.wording import counted, quoted

MAX_CELLS = 20_000_000  # A cell takes about 70 bytes of memory.
INDEX_NAMES = ("", "index", "unnamed: 0")  # what pandas and R call their row numbers

_TOTALS = ("total", "totals", "grand total", "sum", "average")
_EMPTY_ROW = re.compile(r"\n[ \t,;]+(?=\n)")


@dataclass(frozen=True)
class Table:
    header: list[str] | None
    columns: list[list[str]]  # at least one, all of one length, each cell trimmed
    delimiter: str = ","

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    @property
    def names(self) -> list[str]:
        return self.header or [f"column {i + 1}" for i in range(len(self.columns))]

    def without_header(self) -> "Table":
        """The table, if what was taken for its header is its first row."""
        columns = [[name, *cells] for name, cells in zip(self.names, self.columns, strict=True)]
        return Table(None, columns, self.delimiter)

    def with_header_at(self, row: int) -> "Table":
        """The table, if what was taken for a row is its header."""
        header = [cells[row] for cells in self.columns]
        return Table(header, [cells[row + 1 :] for cells in self.columns], self.delimiter)

    def pop(self, at: int) -> list[str]:
        """Take a column out of the table."""
        if self.header:
            del self.header[at]
        return self.columns.pop(at)

    def pop_index(self) -> list[str] | None:
        """Take out the row numbers that pandas or R put first. Of several, the oldest is given."""
        index = None
        while len(self.columns) > 1 and self.names[0].lower() in INDEX_NAMES:
            index = self.pop(0)
        return index

    def pop_ids(self) -> list[str] | None:
        """Take out the column that is named as ids or, whatever its name, comes first as ids do."""
        if len(self.columns) == 1:
            if self.names[0].lower() == "id":
                raise Refusal(
                    "wrong_shape", "Expected values beside the ids, but there are none. Add them."
                )
            return None
        for at, name in enumerate(self.names):
            if name.lower() == "id" or (is_id_name(name) and (at == 0 or self._could_be_ids(at))):
                return self.pop(at)
        return self.pop(0) if self._could_be_ids(0) else None

    def _could_be_ids(self, at: int) -> bool:
        first = [canonical(cell) for cell in self.columns[at][:20]]
        whole = all(is_word(cell) or (is_number(cell) and "." not in cell) for cell in first)
        return whole and len(set(first)) > 0.8 * len(first)  # A repeated id is reported later.


def read_table(data: bytes, max_cells: int = MAX_CELLS) -> Table:
    refuse_lookalike(data)
    text = _decode(data)
    layout = find_layout(text)
    # The cells are counted before any is made, since making them takes the memory.
    if len(text) > max_cells and text.count("\n") + text.count(layout.delimiter) > max_cells:
        raise Refusal(
            "too_large",
            f"Expected a table of at most {max_cells:,} cells, but this one has more. "
            "Keep only the rows and columns that are needed.",
        )
    columns = _columns(text, layout)
    if " " in text or "\xa0" in text or (layout.delimiter != "\t" and "\t" in text):
        columns = [[_trim(cell) for cell in column] for column in columns]
    header = layout.header
    if header and len(header) != len(columns):
        raise _ragged(layout.skip + 1, len(header))
    # Spreadsheets pad a table with columns that have neither a name nor a value.
    used = [i for i, column in enumerate(columns) if any(column) or (header and header[i])]
    if not used or not columns[0]:
        raise _no_rows()
    table = Table(
        header and [header[i] for i in used], [columns[i] for i in used], layout.delimiter
    )
    first = table.columns[0]
    last = table.columns[-1]
    if len(used) > 1 and first[-1].lower() in _TOTALS and first.count(first[-1]) == 1:
        raise Refusal(
            "wrong_shape",
            f"Expected only rows of data, but the last is headed {quoted(first[-1])}. Remove it.",
        )
    # Among many classes, the first may not come again until far below the lines that were judged.
    if len(used) == 1 and header and is_word(last[0]) and table.names[0] in last:
        return table.without_header()
    return table


def _decode(data: bytes) -> str:
    """The text, with plain line ends, and empty rows made empty lines."""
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
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if any(filler in text for filler in " \t,;"):
        return _EMPTY_ROW.sub("\n", f"\n{text}\n")[1:]
    return f"{text}\n"


def _columns(text: str, layout: Layout) -> list[list[str]]:
    body = text.split("\n", layout.skip)[-1]
    if not body or body.isspace():
        raise _no_rows()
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
        raise _ragged(line, len(layout.header or ())) from None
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


def _ragged(line: int, width: int) -> Refusal:
    expected = counted(width, "cell") if width else "the same number of cells"
    return Refusal(
        "wrong_shape",
        f"Expected {expected} in every row, but line {line} has another number. Look there for "
        "a missing cell, a comma or quote too many, or text that is not part of the table.",
    )


def _no_rows() -> Refusal:
    return Refusal(
        "unreadable_file",
        "Expected a NumPy .npy array or a CSV table, but the file is text with no rows of data. "
        "Save the values with np.save or DataFrame.to_csv.",
    )
