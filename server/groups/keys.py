"""Groups' keys: random, shown once, stored hashed."""

import hashlib
import secrets
import time
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select

from scoring.refusal import Refusal
from server.people.members import Member, joined
from server.store.tables import challenges, groups, keys, new_id, uploads

# A group with what `submit` needs of its challenge and its latest upload.
GROUPS = (
    select(
        groups,
        challenges.c.revision,
        challenges.c.stored_bytes,
        uploads.c.digest.label("latest_digest"),
        uploads.c.at.label("latest_at"),
        uploads.c.late.label("latest_late"),
        uploads.c.estimate.label("latest_estimate"),
    )
    .join_from(groups, challenges)
    .outerjoin(uploads, uploads.c.id == groups.c.latest_id)
)
_IN_CHALLENGE = GROUPS.where(groups.c.slug == bindparam("slug"))
_BY_KEY = _IN_CHALLENGE.join(keys, keys.c.group_id == groups.c.id).where(
    keys.c.digest == bindparam("digest")
)
_BY_CODENAME = _IN_CHALLENGE.where(groups.c.folded == bindparam("folded"))
HOW_TO_SEND = 'with curl, add -H "Authorization: Bearer YOUR_KEY"; on the page, paste it as the key'


def digest(secret: str) -> str:
    # A fast hash is enough: these secrets are random, not chosen by people.
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()


def issue(connection: Connection, group_id: str) -> str:
    # Letters and digits only: one double click selects it, and no spreadsheet reads a number.
    key = f"lb{secrets.token_hex(16)}"
    connection.execute(insert(keys), {"digest": digest(key), "group_id": group_id})
    return key


def owner(connection: Connection, slug: str, key: str | None) -> Row[Any]:
    if not key:
        raise Refusal("key_required", f"This needs your group's key: {HOW_TO_SEND}.")
    group = connection.execute(_BY_KEY, {"slug": slug, "digest": digest(key)}).first()
    if group is None:
        raise Refusal(
            "wrong_key",
            f"That is not a key of {slug}. Each challenge has its own keys, so check for a slip"
            " or an old one. Send none with a first upload; if yours is lost, ask your instructor.",
        )
    return group


def named(connection: Connection, slug: str, folded: str) -> Row[Any] | None:
    return connection.execute(_BY_CODENAME, {"slug": slug, "folded": folded}).first()


def by_id(connection: Connection, group_id: str) -> Row[Any] | None:
    return connection.execute(GROUPS.where(groups.c.id == group_id)).first()


def new_group(connection: Connection, slug: str, **values: Any) -> Row[Any]:
    blank = {"members": [], "typed_members": "", "hidden": False, "spent": 0}
    row = {"id": new_id(), "slug": slug, "created_at": time.time(), **blank, **values}
    connection.execute(insert(groups), row)
    return connection.execute(GROUPS.where(groups.c.id == row["id"])).one()


def listed(group: Row[Any]) -> list[Member]:
    """A group's members from a roster or an export."""
    return [Member(**member) for member in group.members]


def with_members(group: Row[Any], more: Iterable[Member]) -> list[dict[str, str]]:
    """Its `members` column, with anyone who is new."""
    return [vars(member) for member in joined(listed(group), more)]
