"""Groups' keys: random, shown once, stored hashed."""

import secrets

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.course.actors import Actor, secret_digest
from server.groups.groups import COLUMNS, Group
from server.store.tables import groups, keys

HOW_TO_SEND = 'with curl, add -H "Authorization: Bearer YOUR_KEY"; on the page, paste it as the key'

_OWNER = (
    select(*COLUMNS)
    .join(keys)
    .where(keys.c.digest == bindparam("digest"), groups.c.challenge_id == bindparam("challenge"))
)
_INSERT = insert(keys)


def issue(connection: Connection, group: Group) -> str:
    # A key is only letters and digits, so a double click selects it and no spreadsheet alters it.
    key = f"lb{secrets.token_hex(16)}"
    connection.execute(_INSERT, {"digest": secret_digest(key), "group_id": group.id})
    return key


def revoke_all(connection: Connection, group: Group) -> None:
    connection.execute(delete(keys).filter_by(group_id=group.id))


def count(connection: Connection, group: Group) -> int:
    return connection.execute(select(func.count()).where(keys.c.group_id == group.id)).scalar_one()


def group_of(connection: Connection, challenge: Challenge, actor: Actor) -> Group:
    """The group that this actor speaks for."""
    if not actor.key:
        raise Refusal("key_required", f"This needs your group's key: {HOW_TO_SEND}.")
    given = {"challenge": challenge.id, "digest": secret_digest(actor.key)}
    row = connection.execute(_OWNER, given).first()
    if row is None:
        raise wrong_key(challenge)
    return Group(*row)


def wrong_key(challenge: Challenge) -> Refusal:
    return Refusal(
        "wrong_key",
        f"That is not a key of {challenge.slug}. Each challenge has its own keys, so check for a"
        " slip or an old one. Send none with a first upload; if yours is lost, ask your"
        " instructor.",
    )
