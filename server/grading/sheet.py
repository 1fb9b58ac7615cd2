"""A challenge's grade sheet: as things stand, or as one of its publications had them."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection

from scoring.board import places, shown
from server.challenges.challenge import Challenge, Publication, RoundExtensions
from server.course.actors import Actor
from server.course.course import Course
from server.grading.rows import Grade, grade_rows
from server.groups import extensions, groups, memberships
from server.groups.groups import Group
from server.people.members import Member, joined, typed
from server.publications import boards, rounds, snapshots
from server.uploads import records, scores
from server.uploads.upload import Status, Upload


def grade_sheet(
    course: Course, actor: Actor, slug: str, number: int | None = None
) -> list[dict[str, Any]]:
    actor.require_instructor()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        if number is None:
            grades = _present(connection, challenge)
        else:
            publication = boards.numbered(challenge, number, challenge.publications)
            grades = _published(connection, challenge, publication)
    return grade_rows(grades, challenge.rules.zone)


def title(slug: str, number: int | None) -> str:
    return f"Grades: {slug}" if number is None else f"Grades: {slug}, round {number}"


def _present(connection: Connection, challenge: Challenge) -> list[Grade]:
    everyone = groups.in_listed_order(groups.of_challenge(connection, challenge))
    members = memberships.by_group(connection, challenge)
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
    joined_since = []
    for seat in memberships.seats(connection, challenge):
        # A publication records one group for each person, so a disputed seat stays where it is.
        then = seat.group_id if seat.disputed else groups_then.get(seat.person_id, "")
        if then in on_the_board:
            members[then].append(seat.member)
        elif seat.group_id in on_the_board:
            joined_since.append(seat.member)
        else:
            members[seat.group_id].append(seat.member)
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
                members=joined(members[row.group_id], typed(row.typed_members)),
                upload=by_id[row.upload_id]._replace(status=Status.ON_TIME),
                score=row.score,
                rank=ranks[row.codename],
            )
            grades.append(grade)
        if group.id in on_the_board:
            continue
        if rows[group.id]:  # It had no row itself, and another group was merged into it since.
            grades.append(Grade(group.codename, members[group.id]))
            continue
        upload = _unranked(challenge, publication, group, uploads[group.id], extended[group.id])
        named = memberships.with_typed(group, members[group.id])
        grades.append(
            Grade(group.codename, named, upload, exact.get(upload.id) if upload else None)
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
