"""People as a roster, an export or a group's own list names them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

from scoring.wording import fold

T = TypeVar("T")


class IdentityKind(StrEnum):
    EMAIL = "email"
    STUDENT_ID = "student_id"
    LOGIN = "login"
    CANVAS_ID = "canvas_id"
    BRIGHTSPACE_ID = "brightspace_id"
    SUBJECT = "subject"  # The campus's single sign-on knows them by this.


@dataclass(frozen=True)
class Member:
    """Someone as one source names them. `person.find_or_add` says which person that is."""

    name: str
    email: str = ""
    sid: str = ""  # the student id, or the platform's


def same_person(a: Member, b: Member) -> bool:
    """Addresses and ids decide where both have one. Names, which repeat, decide only otherwise."""
    pairs = [(x, y) for x, y in ((a.email, b.email), (a.sid, b.sid)) if x and y]
    return any(x and fold(x) == fold(y) for x, y in pairs or [(a.name, b.name)])


class Directory(Generic[T]):
    """What each person belongs to, found without comparing everyone with everyone."""

    def __init__(self) -> None:
        self._entries: dict[str, list[tuple[Member, T]]] = {}

    def add(self, members: Iterable[Member], value: T) -> None:
        for member in members:
            for key in _lookup_keys(member):
                self._entries.setdefault(key, []).append((member, value))

    def find(self, members: Iterable[Member]) -> list[T]:
        """What any of these people was added with, each value once."""
        found = (
            value
            for member in members
            for key in _lookup_keys(member)
            for other, value in self._entries.get(key, ())
            if same_person(member, other)
        )
        return list(dict.fromkeys(found))


def _lookup_keys(member: Member) -> list[str]:
    return [fold(text) for text in (member.name, member.email, member.sid) if text]


def joined(known: Sequence[Member], more: Iterable[Member]) -> list[Member]:
    """The known people, then those who are new."""
    everyone = list(known)
    seen = Directory[bool]()
    seen.add(known, value=True)
    for member in more:
        if not seen.find([member]):
            everyone.append(member)
            seen.add([member], value=True)
    return everyone


def typed(text: str) -> list[Member]:
    """The people in a group's own list."""
    # Semicolons and line ends win over commas, so that "Doe, Jo; Roe, Al" is two people.
    between = r"[;\n]" if re.search(r"[;\n]", text) else r",|&|\band\b"
    # Brackets and quotes are stripped because some groups send a printed Python list.
    names = dict.fromkeys(name.strip("[]'\" \t") for name in re.split(between, text))
    return [Member(n, n if re.fullmatch(r"\S+@\S+", n) else "") for n in names if n]


def whose(members: Sequence[Member]) -> str:
    return "; ".join(member.name or member.email for member in members)
