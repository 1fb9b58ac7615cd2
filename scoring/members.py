"""The people behind a hand-in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scoring.codenames import fold


@dataclass(frozen=True)
class Member:
    name: str
    email: str = ""
    sid: str = ""  # the student id, or the platform's


def same_person(a: Member, b: Member) -> bool:
    """Addresses and ids decide where both have one. Names, which repeat, decide only otherwise."""
    pairs = [(x, y) for x, y in ((a.email, b.email), (a.sid, b.sid)) if x and y]
    return any(x and fold(x) == fold(y) for x, y in pairs or [(a.name, b.name)])


def joined(known: Sequence[Member], more: Iterable[Member]) -> list[Member]:
    """The known people, then those who are new."""
    everyone = list(known)
    exact = set(known)  # spares most comparisons in a whole class
    for member in more:
        if member not in exact and not any(same_person(member, other) for other in everyone):
            everyone.append(member)
    return everyone
