"""Whose upload this is, and whether there is room for it. Nothing here writes."""

import hmac
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, select

from scoring.refusal import Refusal
from scoring.wording import fold
from server.challenges import times
from server.challenges.challenge import Challenge
from server.course.actors import Actor, secret_digest
from server.groups import groups, keys
from server.groups.groups import Group
from server.store import tables
from server.uploads import records
from server.uploads.incoming import Incoming
from server.uploads.upload import Upload

RECOVERY_SECONDS = 24 * 3600
MIN_SECRET = 16  # A shorter one may be a counter, which other clients would send too.
MAX_RECOVERED_KEYS = 20


class Sender(NamedTuple):
    """Who sent an upload, with all that taking it in needs from the database."""

    codename: str
    proven: bool  # A key or an instructor says that it is this group's.
    group: Group | None  # With none, the upload claims the codename.
    latest: Upload | None
    revision: str | None  # This is the challenge's, or None if it was deleted.
    stored_bytes: int
    # While a final board is being made, uploads from after the first time wait until the second.
    closing_at: float | None = None
    closing_until: float | None = None


class Quota(NamedTuple):
    day: str
    spent: int
    left: int
    resets_at: datetime


def _sender_query(is_sender: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    """A challenge, its group and that group's latest upload. They come in one statement."""
    challenge = tables.challenges
    in_challenge = tables.groups.c.challenge_id == challenge.c.id
    is_latest = tables.uploads.c.id == tables.groups.c.latest_id
    return (
        select(*challenge.c["revision", "stored_bytes", "closing_at", "closing_until"])
        .add_columns(*groups.COLUMNS, *records.COLUMNS)
        .select_from(challenge)
        .outerjoin(tables.groups, in_challenge & is_sender)
        .outerjoin(tables.uploads, is_latest)
        .where(challenge.c.slug == bindparam("slug"))
    )


_KEYS_GROUP = select(tables.keys.c.group_id).where(tables.keys.c.digest == bindparam("value"))
_BY_KEY = _sender_query(tables.groups.c.id == _KEYS_GROUP.scalar_subquery())
_BY_CODENAME = _sender_query(tables.groups.c.folded == bindparam("value"))
_BY_ID = _sender_query(tables.groups.c.id == bindparam("value"))
_RECENT_CLAIMS = select(func.count()).where(
    tables.groups.c.address == bindparam("address"), tables.groups.c.created_at > bindparam("since")
)


def check_open(challenge: Challenge, now: float) -> None:
    if challenge.archived:
        title = challenge.rules.title
        raise Refusal("not_open", f"{title} is archived, and takes no more uploads.")
    check_started(challenge, now)


def check_started(challenge: Challenge, now: float) -> None:
    rules = challenge.rules
    if rules.opens and challenge.upcoming(now):
        opens = times.spoken(rules.opens.astimezone(rules.zone))
        raise Refusal("not_open", f"{rules.title} opens at {opens}. Come back then.")


def identify(
    connection: Connection, actor: Actor, challenge: Challenge, incoming: Incoming
) -> Sender:
    if actor.key:
        return _identify_by_key(connection, actor.key, challenge, incoming)
    codename = incoming.given_codename()
    imported = incoming.imported
    sender = _look_up(connection, _BY_CODENAME, challenge, fold(codename))
    if sender.group is None and imported and imported.group_id:
        sender = _look_up(connection, _BY_ID, challenge, imported.group_id)
    return sender._replace(codename=sender.codename or codename, proven=imported is not None)


def check_claim(
    connection: Connection, actor: Actor, challenge: Challenge, incoming: Incoming, *, throttle: int
) -> None:
    """Refuse an upload that may not make a new group."""
    rules = challenge.rules
    if not incoming.imported:
        if rules.invite_only:
            raise Refusal(
                "key_required",
                f"{rules.title} needs a key from your instructor: {keys.HOW_TO_SEND}.",
            )
        _check_join_code(rules.join_code, incoming.join_code)
        recent = {"address": actor.address, "since": incoming.at - 60}
        if throttle and connection.execute(_RECENT_CLAIMS, recent).scalar_one() >= throttle:
            raise Refusal(
                "throttled",
                f"Your network has claimed {throttle} codenames in the last minute, which is the"
                " limit. Try again in a minute. Uploads with a key still get through.",
                retry_after=60,
            )
    groups.check_room(connection, challenge, 1)


def check_storage(challenge: Challenge, needed: int) -> None:
    if needed > challenge.rules.storage_gb * 1e9:
        raise Refusal(
            "challenge_full",
            f"The {challenge.rules.storage_gb:g} GB for this challenge's uploads are used up, so"
            " nothing was stored. Ask your instructor to raise storage_gb.",
        )


def quota(challenge: Challenge, group: Group, now: float) -> Quota:
    zone = challenge.rules.zone
    day = datetime.fromtimestamp(now, zone).date().isoformat()
    spent = 0
    # The group's day is the later one when uploads cross midnight out of order.
    if group.day and group.day >= day:
        day = group.day
        spent = group.spent
    left = max(challenge.rules.daily_limit - spent, 0)
    return Quota(day, spent, left, times.end_of_day(day, zone))


def check_quota(challenge: Challenge, allowance: Quota, now: float) -> None:
    if not allowance.left:
        raise Refusal(
            "daily_limit",
            f"Your group has used today's {challenge.rules.daily_limit} uploads, so this one was"
            f" not stored. You can upload again from {times.spoken(allowance.resets_at)}.",
            retry_after=allowance.resets_at.timestamp() - now,
        )


def claim_digest(incoming: Incoming) -> str | None:
    secret = (incoming.secret or "").strip()
    return secret_digest(secret) if len(secret) >= MIN_SECRET else None


def lost_first_reply(
    connection: Connection, challenge: Challenge, group: Group, incoming: Incoming
) -> bool:
    """Whether this comes from the client that claimed the codename, and never saw its key."""
    if group.claim_digest is None or group.claim_digest != claim_digest(incoming):
        return False
    if incoming.at - group.created_at > RECOVERY_SECONDS:
        return False
    sent = records.where(connection, challenge, records.of_group(group), ~records.IS_HELD)
    return len(sent) == 1 and keys.count(connection, group) <= MAX_RECOVERED_KEYS


def _identify_by_key(
    connection: Connection, key: str, challenge: Challenge, incoming: Incoming
) -> Sender:
    sender = _look_up(connection, _BY_KEY, challenge, secret_digest(key))
    if sender.group is None:
        raise keys.wrong_key(challenge)
    own = sender.group.codename
    try:
        given = incoming.given_codename()
    except Refusal:
        if own is None:
            raise
        return sender
    if own and fold(own) == fold(given):
        return sender
    if groups.by_codename(connection, challenge, given):
        advice = f"Your key is {own}'s" if own else "Choose another"
        raise Refusal(
            "codename_taken",
            f"{given} is another group's codename, so nothing was stored."
            f" {advice}: rename the file, or send the `codename` field.",
        )
    return sender._replace(codename=own or given)


def _look_up(
    connection: Connection, query: Select[*tuple[Any, ...]], challenge: Challenge, value: str
) -> Sender:
    row = connection.execute(query, {"slug": challenge.slug, "value": value}).first()
    if row is None:
        return Sender("", proven=True, group=None, latest=None, revision=None, stored_bytes=0)
    revision, stored_bytes, closing_at, closing_until, *columns = row
    of_group = columns[: len(groups.COLUMNS)]
    of_latest = columns[len(groups.COLUMNS) :]
    group = Group(*of_group) if of_group[0] else None
    return Sender(
        codename=(group.codename if group else None) or "",
        proven=True,
        group=group,
        latest=records.from_columns(of_latest) if of_latest[0] else None,
        revision=revision,
        stored_bytes=stored_bytes,
        closing_at=closing_at,
        closing_until=closing_until,
    )


def _check_join_code(expected: str | None, given: str | None) -> None:
    if expected and not hmac.compare_digest(secret_digest(expected), secret_digest(given or "")):
        raise Refusal(
            "join_code_required",
            f"A first upload needs the join code from your instructor, and"
            f" {'a wrong one' if given else 'none'} came. With curl, add -F join_code=CODE.",
        )
