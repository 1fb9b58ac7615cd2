"""Which of a table's first rows is its header: by their looks, and by what is expected."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from scoring.read.cells import canonical, is_word
from scoring.read.tables.delimiters import QUOTED
from scoring.read.tables.names import simplified
from scoring.read.tables.table import Expected
from scoring.refusal import Refusal
from scoring.wording import quoted

MAX_TITLE_ROWS = 10

_PLAIN_NAME = re.compile(r"[\w.-]+")
_PADDING = r'(?:[^\S\n]|[,;|"])*+'


@dataclass(frozen=True)
class Top:
    """The first rows of a table, with the whole text for the few questions that need it."""

    rows: list[list[str]]
    text: str

    @cached_property
    def count(self) -> int:
        """How many rows the whole text has, with its title and header."""
        lines = QUOTED.sub("q", self.text).split("\n")
        return len(lines) - lines.count("")

    def comes_again(self, row: list[str]) -> bool:
        cells = [re.escape(cell).replace('"', '"+') for cell in row if cell]
        line = _PADDING + r'(?:[^\S\n]|[,;|"])++'.join(cells) + _PADDING
        found = re.finditer(f"^{line}$", self.text, re.MULTILINE)
        return next(found, None) is not None and next(found, None) is not None


@dataclass(frozen=True)
class Heading:
    header: list[str] | None
    above: int  # rows above the data
    note: str = ""


def find_heading(top: Top, expected: Expected) -> Heading:
    seeming = _by_looks(top)
    if seeming.above >= len(top.rows):
        return seeming
    named = _by_known_names(top, seeming, expected)
    if named:
        return named
    if expected.rows is None:
        return seeming
    if seeming.header:
        return _checked(top, seeming, expected, expected.rows)
    return _among_data(top, seeming, expected, expected.rows)


def counts_from_zero(cells: list[str]) -> bool:
    """Whether a row is 0, 1, 2 ..., which is how pandas heads columns that have no names."""
    return cells == [str(i) for i in range(len(cells))]


def _by_known_names(top: Top, seeming: Heading, expected: Expected) -> Heading | None:
    known = {simplified(name) for name in expected.names if is_word(name)}
    if not known:
        return None
    width = len(top.rows[seeming.above])
    start = seeming.above - bool(seeming.header)
    for at in range(start, min(len(top.rows) - 1, MAX_TITLE_ROWS + 1)):
        row = top.rows[at]
        names = [cell for cell in row if simplified(cell) in known]
        if not names:
            continue
        if any(_is_class(name, expected) for name in names) and top.count - at - 1 != expected.rows:
            return None  # A target may be called as one of its classes is, and this row is data.
        if at < seeming.above:
            return seeming
        is_alone = expected.rows in (None, top.count - at - 1) or at == 0
        return Heading(row, at + 1) if len(row) == width and is_alone else None
    return None


def _checked(top: Top, seeming: Heading, expected: Expected, rows: int) -> Heading:
    """The row that looks like a header may be a prediction, or a title."""
    header = seeming.header or []
    is_numbered = counts_from_zero(header)
    if not is_numbered and expected.takes != "classes":
        return seeming
    extra = top.count - seeming.above - rows
    if is_numbered and extra == -1:
        raise _row_or_header(header, rows, "which is how pandas writes a header")
    if expected.takes != "classes" or is_numbered:
        return seeming
    if is_word(header[-1]) and _is_class(header[-1], expected) and (extra or len(header) == 1):
        return Heading(None, seeming.above - 1)
    if extra == -1 and len(header) == 1 and is_word(top.rows[seeming.above][0]):
        raise _row_or_header(header, rows, "which is none of the known classes")
    return _below_title(top, seeming, expected, extra)


def _among_data(top: Top, seeming: Heading, expected: Expected, rows: int) -> Heading:
    """A header of numbers looks like data, and then only the number of rows can tell."""
    first = top.rows[seeming.above]
    as_header = Heading(first, seeming.above + 1)
    if counts_from_zero(first):
        extra = top.count - seeming.above - rows
        if extra == 1:
            return as_header
        if extra == 0 and expected.takes == "values" and _is_only_zero(top, first):
            raise _row_or_header(first, rows, "which is how pandas writes a header")
        if extra == 0 and len(first) == 1:
            note = "The first line, 0, was read as a prediction and not as a header."
            return Heading(None, seeming.above, note)
    elif expected.takes == "probabilities" and _are_classes(first, expected):
        extra = top.count - seeming.above - rows
        if extra == 1 and (len(first) > 1 or not top.comes_again(first)):
            return as_header
        if extra == 0 and len(first) > 1 and not any(map(_is_certain, top.rows[as_header.above :])):
            raise _row_or_header(first, rows, "which could name the classes")
    if expected.takes == "classes" and is_word(first[-1]):
        return _below_title(top, seeming, expected, top.count - seeming.above - rows)
    return seeming


def _is_only_zero(top: Top, first: list[str]) -> bool:
    """Whether a first 0 is unlike the other values. Beside row numbers it is one of them."""
    return len(first) == 1 and not top.comes_again(first)


def _below_title(top: Top, seeming: Heading, expected: Expected, extra: int) -> Heading:
    """Among words, the rows too many are a title and a header if none of them is a class."""
    above = seeming.above + extra
    if not 0 < extra <= MAX_TITLE_ROWS or above >= len(top.rows):
        return seeming
    for row in top.rows[seeming.above : above]:
        could_be_name = is_word(row[-1]) or row == ["0"]
        if not could_be_name or _is_class(row[-1], expected) or top.comes_again(row):
            return seeming
        if len(row) > 1 and (row[0] in expected.ids or not is_word(row[0])):
            return seeming
    return Heading(top.rows[above - 1], above)


def _is_class(cell: str, expected: Expected) -> bool:
    wanted = canonical(cell).casefold()
    return expected.takes == "classes" and any(
        name.casefold() == wanted for name in expected.classes
    )


def _are_classes(row: list[str], expected: Expected) -> bool:
    """Whether a row names every class, or one of two, as a header would: 1 and not 1.0."""
    truths = {"true": "1", "false": "0"}
    names = {truths.get(cell.lower(), cell) for cell in row}
    if len(row) == 1:
        return len(expected.classes) == 2 and names < set(expected.classes)
    return len(names) == len(row) and names == set(expected.classes)


def _is_certain(row: list[str]) -> bool:
    return set(row) <= {"0", "1"}


def _row_or_header(first: list[str], rows: int, why: str) -> Refusal:
    return Refusal(
        "wrong_length",
        f"Expected {rows} predictions, but got {rows - 1} below a first line of "
        f"{quoted(','.join(first))}, {why}. Add the missing row or, if that line is a "
        f"prediction, put a header such as `{_header_for(len(first))}` above it.",
    )


def _header_for(width: int) -> str:
    return "prediction" if width == 1 else ",".join(f"V{at + 1}" for at in range(min(width, 12)))


def _by_looks(top: Top) -> Heading:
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
    if len(row) > 2 and below and not _is_certain(row) and all(map(_is_one_hot, below)):
        return len(set(row)) == len(row) and all(map(str.isdecimal, row))
    if counts_from_zero(row):
        # Among whole numbers this may be data. Only the expected length can tell.
        return any(cell.strip("-0123456789") for other in below for cell in other)
    names = [cell for cell in row if cell]
    return all(map(is_word, names)) and not any(row[-1:] == other[-1:] != [""] for other in below)


def _is_one_hot(row: list[str]) -> bool:
    return _is_certain(row) and row.count("1") == 1


def _is_first_of_its_class(top: Top, row: list[str], below: list[list[str]]) -> bool:
    """Among many classes, the first may not come again until far below the rows that are judged."""
    used = {i for cells in (row, *below) for i, cell in enumerate(cells) if cell}
    if len(used) != 1 or not below or not any(row):
        return False
    return any(map(is_word, below[0])) and top.comes_again(row)
