"""What an instructor should look at before publishing."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Row, select

from server.challenges.challenge import Challenge
from server.groups import keys
from server.people.members import Directory
from server.store.tables import groups, publications, uploads
from server.uploads.standing import COUNTED_ID

BURST = 8  # codenames from one address within BURST_SECONDS: a script, more likely than a hall
BURST_SECONDS = 10


class Flag(BaseModel):
    """Something to look at before publishing."""

    message: str
    codenames: list[str]


def find_flags(connection: Connection, challenge: Challenge) -> list[Flag]:
    return [Flag(message=m, codenames=names) for m, names in _found(connection, challenge) if names]


def _found(connection: Connection, challenge: Challenge) -> Iterator[tuple[str, list[str]]]:
    shown = (groups.c.slug == challenge.slug, ~groups.c.hidden, groups.c.codename.is_not(None))
    query = select(groups, uploads.c.likeness, COUNTED_ID.label("counted_id")).where(*shown)
    query = query.outerjoin(uploads, uploads.c.id == COUNTED_ID).order_by(groups.c.created_at)
    everyone = connection.execute(query).all()

    for _, alike in _sharing(everyone, "likeness"):
        yield f"{len(alike)} groups have identical predictions.", [g.codename for g in alike]
    for address, claims in _sharing(everyone, "address"):
        names = _burst(claims)
        yield f"{len(names)} codenames were claimed in quick succession from {address}.", names
    people = Directory[str]()
    for group in everyone:
        if others := people.find(members := keys.listed(group)):
            yield "A student is in more than one group.", [*others, group.codename]
        people.add(members, group.codename)
    waiting = select(groups.c.codename).join(uploads).where(*shown, uploads.c.held).distinct()
    yield (
        "Uploads that came without a key are held, and do not count unless accepted.",
        sorted(connection.scalars(waiting)),
    )
    yield (
        "Extensions are still running: these groups could see their score and upload again.",
        [group.codename for group in everyone if (group.extension or 0) > time.time()],
    )
    if challenge.final:
        last = {"slug": challenge.slug, "round": challenge.rounds[-1].number}
        published = connection.execute(
            select(publications.c.details).filter_by(**last)
        ).scalar_one()
        yield (
            "What counts for these groups is not on the final board until you publish again.",
            [g.codename for g in everyone if g.counted_id and g.counted_id not in published],
        )


def _sharing(rows: Sequence[Row[Any]], column: str) -> list[tuple[str, list[Row[Any]]]]:
    found = defaultdict(list)
    for row in rows:
        found[getattr(row, column)].append(row)
    return [(value, same) for value, same in found.items() if value and len(same) > 1]


def _burst(claims: Sequence[Row[Any]]) -> list[str]:
    names: dict[str, None] = {}
    for start in range(len(claims) - BURST + 1):
        window = claims[start : start + BURST]
        if window[-1].created_at - window[0].created_at <= BURST_SECONDS:
            names |= dict.fromkeys(group.codename for group in window)
    return list(names)
