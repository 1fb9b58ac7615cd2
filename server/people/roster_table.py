"""A roster's file as a table: where its header is, and what each column holds."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from scoring.refusal import Refusal
from scoring.wording import printable, quoted

MAX_BYTES = 5_000_000
MAX_CELL = 254  # No email address is longer.
MAX_COLUMNS = 2000  # A gradebook has one for each assignment.
MAX_CELLS = 10_000_000

# Headers in small letters with nothing between the words, likeliest first.
_HEADERS = {
    "name": "name fullname studentname student displayname",
    "first": "firstname givenname first forename",
    "last": "lastname surname familyname last",
    "email": "email emailaddress mail studentemail studentemailaddress primaryemail schoolemail"
    " universityemail campusemail",
    "student_id": "sid studentid sisuserid idnumber orgdefinedid studentnumber studentno id userid",
    "login": "sisloginid loginid login username netid",
    "canvas_id": "canvasuserid canvasid",
    "section": "section sections sectionname labsection",
    "role": "role roles",
}
_NAMING = {"name", "last", "email", "login"}
_DELIMITERS = "\t;|,"  # In a tie the first wins, so one column of "Lee, Ann" stays whole.
_ABOVE_THE_HEADER = 20
_SAVE = 'Open it in a spreadsheet, and save it as "CSV UTF-8".'
_EXAMPLE = "name,email,group"


@dataclass(frozen=True)
class RosterTable:
    header: list[str]
    rows: list[list[str]]  # Each is as long as the header.
    lines: list[int]  # Each row ends on this line of the file.

    def column(self, at: int) -> list[str]:
        cells = [_tidy(row[at]) for row in self.rows]
        for line, cell in zip(self.lines, cells, strict=True):
            if len(cell) > MAX_CELL:
                raise Refusal(
                    "bad_request",
                    f"Expected at most {MAX_CELL} characters under {quoted(self.header[at])}, but"
                    f" line {line} of the roster has {len(cell):,}. Shorten that cell.",
                )
        return cells

    def only(self, kept: list[int]) -> "RosterTable":
        rows = [self.rows[at] for at in kept]
        return RosterTable(self.header, rows, [self.lines[at] for at in kept])


def squeezed(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def find_columns(header: list[str]) -> dict[str, int]:
    """The position of each column that is read, apart from the teams'."""
    words = [squeezed(heading) for heading in header]
    return {
        meaning: words.index(word)
        for meaning, known in _HEADERS.items()
        for word in reversed(known.split())
        if word in words
    }


def read_roster_table(data: bytes) -> RosterTable:
    text = _decode(data)
    delimiter, header_line = _find_header(text)
    records = (record for record in _records(text, delimiter) if record[0] >= header_line)
    _, header = next(records)
    if len(header) > MAX_COLUMNS or len(header) * text.count("\n") > MAX_CELLS:
        raise Refusal("too_large", "The roster has too many cells. Delete the columns of grades.")
    rows = []
    lines = []
    for line, row in records:
        if any(cell.strip() for cell in row[len(header) :]):
            raise Refusal(
                "bad_request",
                f"Line {line} of the roster has more cells than its header. Put quotes around a"
                f' cell that has a {quoted(delimiter)} in it, as in "Lee{delimiter} Ann".',
            )
        if row != header:  # The lists of two sections may have been pasted together.
            rows.append((row + [""] * len(header))[: len(header)])
            lines.append(line)
    return RosterTable([_tidy(heading) for heading in header], rows, lines)


def _decode(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise Refusal("too_large", f"Expected a roster of at most {MAX_BYTES:,} bytes.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise _unreadable(f"the file is a workbook or a zip. {_SAVE}")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise _unreadable(f"line {line} is not UTF-8 text. {_SAVE}") from None
    if "\x00" in text:
        raise _unreadable(f"the file is not UTF-8 text. {_SAVE}")
    if not text.strip():
        raise _unreadable(f"the file is empty. Start it with a header such as: {_EXAMPLE}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _find_header(text: str) -> tuple[str, int]:
    """The delimiter and the line that give the most known columns."""
    best = None
    most = 0
    for delimiter in _DELIMITERS:
        for line, row in _first_records(text, delimiter):
            columns = find_columns(row)
            # A student's row may have the word Student in it, as their role.
            is_header = columns.keys() & _NAMING and not any("@" in cell for cell in row)
            if is_header and len(columns) > most:
                best = (delimiter, line)
                most = len(columns)
    if best is None:
        first = text.strip().partition("\n")[0]
        raise Refusal(
            "bad_request",
            "Expected a header with name or email, and group for students who work together, but"
            f" the roster begins with {quoted(first)}. Add a line such as: {_EXAMPLE}",
        )
    return best


def _first_records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    try:
        yield from islice(_records(text, delimiter), _ABOVE_THE_HEADER)
    except Refusal:
        return  # Quotes make no sense under another delimiter than the file's own.


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it ends."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            if any(cell.strip() for cell in row):
                yield line, row
    except csv.Error:
        raise _unreadable(
            f"line {line + 1} has a quote that is out of place, or a huge cell. Correct that line."
        ) from None


def _tidy(cell: str) -> str:
    return printable(" ".join(cell.replace("\u200b", "").replace("\ufeff", "").split()))


def _unreadable(why: str) -> Refusal:
    return Refusal("unreadable_file", f"Expected a roster as a CSV table, but {why}")
