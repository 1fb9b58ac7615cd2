"""Results go to stdout; progress and problems go to stderr.

Rich draws on a terminal. A pipe or a file gets plain lines, which are never wrapped or cut.
Every command loads this module, so whatever is slow to import is imported where it is used.
"""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from server.course.course import Course

Slug = Annotated[str, typer.Argument(help="The challenge's name, as in its address.")]
Report = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many
QUIET_SECONDS = 1  # Shorter work shows no progress.
COLUMN_GAP = 2


@contextmanager
def opened(*, create: bool = False) -> Iterator["Course"]:
    from server.course.course import Course
    from server.settings import from_environment
    from server.uploads.recounting import keep_old_values

    with closing(Course(from_environment(), create=create)) as course:
        if create:
            say(f"Database: {course.database.place}")
        keep_old_values(course)
        yield course


def say(text: str) -> None:
    print(_harmless(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    print(_harmless(text), flush=True)


def confirm(question: str) -> None:
    """Ask whoever is at a terminal, and stop unless they agree. A script is not asked."""
    if sys.stdin.isatty() and not typer.confirm(question, err=True):
        say("Nothing was changed.")
        raise typer.Exit(1)


def show_table(rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        return
    values = [list(rows[0]), *(list(row.values()) for row in rows)]
    lines = [["" if value is None else _harmless(str(value)) for value in line] for line in values]
    if sys.stdout.isatty():
        _draw_table(lines)
    else:
        _print_table(lines)


def show_csv(rows: Sequence[Mapping[str, Any]]) -> None:
    from server.display import exports

    sys.stdout.buffer.write(exports.table("", rows, "csv"))


def save(file: Path, content: bytes, private: bool = False) -> None:
    mode = 0o600 if private else 0o666
    with open(file, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as out:
        out.write(content)


@contextmanager
def progress() -> Iterator[Report]:
    if sys.stderr.isatty():
        with _progress_bar() as report:
            yield report
    else:
        yield _progress_lines()


def command() -> str:
    """How to call this program from the folder that it runs in, for lines to paste."""
    program = Path(sys.argv[0])
    found = shutil.which("labboard")
    name = "labboard" if found and program.exists() and program.samefile(found) else str(program)
    folder = os.environ.get("LABBOARD_DATA_DIR")
    return (f"LABBOARD_DATA_DIR={shlex.quote(folder)} " if folder else "") + shlex.quote(name)


def _draw_table(lines: list[list[str]]) -> None:
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, padding=(0, COLUMN_GAP, 0, 0), pad_edge=False)
    for column in zip(*lines, strict=True):
        # A narrow terminal breaks a cell between its words only, so that no score is cut.
        longest = max(cell_len(word) for cell in column for word in cell.split() or [""])
        table.add_column(column[0], min_width=longest, overflow="fold")
    for line in lines[1:]:
        table.add_row(*line)
    Console(markup=False, emoji=False, highlight=False).print(table, crop=False)


def _print_table(lines: list[list[str]]) -> None:
    """Rich's tables would add a fifth of a second to a script for each 300 rows."""
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) + COLUMN_GAP for column in zip(*lines, strict=True)]
    show("\n".join("".join(map(set_cell_size, line, widths)).rstrip() for line in lines))


@contextmanager
def _progress_bar() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    console = Console(stderr=True)
    bar = Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("")
    due = time.monotonic() + QUIET_SECONDS

    def report(what: str, done: int, total: int) -> None:
        bar.update(task, description=what, completed=done, total=total)
        if time.monotonic() > due:
            bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def _progress_lines() -> Report:
    due = time.monotonic() + QUIET_SECONDS

    def report(what: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + QUIET_SECONDS
            say(f"{what}: {done:,} of {total:,}")

    return report


def _harmless(text: str) -> str:
    """No escape sequence, and nothing that this terminal cannot write."""
    plain = "".join(c if c == "\n" or " " <= c <= "~" or c >= "\xa0" else "?" for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    return plain.encode(encoding, "backslashreplace").decode(encoding)
