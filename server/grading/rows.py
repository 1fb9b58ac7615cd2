"""The rows of a grade sheet. Offline scoring uses this too, so it knows no database."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from server.people.members import Member
from server.uploads.upload import Status, Upload

_STATUS = {Status.ON_TIME: "on time", Status.LATE: "late", Status.EXCLUDED: "excluded"}


@dataclass(frozen=True)
class Grade:
    """One group's result."""

    codename: str | None
    members: Sequence[Member]
    upload: Upload | None = None  # It is the one that counts or, if none does, the latest.
    score: float | None = None
    rank: int | None = None
    self_reported: bool = False  # The group typed these members itself.


def grade_rows(grades: Sequence[Grade], zone: tzinfo) -> list[dict[str, Any]]:
    """A row for each member. A group with an upload and no known member gets one row."""
    rows = []
    for grade in grades:
        upload = grade.upload
        if upload is None and not grade.members:
            continue
        handed_in = upload.received_at(zone) if upload else None
        result = {
            "codename": grade.codename,
            "status": _STATUS[upload.status] if upload else "no valid file",
            "handed_in": handed_in.isoformat() if handed_in else None,
            "score": None if upload and upload.excluded else grade.score,
            "rank": grade.rank,
            "source": _source(grade),
        }
        rows += [vars(member) | result for member in grade.members or [Member("")]]
    return rows


def _source(grade: Grade) -> str | None:
    """Who says that these are its members."""
    if not grade.members:
        return None
    return "self-reported" if grade.self_reported else "course"
