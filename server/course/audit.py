"""What staff did, written in the transaction that did it."""

from sqlalchemy import Connection, insert

from server.course.actors import Actor
from server.store.tables import audit, new_id


def log(
    connection: Connection, actor: Actor, action: str, *, at: float, challenge_id: str | None = None
) -> str:
    """Returns the sentence, which is also what the actor is told."""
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
    return action
