"""Blackboard's export: files named title_username_attempt_time_filename, and a .txt an attempt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from scoring.refusal import Refusal
from scoring.wording import printable
from server.people.members import IdentityKind, Member
from server.platforms.archives import File
from server.platforms.origins import Origin, Platform, Record

MAX_NOTE = 2**20  # An attempt's .txt also holds what the student typed.

_ATTEMPT = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)")
_FIRST_LINE = re.compile(r"[^:]{1,20}: (.{1,200}) \(([^()]{1,200})\)")  # Name: Ann Lee (alee)


class Blackboard(Platform):
    name = "blackboard"
    id_kind = IdentityKind.LOGIN
    names_teams = True
    roster_advice = "Blackboard's Grade Center download, sent as the roster, has its usernames."

    def records(self, files: Sequence[File]) -> dict[str, Record]:
        found = {}
        for file in files:
            origin = self.origin(file.path, {})
            if origin and not origin.filename and (member := _named_in(file, origin)):
                found[origin.owner] = Record((member,))
        return found

    def origin(self, path: str, records: Mapping[str, Record]) -> Origin | None:
        match = _ATTEMPT.fullmatch(path.rpartition("/")[2])
        if not match:
            return None
        stem, time, filename = match.groups("")
        try:
            local_time = datetime.strptime(time, "%Y-%m-%d-%H-%M-%S").replace(tzinfo=UTC)
        except ValueError:
            return None
        # Both a title and a username may have underscores. Only the .txt settles that.
        username = stem.rpartition("_")[2]
        return Origin(
            filename,
            platform=self.name,
            owner=f"{stem}_attempt_{time}",
            members=(Member(username, sid=username),),
            local_time=local_time,
        )

    def origins(self, paths: Sequence[str], records: Mapping[str, Record]) -> dict[str, Origin]:
        """One attempt's .txt names the student in all of their attempts."""
        named = {
            _stem(owner): record.members
            for owner, record in records.items()
            if record.platform == self.name
        }
        return {
            path: replace(origin, members=named.get(_stem(origin.owner), origin.members))
            for path, origin in super().origins(paths, records).items()
        }


def _stem(owner: str) -> str:
    return owner.rpartition("_attempt_")[0]


def _named_in(note: File, origin: Origin) -> Member | None:
    try:
        text = note.read(MAX_NOTE).decode("utf-8-sig", "replace")
    except Refusal:
        return None  # The file's name still has the username.
    match = _FIRST_LINE.fullmatch(printable(text.partition("\n")[0].strip()))
    if match and _stem(origin.owner).endswith(f"_{match[2]}"):
        return Member(match[1], sid=match[2])
    return None
