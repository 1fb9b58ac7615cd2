"""The admin token, sign-in links and sign-ins. All replicas share them."""

import hmac
import secrets
from dataclasses import replace

from sqlalchemy import Connection, delete, insert, select

from scoring.refusal import Refusal
from server.course import audit
from server.course.actors import Actor, Kind, secret_digest
from server.course.course import Course
from server.people import credentials
from server.people.person import Person
from server.store import site, tables
from server.store.tables import sign_ins

LINK_SECONDS = 24 * 3600
SIGN_IN_SECONDS = 14 * 24 * 3600


def by_token(course: Course, visitor: Actor, token: str) -> Actor:
    """Who has this admin token or personal key, and otherwise the visitor as before."""
    if hmac.compare_digest(secret_digest(token), secret_digest(_token(course))):
        return _as_admin(visitor)
    return _as_person(course, visitor, token)


def by_cookie(course: Course, visitor: Actor, cookie: str) -> Actor:
    """Who is signed in with this cookie, and otherwise the visitor as before."""
    if credentials.is_personal(cookie):
        return _as_person(course, visitor, cookie)
    query = select(sign_ins.c.expires).filter_by(digest=_cookie_digest(course, cookie))
    with course.read() as connection:
        expires = connection.scalar(query)
    return _as_admin(visitor) if expires and expires > course.now() else visitor


def admin_token(course: Course, actor: Actor) -> str:
    actor.require_instructor()
    return _token(course)


def rotate_token(course: Course, actor: Actor) -> str:
    """This also ends staff's sign-ins and links, which the old token could have made."""
    actor.require_instructor()
    if course.settings.admin_token:
        raise Refusal(
            "bad_request",
            "LABBOARD_ADMIN_TOKEN sets the token. Change it there and restart the server.",
        )
    with course.write() as connection:
        connection.execute(delete(sign_ins))
        credentials.sign_out_staff(connection)
        audit.log(connection, actor, "Rotated the admin token.", at=course.now())
        return _new_token(connection)


def login_link(course: Course, actor: Actor) -> str:
    actor.require_instructor()
    code = secrets.token_hex(16)
    with course.write() as connection:
        _allow(connection, _link_digest(code), now=course.now(), seconds=LINK_SECONDS)
    return f"{address(course)}/admin/login?code={code}"


def sign_in(course: Course, visitor: Actor, code: str) -> str:
    """Trade a link's code, which works once, or the admin token for a cookie's value."""
    cookie = secrets.token_hex(16)
    stored = _cookie_digest(course, cookie)
    has_token = by_token(course, visitor, code).kind is Kind.ADMIN
    with course.write() as connection:
        now = course.now()
        link = (sign_ins.c.digest == _link_digest(code)) & (sign_ins.c.expires > now)
        if not has_token and not connection.execute(delete(sign_ins).where(link)).rowcount:
            raise Refusal(
                "wrong_key",
                "That is neither the admin token nor a fresh sign-in link: a link works once,"
                " for a day. `labboard login-link` makes a new one.",
            )
        _allow(connection, stored, now=now, seconds=SIGN_IN_SECONDS)
        audit.log(connection, _as_admin(visitor), "Signed in.", at=now)
    return cookie


def sign_out(course: Course, cookie: str) -> None:
    stored = _cookie_digest(course, cookie)
    with course.write() as connection:
        connection.execute(delete(sign_ins).filter_by(digest=stored))


def remember_address(course: Course, actor: Actor, address: str) -> None:
    """Commands print links to the server, so they need to know where it is."""
    actor.require_instructor()
    with course.write() as connection:
        site.put(connection, "address", address)


def address(course: Course) -> str:
    with course.read() as connection:
        remembered = site.get(connection, "address")
    return course.settings.base_url or remembered or "http://127.0.0.1:8000"


def has_history(course: Course) -> bool:
    """Whether it was ever served, or an instructor ever did anything in it."""
    with course.read() as connection:
        any_action = connection.scalar(select(tables.audit.c.id).limit(1))
        return bool(any_action or site.get(connection, "address"))


def as_actor(who: Person, visitor: Actor) -> Actor:
    return replace(visitor, kind=Kind.PERSON, key=None, person_id=who.id, role=who.role)


def _as_person(course: Course, visitor: Actor, secret: str) -> Actor:
    with course.read() as connection:
        who = credentials.owner(connection, secret, course.now())
    return as_actor(who, visitor) if who else visitor


def _as_admin(visitor: Actor) -> Actor:
    return replace(visitor, kind=Kind.ADMIN, key=None)


def _token(course: Course) -> str:
    if course.settings.admin_token:
        return course.settings.admin_token.get_secret_value()
    with course.read() as connection:
        token = site.get(connection, "admin_token")
    if token:
        return token
    with course.write() as connection:
        return site.get(connection, "admin_token") or _new_token(connection)


def _new_token(connection: Connection) -> str:
    token = f"lbadmin{secrets.token_hex(24)}"
    site.put(connection, "admin_token", token)
    return token


def _link_digest(code: str) -> str:
    return secret_digest(f"link {code}")


def _cookie_digest(course: Course, cookie: str) -> str:
    # A cookie is bound to the token, so that a new token signs everyone out.
    return secret_digest(f"cookie {cookie} {_token(course)}")


def _allow(connection: Connection, digest: str, *, now: float, seconds: float) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.expires < now))
    connection.execute(insert(sign_ins), {"digest": digest, "expires": now + seconds})
