"""Parsing what saveRDS wrote, under a budget. R code in it is never run.

rdata's parser trusts the lengths in a file, and takes a file that is cut off for a shorter one.
"""

import io
import math
import struct
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from rdata.parser import CharFlags, RObject, RObjectType
from rdata.parser._xdr import ParserXDR

from scoring.read.formats import SAVE_IN_R
from scoring.read.frames import Budget
from scoring.refusal import Refusal

MAX_DEPTH = 100  # Each of an object's attributes lies one deeper than the one before it.
OBJECT_CELLS = 25  # An object, such as an item of a list, takes as long to parse as so many cells.
NA_INTEGER = -(2**31)

_INT = struct.Struct(">i")
_STRING_HEAD = struct.Struct(">ii")
_HAS_TAG = 1 << 10
_LEVELS_SHIFT = 12
_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR, RObjectType.VEC)
# A data.table holds a pointer, and the other types here make up attributes.
_DATA = {
    kind.value
    for kind in (
        *_VECTORS,
        RObjectType.CPLX,
        RObjectType.CHAR,
        RObjectType.ALTREP,
        RObjectType.LIST,
        RObjectType.SYM,
        RObjectType.REF,
        RObjectType.EXTPTR,
        RObjectType.NILVALUE,
    )
}
# These are parsed and dropped. A model's terms, which some results carry along, are made of them.
_HARMLESS = {
    kind.value
    for kind in (
        RObjectType.LANG,
        RObjectType.GLOBALENV,
        RObjectType.BASEENV,
        RObjectType.EMPTYENV,
        RObjectType.MISSINGARG,
    )
}


@dataclass(frozen=True)
class Value:
    """An R vector or list. Any other object has the type NIL, and no items."""

    type: RObjectType
    items: Any = ()  # These are an array of numbers, strings with None for NA, or other Values.
    attributes: dict[str, "Value"] = field(default_factory=dict)

    def attribute(self, name: str) -> Any:
        """Its items, and none if there is no such attribute."""
        return self.attributes[name].items if name in self.attributes else ()


def parse(data: bytes, budget: Budget) -> Value:
    parser = _Parser(data, budget)
    parsed = parser.parse_all()
    if parser.file.read(1):
        raise ValueError("Something follows the object.")
    return _value(parsed.object, budget)


class _Parser(ParserXDR):
    def __init__(self, data: bytes, budget: Budget) -> None:
        super().__init__(memoryview(data), expand_altrep=False, altrep_constructor_dict={})
        self.file.seek(len(b"X\n"))
        self._size = len(data)
        self._budget = budget
        self._depth = 0
        self._encoding = "utf-8"
        self._in_strings = False

    def parse_extra_info(self, versions: Any) -> Any:
        info = super().parse_extra_info(versions)
        self._encoding = info.encoding or self._encoding
        return info

    def parse_int(self) -> int:
        return int(_INT.unpack(self.file.read(_INT.size))[0])

    def parse_string(self, length: int) -> bytes:
        if not 0 <= length <= self._size - self.file.tell():
            raise ValueError("The file is shorter than it claims.")
        return self.file.read(length)

    def parse_nullable_int_array(self, *, fill_value: Any = None) -> NDArray[np.int32]:
        """NA stays as R has it, which is the smallest integer."""
        return self._parse_array(np.int32)

    def parse_nullable_bool_array(self, *, fill_value: Any = None) -> NDArray[Any]:
        return self._parse_array(np.int32)

    def _parse_array_values(self, dtype: DTypeLike, length: int) -> NDArray[Any]:
        self._budget.spend_cells(length)
        stored = np.dtype(dtype).newbyteorder(">")
        return np.frombuffer(self.parse_string(length * stored.itemsize), stored).astype(dtype)

    def _parse_vector_value(self, reference_list: Any, bytecode_rep_list: Any = None) -> list[Any]:
        length = self.parse_int()
        if self._in_strings:  # rdata would make two objects of each, which is far slower.
            self._budget.spend_cells(length)
            return [self._parse_text() for _ in range(length)]
        # A list that cannot fit is refused before its first item is parsed.
        self._budget.renewed().spend_cells(length * OBJECT_CELLS)
        return [self.parse_R_object(reference_list) for _ in range(length)]

    def _parse_text(self) -> str | None:
        flags, length = _STRING_HEAD.unpack(self.file.read(_STRING_HEAD.size))
        if flags & 0xFF != RObjectType.CHAR.value:
            raise ValueError("A character vector holds something else.")
        if length == -1:
            return None
        raw = self.parse_string(length)
        if raw.isascii():
            return raw.decode()
        marks = CharFlags(flags >> _LEVELS_SHIFT)
        if CharFlags.LATIN1 in marks:
            return raw.decode("cp1252", "replace")  # R reads latin1 as this too.
        is_windows = self._encoding.upper().startswith("CP") and CharFlags.UTF8 not in marks
        return raw.decode(self._encoding if is_windows else "utf-8", "replace")

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None
    ) -> RObject:
        flags = self.parse_int()
        self.file.seek(-_INT.size, io.SEEK_CUR)
        kind = flags & 0xFF
        if kind == RObjectType.NIL.value:
            raise ValueError("R writes NULL as another type.")
        if kind not in _DATA and kind not in _HARMLESS:
            raise _not_data("a function, an environment or another special object, as a model does")
        if self._depth >= MAX_DEPTH:
            raise _not_data("lists that are nested too deeply")
        may_have_tag = (RObjectType.LIST.value, RObjectType.LANG.value, RObjectType.REF.value)
        if flags & _HAS_TAG and kind not in may_have_tag:
            raise ValueError("rdata would only warn of this tag.")
        self._budget.spend_cells(OBJECT_CELLS)
        self._in_strings = kind == RObjectType.STR.value
        self._depth += 1
        parsed = super().parse_R_object(reference_list)
        self._depth -= 1
        return parsed


