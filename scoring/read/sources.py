"""What a file holds, whatever its format. The content decides, and never the name.

The modules of `binary` are imported where they are needed, since their libraries take up to half
a second to load and most courses never use them.
"""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from scoring.read.arrays import is_array, read_array
from scoring.read.formats import Format, format_of, refuse_lookalike
from scoring.read.frames import Budget, Frame
from scoring.refusal import Refusal

__all__ = ["Frame", "Source", "content_ending", "file_ending", "open_source"]

MAX_LAYERS = 3  # R compresses an .rds, a student zips it, and something zips that again.


@dataclass(frozen=True)
class Source:
    content: NDArray[Any] | Frame | bytes  # Bytes are text that may be a table.
    from_r: bool = False
    is_the_file: bool = True  # It is false where the content had to be unpacked or converted.


def open_source(data: bytes, *, max_bytes: int, max_cells: int) -> Source:
    """Refuses a file that unpacks to more bytes or cells than these."""
    if is_array(data):
        return Source(read_array(data))
    budget = Budget(max_bytes, max_cells)
    content = _unpacked(data, budget)
    match format_of(content):
        case Format.ARRAY:
            return Source(read_array(content), is_the_file=False)
        case Format.PARQUET:
            from scoring.read.binary.parquet import read_parquet

            return Source(read_parquet(content, budget), is_the_file=False)
        case Format.RDS:
            from scoring.read.binary.rds import read_rds

            return Source(read_rds(content, budget), from_r=True, is_the_file=False)
        case _:
            refuse_lookalike(content)
            return Source(content, is_the_file=content is data)


def content_ending(data: bytes) -> str:
    """One of .npy, .csv, .parquet and .rds. A zip is not looked into, and counts as .csv."""
    found = format_of(data)
    if found.is_compressed:
        from scoring.read.binary.packing import peek

        found = format_of(peek(data, found))
    return Format.TEXT.value if found.is_packed else found.value


def file_ending(data: bytes) -> str:
    """The ending under which other programs open these bytes, such as .rds or .csv.gz."""
    found = format_of(data)
    if not found.is_compressed:
        return found.value
    inner = content_ending(data)
    return inner if inner == Format.RDS.value else inner + found.value


def _unpacked(data: bytes, budget: Budget) -> bytes:
    layers = 0
    while (packing := format_of(data)).is_packed:
        from scoring.read.binary.packing import unpack

        layers += 1
        if layers > MAX_LAYERS:
            raise Refusal(
                "unreadable_file",
                f"Expected a file that is packed at most {MAX_LAYERS} times over, but this one "
                "has more layers. Unpack it and use the file inside.",
            )
        data = unpack(data, packing, budget.renewed())
    return data
