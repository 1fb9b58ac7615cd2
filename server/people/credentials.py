"""A person's secrets: a key for programs, links that work once, and a browser's sign-ins.

Each is random, and stored hashed. A dropped person's stop working, and work again if they return.
"""

import secrets
from enum import StrEnum

from sqlalchemy import Connection, bindparam, delete, insert, or_, select

from server.course.actors import secret_digest
from server.people import person
from server.people.person import Person
from server.store.tables import credentials, people

DAY = 24 * 3600
LINK_SECONDS = 14 * DAY  # A mail merge may be sent days after its links were made.
STUDENT_SIGN_IN_SECONDS = 180 * DAY
STAFF_SIGN_IN_SECONDS = 14 * DAY
MAX_SIGN_INS = 20  # So many browsers of one person stay signed in.


class Kind(StrEnum):
    """Each is also how its secrets begin. No group's key does, since hex has none of m, i and s."""

    KEY = "lbme"
    LINK = "lbgo"
    SIGN_IN = "lbin"
    STAFF_SIGN_IN = "lbst"  # On students' pages, staff are strangers.


_STANDING_FOR_A_PERSON = (Kind.KEY.value, Kind.SIGN_IN.value, Kind.STAFF_SIGN_IN.value)
# It takes `value`, the secret's digest, and `now`.
OWNER_ID = (
    select(credentials.c.person_id)
    .join(people)
    .where(credentials.c.digest == bindparam("value"), person.IS_ENROLLED)
    .where(or_(credentials.c.expires.is_(None), credentials.c.expires > bindparam("now")))
)


def is_personal(secret: str) -> bool:
    """Whether it stands for a person, and not for a group. A link only gets a sign-in."""
    return secret.strip().startswith(_STANDING_FOR_A_PERSON)


def is_key(secret: str) -> bool:
    return secret.strip().startswith(Kind.KEY)


def owner(connection: Connection, secret: str, now: float) -> Person | None:
    """The enrolled person whose key or sign-in this is."""
    return _owner(connection, secret, now) if is_personal(secret) else None


def owner_of_link(connection: Connection, code: str, now: float) -> Person | None:
    """Looking does not use the link up."""
    return _owner(connection, code, now) if code.strip().startswith(Kind.LINK) else None


def new_key(connection: Connection, who: Person) -> str:
    """It takes the place of their old one."""
    connection.execute(delete(credentials).filter_by(person_id=who.id, kind=Kind.KEY.value))
    return _issue(connection, who, Kind.KEY, expires=None)


def new_link(connection: Connection, who: Person, now: float, seconds: float = LINK_SECONDS) -> str:
    """The code for a link. `link_to` makes the address."""
    return _issue(connection, who, Kind.LINK, expires=now + seconds)


def link_to(site: str, code: str) -> str:
    return f"{site}/login?code={code}"


def sign_in(connection: Connection, who: Person, now: float, *, by_key: bool = False) -> str:
    """The value for a browser's cookie."""
    kind = Kind.STAFF_SIGN_IN if who.is_staff else Kind.SIGN_IN
    own = select(credentials.c.digest).filter_by(person_id=who.id, kind=kind.value)
    oldest = own.order_by(credentials.c.expires.desc()).offset(MAX_SIGN_INS - 1)
    outdated = or_(credentials.c.expires < now, credentials.c.digest.in_(oldest))
    connection.execute(delete(credentials).filter_by(person_id=who.id).where(outdated))
    return _issue(connection, who, kind, expires=now + lifetime(kind), by_key=by_key)


def lifetime(secret: str) -> int:
    """How many seconds a sign-in lasts."""
    is_staffs = secret.startswith(Kind.STAFF_SIGN_IN)
    return STAFF_SIGN_IN_SECONDS if is_staffs else STUDENT_SIGN_IN_SECONDS


def end(connection: Connection, secret: str) -> None:
    connection.execute(delete(credentials).filter_by(digest=secret_digest(secret)))


def end_sign_in(connection: Connection, secret: str) -> None:
    """A key that was put in a browser's cookie outlives signing out."""
    if secret.strip().startswith((Kind.SIGN_IN, Kind.STAFF_SIGN_IN)):
        end(connection, secret)


def end_sign_ins_by_key(connection: Connection, who: Person, *, but: str) -> None:
    others = delete(credentials).where(credentials.c.digest != secret_digest(but))
    connection.execute(others.filter_by(person_id=who.id, by_key=True))


def forget_expired(connection: Connection, who: Person, before: float) -> None:
    own = delete(credentials).filter_by(person_id=who.id)
    connection.execute(own.where(credentials.c.expires < before))


def end_all(connection: Connection, who: Person) -> None:
    connection.execute(delete(credentials).filter_by(person_id=who.id))


def sign_out_staff(connection: Connection) -> None:
    staff = select(people.c.id).where(~person.IS_STUDENT)
    ways_in = delete(credentials).where(credentials.c.kind != Kind.KEY.value)
    connection.execute(ways_in.where(credentials.c.person_id.in_(staff)))


def holders(connection: Connection, *kinds: Kind) -> set[str]:
    """The ids of those who have a secret of one of these kinds."""
    wanted = credentials.c.kind.in_([kind.value for kind in kinds])
    return set(connection.scalars(select(credentials.c.person_id).where(wanted)))


def _owner(connection: Connection, secret: str, now: float) -> Person | None:
    owner_id = connection.scalar(OWNER_ID, {"value": secret_digest(secret), "now": now})
    return person.by_id(connection, owner_id) if owner_id else None


_INSERT = insert(credentials)


def _issue(
    connection: Connection, who: Person, kind: Kind, *, expires: float | None, by_key: bool = False
) -> str:
    secret = f"{kind}{secrets.token_hex(16)}"
    row = {"digest": secret_digest(secret), "person_id": who.id, "kind": kind.value}
    connection.execute(_INSERT, row | {"expires": expires, "by_key": by_key})
    return secret
