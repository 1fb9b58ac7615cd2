"""What a Parquet file will take to decode, by the headers of its pages.

Arrow allocates what a page's header asks for, whatever the footer says, and offers no way to see
these headers. Asked where a column's pages are, it ends the process on some damaged footers.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass

from scoring.read.binary.thrift import I32, I64, LIST, STRUCT, Struct, read_struct
from scoring.refusal import Refusal

MAX_FOOTER = 2_000_000  # It is parsed whole. pandas writes about 1 MB for the widest table.

# These are fields of the structs in parquet.thrift.
_ROW_GROUPS = (4, LIST)
_CHUNKS = (1, LIST)
_CHUNK_METADATA = (3, STRUCT)
_CHUNK_VALUES = (5, I64)
_DATA_OFFSET = (9, I64)
_DICTIONARY_OFFSET = (11, I64)
_KIND = (1, I32)
_UNPACKED_SIZE = (2, I32)
_PACKED_SIZE = (3, I32)
_DICTIONARY_HEADER = (7, STRUCT)
_COUNT = (1, I32)
# Each kind of data page has a header of its own, with the encoding in another place.
_HEADER_AND_ENCODING = {0: ((5, STRUCT), (2, I32)), 3: ((8, STRUCT), (4, I32))}

_DICTIONARY_PAGE = 2
_DELTA_STRINGS = (6, 7)


@dataclass(frozen=True)
class Page:
    column: int  # A nested column counts once for each of its plain fields.
    size: int  # It takes so many bytes once unpacked.
    values: int = 0  # Missing values count, and a dictionary's entries do not.
    entries: int = 0  # A dictionary has so many.
    has_delta_strings: bool = False


def read_footer(data: bytes) -> Struct:
    if not data.endswith(b"PAR1"):
        raise ValueError("The file is cut off.")
    size = int.from_bytes(data[-8:-4], "little")
    if MAX_FOOTER < size < len(data):
        raise Refusal(
            "too_large",
            f"Expected a Parquet file whose footer takes at most {MAX_FOOTER:,} bytes, but it "
            f"takes {size:,}. Save it again with fewer columns, or with larger row groups.",
        )
    file = io.BytesIO(data)
    file.seek(len(data) - 8 - size)
    return read_struct(file)


def pages(data: bytes, footer: Struct) -> Iterator[Page]:
    file = io.BytesIO(data)
    for group in footer[_ROW_GROUPS]:
        for column, chunk in enumerate(group[_CHUNKS]):
            yield from _chunk_pages(file, column, chunk[_CHUNK_METADATA])


def _chunk_pages(file: io.BytesIO, column: int, chunk: Struct) -> Iterator[Page]:
    """They start and stop where Arrow has them do so."""
    start = chunk[_DATA_OFFSET]
    dictionary = chunk.get(_DICTIONARY_OFFSET, 0)
    file.seek(dictionary if 0 < dictionary < start else start)
    values = chunk[_CHUNK_VALUES]
    while values > 0:
        header_start = file.tell()
        header = read_struct(file)
        packed = header[_PACKED_SIZE]
        if min(packed, header[_UNPACKED_SIZE]) < 0:
            raise ValueError("A page has a negative size.")
        size = file.tell() - header_start + max(packed, header[_UNPACKED_SIZE])
        file.seek(packed, io.SEEK_CUR)
        if header[_KIND] == _DICTIONARY_PAGE:
            yield Page(column, size, entries=header[_DICTIONARY_HEADER][_COUNT])
        else:
            own_header, encoding = _HEADER_AND_ENCODING[header[_KIND]]
            own = header[own_header]
            values -= own[_COUNT]
            yield Page(column, size, own[_COUNT], has_delta_strings=own[encoding] in _DELTA_STRINGS)
