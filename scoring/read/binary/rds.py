"""The reader of R's .rds files: vectors, factors, matrices and data frames of any class."""

import math
from datetime import UTC
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray
from rdata.parser import RObjectType

from scoring.read.binary.columns import (
    Column,
    frame_of,
    joined,
    looked_up,
    moment_cells,
    offsets_in,
)
from scoring.read.binary.failures import refusing_damage
from scoring.read.binary.r_objects import NA_INTEGER, Value, parse
from scoring.read.formats import SAVE_IN_R
from scoring.read.frames import Budget, Frame, check_width
from scoring.refusal import Refusal
from scoring.wording import listed

VECTOR_NAME = "x"  # write.csv() heads a vector's column so.
NA_INTEGER64 = -(2**63)

_NUMBERS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL)
_NOT_NUMBERS = {"factor", "integer64", "Date", "POSIXct"}
_LOGICALS = {0: "FALSE", NA_INTEGER: ""}
_FLATTEN = "Flatten it with unlist() or tidyr::unnest()"


def read_rds(data: bytes, budget: Budget) -> NDArray[Any] | Frame:
    """Bare numbers give an array. Whatever has names, words or levels gives a frame."""
    damage = refusing_damage("a whole .rds file", "Save it again with saveRDS()")
    with damage, np.errstate(all="ignore"):  # R's NA is a NaN that NumPy would warn of.
        value = parse(data, budget.renewed())
        _check_kind(value)
        if _is_bare_numbers(value):
            return _array(value)
        rows = _rows(value)
        columns = _columns("", value, rows, budget)
        row_names = _row_names(value, budget)
        if row_names:
            columns.insert(0, Column("", row_names))
        return frame_of(columns, rows, _FLATTEN)


def _check_kind(value: Value) -> None:
    classes = [name or "NA" for name in value.attribute("class")]
    names = [name or "" for name in value.attribute("names")]
    if value.type is RObjectType.NIL:
        what = "NULL, or another object with no plain values"
    elif value.type is not RObjectType.VEC or _is_data_frame(value):
        return
    elif classes:
        what = f"an object of class {listed(classes)}"
    elif names:
        what = f"a list of {listed(names)}"
    else:
        return
    raise Refusal(
        "unreadable_file",
        f"Expected an R vector, matrix or data frame, but the file holds {what}. Save only the "
        f"values, from predict(), unlist() or data.frame(): {SAVE_IN_R}.",
    )


def _is_data_frame(value: Value) -> bool:
    return value.type is RObjectType.VEC and "data.frame" in value.attribute("class")


def _is_bare_numbers(value: Value) -> bool:
    has_names = any(len(names.items) for names in value.attribute("dimnames"))
    if len(value.attribute("names")) or (has_names and len(_shape(value)) <= 2):
        return False
    return value.type in _NUMBERS and _NOT_NUMBERS.isdisjoint(value.attribute("class"))


def _shape(value: Value) -> tuple[int, ...]:
    shape = tuple(map(int, value.attribute("dim")[:64])) or (len(value.items),)
    if min(shape) < 0 or math.prod(shape) != len(value.items):
        raise ValueError("The dimensions do not fit the values.")
    return shape


def _array(value: Value) -> NDArray[Any]:
    numbers: NDArray[Any] = value.items
    if value.type is not RObjectType.REAL:
        numbers = np.where(numbers == NA_INTEGER, np.nan, numbers)
    # R's own NA is a signalling NaN, which would make later arithmetic warn.
    numbers = np.where(np.isnan(numbers), np.nan, numbers)
    return numbers.reshape(_shape(value), order="F")


def _rows(value: Value) -> int:
    if not _is_data_frame(value):
        return _shape(value)[0]
    names = value.attribute("row.names")
    return abs(int(names[1])) if _are_automatic(names) else len(names)


def _are_automatic(row_names: Any) -> bool:
    """R stores the row names 1 to n as c(NA, -n)."""
    return len(row_names) == 2 and row_names[0] == NA_INTEGER


