"""Making one group of several. It has all of their uploads, members and keys."""

from typing import Any

from sqlalchemy import delete, update

from server.course.course import Change
from server.groups import extensions, groups, memberships
from server.groups.groups import Group
from server.people.members import typed
from server.store import tables
from server.uploads import admission
from server.uploads.recounting import recount


def merge_into(change: Change, target: Group, others: list[Group]) -> Group:
    """What they have spent today adds up. A target with no codename takes the first of theirs."""
    connection = change.connection
    for other in others:
        memberships.move(connection, change.challenge, other, target)
        for table in (
            tables.uploads,
            tables.keys,
            tables.refusals,
            tables.imported,
            tables.former_seats,
        ):
            moved = update(table).filter_by(group_id=other.id)
            connection.execute(moved.values(group_id=target.id))
    _merge_round_extensions(change, target, others)
    for other in others:
        connection.execute(delete(tables.groups).filter_by(id=other.id))
    memberships.settle_disputes(connection, change.challenge)
    changes = _merged(change, [target, *others])
    groups.store(connection, target, **changes)
    return recount(connection, change.challenge, target._replace(**changes))


def _merged(change: Change, everyone: list[Group]) -> dict[str, Any]:
    names = [member.name for group in everyone for member in typed(group.typed_members)]
    # A choice that counts now comes before one that is only remembered.
    choosers = sorted(everyone, key=lambda group: not group.choice_counts)
    quotas = [admission.quota(change.challenge, group, change.now) for group in everyone]
    changes = {
        "typed_members": " ".join(f"{name};" for name in names),
        "chosen_ids": next((group.chosen_ids for group in choosers if group.chosen_ids), None),
        "extension": max((group.extension for group in everyone if group.extension), default=None),
        "team": next((group.team for group in everyone if group.team is not None), None),
        "day": max(quota.day for quota in quotas),
        "spent": sum(quota.spent for quota in quotas),
    }
    codename = next((group.codename for group in everyone if group.codename), None)
    return changes | ({"codename": codename} if codename else {})


def _merge_round_extensions(change: Change, target: Group, others: list[Group]) -> None:
    longest: dict[int, float] = {}
    for group in (target, *others):
        for round, until in extensions.of_group(change.connection, change.challenge, group).items():
            longest[round] = max(until, longest.get(round, until))
    extensions.store(change.connection, target, longest)
