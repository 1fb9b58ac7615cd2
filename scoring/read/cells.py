"""What the text in a table's cell means: a number, a gap or a word."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats, Values
from scoring.read.advice import Advice
from scoring.read.arrays import as_words, holds_words
from scoring.refusal import Refusal
from scoring.wording import quoted

if TYPE_CHECKING:
    from pydantic_core import SchemaValidator

GAPS = frozenset({"", "na", "nan", "n/a", "#n/a", "<na>", "null", "none"})
_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|inf)", re.I | re.A)
_WHOLE = re.compile(r"([-+]?\d{1,40})(?:[.,]0*)?", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_DRESSED = re.compile(
    r"[-+]?[$€£¥]? ?[-+]?(?:\d{1,3}(?:[,.' \xa0\u202f’]\d{3})+|\d+)(?:[.,]\d+)? ?[%$€£¥]?"
)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    lower = cell.lower()
    return not (is_number(cell) or lower in GAPS or lower in _TRUTH)


def is_dressed_number(cell: str) -> bool:
    """Whether a cell is a number, perhaps with separators, a currency or a percent sign."""
    return len(cell) < 50 and bool(_DRESSED.fullmatch(cell))


def are_row_numbers(cells: Sequence[str]) -> bool:
    """Whether cells count up from 0, as pandas does, or from 1, as R does."""
    start = int(cells[0] == "1")
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def canonical(cell: str) -> str:
    """One spelling for a class or an id: 1, 1.0, 01, 1e0 and True are all "1"."""
    cell = cell.strip()
    if whole := _WHOLE.fullmatch(cell):
        return str(int(whole[1]))  # A float would round a long id.
    if is_number(cell):
        number = float(_plain(cell))
        return str(int(number)) if number.is_integer() else repr(number)
    return _TRUTH.get(cell.lower()) or unicodedata.normalize("NFC", cell)


def numbers(cells: list[str], delimiter: str = ",") -> Floats:
    """A column as numbers, with NaN for its gaps."""
    try:
        parsed = _parser().validate_python(cells)
    except ValueError:
        _check_numbers(cells, delimiter)
        parsed = [float(_plain(cell)) for cell in cells]
    return np.fromiter(parsed, np.float64, len(cells))


def row_by_row(columns: list[list[str]]) -> list[str]:
    if len(columns) == 1:
        return columns[0]
    return list(chain.from_iterable(zip(*columns, strict=True)))


def texts(cells: list[str], shape: tuple[int, ...]) -> Values:
    return np.fromiter(cells, object, len(cells)).reshape(shape)


def texts_of_array(array: NDArray[Any], advice: Advice) -> list[str]:
    """Row by row. An integer has only one spelling, but 1.0 and True have several."""
    if holds_words(array):
        return as_words(array)
    if array.dtype.kind in "iu":
        return list(map(str, array.ravel().tolist()))
    raise Refusal(
        "unreadable_file",
        f"Expected an array of strings, but it holds {array.dtype.name} values. Write each as the "
        f"text that it stands for, and convert them with {advice.as_text}.",
    )


@cache
def _parser() -> "SchemaValidator":
    # This parser gives float()'s numbers over three times as fast. Only tables pay for its import.
    from pydantic_core import SchemaValidator, core_schema

    return SchemaValidator(core_schema.list_schema(core_schema.float_schema(), fail_fast=True))


def _plain(cell: str) -> str:
    lower = cell.lower()
    return "nan" if lower in GAPS else _TRUTH.get(lower, cell).replace(",", ".").replace("−", "-")


def _check_numbers(cells: list[str], delimiter: str) -> None:
    advice = "Write plain numbers such as 1234.5, with no units, percent signs or separators."
    for row, cell in enumerate(cells, 1):
        if is_word(cell):
            raise Refusal(
                "unreadable_file",
                f"Expected a number in row {row}, but got {quoted(cell)}. {advice}",
            )
    commas = [cell for cell in cells if "," in cell]
    # Semicolons between columns are the mark of a locale that writes decimal commas.
    thousands = delimiter != ";" and all(map(_THOUSANDS.fullmatch, commas))
    if commas and (thousands or any("." in cell for cell in cells)):
        raise Refusal(
            "unreadable_file",
            f"The comma in {quoted(commas[0])}, in row {cells.index(commas[0]) + 1}, could mark "
            f"either decimals or thousands. {advice}",
        )
