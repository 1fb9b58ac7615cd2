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
from server.platforms.handins import HandIn, platform_of
from server.platforms.origins import Renaming

UNNAMED = "unnamed"

_TAG = re.compile(r"-[0-9a-f]{6}\Z")  # what ends a generated codename


@dataclass(frozen=True)
class Known:
    codename: str
    members: tuple[Member, ...] = ()
    digests: Set[str] = frozenset()  # SHA-256 of each of its files, in hex


@dataclass(frozen=True)
class Placement:
    codename: str
    remark: str = ""  # for the instructor, when the name was not read plainly
    is_copy: bool = False  # The group had these very bytes already.


@dataclass(eq=False)
class _Group:
    """Staff can rename or merge a group between imports, and its files then have another name.

    No record of that is kept, so the three flags gather the evidence for `may_be_renamed`.
    """

    codename: str
    # The group was in the database when this import began.
    earlier: bool = False
    # This export holds a hand-in that a past import put into the group.
    recalled: bool = False
    # The name of such a hand-in does not fit the codename, which shows that staff changed it.
    renamed: bool = False

    @property
    def may_be_renamed(self) -> bool:
        """Whether a copy of one of its files may belong here in spite of having another name.

        A recalled hand-in settles the question. Without one, any earlier group may have been
        renamed. A group that this import made has not.
        """
        return self.renamed if self.recalled else self.earlier

    @cached_property
    def names(self) -> set[str]:
        """Its identity and, if its codename was generated, that of the name it was made from."""
        return {fold(self.codename), _TAG.sub("", fold(self.codename))}


@dataclass(frozen=True)
class _Naming:
    """The codenames that a file's name may stand for."""

    written: str = ""  # empty if the name holds no usable codename
    renaming: Renaming | None = None

    @property
    def readings(self) -> list[str]:
        if self.renaming:
            return [self.written, self.renaming.original]
        return [self.written] if self.written else []

    @property
    def claimable(self) -> list[str]:
        """The names that a new group may take, likeliest first."""
        if self.renaming and self.renaming.likely:
            return [self.renaming.original, self.written]
        return self.readings[:1]

    @property
    def stem(self) -> str:
        """The start of a generated codename."""
        fits = self.written and len(self.written) + len("-000000") <= MAX_LENGTH
        return self.written if fits else UNNAMED

    def fits(self, group: _Group) -> bool:
        """Whether the group has this name, or one that was generated from it."""
        return not group.names.isdisjoint(fold(name) for name in [*self.readings, self.stem])


