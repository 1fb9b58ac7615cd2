"""What instructors did, written in the transaction that did it."""

import time
from contextvars import ContextVar

from sqlalchemy import Connection, insert

from server.store.tables import audit, new_id

door: ContextVar[str] = ContextVar("door", default="command")


def log(connection: Connection, slug: str | None, action: str) -> str:
    """Returns the sentence, which is also what the instructor is told."""
    line = {"id": new_id(), "at": time.time(), "door": door.get(), "slug": slug, "action": action}
    connection.execute(insert(audit), line)
    return action
