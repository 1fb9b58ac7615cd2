"""A person of the course, and the identities by which a roster, an export or staff find them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from scoring.refusal import Refusal
from scoring.wording import fold, quoted
from server.course.actors import Role
from server.people.members import IdentityKind, Member
from server.store.tables import identities, memberships, new_id, people

_ADD_PERSON = insert(people)
_ADD_IDENTITY = insert(identities)


class Status(StrEnum):
    ROSTER = "roster"  # The course's roster lists them, or they are staff.
    EXPORT = "export"  # An import enrolled them, while the course had no roster.
    GUEST = "guest"  # Only one challenge's own roster names them.
    DROPPED = "dropped"


IS_ENROLLED = people.c.status.in_([Status.ROSTER.value, Status.EXPORT.value])
IS_STUDENT = people.c.role == Role.STUDENT.value
IS_ON_THE_ROSTER = IS_STUDENT & (people.c.status == Status.ROSTER.value)


@dataclass(frozen=True)
class Identity:
    """One of a person's handles. A name is none, and neither is anything that a student types."""

    kind: IdentityKind
    text: str

    @property
    def key(self) -> tuple[str, str]:
        return self.kind.value, fold(self.text)


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    role: Role = Role.STUDENT
    status: Status = Status.ROSTER
    section: str = ""
    team: str = ""  # The roster's team only seeds each challenge's groups.
    identities: tuple[Identity, ...] = ()

    def handle(self, kind: IdentityKind) -> str:
        return next((one.text for one in self.identities if one.kind is kind), "")

    @property
    def email(self) -> str:
        return self.handle(IdentityKind.EMAIL)

    @property
    def sid(self) -> str:
        return self.handle(IdentityKind.STUDENT_ID) or self.handle(IdentityKind.CANVAS_ID)

    @property
    def label(self) -> str:
        """What to call them, even if a roster had no names."""
        return self.name or self.email or self.sid or self.handle(IdentityKind.LOGIN)

    @property
    def member(self) -> Member:
        return Member(self.name, self.email, self.sid)

    @property
    def is_enrolled(self) -> bool:
        return self.status in (Status.ROSTER, Status.EXPORT)

    @property
    def is_staff(self) -> bool:
        return self.role is not Role.STUDENT


def where(connection: Connection, *only: ColumnElement[bool]) -> list[Person]:
    """In the order in which they were added."""
    handles = defaultdict(list)
    for row in connection.execute(select(identities).join(people).where(*only).order_by("kind")):
        handles[row.person_id].append(Identity(IdentityKind(row.kind), row.text))
    return [
        Person(
            id=row.id,
            name=row.name,
            role=Role(row.role),
            status=Status(row.status),
            section=row.section,
            team=row.team,
            identities=tuple(handles[row.id]),
        )
        for row in connection.execute(select(people).where(*only).order_by(people.c.id))
    ]


def by_id(connection: Connection, person_id: str) -> Person | None:
    return next(iter(where(connection, people.c.id == person_id)), None)


def find(connection: Connection, identity: Identity) -> Person | None:
    kind, folded = identity.key
    if "\x00" in folded:  # PostgreSQL refuses a NUL even in a query.
        return None
    owner = connection.scalar(select(identities.c.person_id).filter_by(kind=kind, folded=folded))
    return by_id(connection, owner) if owner else None


def called(connection: Connection, text: str) -> Person | None:
    """The person whom staff name by an email, a student id, a login, a platform's id or ours."""
    kinds = (kind for kind in IdentityKind if kind is not IdentityKind.SUBJECT)
    found = (find(connection, Identity(kind, text)) for kind in kinds)
    return next(filter(None, found), None) or (by_id(connection, text) if text.isalnum() else None)


def require(connection: Connection, text: str) -> Person:
    found = called(connection, text)
    if found is None:
        raise Refusal("not_found", f"Nobody in the course has the email or id {quoted(text)}.")
    return found


def has_a_roster(connection: Connection) -> bool:
    return connection.scalar(select(people.c.id).where(IS_ON_THE_ROSTER).limit(1)) is not None


def add(connection: Connection, new: Iterable[Person]) -> None:
    rows = []
    handles = []
    for one in new:
        rows.append({"id": one.id, **_columns(one)})
        handles += [_handle_row(one, identity) for identity in one.identities]
    if rows:
        connection.execute(_ADD_PERSON, rows)
    if handles:
        connection.execute(_ADD_IDENTITY, handles)


def store(connection: Connection, changed: Person) -> None:
    """Write all that is known of a person, also where grade sheets name them."""
    connection.execute(update(people).filter_by(id=changed.id).values(_columns(changed)))
    connection.execute(delete(identities).filter_by(person_id=changed.id))
    if changed.identities:
        connection.execute(_ADD_IDENTITY, [_handle_row(changed, one) for one in changed.identities])
    if changed.status is Status.ROSTER:
        seats = update(memberships).filter_by(person_id=changed.id)
        connection.execute(seats.values(vars(changed.member)))


def set_subject(connection: Connection, who: Person, subject: Identity | None) -> None:
    """Tie them to an account of the campus's single sign-on, or with None to none."""
    kind = IdentityKind.SUBJECT.value
    connection.execute(delete(identities).filter_by(person_id=who.id, kind=kind))
    if subject:
        connection.execute(_ADD_IDENTITY, _handle_row(who, subject))


def find_or_add(connection: Connection, member: Member, id_kind: IdentityKind | None) -> Person:
    """The person whom an export names, with no roster to go by. `id_kind` is what `sid` is."""
    owners = {identity: find(connection, identity) for identity in _identities(member, id_kind)}
    matches = (owner for identity, owner in owners.items() if _fits(member, identity, owner))
    found = next(matches, None)
    free = tuple(identity for identity, owner in owners.items() if owner is None)
    if found is None:
        found = Person(new_id(), member.name, status=Status.EXPORT, identities=free)
        add(connection, [found])
    elif free and found.status is not Status.ROSTER:
        connection.execute(_ADD_IDENTITY, [_handle_row(found, identity) for identity in free])
    return found


def forget_unlisted(connection: Connection) -> None:
    """Delete those who came with a challenge and are in none now, so that no names stay behind."""
    listed = exists().where(memberships.c.person_id == people.c.id)
    came_with_one = people.c.status.in_([Status.EXPORT.value, Status.GUEST.value])
    connection.execute(delete(people).where(came_with_one, ~listed))


def _columns(one: Person) -> dict[str, Any]:
    plain = {"name": one.name, "section": one.section, "team": one.team}
    return plain | {"role": one.role.value, "status": one.status.value}


def _handle_row(owner: Person, identity: Identity) -> dict[str, str]:
    kind, folded = identity.key
    return {"kind": kind, "folded": folded, "text": identity.text, "person_id": owner.id}


def _identities(member: Member, id_kind: IdentityKind | None) -> list[Identity]:
    found = []
    if member.email:
        found.append(Identity(IdentityKind.EMAIL, member.email))
    if member.sid and id_kind:
        found.append(Identity(id_kind, member.sid))
    return found


def _fits(member: Member, identity: Identity, owner: Person | None) -> bool:
    if owner is None:
        return False
    # A roster's id column may only number its rows, so a student id needs the name to agree.
    return identity.kind is not IdentityKind.STUDENT_ID or fold(owner.name) == fold(member.name)
