"""An open course: its database, and the challenges that this process has loaded from it."""

from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from scoring.refusal import Refusal
from server.challenges import challenge
from server.challenges.challenge import Challenge
from server.settings import Settings
from server.store import schema
from server.store.database import Database, parse_url
from server.store.tables import challenges, new_id, publications
from server.store.writer import Writer

SET_CHALLENGE = update(challenges).where(challenges.c.slug == bindparam("row"))


def database_for(settings: Settings) -> Database:
    default = f"sqlite:///{settings.data_dir.resolve() / 'labboard.sqlite'}"
    url = settings.database_url
    return Database(parse_url(url.get_secret_value() if url else default))


class Course:
    def __init__(self, settings: Settings, create: bool = False) -> None:
        self.settings = settings
        self.database = database_for(settings)
        schema.prepare(self.database, create)
        self.read, self.write = self.database.read, self.database.write
        self.writer = Writer(self.database, harmless=Refusal)
        self._loaded: dict[str, Challenge] = {}

    def close(self) -> None:
        self.writer.close()
        self.database.close()

    def find(self, connection: Connection, slug: str) -> Challenge | None:
        if not slug.isprintable():
            return None
        row = connection.execute(select(challenges).filter_by(slug=slug)).first()
        return self._load(connection, row) if row else None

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
            rows = connection.execute(select(challenges).order_by("slug")).all()
            listed = [(self._load(connection, row), row.revision + row.standings) for row in rows]
        self._loaded = {found.slug: found for found, _ in listed}
        return listed

    def _load(self, connection: Connection, row: Row[Any]) -> Challenge:
        loaded = self._loaded.get(row.slug)
        if loaded is None or loaded.revision != row.revision:
            loaded = self._loaded[row.slug] = challenge.load(connection, row)
        return loaded


def no_challenge(slug: str, slugs: list[str]) -> Refusal:
    known = f"These exist: {', '.join(sorted(slugs))}." if slugs else "There are none yet."
    return Refusal("not_found", f"There is no challenge {slug[:80]!r}. {known}")


def revise(connection: Connection, slug: str, **values: Any) -> None:
    """Change a challenge's row, and make every process load it again."""
    connection.execute(SET_CHALLENGE, {"row": slug, "revision": new_id(), **values})


def reopen(connection: Connection, slug: str) -> None:
    """Uploads count again, and what was published becomes ordinary rounds."""
    connection.execute(update(publications).filter_by(slug=slug).values(final=False))
    revise(connection, slug, closed_at=None)


def touch_board(connection: Connection, slug: str) -> None:
    connection.execute(SET_CHALLENGE, {"row": slug, "standings": new_id()})
