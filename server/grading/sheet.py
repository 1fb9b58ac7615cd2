"""A challenge's grade sheet, as things stand."""

from typing import Any

from scoring.board import places, shown
from server.course.actors import Actor
from server.course.course import Course
from server.grading.rows import Grade, grade_rows
from server.groups import groups, memberships
from server.uploads import records


def grade_sheet(course: Course, actor: Actor, slug: str) -> list[dict[str, Any]]:
    actor.require_instructor()
    with course.read() as connection:
        challenge = course.challenge(connection, slug)
        everyone = groups.in_listed_order(groups.of_challenge(connection, challenge))
        members = memberships.by_group(connection, challenge)
        wanted = records.IS_COUNTED_OR_LATEST
        uploads = {upload.id: upload for upload in records.where(connection, challenge, wanted)}
        scores = records.scores_where(connection, challenge, challenge.ranked_subset, wanted)

    ranked = [group.counted_id for group in everyone if group.counted_id and not group.hidden]
    higher = challenge.task.metric.higher_is_better
    order = places([shown(scores[upload_id]) for upload_id in ranked], higher_is_better=higher)
    ranks = {ranked[index]: rank for index, rank in order}
    grades = []
    for group in everyone:
        upload_id = group.counted_id or group.latest_id or ""
        grade = Grade(
            codename=group.codename,
            members=memberships.with_typed(group, members[group.id]),
            upload=uploads.get(upload_id),
            score=scores.get(upload_id),
            rank=ranks.get(upload_id),
        )
        grades.append(grade)
    return grade_rows(grades, challenge.rules.zone)
