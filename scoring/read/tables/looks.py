"""The first rows of a table, and which of them looks like its header."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from scoring.read.cells import is_word
from scoring.read.tables.delimiters import QUOTED

MAX_TITLE_ROWS = 10

_PLAIN_NAME = re.compile(r"[\w.-]+")


@dataclass(frozen=True)
class Top:
    """The first rows of a table, with the whole text for the few questions that need it."""

    rows: list[list[str]]
    text: str
    delimiter: str

    @cached_property
    def count(self) -> int:
        """How many rows the whole text has, with its title and header."""
        text = (QUOTED.sub("q", self.text) if '"' in self.text else self.text).strip("\n")
        if "\n\n" not in text:
            return text.count("\n") + 1
        return sum(map(bool, text.split("\n")))

    def comes_again(self, row: list[str]) -> bool:
        wanted = [cell for cell in row if cell]
        part = max(re.split(r'[\s"]', " ".join(wanted)), key=len)
        if self.text.count(part) < 2:
            return False
        lines = Counter(self.text.split("\n"))
        alike = (line for line in lines if part in line and self._cells(line) == wanted)
        return sum(lines[line] for line in alike) > 1

    def _cells(self, line: str) -> list[str]:
        if len(line) > csv.field_size_limit():
            return []
        cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True), [])
        return [cell.strip() for cell in cells if cell.strip()]


@dataclass(frozen=True)
class Heading:
    header: list[str] | None
    above: int  # rows above the data
    note: str = ""


def counts_from_zero(cells: list[str]) -> bool:
    """Whether a row is 0, 1, 2 ..., which is how pandas heads columns that have no names."""
    return cells == [str(i) for i in range(len(cells))]


def is_zeros_and_ones(row: list[str]) -> bool:
    return set(row) <= {"0", "1"}


def heading_by_looks(top: Top) -> Heading:
    """Stored labels are read again at each start, so what this accepts has to stay the same."""
    body = top.rows[len(top.rows) // 2 :]
    [(width, _)] = Counter(map(len, body)).most_common(1)
    body = [row for row in body if len(row) == width]
    # A delimiter too many leaves empty cells at the end of a row.
    rows = [row if any(row[width:]) else row[:width] for row in top.rows]
    filled = [i for i in range(width) if any(row[i] for row in body)]
    numeric = [i for i in filled if not any(is_word(row[i]) for row in body)]

    few_words = width == 1 and 2 * len({row[0] for row in rows}) <= len(rows) + MAX_TITLE_ROWS // 2

    def is_title(at: int) -> bool:
        row = rows[at]
        below = rows[at + 1]
        if len(row) != width or (len(filled) > 1 and not any(row[1:])):
            return any(map(is_word, row))
        # A title can be as wide as a narrow table. Then it shows by the header that follows it.
        if width > 2 or not all(map(_is_name, below)) or rows.count(below) > 1:
            return False
        if numeric:
            return any(map(is_word, row)) and row[0].lower() != "id"
        return few_words and rows.count(row) == 1 and not _PLAIN_NAME.fullmatch(row[0])

    at = 0
    while at < min(MAX_TITLE_ROWS, len(rows) - 1) and is_title(at):
        at += 1
    if len(rows[at]) == width and _is_header(rows[at], rows[at + 1 :], numeric):
        is_data = _is_first_of_its_class(top, rows[at], rows[at + 1 :])
        return Heading(None, at) if is_data else Heading(rows[at], at + 1)
    if at and 1 < len(rows[at - 1]) == width - 1:
        # Either each row ends with a delimiter, or R left its row names without a heading.
        names = rows[at - 1]
        return Heading(["", *names] if width - 1 in filled else [*names, ""], at)
    return Heading(None, at)


def _is_name(cell: str) -> bool:
    return cell[:1].isalpha() and is_word(cell) and not re.search(r" \d+[.,]\d+\Z", cell)


def _is_header(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    if any(is_word(row[i]) for i in numeric):
        return True
    if len(row) > 1 and (row[0].lower() == "id" or (not row[0] and all(r[0] for r in below))):
        return True
    if len(row) > 2 and below and not is_zeros_and_ones(row) and all(map(_is_one_hot, below)):
        return len(set(row)) == len(row) and all(map(str.isdecimal, row))
    if counts_from_zero(row):
        # Among whole numbers this may be data. Only the expected length can tell.
        return any(cell.strip("-0123456789") for other in below for cell in other)
    names = [cell for cell in row if cell]
    return all(map(is_word, names)) and not any(row[-1:] == other[-1:] != [""] for other in below)


def _is_one_hot(row: list[str]) -> bool:
    return is_zeros_and_ones(row) and row.count("1") == 1


def _is_first_of_its_class(top: Top, row: list[str], below: list[list[str]]) -> bool:
    """Among many classes, the first may not come again until far below the rows that are judged."""
    used = {i for cells in (row, *below) for i, cell in enumerate(cells) if cell}
    if len(used) != 1 or not below or not any(row):
        return False
    return any(map(is_word, below[0])) and top.comes_again(row)
