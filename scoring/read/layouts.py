"""How a table is laid out, judged from its first lines: delimiter, title and header.

csv.Sniffer is avoided, because it takes a digit for the delimiter of a column of floats.
"""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from scoring.read.cells import is_number, is_word
from scoring.refusal import Refusal

MAX_COLUMNS = 2000  # twice the most classes; also room for a wide table of features
SAMPLE_CHARACTERS = 131_072  # the csv module's limit for one cell
SAMPLE_ROWS = 30
MAX_TITLE_ROWS = 10

_QUOTED = re.compile(r'"[^"]*"')
_COMMA_DECIMAL = re.compile(r"[-+]?\d{1,20}(?:,\d+(?:[eE][-+]?\d+)?)?")
_PLAIN_NAME = re.compile(r"[\w.-]+")
_ID_NAME = re.compile(r"(?i:id|.*[_ .-]id|id[_ ].*)|.*[a-z]I[dD]")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str] | None
    skip: int  # lines above the first row of data


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def counts_from_zero(cells: list[str]) -> bool:
    """Whether a row is 0, 1, 2 ..., which is how pandas heads columns that have no names."""
    return cells == [str(i) for i in range(len(cells))]


def find_layout(text: str) -> Layout:
    sample = text[:SAMPLE_CHARACTERS]
    lines = list(islice(filter(None, _first_lines(_QUOTED.sub("q", sample))), SAMPLE_ROWS))
    if len(text) > len(sample) and sample.count("\n") < 2:
        raise _too_wide(f"its first lines are longer than {SAMPLE_CHARACTERS:,} characters")
    delimiter = _delimiter(lines or [""])

    uncommented = sample.removeprefix("# ")  # np.savetxt writes its header as a comment.
    lazy_lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", uncommented))
    reader = csv.reader(lazy_lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    ends = [0]
    for row in islice(filter(any, reader), SAMPLE_ROWS):
        if len(row) > MAX_COLUMNS:
            raise _too_wide(f"line {reader.line_num} has {len(row):,} columns")
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    if len(text) > len(sample) and 2 < len(rows) < SAMPLE_ROWS:
        rows.pop()  # The end of the sample may have cut this row short.
    if not rows:
        return Layout(delimiter, None, 0)
    header, above = _heading(rows)
    return Layout(delimiter, header, ends[above])


def _first_lines(text: str) -> list[str]:
    return text.split("\n", 10 * SAMPLE_ROWS)[: 10 * SAMPLE_ROWS]


def _delimiter(lines: list[str]) -> str:
    """The one that cuts most lines into as many cells as the lines of data. Commas lose a tie."""
    body = lines[len(lines) // 2 :]
    votes = {}
    for delimiter in "\t;|,":
        [(usual, _)] = Counter(line.count(delimiter) for line in body).most_common(1)
        if usual:
            votes[delimiter] = sum(line.count(delimiter) == usual for line in lines)
    best = max(votes, key=votes.__getitem__, default=None)
    if best is None:
        cells = [line.strip().split(" ") for line in body]
        if all(len(row) > 1 and all(map(is_number, row[1:])) for row in cells) and all(
            is_number(row[0]) or row[0] == "q" for row in cells
        ):
            return " "  # np.savetxt and R's write.table put spaces between cells.
    # One column is read with a delimiter that it does not hold.
    return "\t" if best is None or (best == "," and _has_decimal_commas(lines)) else best


def _has_decimal_commas(lines: list[str]) -> bool:
    """Whether lines such as 0,25 are one number each, and not an id and a value."""
    values = [line.strip() for line in lines]
    heading = []
    while values and not _COMMA_DECIMAL.fullmatch(values[0]):
        heading.append(values.pop(0))
    if not values or (heading and "," in heading[-1]) or set(values) == {"0,1", "1,0"}:
        return False
    if not all(_COMMA_DECIMAL.fullmatch(value) or "," not in value for value in values):
        return False
    wholes = [value.partition(",")[0] for value in values]
    if not all("," in value for value in values):
        return True
    if heading:
        return [int(whole) - int(wholes[0]) for whole in wholes] != list(range(len(wholes)))
    return len(set(wholes)) <= 0.8 * len(wholes)  # Ids would not repeat.


def _heading(rows: list[list[str]]) -> tuple[list[str] | None, int]:
    """The header, and how many rows lie above the data."""
    body = rows[len(rows) // 2 :]
    [(width, _)] = Counter(map(len, body)).most_common(1)
    body = [row for row in body if len(row) == width]
    # A delimiter too many leaves empty cells at the end of a row.
    rows = [row if any(row[width:]) else row[:width] for row in rows]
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

    top = 0
    while top < min(MAX_TITLE_ROWS, len(rows) - 1) and is_title(top):
        top += 1
    if len(rows[top]) == width and _is_header(rows[top], rows[top + 1 :], numeric):
        return rows[top], top + 1
    if top and 1 < len(rows[top - 1]) == width - 1:
        # Either each row ends with a delimiter, or R left its row names without a heading.
        return (["", *rows[top - 1]] if width - 1 in filled else [*rows[top - 1], ""]), top
    return None, top


def _is_name(cell: str) -> bool:
    return cell[:1].isalpha() and is_word(cell) and not re.search(r" \d+[.,]\d+\Z", cell)


def _is_header(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    if any(is_word(row[i]) for i in numeric):
        return True
    if len(row) > 1 and (row[0].lower() == "id" or (not row[0] and all(r[0] for r in below))):
        return True
    if counts_from_zero(row):
        # Among whole numbers this may be data. Only the expected length can tell.
        return any(cell.strip("-0123456789") for other in below for cell in other)
    names = [cell for cell in row if cell]
    return all(map(is_word, names)) and not any(row[-1:] == other[-1:] != [""] for other in below)


def _too_wide(how: str) -> Refusal:
    return Refusal(
        "wrong_shape",
        f"Expected a table with one row a line and at most {MAX_COLUMNS:,} columns, but {how}. "
        "Write each row on a line of its own. With curl, use -F or -T: -d drops line ends.",
    )
