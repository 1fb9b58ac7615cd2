"""Which group each handed-in file belongs to, when nobody can be asked to rename it."""

import hashlib
import re
from collections.abc import Iterable, Set
from dataclasses import dataclass, field

from scoring.codenames import MAX_LENGTH, fold, from_filename
from scoring.handins import HandIn
from scoring.members import Member, same_person
from scoring.refusal import Refusal
from scoring.wording import quoted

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


@dataclass(eq=False)
class _Group:
    codename: str
    earlier: bool  # it was there before this export
    members: list[Member] = field(default_factory=list)
    digests: set[str] = field(default_factory=set)

    def has_any(self, members: Iterable[Member]) -> bool:
        return any(same_person(a, b) for a in members for b in self.members)


class Grouping:
    """Feed it valid files only, in the order of handing in: the first keeps a contested name."""

    def __init__(self, known: Iterable[Known] = ()) -> None:
        self._groups: dict[str, _Group] = {}
        self._by_trace: dict[str, dict[_Group, None]] = {}  # by digest, name, address or id
        for group in known:
            self._add(_Group(group.codename, earlier=True), group.members, group.digests)

    def place(self, handin: HandIn, digest: str) -> Placement:
        readings = _readings(handin)
        related = self._related(handin.members, digest)
        group = _own_group(readings, related, handin.members, digest)
        if group is None:
            free = [name for name in _claimable(readings) if fold(name) not in self._groups]
            group = (
                _Group(free[0], False)
                if free
                else self._fallback(readings, related, handin, digest)
            )
        remarks = [_remark(handin, readings, group.codename)]
        if others := [g for g in related if g is not group and g.has_any(handin.members)]:
            remarks.append(f"A member is also in the group {quoted(others[0].codename)}.")
        self._add(group, handin.members, [digest])
        return Placement(group.codename, " ".join(filter(None, remarks)))

    def _related(self, members: Iterable[Member], digest: str) -> list[_Group]:
        """The groups that have these bytes or one of these people."""
        traces = _traces(members, [digest])
        found = {group: None for trace in traces for group in self._by_trace.get(trace, ())}
        return [group for group in found if digest in group.digests or group.has_any(members)]

    def _fallback(
        self, readings: list[str], related: list[_Group], handin: HandIn, digest: str
    ) -> _Group:
        earlier = [group for group in related if group.earlier]
        if earlier and not handin.members:
            return earlier[0]  # imported before, and renamed or merged since
        # Drawn from the file, which the public never sees. A name could be guessed from its hash.
        tag = digest
        while True:
            tag = hashlib.sha256(tag.encode()).hexdigest()
            codename = f"{_stem(readings)}-{tag[:6]}"
            if fold(codename) not in self._groups:
                return _Group(codename, False)

    def _add(self, group: _Group, members: Iterable[Member], digests: Iterable[str]) -> None:
        self._groups[fold(group.codename)] = group
        group.members += [member for member in members if member not in group.members]
        group.digests.update(digests)
        for trace in _traces(members, digests):
            self._by_trace.setdefault(trace, {})[group] = None


def _traces(members: Iterable[Member], digests: Iterable[str]) -> list[str]:
    return [*digests, *(fold(text) for m in members for text in (m.name, m.email, m.sid) if text)]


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
    readings: list[str], related: list[_Group], members: tuple[Member, ...], digest: str
) -> _Group | None:
    """A related group of this name, or one generated from it."""
    names = [fold(name) for name in readings]
    stems = [*names, fold(_stem(readings))]

    def is_named(group: _Group) -> bool:
        name = fold(group.codename)
        return name in names or _TAG.sub("", name) in stems

    def has_both(group: _Group) -> bool:
        return digest in group.digests and group.has_any(members)

    named = [group for group in related if is_named(group)]
    # The very same hand-in stays where it is, even if its group was renamed or merged since.
    same = [group for group in named + [g for g in related if g.earlier] if has_both(group)]
    return next(iter(same + [g for g in named if g.has_any(members)] + named), None)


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
