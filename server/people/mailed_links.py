"""Who is mailed a sign-in link, and how often. All replicas share these limits.

Anyone may ask for anyone's link. So a request is passed over only while the mailbox holds a link
that still works, and no request ends a link.
"""

from dataclasses import dataclass, field

from sqlalchemy import Connection, delete, func, insert, select, update

from server.course.actors import secret_digest
from server.course.course import Course
from server.people import access, credentials, person
from server.people.members import IdentityKind
from server.people.person import Identity, Person
from server.store.tables import credentials as stored_credentials
from server.store.tables import mailed_links

LINK_MINUTES = 30
QUIET_MINUTES = 20  # An unused link is followed by no other for so long.
RETRY_SECONDS = 120  # This takes the place of the quiet time if the mail was not accepted.
MAX_USED_IN_AN_HOUR = 5  # Only the mailbox's owner can use links, and so reach this limit.
HOUR = 3600


@dataclass(frozen=True)
class MailedLink:
    person: Person
    site: str
    code: str = field(repr=False)


def recipient(course: Course, email: str) -> Person | None:
    """Who would be mailed now. It only reads, so that strangers' requests hold up no writer."""
    with course.read() as connection:
        return _recipient(connection, email, course.now())


def issue(course: Course, email: str) -> MailedLink | None:
    site = access.address(course)
    with course.write() as connection:
        now = course.now()
        who = _recipient(connection, email, now)
        if who is None:
            return None
        code = credentials.new_link(connection, who, now, LINK_MINUTES * 60)
        credentials.forget_expired(connection, who, now - HOUR)  # A later one would count as used.
        connection.execute(delete(mailed_links).where(mailed_links.c.at < now - HOUR))
        row = {"digest": secret_digest(code), "person_id": who.id, "at": now}
        connection.execute(insert(mailed_links), row | {"quiet_until": now + QUIET_MINUTES * 60})
    return MailedLink(who, site, code)


def allow_a_retry(course: Course, link: MailedLink) -> None:
    """The link stays valid, because a mail whose sending failed may have arrived even so."""
    failed = update(mailed_links).filter_by(digest=secret_digest(link.code))
    with course.write() as connection:
        connection.execute(failed.values(quiet_until=course.now() + RETRY_SECONDS))


def _recipient(connection: Connection, email: str, now: float) -> Person | None:
    who = person.find(connection, Identity(IdentityKind.EMAIL, email))
    if who is None or not who.is_enrolled:
        return None
    mailed = mailed_links.c
    own = select(func.count()).where(mailed.person_id == who.id, mailed.at > now - HOUR)
    is_unused = mailed.digest.in_(select(stored_credentials.c.digest).filter_by(person_id=who.id))
    if connection.scalar(own.where(is_unused, mailed.quiet_until > now)):
        return None
    used = connection.execute(own.where(~is_unused)).scalar_one()
    return who if used < MAX_USED_IN_AN_HOUR else None
