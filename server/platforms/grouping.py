"""Which group each handed-in file belongs to, when nobody can be asked to rename it."""

import hashlib
import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from scoring.refusal import Refusal
from scoring.wording import fold, quoted
from server.groups.codenames import MAX_LENGTH, from_filename
from server.people.members import Directory, Member
from server.platforms.handins import HandIn

UNNAMED = "unnamed"

_TAG = re.compile(r"-[0-9a-f]{6}\Z")  # what ends a generated codename
_RESUBMITTED = re.compile(r"(.+)-([1-9]\d?)")
_NUMBERED = ("team", "group", "grp", "table", "pair", "lab", "section")


@dataclass(frozen=True)
class Known:
    codename: str
    members: tuple[Member, ...] = ()
    digests: Set[str] = frozenset()  # SHA-256 of each of its files, in hex


@dataclass(frozen=True)
class Placement:
    codename: str
    remark: str = ""  # for the instructor, when the name was not read plainly


@dataclass(frozen=True, eq=False)
class _Group:
    codename: str
    earlier: bool = False  # it was there before this export

    @cached_property
    def names(self) -> set[str]:
        """Its identity and, if its codename was generated, that of the name it was made from."""
        return {fold(self.codename), _TAG.sub("", fold(self.codename))}


class Grouping:
    """Feed it valid files only, in the order of handing in: the first keeps a contested name."""

    def __init__(self, known: Iterable[Known] = ()) -> None:
        self._groups: dict[str, _Group] = {}
        self._by_digest: dict[str, dict[_Group, None]] = {}  # dicts, as sets that keep order
        self._by_person = Directory[_Group]()
        self._last: dict[_Group, HandIn] = {}
        for group in known:
            self._add(_Group(group.codename, earlier=True), group.members, group.digests)

    def place(self, handin: HandIn, digest: str) -> Placement:
        readings = _readings(handin)
        with_file = list(self._by_digest.get(digest, ()))
        with_member = self._by_person.find(handin.members)
        group = _own_group(readings, with_file, with_member) or self._claim(readings)
        if group is None and not handin.members:
            # It may have been imported before, and renamed or merged since.
            group = next((other for other in with_file if other.earlier), None)
        group = group or self._generate(_stem(readings), digest)
        self._add(group, handin.members, [digest])

        remark = _remark(handin, readings, group.codename)
        if others := [other.codename for other in with_member if other is not group]:
            remark += f" A member is also in the group {quoted(others[0])}."
        last, self._last[group] = self._last.get(group), handin
        if last and group not in with_file and _is_one_handin(last, handin):
            remark += f" The hand-in also has {quoted(last.path[-60:])}; this file counts instead."
        return Placement(group.codename, remark.strip())

    def _claim(self, readings: list[str]) -> _Group | None:
        free = [name for name in _claimable(readings) if fold(name) not in self._groups]
        return _Group(free[0]) if free else None

    def _generate(self, stem: str, digest: str) -> _Group:
        # Drawn from the file, which the public never sees. A name could be guessed from its hash.
        while True:
            digest = hashlib.sha256(digest.encode()).hexdigest()
            if fold(codename := f"{stem}-{digest[:6]}") not in self._groups:
                return _Group(codename)

    def _add(self, group: _Group, members: Iterable[Member], digests: Iterable[str]) -> None:
        self._groups[fold(group.codename)] = group
        for digest in digests:
            self._by_digest.setdefault(digest, {})[group] = None
        self._by_person.add(members, group)


def _is_one_handin(a: HandIn, b: HandIn) -> bool:
    """On Canvas each file is a hand-in of its own, and their order is known."""
    same = bool(a.members) and (a.members, a.at) == (b.members, b.at)
    return same and a.path != b.path and b.platform != "canvas"


def _readings(handin: HandIn) -> list[str]:
    """The codename as written, then without what Canvas may have added. None if it is unusable."""
    try:
        written = from_filename(handin.filename)
        resubmitted = handin.platform == "canvas" and _RESUBMITTED.fullmatch(written)
        return [written, from_filename(f"pred_{resubmitted[1]}.npy")] if resubmitted else [written]
    except Refusal:
        return []


def _claimable(readings: list[str]) -> list[str]:
    """The names that a new group may take, likeliest first: otter-1 is otter, team-1 is team-1."""
    if len(readings) == 2 and fold(readings[1]) not in _NUMBERED and readings[0][-2] == "-":
        return readings[::-1]
    return readings[:1]


def _stem(readings: list[str]) -> str:
    fits = readings and len(readings[0]) + len("-000000") <= MAX_LENGTH
    return readings[0] if fits else UNNAMED


def _own_group(
    readings: list[str], with_file: list[_Group], with_member: list[_Group]
) -> _Group | None:
    """A group with this file or one of these people, and this name or one generated from it."""
    names = {fold(name) for name in [*readings, _stem(readings)]}

    def is_named(group: _Group) -> bool:
        return not names.isdisjoint(group.names)

    both = [group for group in with_member if group in with_file]
    # The very same hand-in stays where it is, even if its group was renamed or merged since.
    renamed = [group for group in both if group.earlier]
    likeliest = chain(filter(is_named, both), renamed, filter(is_named, with_member + with_file))
    return next(likeliest, None)


def _remark(handin: HandIn, readings: list[str], codename: str) -> str:
    name, file = quoted(codename), quoted(handin.filename)
    if not readings:
        return f"{file} holds no usable codename, so it is scored as {name}."
    if fold(codename) == fold(readings[0]):
        ending = readings[0].rpartition("-")[2]
        kept = f"Read as {name}, though Canvas may have added the -{ending} to a resubmission."
        return kept if len(readings) == 2 else ""
    if fold(codename) == fold(readings[-1]):
        return f"Read {file} as {name}, resubmitted: Canvas adds -1, -2 and so on."
    if not _TAG.search(codename):
        return f"The same file is already in the group {name}."
    return (
        f"The codename {quoted(readings[0])} is also that of a group with other files and no "
        f"member in common, so this is scored as {name}. If they are one group, merge them or "
        "remove the older file."
    )
