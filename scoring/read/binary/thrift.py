"""Thrift's compact encoding, in which Parquet writes its footer and its pages' headers."""

import io
from typing import Any

STOP, TRUE, FALSE, I8, I16, I32, I64, DOUBLE, BINARY, LIST = range(10)
STRUCT = 12
MAX_DEPTH = 16  # Parquet's structs and lists nest about half as deep.
MAX_FIELDS = 64  # Its largest struct has under twenty.

# A field is found by its number and its type, since Thrift skips one of an unexpected type.
Struct = dict[tuple[int, int], Any]


def read_struct(file: io.BytesIO, depth: int = 0) -> Struct:
    """It keeps whole numbers, lists and structs. Other values are None."""
    fields: Struct = {}
    number = 0
    while (byte := file.read(1)[0]) != STOP:
        step, kind = divmod(byte, 16)
        number = number + step if step else _signed(file)
        if not 0 < number < 2**15 or (number, kind) in fields or len(fields) == MAX_FIELDS:
            raise ValueError("A struct has a bad field, or too many.")
        fields[number, kind] = None if kind in (TRUE, FALSE) else _value(file, kind, depth + 1)
    return fields


def _value(file: io.BytesIO, kind: int, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError("Values are nested too deeply.")
    if kind in (I16, I32, I64):
        return _signed(file)
    if kind == STRUCT:
        return read_struct(file, depth)
    if kind == LIST:
        length, item = divmod(file.read(1)[0], 16)
        length = _unsigned(file) if length == 15 else length
        return [_value(file, item, depth + 1) for _ in range(length)]
    size = _unsigned(file) if kind == BINARY else {I8: 1, DOUBLE: 8}[kind]
    if len(file.read(size)) < size:
        raise ValueError("A value is cut off.")
    return None


def _signed(file: io.BytesIO) -> int:
    half, is_negative = divmod(_unsigned(file), 2)
    return -half - 1 if is_negative else half


def _unsigned(file: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = file.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError("A number is too long.")
