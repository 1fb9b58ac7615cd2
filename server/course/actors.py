"""Who is asking. Every rule takes an actor, and decides for itself what that actor may do."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

from scoring.refusal import Refusal


class Kind(StrEnum):
    NOBODY = "nobody"
    GROUP = "group"
    PERSON = "person"
    ADMIN = "admin"  # This is the admin token, or a command, which could read that token.
    SITE = "site"  # The site acts by itself when it publishes at a deadline.


class Role(StrEnum):
    STUDENT = "student"
    TA = "ta"
    INSTRUCTOR = "instructor"


class Channel(StrEnum):
    COMMAND = "command"
    CONSOLE = "console"
    API = "API"
    PAGE = "page"


@dataclass(frozen=True)
class Actor:
    kind: Kind
    channel: Channel
    address: str | None = None
    # A rule looks the key up in its own transaction, so that a reset key stops working at once.
    key: str | None = field(default=None, repr=False)
    person_id: str | None = None
    role: Role | None = None

    @property
    def is_instructor(self) -> bool:
        return self.kind in (Kind.ADMIN, Kind.SITE) or self.role is Role.INSTRUCTOR

    def require_staff(self) -> None:
        if not self.is_instructor and self.role is not Role.TA:
            raise Refusal("sign_in_required", "Sign in as the instructor or a TA to see this.")

    def require_instructor(self) -> None:
        self.require_staff()
        if not self.is_instructor:
            raise Refusal("not_allowed", "This is for instructors, and you are a TA.")


COMMAND = Actor(Kind.ADMIN, Channel.COMMAND)
SITE = Actor(Kind.SITE, Channel.COMMAND)


def visitor(key: str | None, address: str | None = None, channel: Channel = Channel.API) -> Actor:
    """Whoever shows this key of a group, or nobody in particular."""
    return Actor(Kind.GROUP if key else Kind.NOBODY, channel, address, key or None)


def secret_digest(secret: str) -> str:
    """What is stored of a key or a sign-in. These are random, so a fast hash is enough."""
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()
