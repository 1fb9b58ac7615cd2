"""A table whose format names its columns, and the limits that it is read under."""

from dataclasses import dataclass

from scoring.refusal import Refusal

MAX_COLUMNS = 2000  # A table of text may have as many.
_ADVICE = "Keep only the rows and columns that are asked for."


@dataclass(frozen=True)
class Frame:
    """A table from a format that names its columns, so that there is no layout to find."""

    names: list[str]  # Row names, or an index with no name, come first and are called "".
    columns: list[list[str]]  # Cells are as CSV would have them, and "" where one is missing.


@dataclass
class Budget:
    """What a file may unpack to. Readers spend from it before they allocate."""

    max_bytes: int
    max_cells: int
    bytes_spent: int = 0
    cells_spent: int = 0

    def spend_bytes(self, count: int) -> None:
        self.bytes_spent += _not_negative(count)
        if self.bytes_spent > self.max_bytes:
            raise _too_large(f"{self.max_bytes:,} bytes")

    def spend_cells(self, count: int) -> None:
        self.cells_spent += _not_negative(count)
        if self.cells_spent > self.max_cells:
            raise _too_large(f"{self.max_cells:,} cells")

    def renewed(self) -> "Budget":
        """The same limits, for the next form that the content takes."""
        return Budget(self.max_bytes, self.max_cells)


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise _too_large(f"{MAX_COLUMNS:,} columns")


def _not_negative(count: int) -> int:
    if count < 0:
        raise ValueError("Only a damaged file claims a negative size.")
    return count


def _too_large(limit: str) -> Refusal:
    return Refusal(
        "too_large", f"Expected at most {limit} once unpacked, but the file has more. {_ADVICE}"
    )
