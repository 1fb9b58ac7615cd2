"""The group that a hand-in goes to, once the roster has said whose it is."""

from dataclasses import dataclass

from scoring.wording import listed, quoted
from server.challenges.challenge import revise
from server.course.course import Change
from server.groups import groups, memberships
from server.groups.groups import Group
from server.people.person import Person
from server.platforms.grouping import Placement, wanted_codenames
from server.platforms.handins import HandIn, platform_of
from server.platforms.importing.matching import Match, Unmatched, letters
from server.platforms.intake import Valid
from server.store import tables
from server.teams import seating
from server.uploads import records
from server.uploads.merging import merge_into
from server.uploads.recounting import terms_of


@dataclass(frozen=True)
class Landed:
    group_id: str
    placement: Placement


def land(
    change: Change, valid: Valid, match: Match, anonymous_id: str | None
) -> Landed | Unmatched:
    """`anonymous_id` is of the group that got this hand-in from an anonymous export."""
    connection = change.connection
    challenge = change.challenge
    group = match.team or _bring_together(change, valid, match.people)
    if isinstance(group, Unmatched):
        return group
    group = groups.find(connection, challenge, group.id)
    anonymous = groups.by_id(connection, challenge, anonymous_id) if anonymous_id else None
    if anonymous and not memberships.people_in(connection, anonymous):
        group = merge_into(change, group, [anonymous])
        revise(connection, challenge)  # A publication that is being made starts again.

    codename, remark = _codename(change, group, valid.handin)
    remark = f"{remark} {_lone_member(change, group, valid.handin, match)}".strip()
    same = (records.of_group(group), tables.uploads.c.digest == valid.digest)
    is_copy = bool(records.where(connection, challenge, *same))
    return Landed(group.id, Placement(codename, remark, is_copy))


def _bring_together(change: Change, valid: Valid, people: tuple[Person, ...]) -> Group | Unmatched:
    """Those who are in no group, or alone with no uploads, join the others."""
    connection = change.connection
    challenge = change.challenge
    present = {}
    for who in people:
        own = memberships.group_of(connection, challenge, who.id)
        if group := own or memberships.team_of(connection, challenge, who, change.now):
            present[group.id] = group
    seated = {group: memberships.people_in(connection, group) for group in present.values()}
    ids = {who.id for who in people}
    settled = [
        group
        for group, own in seated.items()
        if group.latest_id or len(own) > 1 or not ids.issuperset(own)
    ]
    names = listed([who.label for who in people])
    if len(settled) > 1:
        return Unmatched(f"{names} handed it in together, but are in different groups.")
    is_joined = bool(settled) and not ids.issubset(seated[settled[0]])
    if is_joined and _has_work_of_its_own(change, settled[0], valid):
        return Unmatched(
            f"{names} handed it in together, but one of them has other work that counts."
        )
    size = len(ids.union(*seated.values()))
    limit = challenge.rules.team_size
    if limit and size > limit and size > max(map(len, seated.values()), default=0):
        return Unmatched(f"With {names}, a group would have {size} members, and {limit} may.")

    target = next(iter([*settled, *seated]), None)
    if target is None:
        groups.check_room(connection, challenge, 1)
        target = memberships.group_for(connection, challenge, people[0], change.now)
    for who in people:
        seating.move(change, who, groups.find(connection, challenge, target.id))
    return target


def _has_work_of_its_own(change: Change, group: Group, valid: Valid) -> bool:
    """Naming a classmate on a hand-in must not earn or replace that classmate's grade."""
    counted = records.where(
        change.connection, change.challenge, records.of_group(group), records.IS_COUNTED
    )
    is_late = terms_of(change.challenge, group).is_late(valid.at(change.now), valid.timing)
    # An upload with an address came from the student, and not from an export.
    return any(is_late or upload.address is not None for upload in counted)


def _codename(change: Change, group: Group, handin: HandIn) -> tuple[str, str]:
    """With a remark, if the file's name does not give it."""
    if group.codename:
        return group.codename, ""
    wanted = wanted_codenames(handin)
    for name in wanted:
        if groups.by_codename(change.connection, change.challenge, name) is None:
            return name, ""
    codename = groups.free_codename(change.connection, change.challenge)
    why = f"{quoted(handin.filename)} holds no usable codename"
    if wanted:
        why = f"{quoted(wanted[0])} is another group's codename"
    return codename, f"{why}, so it is scored as {quoted(codename)}."


def _lone_member(change: Change, group: Group, handin: HandIn, match: Match) -> str:
    """A group's hand-in may carry its name and only one member's id."""
    if not platform_of(handin).names_one_member or len(match.people) != 1:
        return ""
    who = match.people[0]
    name = handin.members[0].name
    is_their_name = not who.name or letters(name) == letters(who.name)
    if is_their_name or len(memberships.people_in(change.connection, group)) > 1:
        return ""
    return (
        f"It counts for {who.label} alone. If {quoted(name)} is a team, send a roster that has the"
        " teams, or move its other members into this group."
    )
