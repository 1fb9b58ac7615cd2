"""Groups' keys: random, shown once, stored hashed."""

import secrets

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.course.actors import Actor, secret_digest
from server.groups import memberships
from server.groups.groups import COLUMNS, Group
from server.people import accounts, credentials
from server.people.person import Person
from server.store.tables import groups, keys

HOW_TO_SEND = 'with curl, add -H "Authorization: Bearer YOUR_KEY"; on the page, paste it as the key'
NO_GROUP_YET = Group(id="", created_at=0, team="")

_PERSONAL = f"{accounts.HOW_TO_SIGN_IN}: {HOW_TO_SEND}"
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
    # Whoever has the secret of the first upload could get a key with that.
    connection.execute(update(groups).filter_by(id=group.id).values(claim_digest=None))


def count(connection: Connection, group: Group) -> int:
    return connection.execute(select(func.count()).where(keys.c.group_id == group.id)).scalar_one()


def group_of(connection: Connection, challenge: Challenge, actor: Actor, now: float) -> Group:
    """The group that this actor speaks for. A student who has none yet gets `NO_GROUP_YET`."""
    if not actor.key:
        raise key_required(challenge)
    if credentials.is_personal(actor.key):
        who = student_of(connection, actor, now)
        return memberships.group_of(connection, challenge, who.id) or NO_GROUP_YET
    given = {"challenge": challenge.id, "digest": secret_digest(actor.key)}
    row = connection.execute(_OWNER, given).first()
    if row is None or challenge.rules.roster_only:
        raise wrong_key(challenge)
    return Group(*row)


def student_of(connection: Connection, actor: Actor, now: float) -> Person:
    who = accounts.whoever_asks(connection, actor, now)
    if who.is_staff:
        raise Refusal("not_allowed", "That is the key of a staff member, who is in no group.")
    return who


def key_required(challenge: Challenge) -> Refusal:
    if challenge.rules.roster_only:
        title = challenge.rules.title
        return Refusal("key_required", f"{title} is for the course's students. {_PERSONAL}.")
    return Refusal("key_required", f"This needs your group's key: {HOW_TO_SEND}.")


def wrong_key(challenge: Challenge) -> Refusal:
    if challenge.rules.roster_only:
        return Refusal("wrong_key", f"That is no student's personal key. {_PERSONAL}.")
    first = "" if challenge.rules.invite_only else " Send none with a first upload."
    return Refusal(
        "wrong_key",
        f"That is not a key of {challenge.slug}. Each challenge has its own keys, so check for a"
        f" slip or an old one.{first} If yours is lost, ask your instructor.",
    )
