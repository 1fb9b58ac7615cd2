"""The people of the course, and the identities by which a roster or an export finds them."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, exists, insert, select

from scoring.wording import fold
from server.course.actors import Role
from server.people.members import IdentityKind, Member
from server.store.tables import identities, memberships, new_id, people

_BY_IDENTITY = (
    select(people)
    .join(identities)
    .where(identities.c.kind == bindparam("kind"), identities.c.folded == bindparam("folded"))
)
_ADD_PERSON = insert(people)
_ADD_IDENTITY = insert(identities)


@dataclass(frozen=True)
class Identity:
    """One of a person's handles. A name is none, and neither is anything that a student types."""

    kind: IdentityKind
    text: str


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    role: Role = Role.STUDENT
    section: str = ""
    enrolled: bool = True


def find(connection: Connection, identity: Identity) -> Person | None:
    row = connection.execute(_BY_IDENTITY, _key(identity)).first()
    return Person(row.id, row.name, Role(row.role), row.section, row.enrolled) if row else None


def find_or_add(connection: Connection, member: Member, id_kind: IdentityKind | None) -> Person:
    """The person whom a roster or an export names. `id_kind` says what its `sid` is."""
    owners = {identity: find(connection, identity) for identity in _identities(member, id_kind)}
    matches = (owner for identity, owner in owners.items() if _fits(member, identity, owner))
    person = next(matches, None)
    if person is None:
        person = Person(new_id(), member.name)
        connection.execute(_ADD_PERSON, vars(person) | {"role": person.role.value})
    for identity, owner in owners.items():
        if owner is None:
            connection.execute(_ADD_IDENTITY, _key(identity) | {"person_id": person.id})
    return person


def forget_unlisted(connection: Connection) -> None:
    """Delete the students who are in no group, so that deleted data leaves no names behind."""
    listed = exists().where(memberships.c.person_id == people.c.id)
    connection.execute(delete(people).where(people.c.role == Role.STUDENT.value, ~listed))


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


def _key(identity: Identity) -> dict[str, str]:
    return {"kind": identity.kind.value, "folded": fold(identity.text)}
