"""Whose upload this is, and whether there is room for it. Nothing here writes."""

import hmac
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, func, select

from scoring.refusal import Refusal
from scoring.wording import fold
from server.challenges import times as clock
from server.challenges.challenge import Challenge
from server.groups import codenames, keys
from server.store.tables import groups, uploads
from server.store.tables import keys as keys_table
from server.uploads.incoming import Upload

RECOVERY_SECONDS = 600
MAX_RECOVERED_KEYS = 20


@dataclass(frozen=True)
class Sender:
    codename: str
    group: Row[Any] | None  # None: the upload claims the codename
    proven: bool  # by a key, or by the instructor


@dataclass(frozen=True)
class Quota:
    day: str
    spent: int
    left: int
    resets_at: datetime


def check_open(challenge: Challenge, now: float) -> None:
    rules = challenge.rules
    if challenge.archived:
        raise Refusal("not_open", f"{rules.title} is archived, and takes no more uploads.")
    check_started(challenge, now)


def check_started(challenge: Challenge, now: float) -> None:
    rules = challenge.rules
    if rules.opens and challenge.upcoming(now):
        opens = clock.spoken(rules.opens.astimezone(rules.zone))
        raise Refusal("not_open", f"{rules.title} opens at {opens}. Come back then.")


def given_codename(upload: Upload) -> str:
    if upload.codename:
        return codenames.clean(upload.codename)
    return codenames.from_filename(upload.filename)


def identify(connection: Connection, challenge: Challenge, upload: Upload) -> Sender:
    if not upload.key:
        codename = given_codename(upload)
        group = keys.named(connection, challenge.slug, fold(codename))
        if group is None and upload.vouched and upload.vouched.group_id:
            group = keys.by_id(connection, upload.vouched.group_id)
        return Sender((group and group.codename) or codename, group, upload.vouched is not None)
    group = keys.owner(connection, challenge.slug, upload.key)
    try:
        codename = given_codename(upload)
    except Refusal:
        if group.codename is None:
            raise
        codename = group.codename
    folded = fold(codename)
    if folded != group.folded and keys.named(connection, challenge.slug, folded):
        mend = f"Your key is {group.codename}'s" if group.codename else "Choose another"
        raise Refusal(
            "codename_taken",
            f"{codename} is another group's codename, so nothing was stored."
            f" {mend}: rename the file, or send the `codename` field.",
        )
    return Sender(group.codename or codename, group, proven=True)


def check_claim(
    connection: Connection, challenge: Challenge, upload: Upload, throttle: int
) -> None:
    rules = challenge.rules
    if not upload.vouched:
        if rules.invite_only:
            raise Refusal(
                "key_required",
                f"{rules.title} needs a key from your instructor: {keys.HOW_TO_SEND}.",
            )
        _check_join_code(rules.join_code, upload.join_code)
        recent = select(func.count()).where(
            groups.c.address == upload.address, groups.c.created_at > time.time() - 60
        )
        if throttle and connection.execute(recent).scalar_one() >= throttle:
            raise Refusal(
                "throttled",
                f"Your network has claimed {throttle} codenames in the last minute, which is the"
                " limit. Try again in a minute. Uploads with a key still get through.",
                retry_after=60,
            )
    check_room_for_groups(connection, challenge, 1)


def check_room_for_groups(connection: Connection, challenge: Challenge, more: int) -> None:
    count = connection.execute(select(func.count()).where(groups.c.slug == challenge.slug))
    if count.scalar_one() + more > challenge.rules.max_groups:
        raise Refusal(
            "challenge_full",
            f"{challenge.rules.title} has room for {challenge.rules.max_groups:,} groups and no"
            " more. The instructor can raise max_groups or remove groups.",
        )


def check_storage(challenge: Challenge, needed: int) -> None:
    if needed > challenge.rules.storage_gb * 1e9:
        raise Refusal(
            "challenge_full",
            f"The {challenge.rules.storage_gb:g} GB for this challenge's uploads are used up, so"
            " nothing was stored. Ask your instructor to raise storage_gb.",
        )


def quota(challenge: Challenge, day: str | None, spent: int, now: float) -> Quota:
    zone = challenge.rules.zone
    today = datetime.fromtimestamp(now, zone).date()
    if day and day >= today.isoformat():  # later, if uploads crossed midnight out of order
        today = datetime.fromisoformat(day).date()
    else:
        spent = 0
    midnight = datetime.combine(today + timedelta(days=1), datetime.min.time(), zone)
    return Quota(today.isoformat(), spent, max(challenge.rules.daily_limit - spent, 0), midnight)


def check_quota(challenge: Challenge, allowance: Quota, now: float) -> None:
    if not allowance.left:
        raise Refusal(
            "daily_limit",
            f"Your group has used today's {challenge.rules.daily_limit} uploads, so this one was"
            f" not stored. You can upload again from {clock.spoken(allowance.resets_at)}.",
            retry_after=allowance.resets_at.timestamp() - now,
        )


def lost_first_reply(
    connection: Connection, challenge: Challenge, group: Row[Any], upload: Upload, digest: str
) -> bool:
    """The claim, sent again by a client that never saw its key."""
    if group.address is None or (group.address, group.latest_digest) != (upload.address, digest):
        return False
    if digest in (m.digest for path, m in challenge.materials.items() if path.startswith("files/")):
        return False  # a sample file proves nothing: the whole hall has it, and one address
    sent = select(func.count()).where(uploads.c.group_id == group.id, ~uploads.c.held)
    issued = select(func.count()).where(keys_table.c.group_id == group.id)
    return bool(
        upload.at - group.created_at <= RECOVERY_SECONDS
        and connection.execute(sent).scalar_one() == 1
        and connection.execute(issued).scalar_one() <= MAX_RECOVERED_KEYS
    )


def _check_join_code(expected: str | None, given: str | None) -> None:
    if expected and not hmac.compare_digest(keys.digest(expected), keys.digest(given or "")):
        raise Refusal(
            "join_code_required",
            f"A first upload needs the join code from your instructor, and"
            f" {'a wrong one' if given else 'none'} came. With curl, add -F join_code=CODE.",
        )
