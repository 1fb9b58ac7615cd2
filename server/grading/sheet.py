"""A challenge's grade sheet: as things stand, or as one of its publications had them."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from scoring.board import places, shown
from scoring.refusal import Refusal
from scoring.wording import fold
from server.challenges.challenge import Challenge, Publication, RoundExtensions
from server.course.actors import Actor
from server.course.course import Course
from server.grading.rows import Grade, grade_rows
from server.groups import extensions, groups, memberships
from server.groups.groups import Group
from server.people import person
from server.people.members import Member, typed
from server.publications import boards, rounds, snapshots
from server.uploads import records, scores
from server.uploads.upload import Status, Upload


def grade_sheet(
    course: Course, actor: Actor, slug: str, number: int | None = None
) -> list[dict[str, Any]]:
    """A TA gets it after the final, with only the scores that a board shows."""
    actor.require_staff()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        if not actor.is_instructor and not challenge.finished:
            raise Refusal("not_allowed", "A TA gets the grades once the final is out.")
        if not actor.is_instructor:
            number = number or challenge.publications[-1].number
        if number is None:
            grades = _present(connection, challenge)
        else:
            publication = boards.numbered(challenge, number, challenge.publications)
            grades = _published(connection, challenge, publication)
        grades.append(Grade(None, _in_no_group(connection, challenge)))
    return grade_rows(
        grades if actor.is_instructor else list(map(_as_shown, grades)), challenge.rules.zone
    )


def title(slug: str, number: int | None) -> str:
    return f"Grades: {slug}" if number is None else f"Grades: {slug}, round {number}"


def _in_no_group(connection: Connection, challenge: Challenge) -> list[Member]:
    """The course's students who have handed in nothing, and have no team."""
    is_due = person.IS_ENROLLED if challenge.rules.roster_only else person.IS_ON_THE_ROSTER
    placed = memberships.placed(connection, challenge)
    absent = [
        one for one in person.where(connection, person.IS_STUDENT, is_due) if one.id not in placed
    ]
    return [one.member for one in sorted(absent, key=lambda one: fold(one.label))]


def _graded_seats(connection: Connection, challenge: Challenge) -> list[memberships.Seat]:
    """Someone whom an export names in two groups is graded with the first."""
    return [seat for seat in memberships.seats(connection, challenge) if not seat.disputed]


def _as_shown(grade: Grade) -> Grade:
    is_on_the_board = grade.rank is not None and grade.score is not None
    return replace(grade, score=shown(grade.score or 0) if is_on_the_board else None)


def _present(connection: Connection, challenge: Challenge) -> list[Grade]:
    everyone = groups.in_listed_order(groups.of_challenge(connection, challenge))
    members: defaultdict[str, list[Member]] = defaultdict(list)
    for seat in _graded_seats(connection, challenge):
        members[seat.group_id].append(seat.member)
    wanted = records.IS_COUNTED_OR_LATEST
    uploads = {upload.id: upload for upload in records.where(connection, challenge, wanted)}
    exact = scores.where(connection, challenge, challenge.ranked_subset, wanted)
    counted = [group.counted_id or "" for group in everyone if not group.hidden]
    ranked = [upload_id for upload_id in counted if upload_id in exact]
    higher = challenge.task.metric.higher_is_better
    order = places([shown(exact[upload_id]) for upload_id in ranked], higher_is_better=higher)
    ranks = {ranked[index]: rank for index, rank in order}
    grades = []
    for group in everyone:
        upload_id = group.counted_id or group.latest_id or ""
        grade = Grade(
            codename=group.codename,
            members=memberships.with_typed(group, members[group.id]),
            upload=uploads.get(upload_id),
            score=exact.get(upload_id),
            rank=ranks.get(upload_id),
            self_reported=not members[group.id],
        )
        grades.append(grade)
    return grades


def _published(
    connection: Connection, challenge: Challenge, publication: Publication
) -> list[Grade]:
    """The rows of its board with those who were in each group then, and then everyone else."""
    board = boards.stored(connection, challenge, publication)
    ranks = {entry.codename: entry.rank for entry in board.entries}
    rows = snapshots.by_present_group(connection, challenge, publication)
    groups_then = snapshots.groups_of_people(connection, challenge, publication)
    on_the_board = {row.group_id for own in rows.values() for row in own}
    members: defaultdict[str, list[Member]] = defaultdict(list)
    known = set(groups_then.values())
    joined_since = []
    for seat in _graded_seats(connection, challenge):
        then = groups_then.get(seat.person_id, "")
        if then in on_the_board:
            members[then].append(seat.member)
        elif seat.group_id in on_the_board:
            joined_since.append(seat.member)
        else:
            members[seat.group_id].append(seat.member)
    known |= {group_id for group_id, own in members.items() if own}
    uploads = records.by_group(connection, challenge, ~records.IS_HELD)
    extended = extensions.by_group(connection, challenge)
    exact = {}
    if publication.labels_digest == challenge.labels_digest:  # One column never mixes two kinds.
        exact = scores.where(connection, challenge, publication.subset)

    grades = []
    for group in groups.in_listed_order(groups.of_challenge(connection, challenge)):
        by_id = {upload.id: upload for upload in uploads[group.id]}
        for row in rows[group.id]:
            grade = Grade(
                codename=row.codename,
                members=members[row.group_id]
                or ([] if row.group_id in known else typed(row.typed_members)),
                upload=by_id[row.upload_id]._replace(status=Status.ON_TIME),
                score=row.score,
                rank=ranks[row.codename],
                self_reported=row.group_id not in known,
            )
            grades.append(grade)
        if group.id in on_the_board:
            continue
        if rows[group.id]:  # It had no row itself, and another group was merged into it since.
            grades.append(Grade(group.codename, members[group.id]))
            continue
        upload = _unranked(challenge, publication, group, uploads[group.id], extended[group.id])
        named = memberships.with_typed(group, members[group.id])
        score = exact.get(upload.id) if upload else None
        grades.append(
            Grade(group.codename, named, upload, score, self_reported=not members[group.id])
        )
    return [*grades, Grade(None, joined_since)]


def _unranked(
    challenge: Challenge,
    publication: Publication,
    group: Group,
    uploads: list[Upload],
    extended: RoundExtensions,
) -> Upload | None:
    """What a group that is not on a board has instead: an on-time upload, or its latest."""
    on_time = [
        one for one in uploads if rounds.is_on_time(challenge, publication.round, one, extended)
    ]
    if on_time:
        return next((one for one in on_time if one.id == group.counted_id), on_time[-1])
    if not uploads:
        return None
    latest = uploads[-1]
    return latest if latest.excluded else latest._replace(status=Status.LATE)
