"""Which of the course's people each row of a roster is, and what the row changes about them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, select, update

from scoring.wording import fold
from server.course.actors import Role
from server.people import accounts, person
from server.people.person import Person, Status
from server.people.register import Register, is_a_row_number, is_named_alike, name_key
from server.people.rosters import Roster, Row, Skipped
from server.store.tables import memberships, new_id, people, published_members

STAFF = "They are staff."


@dataclass(frozen=True)
class Match:
    row: Row
    before: Person | None
    after: Person


def match_and_store(
    connection: Connection, roster: Roster, status: Status, known_by_name: Callable[[Person], bool]
) -> tuple[list[Match], list[Skipped]]:
    """`status` is ROSTER for the course's roster, and GUEST for one challenge's own.

    A row with no known identity is taken for a namesake only among `known_by_name`.
    """
    register = Register(person.where(connection))
    names = Counter(name_key(row.name) for row in roster.rows)
    known = {row: register.by_ids(row.name, row.identities) for row in roster.rows}
    as_stored = dict(register.people)
    if status is Status.ROSTER:
        _release_corrected_ids(connection, register, known)
    matches: dict[Row, Match] = {}
    taken: dict[str, Row] = {}
    skipped = list(roster.skipped)
    # Where two rows claim one person, the one that also has their name is theirs.
    for row in sorted(
        known, key=lambda row: not any(is_named_alike(p, row.name) for p in known[row])
    ):
        found = [register.people[one.id] for one in known[row] if one.id in register.people]
        found = found or register.by_ids(row.name, row.identities)
        if not found and names[name_key(row.name)] == 1:
            namesakes = list(filter(known_by_name, register.by_name(row.name, row.identities)))
            found = namesakes if len(namesakes) == 1 else []
        found.sort(key=lambda one: one.status not in (Status.ROSTER, Status.DROPPED))
        if why := _obstacle(found, taken) or _anothers_id(row, found, register):
            skipped.append(Skipped(row.label, why, is_a_student=why != STAFF))
            continue
        for double in found[1:]:
            register.remove(double.id)
            _absorb(connection, double, found[0])
        before = as_stored.get(found[0].id) if found else None
        after = _updated(found[0] if found else None, found[1:], row, status, register)
        register.put(after)
        if found and (after != found[0] or found[1:]):
            person.store(connection, after)
        matches[row] = Match(row, before, after)
        taken[after.id] = row
    for one in register.people.values():
        if one.id in as_stored and has_lost_an_email(as_stored[one.id], one):
            accounts.forget_old_email(connection, one)
    in_order = [matches[row] for row in roster.rows if row in matches]
    person.add(connection, [match.after for match in in_order if match.before is None])
    return in_order, skipped


def has_lost_an_email(before: Person, after: Person) -> bool:
    return bool(before.email) and fold(before.email) != fold(after.email)


def _release_corrected_ids(
    connection: Connection, register: Register, known: dict[Row, list[Person]]
) -> None:
    """An id that the roster corrects is free for another row, as when two were swapped."""
    wanted = {identity.key for row in known for identity in row.identities}
    for row, found in known.items():
        if len(found) != 1 or found[0].is_staff or not is_named_alike(found[0], row.name):
            continue
        one = register.people[found[0].id]
        own = {identity.key for identity in row.identities}
        kinds = {identity.kind for identity in row.identities}
        kept = tuple(
            i for i in one.identities if i.kind not in kinds or i.key in own or i.key not in wanted
        )
        if kept != one.identities:
            register.put(replace(one, identities=kept))
            person.store(connection, register.people[one.id])


def _obstacle(found: list[Person], taken: dict[str, Row]) -> str | None:
    if any(one.is_staff and one.is_enrolled for one in found):
        return STAFF
    if twin := next((taken[one.id] for one in found if one.id in taken), None):
        return f"The row shares an id with {twin.label}."
    if len(found) > 1 and found[1].status in (Status.ROSTER, Status.DROPPED):
        return f"Its ids belong to two people: {found[0].label} and {found[1].label}."
    return None


def _anothers_id(row: Row, found: list[Person], register: Register) -> str | None:
    for identity in row.identities:
        owner = register.owner(identity)
        if owner and owner not in found and not is_a_row_number(identity):
            if owner.is_staff and owner.is_enrolled:
                return STAFF
            return f"The row shares an id with {owner.label}: {identity.text}."
    return None


def _updated(
    before: Person | None, doubles: list[Person], row: Row, status: Status, register: Register
) -> Person:
    one = before or Person(new_id(), row.name, status=status)
    given = [i for i in row.identities if register.owner(i) in (None, before)]
    kept = [*one.identities, *(identity for double in doubles for identity in double.identities)]
    # The course's roster corrects what is known. One challenge's roster only adds to it.
    ranked = [*given, *kept] if status is Status.ROSTER else [*kept, *given]
    by_kind = {identity.kind: identity for identity in reversed(ranked)}
    one = replace(one, identities=tuple(by_kind[kind] for kind in sorted(by_kind)))
    if status is not Status.ROSTER:
        return replace(one, name=one.name or row.name)
    return replace(
        one,
        name=row.name or one.name,
        role=Role.STUDENT,
        status=status,
        section=one.section if row.section is None else row.section,
        team=one.team if row.team is None else row.team,
    )


def _absorb(connection: Connection, double: Person, into: Person) -> None:
    """Two platforms' exports can know one student by different ids, until a roster has both."""
    own = connection.execute(select(memberships).filter_by(person_id=into.id)).all()
    for seat in connection.execute(select(memberships).filter_by(person_id=double.id)).all():
        if seat.group_id not in {one.group_id for one in own}:
            is_second = seat.challenge_id in {one.challenge_id for one in own}
            moved = update(memberships).filter_by(group_id=seat.group_id, position=seat.position)
            connection.execute(moved.values(person_id=into.id, disputed=seat.disputed or is_second))
    shown = select(published_members.c.challenge_id).filter_by(person_id=into.id)
    moved = update(published_members).filter_by(person_id=double.id)
    elsewhere = published_members.c.challenge_id.not_in(list(connection.scalars(shown)))
    connection.execute(moved.where(elsewhere).values(person_id=into.id))
    connection.execute(delete(people).filter_by(id=double.id))
