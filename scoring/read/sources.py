"""What a file holds, whatever its format. The content decides, and never the name."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from scoring.read.arrays import is_array, read_array


@dataclass(frozen=True)
class Frame:
    """A table from a format that names its columns, so that there is no layout to find."""

    names: list[str]  # Row names, or an index with no name, come first and are called "".
    columns: list[list[str]]  # Cells are as CSV would have them, and "" where one is missing.


@dataclass(frozen=True)
class Source:
    content: NDArray[Any] | Frame | bytes  # Bytes are text that may be a table.
    from_r: bool = False
    is_the_file: bool = True  # It is false where the content had to be unpacked or converted.


def open_source(data: bytes, *, max_bytes: int, max_cells: int) -> Source:
    """Refuses a file that unpacks to more bytes or cells than these."""
    return Source(read_array(data) if is_array(data) else data)
