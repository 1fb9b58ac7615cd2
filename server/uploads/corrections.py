"""Decisions that change which upload counts: a group's choice, and staff's corrections."""

from collections.abc import Sequence
from datetime import datetime

from scoring.refusal import Refusal
from scoring.wording import counted
from server.challenges import times
from server.challenges.challenge import Challenge, is_closing, revise
from server.course.actors import Actor
from server.course.course import Change, Course
from server.groups import extensions, groups, keys, memberships
from server.groups.groups import Group
from server.people import person
from server.uploads import records, unscored
from server.uploads.merging import merge_into
from server.uploads.recounting import is_over, private_scores, read_if_unfit, recount, terms_of
from server.uploads.standing import best_choice
from server.uploads.upload import Status

# Each names the statuses that it changes. The recount that follows tells on time from late.
Transition = dict[Status, Status]
EXCLUDE: Transition = {
    Status.ON_TIME: Status.EXCLUDED,
    Status.LATE: Status.EXCLUDED,
    Status.HELD: Status.REJECTED,
}
RESTORE: Transition = {Status.EXCLUDED: Status.ON_TIME, Status.REJECTED: Status.HELD}
ACCEPT: Transition = {Status.HELD: Status.ON_TIME, Status.REJECTED: Status.EXCLUDED}


def choose(course: Course, actor: Actor, slug: str, upload_ids: Sequence[str]) -> None:
    """A group picks its uploads for the final ranking. With none, its best public one counts."""
    chosen = tuple(dict.fromkeys(filter(None, upload_ids)))
    with course.write() as connection:
        challenge = course.challenge(connection, slug)
        group = keys.group_of(connection, challenge, actor, course.now())
        if not challenge.rules.live:
            raise Refusal(
                "bad_request",
                "Here your latest on-time upload counts. To go back, upload that file again.",
            )
        if challenge.archived or is_over(challenge, group, course.now()):
            raise Refusal("not_open", "The challenge is over, so your choice stands.")
        if is_closing(connection, challenge, course.now()):
            raise Refusal("not_open", "The final board is being made, so your choice stands.")
        if len(chosen) > challenge.rules.choices:
            most = counted(challenge.rules.choices, "upload")
            raise Refusal("bad_request", f"Choose at most {most}, not {len(chosen)}.")
        own = records.where(connection, challenge, records.of_group(group))
        valid = [one.id for one in own if one.status is Status.ON_TIME and one.id in chosen]
        if len(valid) < len(chosen):
            raise Refusal("not_found", "Expected the id of one of your own on-time uploads.")
        group = group._replace(chosen_ids=" ".join(chosen) or None)
        terms = terms_of(challenge, group)
        best = best_choice(valid, terms, private_scores(connection, challenge, group, terms))
        groups.store(
            connection, group, chosen_ids=group.chosen_ids, counted_id=best or group.leading_id
        )


def exclude(course: Course, actor: Actor, slug: str, upload_id: str) -> str:
    """This also rejects a held upload."""
    with course.chore(actor, slug) as change:
        return _change_status(change, upload_id, EXCLUDE, "Excluded")


def restore(course: Course, actor: Actor, slug: str, upload_id: str) -> str:
    with course.chore(actor, slug) as change:
        done = _change_status(change, upload_id, RESTORE, "Restored")
    unscored.catch_up(course, slug)
    return done


def accept(course: Course, actor: Actor, slug: str, upload_id: str) -> str:
    """A held upload joins its group, with the time at which it came."""
    with course.chore(actor, slug) as change:
        done = _change_status(change, upload_id, ACCEPT, "Accepted")
    unscored.catch_up(course, slug)
    return done


def extend(course: Course, actor: Actor, slug: str, names: Sequence[str], until: str | None) -> str:
    """Give groups a deadline of their own, for a round or the final. Late uploads may then count.

    With no time, take back what they have for the final, and for each round that has no board
    yet or is still running for them.
    """
    with course.chore(actor, slug) as change:
        challenge = change.challenge
        found = memberships.all_named(change, names)
        who, about = memberships.described(change.connection, found)
        if not until:
            for group in found:
                _take_back_extensions(change, group)
            return change.log(f"Gave {who} no extension.", about)
        end = _end_of_extension(challenge, until)
        round = challenge.round_extended_by(end.timestamp())
        for group in found:
            if round:
                _extend_round(change, group, round, end.timestamp())
            else:
                _extend_final(change, group, end.timestamp())
        zone = challenge.rules.zone
        what = f"until {times.spoken(end.astimezone(zone))}"
        if round:
            deadline = times.local(challenge.round_deadlines[round - 1], zone)
            what += f" for the round of {times.spoken(deadline)}"
        return change.log(f"Gave {who} {what}.", about)


def merge(course: Course, actor: Actor, slug: str, names: Sequence[str], into: str) -> str:
    """Uploads, members and keys all go to one group."""
    with course.chore(actor, slug) as change:
        connection = change.connection
        target = memberships.named(change, into)
        named = memberships.all_named(change, names)
        others = [group for group in named if group.id != target.id]
        if not others or target.codename is None:
            raise Refusal("bad_request", "Name a group with a codename, and others to merge in.")
        merge_into(change, target, others)
        person.forget_unlisted(connection)
        # A publication that is being made may name these groups, so it starts again.
        revise(connection, change.challenge)
        return change.log(f"Merged {groups.names(others)} into {target.codename}.")


def _change_status(change: Change, upload_id: str, transition: Transition, verb: str) -> str:
    connection = change.connection
    challenge = change.challenge
    upload = records.find(connection, challenge, upload_id)
    status = transition.get(upload.status, upload.status)
    if status is Status.ON_TIME and upload.status is not Status.ON_TIME:
        read_if_unfit(connection, challenge, upload)
    records.store(connection, upload, status=status)
    group = recount(connection, challenge, groups.find(connection, challenge, upload.group_id))
    at = times.spoken(times.local(upload.at, challenge.rules.zone))
    is_late = records.find(connection, challenge, upload_id).status is Status.LATE
    late = " It is late, so it counts only with an extension." if is_late else ""
    return change.log(f"{verb} {group.codename}'s upload of {at}.{late}")


def _end_of_extension(challenge: Challenge, until: str) -> datetime:
    rules = challenge.rules
    has_zone = rules.timezone or rules.deadline or rules.rounds
    try:
        end = times.parse(until, rules.zone if has_zone else None)
    except ValueError as error:
        raise Refusal("bad_request", f"until: {error}") from None
    first = min(filter(None, (*challenge.round_deadlines, challenge.cutoff)), default=None)
    if first and end.timestamp() <= first:
        deadline = rules.typed(times.local(first))
        raise Refusal("bad_request", f"until: {until} is not after the deadline, {deadline}.")
    return end


def _extend_round(change: Change, group: Group, round: int, until: float) -> None:
    own = extensions.of_group(change.connection, change.challenge, group)
    extensions.store(change.connection, group, {**own, round: until})


def _extend_final(change: Change, group: Group, until: float | None) -> None:
    groups.store(change.connection, group, extension=until)
    recount(change.connection, change.challenge, group._replace(extension=until))


def _take_back_extensions(change: Change, group: Group) -> None:
    challenge = change.challenge
    published = {challenge.round_position(one.round.deadline) for one in challenge.publications}
    own = extensions.of_group(change.connection, challenge, group)
    kept = {round: end for round, end in own.items() if round in published and end < change.now}
    extensions.store(change.connection, group, kept)
    _extend_final(change, group, until=None)
