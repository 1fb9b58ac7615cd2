"""The people behind a hand-in."""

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
