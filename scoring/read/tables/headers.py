"""Which of a table's first rows is its header, given their looks and what is expected."""

from scoring.read.cells import canonical, is_word
from scoring.read.tables.looks import (
    MAX_TITLE_ROWS,
    Heading,
    Top,
    counts_from_zero,
    heading_by_looks,
    is_zeros_and_ones,
)
from scoring.read.tables.names import simplified
from scoring.read.tables.table import Expected
from scoring.refusal import Refusal
from scoring.wording import quoted


def find_heading(top: Top, expected: Expected) -> Heading:
    seeming = heading_by_looks(top)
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
    header = _without_padding(seeming.header or [])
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
    padded = top.rows[seeming.above]
    first = _without_padding(padded)
    as_header = Heading(first if top.delimiter == " " else padded, seeming.above + 1)
    if counts_from_zero(first):
        extra = top.count - seeming.above - rows
        if extra == 1:
            return as_header
        if extra == 0 and len(first) == 1:
            if _zero_is_unusual(expected) and not top.comes_again(first):
                raise _row_or_header(first, rows, "which is how pandas writes a header")
            note = "The first line, 0, was read as a prediction and not as a header."
            return Heading(None, seeming.above, note)
    elif expected.takes == "probabilities" and _are_classes(first, expected):
        extra = top.count - seeming.above - rows
        if extra == 1 and (len(first) > 1 or not top.comes_again(first)):
            return as_header
        has_rows_like_it = any(map(is_zeros_and_ones, top.rows[as_header.above :]))
        if extra == 0 and len(first) > 1 and not has_rows_like_it:
            raise _row_or_header(first, rows, "which could name the classes")
    if _could_be_names(first, expected):
        return _below_title(top, seeming, expected, top.count - seeming.above - rows)
    return seeming


def _without_padding(row: list[str]) -> list[str]:
    filled = [at for at, cell in enumerate(row) if cell]
    return row[: filled[-1] + 1] if filled else row


def _zero_is_unusual(expected: Expected) -> bool:
    if expected.takes == "classes":
        return bool(expected.classes) and "0" not in expected.classes
    return expected.takes == "values"


def _below_title(top: Top, seeming: Heading, expected: Expected, extra: int) -> Heading:
    """The rows too many are a title and a header, if none of them could be a prediction."""
    above = seeming.above + extra
    if not 0 < extra <= MAX_TITLE_ROWS or above >= len(top.rows):
        return seeming
    for row in top.rows[seeming.above : above]:
        is_a_class = _without_padding(row) == ["0"] and "0" in expected.classes
        if is_a_class or not _could_be_names(row, expected) or top.comes_again(row):
            return seeming
        below = {cell for other in top.rows[above:] for cell in other}
        if any(is_word(cell) and cell in below for cell in row):
            return seeming
    return Heading(top.rows[above - 1], above)


def _could_be_names(row: list[str], expected: Expected) -> bool:
    """pandas calls a column 0, and a class's column may be called by the class's number."""
    classes = expected.classes if expected.takes == "probabilities" and len(row) > 1 else ()
    numbers = [cell for cell in row if cell == "0" or (cell in classes and not is_word(cell))]
    words = [cell for cell in row if cell and cell not in numbers]
    if numbers and is_word(row[0]) and any(map(str.isdigit, row[0])):
        return False  # In `r7,0` the word is an id, and the number its value.
    if numbers and len(row) > 1 and not words and row[0] != "":
        return False
    return all(
        is_word(word) and not _is_class(word, expected) and word not in expected.ids
        for word in words
    )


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


def _row_or_header(first: list[str], rows: int, why: str) -> Refusal:
    return Refusal(
        "wrong_length",
        f"Expected {rows} predictions, but got {rows - 1} below a first line of "
        f"{quoted(','.join(first))}, {why}. Add the missing row or, if that line is a "
        f"prediction, put a header such as `{_header_for(len(first))}` above it.",
    )


def _header_for(width: int) -> str:
    return "prediction" if width == 1 else ",".join(f"V{at + 1}" for at in range(min(width, 12)))
