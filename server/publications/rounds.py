"""Which round a publication is for, and which upload of each group that round ranks."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from scoring.refusal import Refusal
from server.challenges import lifecycle
from server.challenges.challenge import Challenge, Publication, Round, RoundExtensions, State
from server.groups import extensions, groups
from server.groups.groups import Group
from server.store.tables import new_id
from server.uploads import records, recounting
from server.uploads.upload import Status, Timing, Upload

GRACE_SECONDS = 60  # An automatic publication comes so long after its deadline.


class Ranked(NamedTuple):
    group: Group
    upload: Upload


def asked_for(
    challenge: Challenge, now: float, *, final: bool | None, number: int | None = None
) -> Round:
    """The round that publishing now is for. Unless it is named, the rules and the time decide."""
    if number is not None:
        if final:
            raise Refusal("bad_request", "Ask for either the final or a round by its number.")
        return _numbered(challenge, now, number)
    rules = challenge.rules
    is_over = challenge.closed_at is not None or has_passed(challenge.deadline, now)
    if final is None:
        final = is_over or not (rules.deadline or rules.rounds or rules.shows_all_rows)
    # On all rows, a round after the deadline would be the final under another name.
    if final or (is_over and rules.shows_all_rows and not count_unpublished(challenge, now)):
        return _final(challenge, now)
    if challenge.closed_at is not None:
        raise Refusal(
            "bad_request",
            f"{challenge.slug} has ended, so it has no new rounds. Publish the final again, name a"
            f" round with --round, or go on with `{lifecycle.reopen_command(challenge.slug)}`.",
        )
    if waiting := _unpublished(challenge, now):
        return _round_at(challenge, waiting[0])
    passed = [deadline for deadline in challenge.round_deadlines if deadline < now]
    latest = challenge.publications[-1] if challenge.publications else None
    if latest and latest.round.deadline in passed and not is_over:
        return _numbered(challenge, now, latest.number)
    return Round(new_id(), now, final=False)


def number_for(challenge: Challenge, round: Round) -> int:
    """The Nth of `rounds` is publication N where it can be, and keeps that number if redone."""
    if round.final:
        return 1 + max(len(challenge.round_deadlines), *_numbers(challenge.publications), 0)
    if own := _numbers(one for one in challenge.publications if one.round == round):
        return own[-1]
    position = challenge.round_position(round.deadline)
    later = [one for one in challenge.publications if position and _comes_after(one.round, round)]
    earlier = _numbers(one for one in challenge.publications if one not in later)
    number = max(position or 1, 1 + max(earlier, default=0))
    if later and number >= later[0].number:
        raise Refusal(
            "bad_request",
            f"That round would come before round {later[0].number}, and no number is free there."
            " Withdraw the later ones first.",
        )
    return number


def due(challenge: Challenge, now: float) -> Round | None:
    """The round that the site publishes by itself. One that was withdrawn is not due again."""
    if not challenge.rules.publish_at_deadline or challenge.state is not State.OPEN:
        return None
    if challenge.labels.are_pending:
        return None
    on_record = {round.deadline for round in challenge.rounds}
    for deadline in _unpublished(challenge, now - GRACE_SECONDS):
        if deadline not in on_record:
            return _round_at(challenge, deadline)
    if has_passed(challenge.deadline, now - GRACE_SECONDS) and challenge.deadline not in on_record:
        return _final(challenge, now)
    return None


def count_unpublished(challenge: Challenge, now: float) -> int:
    """How many of `rounds` have ended and can still get their board."""
    return len(_unpublished(challenge, now)) if challenge.closed_at is None else 0


def has_passed(deadline: float | None, now: float) -> bool:
    return deadline is not None and now > deadline


def ranked(
    connection: Connection,
    challenge: Challenge,
    round: Round,
    now: float,
    only: Group | None = None,
) -> list[Ranked]:
    """Each group that has a place in this round, in the order of their uploads."""
    some = [only] if only else groups.of_challenge(connection, challenge)
    shown = {group.id: group for group in some if not group.hidden}
    own = [records.of_group(only)] if only else []
    if round.final:
        over = {group.id: group for group in shown.values() if not is_extended(group, now)}
        counted = records.where(connection, challenge, records.IS_COUNTED, *own)
        return [Ranked(over[one.group_id], one) for one in counted if one.group_id in over]
    extended = extensions.by_group(connection, challenge, *own)
    on_time = defaultdict(list)
    for upload in records.where(connection, challenge, *own):
        if is_on_time(challenge, round, upload, extended[upload.group_id]):
            on_time[upload.group_id].append(upload)
    found = []
    for group in shown.values():
        if on_time[group.id] and (
            leader := _leader(connection, challenge, group, on_time[group.id])
        ):
            found.append(Ranked(group, leader))
    return sorted(found, key=lambda one: one.upload.order)


def is_extended(group: Group, now: float) -> bool:
    """Such a group is left off the final board, since it could still act on its score."""
    return group.extension is not None and now <= group.extension


def is_on_time(
    challenge: Challenge, round: Round, upload: Upload, extended: RoundExtensions
) -> bool:
    if upload.status is not Status.ON_TIME:
        return False
    if round.final:
        return True
    end = challenge.round_end(round.deadline, extended)
    if upload.timing.has_time:
        return upload.at <= end
    if upload.timing is Timing.UNTIMED_LATE and upload.at > end and end == round.deadline:
        return False  # Its platform's mark may be for this round, and no extension covers that.
    # A file with no hand-in time belongs to the first round that is published after its import.
    own = (one.at for one in challenge.publications if one.round == round)
    return upload.at <= min(own, default=math.inf)


def _leader(
    connection: Connection, challenge: Challenge, group: Group, on_time: list[Upload]
) -> Upload | None:
    """A round goes by the public rows, so a group's choice plays no part in it.

    In live play there is none if a custom metric has failed on all of these uploads.
    """
    by_id: dict[str | None, Upload] = {upload.id: upload for upload in on_time}
    if group.leading_id in by_id:
        return by_id[group.leading_id]
    # They are all on time, so only the way in which one takes the lead matters.
    terms = recounting.terms_of(challenge, group)._replace(extension=math.inf)
    standing, _ = recounting.decide(connection, challenge, group, on_time, terms)
    return by_id.get(standing.leading_id)


def _numbered(challenge: Challenge, now: float, number: int) -> Round:
    slug = challenge.slug
    known = next((one for one in challenge.publications if one.number == number), None)
    deadlines = challenge.round_deadlines
    if known and not known.round.final and known.subset is challenge.round_subset:
        round = known.round
    elif known:
        raise Refusal(
            "bad_request",
            f"Publication {number} of {slug} is a final, or is on other rows than rounds use now.",
        )
    elif 1 <= number <= len(deadlines) and has_passed(deadlines[number - 1], now):
        round = _round_at(challenge, deadlines[number - 1])
    else:
        raise Refusal("not_found", f"{slug} has no round {number} that has ended.")
    if challenge.closed_at is not None and challenge.ready_for_a_round() is not challenge:
        raise Refusal(
            "bad_request",
            f"The final of {slug} was on all rows, so no round can be published after it.",
        )
    return round


def _numbers(publications: Iterable[Publication]) -> list[int]:
    return [one.number for one in publications]


def _comes_after(other: Round, round: Round) -> bool:
    return other.final or other.deadline > round.deadline


def _unpublished(challenge: Challenge, now: float) -> list[float]:
    """The deadlines of `rounds` that have passed since the last round that is on show."""
    latest = max((one.round.deadline for one in challenge.publications), default=-math.inf)
    return [deadline for deadline in challenge.round_deadlines if latest < deadline < now]


def _round_at(challenge: Challenge, deadline: float) -> Round:
    known = (round for round in challenge.rounds if round.deadline == deadline and not round.final)
    return next(known, Round(new_id(), deadline, final=False))


def _final(challenge: Challenge, now: float) -> Round:
    """All final publications share one round."""
    known = (round for round in challenge.rounds if round.final)
    return next(known, Round(new_id(), min(now, challenge.cutoff or now), final=True))
