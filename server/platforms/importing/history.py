"""What earlier imports brought, so that a repeat changes nothing."""

import base64
import hashlib
import math
from collections import defaultdict, namedtuple
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from server.challenges.challenge import Challenge
from server.groups import groups, memberships
from server.people.members import Member
from server.platforms.grouping import Grouping, Known
from server.platforms.handins import HandIn
from server.platforms.intake import Valid
from server.store import tables
from server.uploads import records, waiting
from server.uploads.upload import Timing

# Stored fingerprints hash a member as this prints it, so it must not follow changes to `Member`.
_PrintedMember = namedtuple("Member", ["name", "email", "sid"])  # type: ignore[name-match]


@dataclass(frozen=True)
class Fingerprint:
    """What tells a hand-in from all others. As text it is stored, so its form must not change."""

    sender: str
    content: str
    serial: int  # It tells a file that was handed in again from the same hand-in again.

    @property
    def unnumbered(self) -> str:
        return f"{self.sender}:{self.content}"

    def __str__(self) -> str:
        return f"{self.unnumbered}:{self.serial}" if self.serial else self.unnumbered


def fingerprint_of(valid: Valid) -> Fingerprint:
    handin = valid.handin
    content = _content(valid.digest, handin.at, late=handin.late)
    return Fingerprint(_sender(handin, handin.members), content, handin.serial)


class History:
    """What the challenge held when the import began, and what the import has learned since."""

    def __init__(self, connection: Connection, challenge: Challenge) -> None:
        everyone = groups.of_challenge(connection, challenge)
        members = memberships.by_group(connection, challenge)
        digests = defaultdict(set)
        stored_at = {}  # It has the time of a group's last untimed upload of each content.
        for upload in records.where(connection, challenge, ~records.IS_HELD):
            digests[upload.group_id].add(upload.digest)
            if not upload.timing.has_time:
                content = _content(upload.digest, None, late=upload.timing is Timing.UNTIMED_LATE)
                stored_at[upload.group_id, content] = upload.at
        # Typed members are left out, or a group could draw in classmates by naming them.
        self.grouping = Grouping(
            Known(group.codename, tuple(members[group.id]), digests[group.id])
            for group in everyone
            if group.codename
        )
        self.waiting_since = {
            file.fingerprint: file.at for file in waiting.of_challenge(connection, challenge)
        }
        # A numbered file has the same number in an anonymous export and in one with names.
        self.groups_of_nobody: dict[tuple[str, int], str] = {}
        self.past_format_0001: set[tuple[Member, ...]] = set()

        # Fingerprints outlast a rename, a merge or a removal, so that a repeat undoes none.
        codenames = {group.id: group.codename for group in everyone}
        self.by_fingerprint: dict[str, str] = {}
        self.by_sender: dict[str, str] = {}
        # By codename, these are the number and the upload's time of each numbered hand-in.
        self.numbered: dict[str, list[tuple[int, float]]] = defaultdict(list)
        earlier = select(tables.imported).filter_by(challenge_id=challenge.id)
        for row in connection.execute(earlier):
            codename = codenames.get(row.group_id) or ""
            self.by_fingerprint[row.fingerprint] = codename
            sender, content, *serial = row.fingerprint.split(":")
            if codename:
                self.by_sender[sender] = codename
            if serial and (row.group_id, content) in stored_at:
                self.numbered[codename].append((int(serial[0]), stored_at[row.group_id, content]))
            if serial and codename and not members[row.group_id]:
                self.groups_of_nobody[content, int(serial[0])] = row.group_id

    def imported_into(self, handin: HandIn, fingerprint: Fingerprint) -> str | None:
        """The codename of a hand-in that was imported before.

        It is empty if its group was removed, or if staff dismissed it.
        """
        # Format 0001 stored no numbers, so it cannot tell a file from a later copy of it. But it
        # never saw what a student handed in after a file that it does not know.
        if fingerprint.unnumbered not in self.by_fingerprint and handin.serial:
            self.past_format_0001.add(handin.members)
        if str(fingerprint) in self.by_fingerprint or handin.members in self.past_format_0001:
            return self.by_fingerprint.get(str(fingerprint))
        if fingerprint.unnumbered in self.by_fingerprint:
            return self.by_fingerprint[fingerprint.unnumbered]
        # It also kept the names that Gradescope writes in Base64 as they were written.
        encoded = [replace(one, name=_as_gradescope_may(one.name)) for one in handin.members]
        return self.by_fingerprint.get(f"{_sender(handin, encoded)}:{fingerprint.content}")

    def backdated(self, handin: HandIn, codename: str) -> float | None:
        """A time just before the group's uploads that were handed in after this file, if any.

        They are there already when an older export is imported after a newer one.
        """
        numbered = self.numbered[codename]
        later = [at for serial, at in numbered if 0 < handin.serial < serial]
        if not later:
            return None
        end = min(later)
        start = max((at for _, at in numbered if at < end), default=end - 1)
        # Halfway leaves room for a third export, but may round up to the end.
        return min((start + end) / 2, math.nextafter(end, start))


def digest_of(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def _sender(handin: HandIn, members: Sequence[Member]) -> str:
    printed = tuple(_PrintedMember(one.name, one.email, one.sid) for one in members)
    return digest_of(printed, handin.alias or handin.listed_as or handin.filename)


def _content(digest: str, at: float | None, *, late: bool) -> str:
    """The part of a fingerprint that says what was handed in, and when."""
    return digest_of(digest, at, late)


def _as_gradescope_may(name: str) -> str:
    return name if name.isascii() else base64.b64encode(name.encode()).decode()