class Grouping:
    """Feed it valid files only, in the order of handing in: the first keeps a contested name."""

    def __init__(self, known: Iterable[Known] = ()) -> None:
        self._groups: dict[str, _Group] = {}
        self._by_digest: dict[str, dict[_Group, None]] = {}  # dicts, as sets that keep order
        self._by_person = Directory[_Group]()
        self._by_alias: dict[str, _Group] = {}
        self._last: dict[_Group, HandIn] = {}
        for group in known:
            self._add(_Group(group.codename, earlier=True), group.members, group.digests)

    def reserve(self, codename: str) -> None:
        """Keep files out of a group that has got its codename in some other way."""
        self._groups.setdefault(fold(codename), _Group(codename))

    def recall(self, handin: HandIn, codename: str) -> None:
        """Pass over a hand-in that was imported before, and is now in this group.

        The rest of the export is then placed as if it had all come at once.
        """
        if group := self._groups.get(fold(codename)):
            group.recalled = True
            group.renamed = group.renamed or not _naming(handin).fits(group)

    def place(self, handin: HandIn, digest: str, previous: str | None = None) -> Placement:
        """`previous` is the group that has these members' earlier file of the same name."""
        naming = _naming(handin)
        with_file = list(self._by_digest.get(digest, ()))
        former = self._groups[fold(previous)] if previous else None
        former = former or self._by_alias.get(handin.alias)
        if former and (handin.alias or not naming.fits(former)):
            # The file follows an anonymous student, or a group that staff renamed or merged.
            self._add(former, handin.members, [digest])
            return Placement(former.codename, is_copy=former in with_file)
        with_member = self._by_person.find(handin.members)
        group = _own_group(naming, with_file, with_member, former) or self._claim(naming)
        if group is None and not (handin.members or handin.alias):
            # The file may have been imported before, and its group renamed or merged since.
            group = next((other for other in with_file if other.may_be_renamed), None)
        group = group or self._generate(naming.stem, digest)
        self._add(group, handin.members, [digest])
        if handin.alias:
            self._by_alias[handin.alias] = group

        remark = _remark(handin, naming, group)
        others = [other.codename for other in with_member if other is not group]
        if others:
            remark += (
                f" A member is also in the group {quoted(others[0])}, and is graded with the one"
                " that they were in first."
            )
        last = self._last.get(group)
        self._last[group] = handin
        if last and group not in with_file and _is_one_handin(last, handin):
            remark += f" The hand-in also has {quoted(last.path[-60:])}; this file counts instead."
        return Placement(group.codename, remark.strip(), is_copy=group in with_file)

    def _claim(self, naming: _Naming) -> _Group | None:
        free = [name for name in naming.claimable if fold(name) not in self._groups]
        return _Group(free[0]) if free else None

    def _generate(self, stem: str, digest: str) -> _Group:
        # The tag hashes the file, which the public never sees. A student's name could be guessed
        # from its hash.
        while True:
            digest = hashlib.sha256(digest.encode()).hexdigest()
            codename = f"{stem}-{digest[:6]}"
            if fold(codename) not in self._groups:
                return _Group(codename)

    def _add(self, group: _Group, members: Iterable[Member], digests: Iterable[str]) -> None:
        self._groups[fold(group.codename)] = group
        for digest in digests:
            self._by_digest.setdefault(digest, {})[group] = None
        self._by_person.add(members, group)


def wanted_codenames(handin: HandIn) -> list[str]:
    """The codenames that the file's name asks for, likeliest first."""
    return _naming(handin).claimable


def _is_one_handin(a: HandIn, b: HandIn) -> bool:
    same = bool(a.members) and (a.members, a.at) == (b.members, b.at)
    return same and a.path != b.path and not platform_of(b).files_are_separate_handins


def _naming(handin: HandIn) -> _Naming:
    try:
        written = from_filename(handin.filename)
        return _Naming(written, platform_of(handin).renaming(written))
    except Refusal:
        return _Naming()


def _own_group(
    naming: _Naming, with_file: list[_Group], with_member: list[_Group], former: _Group | None
) -> _Group | None:
    """A group with this file or one of these people, and this name or one generated from it.

    `former` has these people's earlier file of the same name, and still has that name.
    """
    # If that file is in this export too, the choice is made as if all had come at once.
    if former and not former.recalled:
        return former
    both = [group for group in with_member if group in with_file]
    # The very same hand-in stays where it is, even if its group was renamed or merged since.
    # But `former` shows that the group of this name was not.
    renamed = [] if former else [group for group in both if group.may_be_renamed]
    likeliest = chain(
        filter(naming.fits, both), renamed, filter(naming.fits, with_member + with_file)
    )
    return next(likeliest, None)


def _remark(handin: HandIn, naming: _Naming, group: _Group) -> str:
    codename = group.codename
    name = quoted(codename)
    file = quoted(handin.filename)
    renaming = naming.renaming
    if not naming.written:
        return f"{file} holds no usable codename, so it is scored as {name}."
    if fold(codename) == fold(naming.written):
        return renaming.remark_if_kept.format(name=name, file=file) if renaming else ""
    if renaming and fold(codename) == fold(renaming.original):
        return renaming.remark_if_undone.format(name=name, file=file)
    if not (_TAG.search(codename) and naming.fits(group)):
        return f"The same file is already in the group {name}."
    return (
        f"The codename {quoted(naming.written)} is also that of a group with other files and no "
        f"member in common, so this is scored as {name}. If they are one group, merge them or "
        "remove the older file."
    )
