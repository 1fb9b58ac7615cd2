"""Whose a hand-in is, by the roster. Nothing that a student typed has a say in it."""

import re
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection

from scoring.wording import fold
from server.challenges.challenge import Challenge
from server.groups import groups, memberships
from server.groups.groups import Group
from server.people import person
from server.people.members import IdentityKind, Member
from server.people.person import Identity, Person, Status
from server.people.register import Register, name_key
from server.platforms.handins import Empty, Export, HandIn, platform_of
from server.platforms.importing.placeholders import with_keys
from server.platforms.origins import Platform


@dataclass(frozen=True)
class Match:
    """It has either people or a team."""

    people: tuple[Person, ...] = ()
    team: Group | None = None


@dataclass(frozen=True)
class Unmatched:
    reason: str


def against_the_roster(
    connection: Connection, challenge: Challenge, export: Export
) -> "Matcher | None":
    """None if neither the course nor this challenge has a roster."""
    everyone = person.where(connection)
    seated = memberships.placed(connection, challenge)
    occupied = set(seated.values())
    teams = [
        group
        for group in groups.of_challenge(connection, challenge)
        if group.team is not None and group.id in occupied
    ]
    # With no roster, someone whom an export enrolled can have such a group too, but it has no key.
    signs = with_keys(connection, challenge)
    signs |= {seated.get(one.id, "") for one in everyone if one.status is Status.GUEST}
    if not (person.has_a_roster(connection) or any(g.team or g.id in signs for g in teams)):
        return None
    # Staff and the dropped are kept, so that their files are not taken for a namesake's.
    known = [
        one for one in everyone if one.id in seated or one.status in (Status.ROSTER, Status.DROPPED)
    ]
    return Matcher(known, teams, export)


class Matcher:
    def __init__(self, people: list[Person], teams: list[Group], export: Export) -> None:
        self._register = Register(people)
        self._by_name: defaultdict[str, list[Person]] = defaultdict(list)
        for one in people:
            self._by_name[_name_key(one.name)].append(one)
        self._teams: defaultdict[str, list[Group]] = defaultdict(list)
        for group in teams:
            if group.team:
                self._teams[_as_in_a_path(group.team)].append(group)
        # The export may have two students of a name that the roster has once.
        self._senders: defaultdict[str, set[str]] = defaultdict(set)
        handins: list[HandIn | Empty] = [*export.handins, *export.empty]
        for handin in handins:
            for member in handin.members:
                self._senders[_name_key(member.name)].add(fold(member.email or member.sid))

    def match(self, handin: HandIn) -> Match | Unmatched:
        platform = platform_of(handin)
        people = {}
        for member in handin.members:
            found = self._find(member, platform)
            if isinstance(found, Unmatched):
                return found
            if isinstance(found, Group):
                return Match(team=found)
            if found.is_staff:
                return Unmatched(f"{found.label} is staff.")
            if found.status is Status.DROPPED:
                return Unmatched(f"{found.label} has dropped the course.")
            people[found.id] = found
        return Match(tuple(people.values()))

    def _find(self, member: Member, platform: Platform) -> Person | Group | Unmatched:
        identities = _identities(member, platform)
        handles = ", ".join(dict.fromkeys(identity.text for identity in identities))
        who = f"{member.name} ({handles})" if handles not in ("", member.name) else member.name
        owners = self._register.by_ids(member.name, identities) or self._by_plain_id(member)
        if len(owners) > 1:
            return Unmatched(f"The ids of {who} belong to {owners[0].label} and {owners[1].label}.")
        if owners:
            return owners[0]

        found: list[Person | Group] = [*self._namesakes(member.name, identities)]
        if platform.names_teams:
            found += self._teams.get(_as_in_a_path(member.name), [])
            found = found or [*self._after_a_team(member.name)]
        if not found:
            return Unmatched(f"{who} is not on the roster. {platform.roster_advice}".strip())
        if len(found) > 1:
            return Unmatched(f"The roster has {len(found)} people or teams called {member.name}.")
        if len(self._senders[_name_key(member.name)]) > 1:
            return Unmatched(f"The export has several students called {member.name}.")
        return found[0]

    def _by_plain_id(self, member: Member) -> list[Person]:
        """A plain table's ids may be a platform's. Numbers recur, so the name has to agree."""
        owner = self._register.owner(Identity(IdentityKind.STUDENT_ID, member.sid))
        is_named_alike = owner and letters(owner.name) == letters(member.name)
        return [owner] if owner and is_named_alike else []

    def _namesakes(self, name: str, identities: list[Identity]) -> list[Person]:
        """A name decides only where the roster has no id of a kind that the export gives."""
        key = _name_key(name)
        return [
            one
            for one in self._by_name.get(key, [])
            if key and not any(one.handle(identity.kind) for identity in identities)
        ]

    def _after_a_team(self, name: str) -> list[Person]:
        """Some exports name a group's hand-in as in Team Red-Ann Lee."""
        return [
            one
            for dash in re.finditer("-", name)
            if _as_in_a_path(name[: dash.start()]) in self._teams
            for one in self._namesakes(name[dash.end() :], [])
        ]


def letters(name: str) -> list[str]:
    """They are the same for Ann Lee and for leeann, which is how Canvas writes her."""
    return sorted(filter(str.isalnum, fold(name)))


def _identities(member: Member, platform: Platform) -> list[Identity]:
    found = []
    if member.email:
        found.append(Identity(IdentityKind.EMAIL, member.email))
    if member.sid and platform.id_kind:
        found.append(Identity(platform.id_kind, member.sid))
    if platform.id_kind is IdentityKind.LOGIN and "@" in member.sid:
        found.append(Identity(IdentityKind.EMAIL, member.sid))
    return found


def _as_in_a_path(name: str) -> str:
    """Platforms drop some punctuation from a name in a path, and Moodle its underscores."""
    return fold(
        re.sub(r"""['\N{RIGHT SINGLE QUOTATION MARK}"`&<>|:/\\*?.]""", "", name.replace("_", " "))
    )


def _name_key(name: str) -> str:
    return name_key(_as_in_a_path(name))
