"""What stands between the cells of a table, judged from its first lines.

csv.Sniffer is avoided, because it takes a digit for the delimiter of a column of floats.
"""

import re
from collections import Counter

from scoring.read.cells import is_number

QUOTED = re.compile(r'"[^"]*"')
_COMMA_DECIMAL = re.compile(r"[-+]?\d{1,20}(?:,\d+(?:[eE][-+]?\d+)?)?")


def find_delimiter(lines: list[str], *, spaced_words: bool) -> str:
    """The one that cuts most lines into as many cells as the lines of data. Commas lose a tie.

    Each quoted cell in `lines` has been replaced by `q`.
    """
    body = lines[len(lines) // 2 :]
    votes = {}
    for delimiter in "\t;|,":
        [(usual, _)] = Counter(line.count(delimiter) for line in body).most_common(1)
        if usual:
            votes[delimiter] = sum(line.count(delimiter) == usual for line in lines)
    best = max(votes, key=votes.__getitem__, default=None)
    if best is None and all(_is_spaced(line, spaced_words) for line in body):
        return " "
    # One column is read with a delimiter that it does not hold.
    return "\t" if best is None or (best == "," and _has_decimal_commas(lines)) else best


def _is_spaced(line: str, spaced_words: bool) -> bool:
    """np.savetxt and R's write.table put spaces between cells, and R quotes its words."""
    cells = line.strip().split(" ")
    return len(cells) > 1 and all(
        is_number(cell) or (cell == "q" and (spaced_words or at == 0))
        for at, cell in enumerate(cells)
    )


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
