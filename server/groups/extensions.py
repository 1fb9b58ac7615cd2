"""Groups' own deadlines for rounds. The one for the final is a field of the group itself."""

from collections import defaultdict

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select

from server.challenges.challenge import Challenge, RoundExtensions
from server.groups.groups import Group
from server.store.tables import groups, round_extensions

_OF_GROUP = select(round_extensions.c.round, round_extensions.c.until).where(
    round_extensions.c.group_id == bindparam("group")
)


def of_group(connection: Connection, challenge: Challenge, group: Group) -> RoundExtensions:
    if not challenge.round_deadlines:
        return {}
    return dict(connection.execute(_OF_GROUP, {"group": group.id}).all())


def by_group(
    connection: Connection, challenge: Challenge, *only: ColumnElement[bool]
) -> defaultdict[str, dict[int, float]]:
    query = (
        select(round_extensions).join(groups).where(groups.c.challenge_id == challenge.id, *only)
    )
    found: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for row in connection.execute(query):
        found[row.group_id][row.round] = row.until
    return found


def store(connection: Connection, group: Group, extensions: RoundExtensions) -> None:
    """These take the place of all that the group had."""
    connection.execute(delete(round_extensions).filter_by(group_id=group.id))
    for round, until in extensions.items():
        row = {"group_id": group.id, "round": round, "until": until}
        connection.execute(insert(round_extensions), row)
