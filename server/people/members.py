"""The people behind a hand-in."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from scoring.wording import fold

T = TypeVar("T")


@dataclass(frozen=True)
class Member:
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

    def add(self, members: Iterable[Member], home: T) -> None:
        for member in members:
            for trace in _traces(member):
                self._entries.setdefault(trace, []).append((member, home))

    def find(self, members: Iterable[Member]) -> list[T]:
        found = (
            home
            for member in members
            for trace in _traces(member)
            for other, home in self._entries.get(trace, ())
            if same_person(member, other)
        )
        return list(dict.fromkeys(found))


def _traces(member: Member) -> list[str]:
    return [fold(text) for text in (member.name, member.email, member.sid) if text]


def joined(known: Sequence[Member], more: Iterable[Member]) -> list[Member]:
    """The known people, then those who are new."""
    everyone, seen = list(known), Directory[bool]()
    seen.add(known, True)
    for member in more:
        if not seen.find([member]):
            everyone.append(member)
            seen.add([member], True)
    return everyone


def typed(text: str) -> list[Member]:
    """The people in a group's own list."""
    # Semicolons or lines where there are any, so that "Doe, Jo; Roe, Al" is two people.
    between = r"[;\n]" if re.search(r"[;\n]", text) else r",|&|\band\b"
    names = dict.fromkeys(
        name.strip("[]'\" \t") for name in re.split(between, text)
    )  # or a Python list
    return [Member(n, n if re.fullmatch(r"\S+@\S+", n) else "") for n in names if n]
