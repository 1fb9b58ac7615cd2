"""Which of the course's people each row of a roster is, and what the row changes about them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, select, update

from scoring.wording import fold
from server.course.actors import Role
from server.people import accounts, person
from server.people.person import Person, Status
from server.people.register import Register, name_key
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
    matches: dict[str, Match] = {}
    skipped = list(roster.skipped)
    for row in roster.rows:
        found = register.by_ids(row.name, row.identities)
        if not found and names[name_key(row.name)] == 1:
            namesakes = list(filter(known_by_name, register.by_name(row.name, row.identities)))
            found = namesakes if len(namesakes) == 1 else []
        found.sort(key=lambda one: one.status not in (Status.ROSTER, Status.DROPPED))
        if why := _obstacle(found, matches):
            skipped.append(Skipped(row.label, why, is_a_student=why != STAFF))
            continue
        before = found[0] if found else None
        for double in found[1:]:
            register.remove(double.id)
            _absorb(connection, double, found[0])
        after = _updated(before, found[1:], row, status, register)
        register.put(after)
        if before and (after != before or found[1:]):
            person.store(connection, after)
        if before and before.email and fold(before.email) != fold(after.email):
            accounts.forget_old_email(connection, after)
        matches[after.id] = Match(row, before, after)
    person.add(connection, [match.after for match in matches.values() if match.before is None])
    return list(matches.values()), skipped


def _obstacle(found: list[Person], matches: dict[str, Match]) -> str | None:
    if any(one.is_staff and one.is_enrolled for one in found):
        return STAFF
    if twin := next((matches[one.id] for one in found if one.id in matches), None):
        return f"The row shares an id with {twin.row.label}, further up."
    if len(found) > 1 and found[1].status in (Status.ROSTER, Status.DROPPED):
        return f"Its ids belong to two people: {found[0].label} and {found[1].label}."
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