def _not_data(what: str) -> Refusal:
    return Refusal(
        "unreadable_file",
        f"Expected an R vector, matrix or data frame, but the file holds {what}. Save only the "
        f"values, such as what predict() returns: {SAVE_IN_R}.",
    )


def _value(parsed: RObject, budget: Budget) -> Value:
    kind = parsed.info.type
    if kind is RObjectType.ALTREP:
        description, state, attributes = parsed.value
        expanded = _expanded(_symbol(description.value[0]), state, budget)
        return replace(expanded, attributes=_attributes(attributes, budget))
    if kind not in _VECTORS:
        return Value(RObjectType.NIL)
    items = parsed.value
    if kind is RObjectType.VEC:
        items = [_value(item, budget) for item in items]
    return Value(kind, items, _attributes(parsed.attributes, budget))


def _attributes(pairs: RObject | None, budget: Budget) -> dict[str, Value]:
    found = {}
    while pairs and pairs.info.type is RObjectType.LIST and pairs.tag:
        name = _symbol(pairs.tag)
        value, pairs = pairs.value
        found[name] = _value(value, budget)
    return found


def _symbol(parsed: RObject) -> str:
    symbol = parsed.referenced_object or parsed
    name: bytes = symbol.value.value
    return name[:100].decode(errors="replace")


def _expanded(form: str, state: RObject, budget: Budget) -> Value:
    """R stores 1:n as three numbers, and as.character() of numbers as the numbers."""
    if form in ("compact_intseq", "compact_realseq"):
        length, start, step = state.value.tolist()
        budget.spend_cells(int(length))
        numbers = start + step * np.arange(int(length), dtype=np.float64)
        if form == "compact_intseq":
            return Value(RObjectType.INT, numbers.astype(np.int32))
        return Value(RObjectType.REAL, numbers)
    if form == "deferred_string":
        return Value(RObjectType.STR, _as_character(_value(state.value[0], budget)))
    if form.startswith("wrap_"):
        return _value(state.value[0], budget)
    raise _not_data("a vector in a form that only one of R's packages can read")


def _as_character(numbers: Value) -> list[str | None]:
    values = numbers.items.tolist()
    if numbers.type is RObjectType.INT:
        return [None if value == NA_INTEGER else str(value) for value in values]
    return [None if math.isnan(value) else f"{value:.15g}" for value in values]
