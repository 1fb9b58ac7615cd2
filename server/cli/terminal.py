"""Results go to stdout; progress and problems go to stderr."""

import os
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
QUIET_SECONDS = 1  # shorter work shows no progress


@contextmanager
def opened(create: bool = False) -> Iterator["Course"]:
    from server.course.course import Course
    from server.settings import from_environment

    with closing(Course(from_environment(), create)) as course:
        if create:
            say(f"Database: {course.database.place}")
        yield course


def say(text: str) -> None:
    print(_harmless(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    print(_harmless(text), flush=True)


def show_table(rows: Sequence[Mapping[str, Any]]) -> None:
    from rich.cells import cell_len

    if rows:
        lines = [
            list(rows[0]),
            *([("" if v is None else str(v)) for v in r.values()] for r in rows),
        ]
        widths = [max(map(cell_len, column)) + 2 for column in zip(*lines, strict=True)]
        padded = (
            "".join(c + " " * (w - cell_len(c)) for c, w in zip(line, widths, strict=True))
            for line in lines
        )
        show("\n".join(line.rstrip() for line in padded))


def show_csv(rows: Sequence[Mapping[str, Any]]) -> None:
    from server.display import exports

    sys.stdout.buffer.write(exports.table("", rows, "csv"))


def save(file: Path, content: bytes, private: bool = False) -> None:
    mode = 0o600 if private else 0o666
    with open(file, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as out:
        out.write(content)


def progress() -> Callable[[str, int, int], None]:
    due = time.monotonic() + QUIET_SECONDS

    def report(what: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + QUIET_SECONDS
            say(f"{what}: {done:,} of {total:,}")

    return report


def command() -> str:
    """How to call this program from the folder that it runs in, for lines to paste."""
    import shlex
    import shutil

    program, found = Path(sys.argv[0]), shutil.which("labboard")
    name = "labboard" if found and program.exists() and program.samefile(found) else str(program)
    folder = os.environ.get("LABBOARD_DATA_DIR")
    return (f"LABBOARD_DATA_DIR={shlex.quote(folder)} " if folder else "") + shlex.quote(name)


def _harmless(text: str) -> str:
    """No escape sequence, and nothing that this terminal cannot write."""
    plain = "".join(c if c == "\n" or " " <= c <= "~" or c >= "\xa0" else "?" for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    return plain.encode(encoding, "backslashreplace").decode(encoding)