def _row_names(value: Value, budget: Budget) -> list[str] | None:
    if not _is_data_frame(value):
        dimnames = value.attribute("dimnames")
        names = dimnames[0] if dimnames else value.attributes.get("names")
        return _cells(names, budget) if names else None
    if _are_automatic(value.attribute("row.names")):
        return None
    cells = _cells(value.attributes["row.names"], budget) or []
    only_count = all(cell == str(number) for number, cell in enumerate(cells, 1))
    return None if only_count else cells


def _columns(name: str, value: Value, rows: int, budget: Budget) -> list[Column]:
    """A matrix or a data frame inside a data frame is spread out, as write.csv() does."""
    if _is_data_frame(value):
        check_width(len(value.items))
        columns = []
        for inner, item in zip(value.attribute("names"), value.items, strict=True):
            label = inner or ""
            columns += _columns(f"{name}.{label}" if name else label, item, rows, budget)
            check_width(len(columns))
        return columns

    shape = _shape(value)
    width = shape[1] if len(shape) == 2 else 1
    check_width(width)
    budget.spend_cells(rows * width)
    cells = _cells(value, budget) if shape[0] == rows and len(shape) <= 2 else None
    if cells is None or len(shape) == 1:
        return [Column(name or VECTOR_NAME, cells)]
    return [
        Column(heading, cells[at * rows : (at + 1) * rows])
        for at, heading in enumerate(_headings(name, value, width, budget))
    ]


def _headings(name: str, matrix: Value, width: int, budget: Budget) -> list[str]:
    dimnames = matrix.attribute("dimnames")
    own = _cells(dimnames[1], budget) if dimnames else None
    if not name:
        return own or [f"V{number}" for number in range(1, width + 1)]
    if width == 1:
        return [name]
    budget.spend_bytes(len(name) * width)
    return [f"{name}.{heading}" for heading in own or map(str, range(1, width + 1))]


def _cells(value: Value, budget: Budget) -> list[str] | None:
    classes = value.attribute("class")
    if value.type is RObjectType.NIL:
        return None
    if value.type is RObjectType.VEC:
        return _list_cells(value, budget)
    if value.type is RObjectType.STR:
        texts = [text or "" for text in value.items]
        budget.spend_bytes(sum(map(len, texts)))
        return texts
    if "factor" in classes:
        return _factor_cells(value, budget)
    if "Date" in classes or "POSIXct" in classes:
        return _moment_cells(value)
    if "integer64" in classes:  # The package bit64 keeps its integers in the bits of doubles.
        numbers = value.items.view(np.int64).tolist()
        return ["" if number == NA_INTEGER64 else str(number) for number in numbers]
    numbers = value.items.tolist()
    if value.type is RObjectType.LGL:
        return [_LOGICALS.get(number, "TRUE") for number in numbers]
    if value.type is RObjectType.INT:
        return ["" if number == NA_INTEGER else str(number) for number in numbers]
    return ["" if math.isnan(number) else repr(number).removesuffix(".0") for number in numbers]


def _factor_cells(factor: Value, budget: Budget) -> list[str]:
    levels = [level or "" for level in factor.attribute("levels")]
    codes = [None if code == NA_INTEGER else code - 1 for code in factor.items.tolist()]
    if any(code is not None and code < 0 for code in codes):
        raise ValueError("A factor's codes start at 1.")
    return looked_up(levels, codes, budget)


def _list_cells(value: Value, budget: Budget) -> list[str] | None:
    if "POSIXlt" in value.attribute("class"):
        return None
    lists = []
    for item in value.items:
        budget.spend_cells(len(item.items))
        is_null = item.type is RObjectType.NIL
        cells = None if item.type is RObjectType.VEC else _cells(item, budget)
        if cells is None and not is_null:
            return None
        lists.append(cells or [])
    return joined(lists)


def _moment_cells(value: Value) -> list[str]:
    numbers = _array(value).ravel(order="F")
    if "Date" in value.attribute("class"):
        return moment_cells(np.floor(numbers).astype("datetime64[D]"))
    moments = np.round(numbers * 1e6).astype("datetime64[us]")
    name = next(iter(value.attribute("tzone")), None)
    try:
        # A time with no zone is in that of whoever reads it, which the file cannot say.
        zone = ZoneInfo(name) if name else UTC
    except ZoneInfoNotFoundError:
        zone = UTC
    return moment_cells(moments + offsets_in(zone, moments))
