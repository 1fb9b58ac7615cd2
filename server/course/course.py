"""An open course: its database, its clock, and the challenges that this process has loaded."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge, load
from server.course import audit
from server.course.actors import Actor
from server.settings import Settings
from server.store import schema, site
from server.store.database import Database, parse_url
from server.store.tables import challenges
from server.store.writer import Writer

Clock = Callable[[], float]  # It gives the seconds since the epoch.
TRIAL_BYTES = 1_000_000  # A smaller write may fit where an upload does not.

_ALL = select(*challenges.c["id", "revision", "board_stamp"]).order_by(challenges.c.slug)
_BY_SLUG = _ALL.where(challenges.c.slug == bindparam("slug"))


@dataclass(frozen=True)
class Change:
    """An instructor's transaction on one challenge."""

    connection: Connection
    challenge: Challenge
    actor: Actor
    now: float

    def log(self, action: str) -> str:
        return audit.log(
            self.connection, self.actor, action, at=self.now, challenge_id=self.challenge.id
        )


class Course:
    def __init__(
        self, settings: Settings, *, create: bool = False, clock: Clock = time.time
    ) -> None:
        self.settings = settings
        self.now = clock
        self.database = database_for(settings)
        schema.prepare(self.database, create=create)
        self.read = self.database.read
        self.write = self.database.write
        self.writer = Writer(self.database, harmless=Refusal)
        self._loaded: dict[str, Challenge] = {}

    def close(self) -> None:
        self.writer.close()
        self.database.close()

    @contextmanager
    def change(self, actor: Actor, slug: str) -> Iterator[Change]:
        actor.require_instructor()
        with self.write() as connection:
            yield Change(connection, self.challenge(connection, slug), actor, self.now())

    def find(self, connection: Connection, slug: str) -> Challenge | None:
        if not slug.isprintable():  # PostgreSQL refuses a NUL even in a query.
            return None
        row = connection.execute(_BY_SLUG, {"slug": slug}).first()
        return self._load(connection, row.id, row.revision) if row else None

    def challenge(self, connection: Connection, slug: str) -> Challenge:
        found = self.find(connection, slug)
        if found is None:
            raise no_challenge(slug, list(connection.scalars(select(challenges.c.slug))))
        return found

    def current(self, slug: str) -> Challenge:
        with self.read() as connection:
            return self.challenge(connection, slug)

    def catalog(self) -> list[tuple[Challenge, str]]:
        """Every challenge, with a stamp that changes whenever a public view of it may."""
        with self.read() as connection:
            listed = [
                (self._load(connection, row.id, row.revision), row.revision + row.board_stamp)
                for row in connection.execute(_ALL).all()
            ]
        self._loaded = {challenge.id: challenge for challenge, _ in listed}
        return listed

    def try_writing(self) -> None:
        """Raises `Unavailable` while uploads cannot be stored. A full disk can still be read."""
        with self.write() as connection:
            # The text is random, because PostgreSQL would compress a plain one to nothing.
            site.put(connection, "trial", secrets.token_hex(TRIAL_BYTES // 2))
            site.remove(connection, "trial")
        self.writer.has_failed = False

    def _load(self, connection: Connection, challenge_id: str, revision: str) -> Challenge:
        loaded = self._loaded.get(challenge_id)
        if loaded is None or loaded.revision != revision:
            loaded = load(connection, challenge_id)
            self._loaded[challenge_id] = loaded
        return loaded


def database_for(settings: Settings) -> Database:
    default = f"sqlite:///{settings.data_dir.resolve() / 'labboard.sqlite'}"
    url = settings.database_url
    return Database(parse_url(url.get_secret_value() if url else default))


def no_challenge(slug: str, slugs: list[str]) -> Refusal:
    known = f"These exist: {', '.join(sorted(slugs))}." if slugs else "There are none yet."
    return Refusal("not_found", f"There is no challenge {slug[:80]!r}. {known}")
