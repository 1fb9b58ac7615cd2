"""The files in a folder or a zip, listed under limits and read only when asked for."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from scoring.refusal import Refusal
from scoring.wording import printable, quoted

MAX_FILES = 50_000  # 3,000 hand-ins with a dozen files each, and some to spare
MAX_LISTING = 16 * 2**20  # a zip's list of files is parsed whole before it can be counted

# Such a file may be a zip inside, but it is one group's, and its reader says what is wrong with it.
_NEVER_EXPORTS = (".npy", ".csv", ".parquet", ".rds", ".gz", ".npz", ".xlsx", ".pt", ".pth")


@dataclass(frozen=True)
class File:
    path: str  # with forward slashes, from the top of the folder or zip
    size: int
    read: Callable[[int], bytes]  # takes the most bytes that it may give


def is_zip(path: Path) -> bool:
    if path.suffix.lower() in _NEVER_EXPORTS or not path.is_file():
        return False
    with _reading(path), path.open("rb") as file:
        return path.suffix.lower() == ".zip" or file.read(4) == b"PK\x03\x04"


def single_file(path: Path) -> File:
    with _reading(path):
        return File(printable(str(path)), path.stat().st_size, partial(_read_file, path))


def list_folder(top: Path) -> list[File]:
    files = []
    folders = [top]
    seen = 0
    while folders:
        folder = folders.pop()
        with _reading(folder), os.scandir(folder) as entries:
            for entry in entries:
                seen += 1
                if seen > MAX_FILES:
                    raise _too_many(top)
                path = folder / entry.name
                if not entry.is_dir(follow_symlinks=False):
                    plain = entry.is_file(follow_symlinks=False)
                    read = partial(_read_file, path) if plain else _refuse_link
                    name = printable(path.relative_to(top).as_posix())
                    files.append(File(name, entry.stat(follow_symlinks=False).st_size, read))
                elif not entry.name.startswith("."):  # Folders like .git and .venv can be huge.
                    folders.append(path)
    return files


@contextmanager
def list_zip(path: Path) -> Iterator[list[File]]:
    with _reading(path):
        stream = _BoundedReader(io.FileIO(path))
    with stream:
        try:
            archive = ZipFile(stream)
        except _ListingTooLong:
            raise _too_many(path) from None
        except Exception:  # zipfile raises a dozen unrelated types on damaged input.
            raise Refusal(
                "unreadable_file",
                f"Expected a zip archive, but {quoted(path.name)} is damaged, cut off or "
                "something else. Download it again.",
            ) from None
        if len(archive.infolist()) > MAX_FILES:
            raise _too_many(path)
        files = [
            File(_member_path(info), info.file_size, partial(_read_member, archive, info))
            for info in archive.infolist()
        ]
        yield [file for file in files if not file.path.endswith("/")]


class _ListingTooLong(Exception):
    pass


class _BoundedReader(io.BufferedReader):
    """zipfile takes the whole listing in one read, which is the only place to stop it."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MAX_LISTING:
            raise _ListingTooLong
        return super().read(size)


def _member_path(info: ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS writes UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return printable(name.replace("\\", "/"))


def _read_member(archive: ZipFile, info: ZipInfo, limit: int) -> bytes:
    path = _member_path(info)
    if path.startswith("/") or path[1:3] == ":/" or ".." in path.split("/"):
        raise _unreadable("its path leads out of the archive", "Zip it again from its own folder")
    if info.flag_bits & 1:
        raise _unreadable("it is encrypted", "Zip it again without a password")
    # zipfile unpacks bzip2 and LZMA without a bound on the output.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise _unreadable("it is compressed in an unusual way", "Unpack the zip first")
    if info.file_size > limit:
        raise _too_large(limit)
    try:
        with archive.open(info) as member:  # Reading stops at the size that the listing claims.
            return b"".join(iter(partial(member.read, 2**20), b""))
    except Exception:
        raise _unreadable("it is damaged inside the zip", "Download the zip again") from None


def _read_file(path: Path, limit: int) -> bytes:
    with _reading(path), path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise _too_large(limit)
    return data


def _refuse_link(limit: int) -> bytes:
    # A link among a student's files could point at the labels.
    raise _unreadable("it is a link or a device", "Put the file itself in its place")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(
            "not_found" if isinstance(error, FileNotFoundError) else "unreadable_file",
            f"Could not read {printable(str(path))}: {error.strerror}. Check the path and who "
            "may read it.",
        ) from None


def _unreadable(why: str, advice: str) -> Refusal:
    return Refusal("unreadable_file", f"Expected a plain file, but {why}. {advice}.")


def _too_large(limit: int) -> Refusal:
    return Refusal(
        "too_large",
        f"Expected at most {limit:,} bytes, but the file has more. Check that it is the right one.",
    )


def _too_many(path: Path) -> Refusal:
    return Refusal(
        "too_large",
        f"Expected at most {MAX_FILES:,} files, but {quoted(path.name)} lists more. Remove what "
        "is not needed, or split it into parts.",
    )
