"""What an instructor should look at before publishing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from server.challenges.challenge import Challenge
from server.groups import groups, memberships
from server.groups.groups import Group
from server.people.members import Directory, Member
from server.publications import snapshots
from server.uploads import records

# So many codenames from one address in so short a time are more likely a script than a hall.
BURST = 8
BURST_SECONDS = 10


class Flag(BaseModel):
    """Something to look at before publishing."""

    message: str
    codenames: list[str]


def find_flags(connection: Connection, challenge: Challenge, now: float) -> list[Flag]:
    everyone = groups.of_challenge(connection, challenge)
    shown = [group for group in everyone if group.codename and not group.hidden]
    shown.sort(key=lambda group: group.created_at)
    counted = {u.group_id: u for u in records.where(connection, challenge, records.IS_COUNTED)}
    scored = [group for group in shown if group.id in counted]
    held = records.count_by_group(connection, challenge, records.IS_HELD)
    flags = [
        *_copies((counted[group.id].values_digest, group) for group in scored),
        *_bursts(shown),
        *_shared_members(shown, memberships.by_group(connection, challenge)),
        _flag(
            "Uploads that came without a key are held, and do not count unless accepted.",
            sorted((g for g in shown if g.id in held), key=lambda group: group.codename or ""),
        ),
        _flag(
            "Extensions are still running: these groups could see their score and upload again.",
            [group for group in shown if group.extension and group.extension > now],
        ),
        _flag(
            "This version of Labboard cannot read these groups' old files as they were scored."
            " They keep their scores and places, without intervals.",
            [group for group in scored if counted[group.id].read_for is None],
        ),
    ]
    if challenge.finished:
        published = snapshots.counted_in(connection, challenge, challenge.publications[-1])
        missing = [group for group in scored if group.counted_id not in published]
        message = "What counts for these groups is not on the final board until you publish again."
        flags.append(_flag(message, missing))
    return [flag for flag in flags if flag.codenames]


def _flag(message: str, some: Iterable[Group]) -> Flag:
    return Flag(message=message, codenames=[group.codename or "" for group in some])


def _sharing(pairs: Iterable[tuple[str, Group]]) -> dict[str, list[Group]]:
    """The groups with each value, where there are several."""
    found = defaultdict(list)
    for value, group in pairs:
        found[value].append(group)
    return {value: same for value, same in found.items() if len(same) > 1}


def _copies(digests: Iterable[tuple[str, Group]]) -> Iterator[Flag]:
    for alike in _sharing(digests).values():
        yield _flag(f"{len(alike)} groups have identical predictions.", alike)


def _bursts(shown: Sequence[Group]) -> Iterator[Flag]:
    for address, claims in _sharing((g.address, g) for g in shown if g.address).items():
        quick: dict[str, Group] = {}
        for start in range(len(claims) - BURST + 1):
            window = claims[start : start + BURST]
            if window[-1].created_at - window[0].created_at <= BURST_SECONDS:
                quick |= {group.id: group for group in window}
        message = f"{len(quick)} codenames were claimed in quick succession from {address}."
        yield _flag(message, quick.values())


def _shared_members(shown: Sequence[Group], members: Mapping[str, list[Member]]) -> Iterator[Flag]:
    # This goes by names too, so it also finds students who have no identity to go by.
    seen = Directory[Group]()
    for group in shown:
        if others := seen.find(members[group.id]):
            yield _flag("A student is in more than one group.", [*others, group])
        seen.add(members[group.id], group)
