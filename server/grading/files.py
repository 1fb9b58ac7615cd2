"""The groups' files, byte for byte, for an instructor who wants to check or grade them."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from scoring.read.sources import file_ending
from server.course.actors import Actor
from server.course.course import Course
from server.groups import groups
from server.uploads import records


def uploaded_file(course: Course, actor: Actor, slug: str, upload_id: str) -> tuple[str, bytes]:
    """Its name and its bytes."""
    actor.require_staff()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        upload = records.find(connection, challenge, upload_id)
        group = groups.find(connection, challenge, upload.group_id)
        data = records.read_file(connection, upload.id)
    name = re.sub(r'[\\/:*?"<>|]', "_", group.codename or "")
    return f"pred_{name}{file_ending(data)}", data


def counted_files(course: Course, actor: Actor, slug: str) -> Iterator[bytes]:
    """A zip in pieces, since all of it may not fit in memory."""
    actor.require_instructor()
    with course.read() as connection:
        everyone = groups.of_challenge(connection, course.challenge(connection, slug))
    counted = [group.counted_id for group in groups.in_listed_order(everyone) if group.counted_id]
    return _zipped(uploaded_file(course, actor, slug, upload_id) for upload_id in counted)


class _Pipe(io.RawIOBase):
    """It cannot seek, so zipfile writes each member once and moves on."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)


def _zipped(files: Iterator[tuple[str, bytes]]) -> Iterator[bytes]:
    pipe = _Pipe()
    used = set()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for number, (name, data) in enumerate(files):
            archive.writestr(f"{number}/{name}" if name in used else name, data)
            used.add(name)
            yield b"".join(pipe.pieces)
            pipe.pieces.clear()
    yield b"".join(pipe.pieces)
