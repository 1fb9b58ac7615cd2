"""Canvas' export: one flat folder of files named student_[LATE_]user id_attachment id_filename."""

import re
from collections.abc import Mapping

from scoring.wording import fold
from server.groups.codenames import from_filename
from server.people.members import IdentityKind, Member
from server.platforms.origins import Origin, Platform, Record, Renaming

_ATTACHMENT = re.compile(r"(?!pred_)(.+?)(_late)?_(\d+)_(\d{1,20})_(.+)", re.IGNORECASE)
# A text or a link is no attachment, so the group for the attachment's id stays empty.
_TEXT_ENTRY = re.compile(r"(.+?)(_late)?_(\d+)_()((?:text|link)\.html)", re.IGNORECASE)
_RESUBMITTED = re.compile(r"(.+)-([1-9]\d?)")
_NUMBERED_BY_STUDENTS = ("team", "group", "grp", "table", "pair", "lab", "section")


class Canvas(Platform):
    name = "canvas"
    id_kind = IdentityKind.CANVAS_ID
    files_are_separate_handins = True

    def origin(self, path: str, records: Mapping[str, Record]) -> Origin | None:
        name = path.rpartition("/")[2]
        match = _ATTACHMENT.fullmatch(name) or _TEXT_ENTRY.fullmatch(name)
        if not match:
            return None
        person, late, user_id, attachment_id, filename = match.groups()
        return Origin(
            filename,
            platform=self.name,
            owner=f"{person}_{user_id}",
            members=(Member(person, sid=user_id),),
            late=bool(late),
            serial=int(attachment_id or 0),
        )

    def renaming(self, codename: str) -> Renaming | None:
        """Canvas adds -1, -2 and so on to a resubmission: otter-1 is otter, but team-1 is not."""
        match = _RESUBMITTED.fullmatch(codename)
        if not match:
            return None
        stem, number = match.groups()
        original = from_filename(f"pred_{stem}.npy")
        return Renaming(
            original,
            likely=len(number) == 1 and fold(original) not in _NUMBERED_BY_STUDENTS,
            remark_if_kept=(
                f"Read as {{name}}, though Canvas may have added the -{number} to a resubmission."
            ),
            remark_if_undone="Read {file} as {name}, resubmitted: Canvas adds -1, -2 and so on.",
        )
