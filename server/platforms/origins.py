"""What a course platform's export says about whose a file is, and what a platform must supply.

To add a platform, subclass `Platform` in a module of its own, and list it in `handins.PLATFORMS`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from server.people.members import IdentityKind, Member
from server.platforms.archives import File


@dataclass(frozen=True)
class Origin:
    filename: str  # as the student named it; empty for the platform's own note on a hand-in
    platform: str = ""  # empty for a plain folder
    owner: str = ""  # the same for all files of one hand-in
    members: tuple[Member, ...] = ()
    at: float | None = None
    late: bool = False
    serial: int = 0  # the platform's number for the file, if such numbers grow with time
    local_time: datetime | None = None  # in place of `at`; the challenge's zone replaces its own
    is_anonymous: bool = False  # The owner stands for one student, whom the export does not name.
    listed_as: str = ""  # the file's name in the export, if the platform surely changed it


@dataclass(frozen=True)
class Record:
    """What an export's metadata says about one hand-in."""

    members: tuple[Member, ...] = ()
    at: float | None = None
    platform: str = ""


@dataclass(frozen=True)
class Renaming:
    """A codename that the platform may have changed. The remarks take {name} and {file}."""

    original: str
    likely: bool  # whether a new group should take the original rather than the written name
    remark_if_kept: str
    remark_if_undone: str


class Platform:
    """The defaults describe a plain folder, which says nothing about its files."""

    name = ""
    id_kind: IdentityKind | None = None  # This is what a member's `sid` is, if it lasts.
    files_are_separate_handins = False
    names_teams = False  # A member's name may be that of a team.
    names_one_member = False  # A group's hand-in has the group's name and one member's id.
    roster_advice = ""  # It says how to get a roster that has this platform's ids.

    def records(self, files: Sequence[File]) -> dict[str, Record]:
        """Each owner's record, from the metadata among the files that belong to no student."""
        return {}

    def origin(self, path: str, records: Mapping[str, Record]) -> Origin | None:
        """None if this platform did not write the path."""
        return None

    def origins(self, paths: Sequence[str], records: Mapping[str, Record]) -> dict[str, Origin]:
        """The origin of each of the paths that this platform wrote."""
        found = {path: self.origin(path, records) for path in paths}
        return {path: origin for path, origin in found.items() if origin}

    def renaming(self, codename: str) -> Renaming | None:
        """None if the codename is surely as the student wrote it."""
        return None
