"""Which person an account of the campus's single sign-on is.

A verified email matches it once. From then on its subject does, which the campus never reassigns.
"""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Connection

from scoring.refusal import Refusal
from scoring.wording import quoted
from server.course.actors import Actor
from server.course.course import Course
from server.people import person, signing_in
from server.people.members import IdentityKind
from server.people.person import Identity, Person
from server.people.signing_in import SignIn


@dataclass(frozen=True)
class Account:
    issuer: str
    subject: str
    verified_email: str | None

    @property
    def identity(self) -> Identity:
        # Identities are compared without case, and subjects with it.
        return Identity(IdentityKind.SUBJECT, _digest(self.issuer) + _digest(self.subject))


def sign_in(course: Course, visitor: Actor, account: Account) -> SignIn:
    """The provider must have vouched for the account."""
    with course.write() as connection:
        who = person.find(connection, account.identity)
        if who is None or not who.is_enrolled:
            former = who
            who = _by_email(connection, account)
            if former:
                person.set_subject(connection, former, None)
            person.set_subject(connection, who, account.identity)
        return signing_in.begin(connection, visitor, who, course.now(), how="the campus account")


def _by_email(connection: Connection, account: Account) -> Person:
    email = account.verified_email
    if not email or not email.isprintable():
        raise Refusal(
            "not_allowed",
            "Your campus did not confirm an email address for this account, so it cannot be"
            " matched with the roster. Sign in another way below, or ask your instructor.",
        )
    who = person.find(connection, Identity(IdentityKind.EMAIL, email))
    # The search also takes ß for ss, and those are two mailboxes. Bytes fold only A to Z.
    if who is None or not who.is_enrolled or who.email.encode().lower() != email.encode().lower():
        raise Refusal(
            "not_allowed",
            f"Your campus knows you as {quoted(email)}, and that address is not on this course's"
            " roster. If you take the course, give your instructor that address.",
        )
    # A subject from an issuer that the site no longer uses stands in nobody's way.
    if who.handle(IdentityKind.SUBJECT).startswith(_digest(account.issuer)):
        raise Refusal(
            "not_allowed",
            f"Another campus account has signed in here as {quoted(email)} before. If yours is new,"
            " ask your instructor to reset your key, which lets it take the old one's place.",
        )
    return who


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
