"""A group, and how groups are found, made and changed in the database."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from scoring.refusal import Refusal
from scoring.wording import fold
from server.challenges.challenge import Challenge
from server.groups import codenames
from server.store.tables import groups, new_id


class Group(NamedTuple):
    id: str
    created_at: float
    codename: str | None = None  # An invited group has none until its first upload.
    typed_members: str = ""  # The group typed this itself, so it identifies nobody.
    address: str | None = None  # The codename was claimed from here, unless staff made the group.
    claim_digest: str | None = None  # It is of the secret that came with the claim.
    hidden: bool = False
    extension: float | None = None  # This is its own deadline for the final.
    chosen_ids: str | None = None  # They are remembered even while those uploads cannot count.
    day: str | None = None
    spent: int = 0  # It made so many uploads on that day.
    # The rest is its standing, which `server.uploads.standing` decides.
    latest_id: str | None = None
    leading_id: str | None = None
    leading_score: float | None = None
    counted_id: str | None = None  # Among several choices, this goes by the private rows.
    # A roster's team has its name here, and other groups of known people "". It is never public.
    team: str | None = None

    @property
    def chosen(self) -> tuple[str, ...]:
        return tuple(self.chosen_ids.split()) if self.chosen_ids else ()

    @property
    def choice_counts(self) -> bool:
        return self.counted_id in self.chosen


COLUMNS = [groups.c[name] for name in Group._fields]

# These are built once, because building a statement takes longer than running it.
_IN_CHALLENGE = select(*COLUMNS).where(groups.c.challenge_id == bindparam("challenge"))
_BY_ID = _IN_CHALLENGE.where(groups.c.id == bindparam("id"))
_BY_CODENAME = _IN_CHALLENGE.where(groups.c.folded == bindparam("folded"))
_INSERT = insert(groups)
_UPDATE = update(groups).where(groups.c.id == bindparam("group"))
_COUNT = select(func.count()).where(groups.c.challenge_id == bindparam("challenge"))
_HIGHER = _COUNT.where(~groups.c.hidden, groups.c.leading_score > bindparam("score"))
_LOWER = _COUNT.where(~groups.c.hidden, groups.c.leading_score < bindparam("score"))


def of_challenge(connection: Connection, challenge: Challenge) -> list[Group]:
    """In the order in which they were made."""
    rows = connection.execute(_IN_CHALLENGE.order_by(groups.c.id), {"challenge": challenge.id})
    return [Group(*row) for row in rows]


def by_id(connection: Connection, challenge: Challenge, group_id: str) -> Group | None:
    row = connection.execute(_BY_ID, {"challenge": challenge.id, "id": group_id}).first()
    return Group(*row) if row else None


def by_codename(connection: Connection, challenge: Challenge, codename: str) -> Group | None:
    given = {"challenge": challenge.id, "folded": fold(codename)}
    row = connection.execute(_BY_CODENAME, given).first()
    return Group(*row) if row else None


def find(connection: Connection, challenge: Challenge, name: str) -> Group:
    """The group that staff name by its codename, or by its id, which an unused invite also has."""
    group = None
    if "\x00" not in name:  # PostgreSQL refuses a NUL even in a query.
        group = by_id(connection, challenge, name) or by_codename(connection, challenge, name)
    if group is None:
        raise Refusal(
            "not_found", f"{challenge.slug} has no group {name[:80]!r}. Check the codename."
        )
    return group


def find_all(connection: Connection, challenge: Challenge, names: Sequence[str]) -> list[Group]:
    if not names:
        raise Refusal("bad_request", "No group was named. Select at least one.")
    return list(dict.fromkeys(find(connection, challenge, name) for name in names))


def create(
    connection: Connection,
    challenge: Challenge,
    *,
    now: float,
    address: str | None = None,
    claim_digest: str | None = None,
    team: str | None = None,
) -> Group:
    group = Group(new_id(), created_at=now, address=address, claim_digest=claim_digest, team=team)
    connection.execute(_INSERT, group._asdict() | {"challenge_id": challenge.id})
    return group


def free_codename(connection: Connection, challenge: Challenge) -> str:
    """For a group of known people that has not named itself."""
    while by_codename(connection, challenge, codename := codenames.generate()):
        pass
    return codename


def store(connection: Connection, group: Group, **changes: Any) -> None:
    """Write new values for some of a group's fields."""
    if "codename" in changes:
        changes["folded"] = fold(changes["codename"])
    connection.execute(_UPDATE, {"group": group.id, **changes})


def check_room(connection: Connection, challenge: Challenge, more: int) -> None:
    rules = challenge.rules
    if (
        connection.execute(_COUNT, {"challenge": challenge.id}).scalar_one() + more
        > rules.max_groups
    ):
        raise Refusal(
            "challenge_full",
            f"{rules.title} has room for {rules.max_groups:,} groups and no more. The instructor"
            " can raise max_groups or remove groups.",
        )


def live_rank(connection: Connection, challenge: Challenge, group: Group) -> int | None:
    """A group's place on the live board, while there is one."""
    if group.leading_score is None or group.hidden or challenge.closed_at is not None:
        return None
    ahead = _HIGHER if challenge.task.metric.higher_is_better else _LOWER
    given = {"challenge": challenge.id, "score": group.leading_score}
    return 1 + connection.execute(ahead, given).scalar_one()


def in_listed_order(some: Sequence[Group]) -> list[Group]:
    """By codename, and those with none last."""
    return sorted(some, key=lambda group: (group.codename is None, fold(group.codename or "")))


def names(some: Sequence[Group]) -> str:
    """How the audit log names these groups."""
    named = ", ".join(
        group.codename or group.team or "a group with no codename" for group in some[:20]
    )
    return f"{named} and {len(some) - 20} more" if len(some) > 20 else named
