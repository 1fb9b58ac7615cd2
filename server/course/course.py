"""An open course: its database, its clock, and the challenges that this process has loaded."""

import logging
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection, bindparam, exc, select

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge, load
from server.course import audit
from server.course.actors import Actor
from server.settings import Settings
from server.store import schema, servers, site
from server.store.database import Database, parse_url
from server.store.tables import challenges
from server.store.writer import Writer

Clock = Callable[[], float]  # It gives the seconds since the epoch.
TRIAL_BYTES = 1_000_000  # A smaller write may fit where an upload does not.

_ALL = select(*challenges.c["id", "slug", "revision", "board_stamp"]).order_by(challenges.c.slug)
_BY_SLUG = _ALL.where(challenges.c.slug == bindparam("slug"))


class Broken(Refusal):
    """A challenge cannot be loaded. The cause may quote its labels, so only the log has it."""

    def __init__(self, challenge_id: str, slug: str) -> None:
        super().__init__(
            "internal",
            f"{slug} cannot be loaded, and the log says why. Its uploads are safe. The instructor"
            " can repair it by adding its folder again, with --rescore.",
        )
        self.challenge_id = challenge_id


@dataclass
class Catalog:
    challenges: list[Challenge] = field(default_factory=list)
    # A challenge's stamp changes whenever a public view of it may. These are by slug.
    stamps: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)  # These are the others' ids.


@dataclass(frozen=True)
class Change:
    """Someone's transaction on one challenge."""

    connection: Connection
    challenge: Challenge
    actor: Actor
    now: float

    def log(self, action: str, about: Iterable[str] = ()) -> str:
        return audit.log(
            self.connection,
            self.actor,
            action,
            at=self.now,
            challenge_id=self.challenge.id,
            about=about,
        )


class Course:
    def __init__(
        self,
        settings: Settings,
        *,
        create: bool = False,
        clock: Clock = time.time,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.settings = settings
        self.now = clock
        self.sleep = sleep
        self.database = database_for(settings)
        schema.prepare(self.database, create=create)
        self.read = self.database.read
        self.write = self.database.write
        self.writer = Writer(self.database, harmless=Refusal)
        self._server: servers.Server | None = None
        self._loaded: dict[str, Challenge] = {}
        self._broken_revisions: set[str] = set()

    def serve(self, catch_up: Callable[[], bool]) -> servers.Server:
        """From now on this process takes uploads, so publications wait for it."""
        self._server = servers.Server(self.database, self.now, catch_up)
        return self._server

    def wait_for_uploads(self, at: float) -> None:
        """Return once every server has stored the uploads that had arrived by then."""

        def pause(seconds: float) -> None:
            if self._server:
                self._server.wake()
            self.sleep(seconds)

        servers.wait_for_uploads(self.database, at, pause)

    def close(self) -> None:
        self.writer.close()
        if self._server:
            self._server.close()
        self.database.close()

    @contextmanager
    def change(self, actor: Actor, slug: str) -> Iterator[Change]:
        actor.require_instructor()
        with self.chore(actor, slug) as change:
            yield change

    @contextmanager
    def chore(self, actor: Actor, slug: str) -> Iterator[Change]:
        """A change that a TA may make too, until the final has shown private scores."""
        actor.require_staff()
        self.current(slug)  # Reading its labels can take long, so that holds up no writer.
        with self.write() as connection:
            challenge = self.challenge(connection, slug)
            if not actor.is_instructor and challenge.closed_at is not None:
                raise Refusal("not_allowed", f"The final of {slug} is out, so ask an instructor.")
            yield Change(connection, challenge, actor, self.now())

    def changes_to_all(self, connection: Connection, actor: Actor) -> list[Change]:
        """For a transaction on the whole course. A challenge that cannot be loaded is left out."""
        changes = []
        for row in connection.execute(_ALL).all():
            with suppress(Broken):
                challenge = self._load(connection, row.id, row.slug, row.revision)
                changes.append(Change(connection, challenge, actor, self.now()))
        return changes

    def find(self, connection: Connection, slug: str) -> Challenge | None:
        if not slug.isprintable():  # PostgreSQL refuses a NUL even in a query.
            return None
        row = connection.execute(_BY_SLUG, {"slug": slug}).first()
        return self._load(connection, row.id, slug, row.revision) if row else None

    def challenge(self, connection: Connection, slug: str) -> Challenge:
        found = self.find(connection, slug)
        if found is None:
            raise no_challenge(slug, list(connection.scalars(select(challenges.c.slug))))
        return found

    def current(self, slug: str) -> Challenge:
        with self.read() as connection:
            return self.challenge(connection, slug)

    def catalog(self) -> Catalog:
        catalog = Catalog()
        with self.read() as connection:
            for row in connection.execute(_ALL).all():
                try:
                    challenge = self._load(connection, row.id, row.slug, row.revision)
                except Broken:
                    catalog.broken[row.slug] = row.id
                else:
                    catalog.challenges.append(challenge)
                    catalog.stamps[row.slug] = row.revision + row.board_stamp
        self._loaded = {challenge.id: challenge for challenge in catalog.challenges}
        return catalog

    def try_writing(self) -> None:
        """Raises `Unavailable` while uploads cannot be stored. A full disk can still be read."""
        with self.write() as connection:
            # The text is random, because PostgreSQL would compress a plain one to nothing.
            site.put(connection, "trial", secrets.token_hex(TRIAL_BYTES // 2))
            site.remove(connection, "trial")
        self.writer.has_failed = False

    def _load(
        self, connection: Connection, challenge_id: str, slug: str, revision: str
    ) -> Challenge:
        loaded = self._loaded.get(challenge_id)
        if loaded and loaded.revision == revision:
            return loaded
        if revision in self._broken_revisions:
            raise Broken(challenge_id, slug)
        try:
            loaded = load(connection, challenge_id, before=loaded)
        except exc.DBAPIError:
            raise  # The database is at fault, and not this challenge.
        except Exception as error:
            logging.getLogger("labboard").error("%s cannot be loaded: %r", slug, error)
            if not isinstance(error, MemoryError | OSError):  # Those may pass.
                self._broken_revisions.add(revision)
            raise Broken(challenge_id, slug) from None
        self._loaded[challenge_id] = loaded
        return loaded


def database_for(settings: Settings) -> Database:
    default = f"sqlite:///{settings.data_dir.resolve() / 'labboard.sqlite'}"
    url = settings.database_url
    return Database(parse_url(url.get_secret_value() if url else default))


def no_challenge(slug: str, slugs: list[str]) -> Refusal:
    known = f"These exist: {', '.join(sorted(slugs))}." if slugs else "There are none yet."
    return Refusal("not_found", f"There is no challenge {slug[:80]!r}. {known}")
