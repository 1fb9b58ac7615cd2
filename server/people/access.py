"""The instructor's token, sign-in links and sign-ins. All replicas share them."""

import hmac
import secrets
import time

from sqlalchemy import Connection, delete, insert, select

from scoring.refusal import Refusal
from server.course import audit
from server.course.course import Course
from server.groups.keys import digest
from server.store.tables import audit as audit_lines
from server.store.tables import sign_ins, site

LINK_SECONDS = 24 * 3600
SIGN_IN_SECONDS = 14 * 24 * 3600


def admin_token(course: Course) -> str:
    if course.settings.admin_token:
        return course.settings.admin_token.get_secret_value()
    with course.read() as connection:
        token = _get(connection, "admin_token")
    if token:
        return token
    with course.write() as connection:
        return _get(connection, "admin_token") or _new_token(connection)


def rotate_token(course: Course) -> str:
    """Also ends every sign-in and link."""
    if course.settings.admin_token:
        raise Refusal(
            "bad_request",
            "LABBOARD_ADMIN_TOKEN sets the token. Change it there and restart the server.",
        )
    with course.write() as connection:
        connection.execute(delete(sign_ins))
        audit.log(connection, None, "Rotated the admin token.")
        return _new_token(connection)


def is_token(course: Course, given: str) -> bool:
    return hmac.compare_digest(digest(given), digest(admin_token(course)))


def remember_address(course: Course, address: str) -> None:
    """So that commands can print links to the server."""
    with course.write() as connection:
        _put(connection, "address", address)


def address(course: Course) -> str:
    with course.read() as connection:
        return course.settings.base_url or _get(connection, "address") or "http://127.0.0.1:8000"


def login_link(course: Course) -> str:
    code = secrets.token_hex(16)
    with course.write() as connection:
        _allow(connection, digest(f"link {code}"), LINK_SECONDS)
    return f"{address(course)}/admin/login?code={code}"


def sign_in(course: Course, code: str) -> str:
    """Trade a link's code, which works once, or the admin token for a cookie's value."""
    cookie, by_token = secrets.token_hex(16), is_token(course, code)
    stored = _cookie_digest(course, cookie)
    link = delete(sign_ins).where(
        sign_ins.c.digest == digest(f"link {code}"), sign_ins.c.expires > time.time()
    )
    with course.write() as connection:
        if not by_token and not connection.execute(link).rowcount:
            raise Refusal(
                "wrong_key",
                "That is neither the admin token nor a fresh sign-in link: a link works once,"
                " for a day. `labboard login-link` makes a new one.",
            )
        _allow(connection, stored, SIGN_IN_SECONDS)
        audit.log(connection, None, "Signed in.")
    return cookie


def is_signed_in(course: Course, cookie: str) -> bool:
    query = select(sign_ins.c.expires).filter_by(digest=_cookie_digest(course, cookie))
    with course.read() as connection:
        return bool((connection.scalar(query) or 0) > time.time())


def sign_out(course: Course, cookie: str) -> None:
    stored = _cookie_digest(course, cookie)
    with course.write() as connection:
        connection.execute(delete(sign_ins).filter_by(digest=stored))


def has_history(course: Course) -> bool:
    """Whether it was ever served, or an instructor ever did anything in it."""
    with course.read() as connection:
        return bool(_get(connection, "address") or connection.scalar(select(audit_lines).limit(1)))


def _cookie_digest(course: Course, cookie: str) -> str:
    # Bound to the token, so that a new token signs everyone out.
    return digest(f"cookie {cookie} {admin_token(course)}")


def _allow(connection: Connection, stored: str, seconds: float) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.expires < time.time()))
    connection.execute(insert(sign_ins), {"digest": stored, "expires": time.time() + seconds})


def _new_token(connection: Connection) -> str:
    token = f"lbadmin{secrets.token_hex(24)}"
    _put(connection, "admin_token", token)
    return token


def _get(connection: Connection, name: str) -> str | None:
    value: str | None = connection.scalar(select(site.c.value).filter_by(name=name))
    return value


def _put(connection: Connection, name: str, value: str) -> None:
    connection.execute(delete(site).filter_by(name=name))
    connection.execute(insert(site), {"name": name, "value": value})
