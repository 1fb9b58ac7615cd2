"""What staff did, written in the transaction that did it."""

from collections.abc import Iterable

from sqlalchemy import Connection, insert

from server.course.actors import Actor
from server.store.tables import audit, audit_subjects, new_id


def log(
    connection: Connection,
    actor: Actor,
    action: str,
    *,
    at: float,
    challenge_id: str | None = None,
    about: Iterable[str] = (),
) -> str:
    """Returns the sentence, which is also what the actor is told.

    `about` has the ids of the people whom it names.
    """
    line = {
        "id": new_id(),
        "at": at,
        "actor": actor.kind.value,
        "person_id": actor.person_id,
        "channel": actor.channel.value,
        "challenge_id": challenge_id,
        "action": action,
    }
    connection.execute(insert(audit), line)
    for person_id in about:
        connection.execute(insert(audit_subjects), {"line_id": line["id"], "person_id": person_id})
    return action
