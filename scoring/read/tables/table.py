"""A table as columns of text, and what its reader may know of it beforehand."""

from collections.abc import Callable, Container
from dataclasses import dataclass

from scoring.metrics import Takes
from scoring.refusal import Refusal
from scoring.wording import counted

MAX_COLUMNS = 2000  # twice the most classes; also room for a wide table of features
MAX_CELLS = 20_000_000  # A cell that is kept takes about 70 bytes of memory.
MAX_PASSED_CELLS = 50_000_000  # This counts the cells of columns that are left out too.


@dataclass(frozen=True)
class Table:
    header: list[str] | None
    columns: list[list[str]]  # at least one, all of one length, each cell trimmed
    delimiter: str = ","
    from_r: bool = False
    notes: tuple[str, ...] = ()  # These tell of a layout that could have been another.
    left_out: tuple[str, ...] = ()  # the names of columns that were not needed

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    @property
    def names(self) -> list[str]:
        return self.header or [f"column {i + 1}" for i in range(len(self.columns))]


@dataclass(frozen=True)
class Expected:
    """What tells a header from data where their looks cannot. By default, nothing is known."""

    takes: Takes | None = None
    rows: int | None = None
    names: tuple[str, ...] = ()  # of columns that the table is likely to have
    classes: tuple[str, ...] = ()
    ids: Container[str] = ()
    # Given the first rows of a table that has a header, this says which columns to keep.
    needed: Callable[[Table], list[int]] | None = None


def too_many_cells(limit: int, *, is_unnamed: bool = False) -> Refusal:
    naming = ", or name the column of predictions `prediction`" if is_unnamed else ""
    return Refusal(
        "too_large",
        f"Expected a table of at most {limit:,} cells, but this one has more. "
        f"Keep only the rows and columns that are needed{naming}.",
    )


def too_wide(how: str) -> Refusal:
    return Refusal(
        "wrong_shape",
        f"Expected a table with one row a line and at most {MAX_COLUMNS:,} columns, but {how}. "
        "Write each row on a line of its own. With curl, use -F or -T: -d drops line ends.",
    )


def ragged(line: int, width: int) -> Refusal:
    expected = counted(width, "cell") if width else "the same number of cells"
    return Refusal(
        "wrong_shape",
        f"Expected {expected} in every row, but line {line} has another number. Look there for "
        "a missing cell, a comma or quote too many, or text that is not part of the table.",
    )
