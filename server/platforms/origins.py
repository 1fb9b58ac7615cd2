"""What a path in a Gradescope, Canvas or Moodle export says about whose file it is."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from server.people.members import Member
from server.platforms.gradescope import Record

_GRADESCOPE = re.compile(r"(?:^|/)(submission_)?(\d+)(?=/)")
_MOODLE = re.compile(r"(?:^|/)([^/]+?)_(\d+)_assignsubmission_[a-z]+(?:_?/|_)")
_CANVAS = re.compile(r"(?!pred_)(.+?)(_late)?_(\d+)_(\d{1,20})_(.+)", re.IGNORECASE)
_CANVAS_ENTRY = re.compile(r"(.+?)(_late)?_(\d+)_()((?:text|link)\.html)", re.IGNORECASE)


@dataclass(frozen=True)
class Origin:
    filename: str  # as the student named it
    platform: str = ""  # none for a plain folder
    owner: str = ""  # the same for all files of one hand-in
    members: tuple[Member, ...] = ()
    at: float | None = None
    late: bool = False
    serial: int = 0  # Canvas numbers attachments as they arrive


def origins(paths: Sequence[str], records: Mapping[str, Record]) -> list[Origin]:
    found = [_origin(path, records) for path in paths]
    # Moodle's ids change with each assignment, so they serve only to tell namesakes apart.
    people = {origin.members[0] for origin in found if origin.platform == "moodle"}
    names = Counter(person.name for person in people)
    return [
        replace(origin, members=(Member(origin.members[0].name),))
        if origin.platform == "moodle" and names[origin.members[0].name] == 1
        else origin
        for origin in found
    ]


def _origin(path: str, records: Mapping[str, Record]) -> Origin:
    name = path.rpartition("/")[2]
    for match in _GRADESCOPE.finditer(path):
        if match[1] or match[2] in records:
            record = records.get(match[2], Record())
            return Origin(name, "gradescope", f"submission_{match[2]}", record.members, record.at)
    if "_assignsubmission_" in path and (moodle := _MOODLE.search(path)):
        person, id_ = moodle.groups()
        filename = path[moodle.end() :].rpartition("/")[2]
        return Origin(filename, "moodle", f"{person}_{id_}", (Member(person, sid=id_),))
    if canvas := _CANVAS.fullmatch(name) or _CANVAS_ENTRY.fullmatch(name):
        person, late, id_, serial, filename = canvas.groups()
        members = (Member(person, sid=id_),)
        owner = f"{person}_{id_}"
        return Origin(filename, "canvas", owner, members, late=bool(late), serial=int(serial or 0))
    return Origin(name)
