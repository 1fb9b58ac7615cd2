"""What an instructor takes away: the grade sheet and the groups' files."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from scoring.board import places, shown
from scoring.read.arrays import is_array
from server.challenges.challenge import read_upload
from server.course.course import Course
from server.platforms import intake
from server.uploads.corrections import find_upload
from server.views import staff as overview


def sheet(course: Course, slug: str) -> list[dict[str, Any]]:
    """The upload that counts, or for a group with none on time, its late one."""
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        groups = overview.list_groups(connection, challenge)
    ranked = [(g.id, shown(g.counted.score)) for g in groups if g.counted and not g.hidden]
    order = places([score for _, score in ranked], challenge.task.metric.higher_is_better)
    ranks, rows = {ranked[index][0]: rank for index, rank in order}, []
    for group in groups:
        upload = group.counted or group.latest
        if upload:
            status = "excluded" if upload.excluded else "late" if upload.late else "on time"
            score = None if upload.excluded else upload.score
            result = (status, upload.received_at, score, ranks.get(group.id))
            rows += intake.grade_rows(group.codename, group.members, *result)
        elif group.members:
            rows += intake.grade_rows(group.codename, group.members, "no valid file")
    return rows


def uploaded_file(course: Course, slug: str, upload_id: str) -> tuple[str, bytes]:
    with course.read() as connection:
        upload = find_upload(connection, slug, upload_id)
        data = read_upload(connection, upload.id)
    name = re.sub(r'[\\/:*?"<>|]', "_", upload.codename)
    return f"pred_{name}.{'npy' if is_array(data) else 'csv'}", data


def counted_files(course: Course, slug: str) -> Iterator[bytes]:
    """A zip in pieces, since all of it may not fit in memory."""
    with course.read() as connection:
        groups = overview.list_groups(connection, course.challenge(connection, slug))
    return _zipped(uploaded_file(course, slug, g.counted.id) for g in groups if g.counted)


class _Pipe(io.RawIOBase):
    """Not seekable, so that zipfile writes each member once and moves on."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)


def _zipped(files: Iterator[tuple[str, bytes]]) -> Iterator[bytes]:
    pipe, used = _Pipe(), set()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for number, (name, data) in enumerate(files):
            archive.writestr(f"{number}/{name}" if name in used else name, data)
            used.add(name)
            yield b"".join(pipe.pieces)
            pipe.pieces.clear()
    yield b"".join(pipe.pieces)
