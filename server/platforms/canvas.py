"""Canvas' export: one flat folder of files named student_[LATE_]user id_attachment id_filename.

A group's hand-in has the group's name and one member's id. Anonymous grading gives no name.
"""

import re
from collections.abc import Mapping

from scoring.wording import fold
from server.groups.codenames import from_filename
from server.people.members import IdentityKind, Member
from server.platforms.origins import Origin, Platform, Record, Renaming

_ATTACHMENT = re.compile(r"(?!pred_)(.+?)(_late)?_(\d+)_(\d{1,20})_(.+)", re.IGNORECASE)
# A text or a link is no attachment, so the group for the attachment's id stays empty.
_TEXT_ENTRY = re.compile(r"(.+?)(_late)?_(\d+)_()((?:text|link)\.html)", re.IGNORECASE)
_ANONYMOUS = re.compile(r"(LATE_)?(anon_[A-Za-z0-9]{5})_(?:(\d{1,20})_(.+)|((?:text|link)\.html))")
# Once a name has been used often, Canvas adds this in place of -1, -2 and so on.
_UUID = re.compile(r"-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=\.|\Z)")
_RESUBMITTED = re.compile(r"(.+)-([1-9]\d?)")
_NUMBERED_BY_STUDENTS = ("team", "group", "grp", "table", "pair", "lab", "section")


class Canvas(Platform):
    name = "canvas"
    id_kind = IdentityKind.CANVAS_ID
    files_are_separate_handins = True
    names_one_member = True
    roster_advice = "Canvas' gradebook export, sent as the roster, has its ids."

    def origin(self, path: str, records: Mapping[str, Record]) -> Origin | None:
        name = path.rpartition("/")[2]
        if anonymous := _ANONYMOUS.fullmatch(name):
            late, owner, attachment_id, filename, entry = anonymous.groups()
            return Origin(
                _UUID.sub("", filename or entry),
                platform=self.name,
                owner=owner,
                late=bool(late),
                serial=int(attachment_id or 0),
                is_anonymous=True,
            )
        match = _ATTACHMENT.fullmatch(name) or _TEXT_ENTRY.fullmatch(name)
        if not match:
            return None
        person, late, user_id, attachment_id, filename = match.groups()
        return Origin(
            _UUID.sub("", filename),
            platform=self.name,
            owner=f"{person}_{user_id}",
            members=(Member(person, sid=user_id),),
            late=bool(late),
            serial=int(attachment_id or 0),
            listed_as=filename,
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
