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
from server.groups import groups, keys, memberships
from server.groups.groups import Group
from server.people import accounts, credentials, person
from server.people.person import Person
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
    person: Person | None = None  # This student has no group yet, and gets one with this upload.
    fault: Refusal | None = None  # The key that it needs is missing or wrong.
    is_named_for_them: bool = False  # The file gave no codename that the group could have.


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
_PERSONS_GROUP = (
    select(tables.memberships.c.group_id)
    .where(
        tables.memberships.c.person_id
        == credentials.OWNER_ID.where(person.IS_STUDENT).scalar_subquery(),
        tables.memberships.c.challenge_id == tables.challenges.c.id,
        ~tables.memberships.c.disputed,
    )
    .correlate(tables.challenges)
)
_BY_PERSON = _sender_query(tables.groups.c.id == _PERSONS_GROUP.scalar_subquery())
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
    imported = incoming.imported
    if imported and imported.is_placed:
        sender = _look_up(connection, _BY_ID, challenge, imported.group_id or "")
        if sender.group is None and sender.revision == challenge.revision:
            raise Refusal("not_found", "Its group was merged or removed meanwhile. Try again.")
        return _with_codename(connection, challenge, sender, incoming, is_known=True)
    if actor.key and credentials.is_personal(actor.key):
        return _identify_person(connection, actor, challenge, incoming)
    if actor.key:
        return _identify_by_key(connection, actor.key, challenge, incoming)
    if challenge.rules.invite_only and not imported:
        return _without_its_key(connection, challenge, incoming, None)
    codename = incoming.given_codename()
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


def _identify_person(
    connection: Connection, actor: Actor, challenge: Challenge, incoming: Incoming
) -> Sender:
    digest = secret_digest(actor.key or "")
    sender = _look_up(connection, _BY_PERSON, challenge, digest, now=incoming.at)
    if sender.group is None:
        if credentials.owner(connection, actor.key or "", incoming.at) is None:
            return _without_its_key(connection, challenge, incoming, accounts.wrong_personal_key())
        who = keys.student_of(connection, actor, incoming.at)
        # Staff may have removed the group that the roster gave them, and a teammate made it again.
        team = memberships.team_of(connection, challenge, who, incoming.at)
        if team:
            sender = _look_up(connection, _BY_ID, challenge, team.id)
        sender = sender._replace(person=who)
    return _with_codename(connection, challenge, sender, incoming, is_known=True)


def _identify_by_key(
    connection: Connection, key: str, challenge: Challenge, incoming: Incoming
) -> Sender:
    sender = _look_up(connection, _BY_KEY, challenge, secret_digest(key))
    if sender.group is None or challenge.rules.roster_only:
        return _without_its_key(connection, challenge, incoming, keys.wrong_key(challenge))
    return _with_codename(connection, challenge, sender, incoming, is_known=False)


def _with_codename(
    connection: Connection,
    challenge: Challenge,
    sender: Sender,
    incoming: Incoming,
    *,
    is_known: bool,
) -> Sender:
    """`is_known` says that a person or staff vouch for the file, and not just a shared key."""
    own = sender.codename
    if own and is_known:
        return sender
    try:
        given = incoming.given_codename()
    except Refusal:
        if own:
            return sender
        has_people = is_known or (sender.group and memberships.people_in(connection, sender.group))
        if incoming.codename or not has_people:
            raise
        return _named_for_them(connection, challenge, sender)
    if fold(own) == fold(given) or not groups.by_codename(connection, challenge, given):
        return sender._replace(codename=own or given)
    if is_known and not incoming.codename:
        return _named_for_them(connection, challenge, sender)
    advice = f"Your key is {own}'s" if own else "Choose another"
    raise Refusal(
        "codename_taken",
        f"{given} is another group's codename, so nothing was stored."
        f" {advice}: rename the file, or send the `codename` field.",
    )


def _named_for_them(connection: Connection, challenge: Challenge, sender: Sender) -> Sender:
    codename = groups.free_codename(connection, challenge)
    return sender._replace(codename=codename, is_named_for_them=True)


def _without_its_key(
    connection: Connection, challenge: Challenge, incoming: Incoming, fault: Refusal | None
) -> Sender:
    """The file is held for the group that it names or, if it names none, may wait to be placed."""
    try:
        codename = incoming.given_codename()
    except Refusal:
        codename = ""
    sender = _look_up(connection, _BY_CODENAME, challenge, fold(codename))
    if fault is None and challenge.rules.roster_only:
        fault = keys.key_required(challenge)
    elif fault is None and sender.group is None:
        needs = f"{challenge.rules.title} needs a key from your instructor: {keys.HOW_TO_SEND}."
        fault = Refusal("key_required", needs)
    return sender._replace(proven=False, fault=fault)


def _look_up(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    challenge: Challenge,
    value: str,
    **more: float,
) -> Sender:
    row = connection.execute(query, {"slug": challenge.slug, "value": value, **more}).first()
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
