"""The one rule that says where a published board no longer matches the present state."""

import math
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection

from scoring.board import shown
from server.challenges.challenge import Challenge, Publication
from server.groups import groups, memberships
from server.groups.groups import Group
from server.publications import baselines, boards, rounds, snapshots
from server.publications.rounds import Ranked
from server.publications.snapshots import Counted
from server.uploads import records, scores


class Cause(StrEnum):
    """Each goes on from "The board differs from today's state: "."""

    MISSING = "an upload that counts is not on it"
    NOT_COUNTED = "it shows an upload that does not count now"
    REPLACED = "another upload counts now"
    MERGED = "groups on it were merged"
    RENAMED = "a codename has changed"
    RESCORED = "a correction has changed scores"
    EXTENDED = "it shows a group whose extension is running"
    REMOVED = "it shows a group that was removed"
    JOINED = "someone has joined a group on it, and is not in its grade sheet"
    BASELINES = "the baselines have changed"

    @property
    def sentence(self) -> str:
        return f"The board differs from today's state: {self}."


@dataclass(frozen=True)
class Outdated:
    cause: Cause
    codename: str | None = None


def find(
    connection: Connection,
    challenge: Challenge,
    publication: Publication | None,
    now: float,
    only: Group | None = None,
) -> list[Outdated]:
    """How publishing it again would change its board, or just one group's row."""
    if publication is None or not _can_be_repeated(challenge, publication):
        return []
    own = [records.of_group(only)] if only else []
    present = rounds.ranked(connection, challenge, publication.round, now, only)
    exact = scores.where(connection, challenge, publication.subset, *own)
    present = [one for one in present if one.upload.id in exact]
    by_group = {one.group.id: one for one in present}
    published = snapshots.by_present_group(connection, challenge, publication, *own)
    found = []
    for group in [only] if only else groups.of_challenge(connection, challenge):
        extended = publication.round.final and rounds.is_extended(group, now)
        if cause := _cause(published[group.id], by_group.get(group.id), exact, extended=extended):
            found.append(Outdated(cause, group.codename))
    if only is None:
        known = {row.codename for own_rows in published.values() for row in own_rows}
        found += _beyond_the_groups(connection, challenge, publication, known)
        placed = snapshots.groups_of_people(connection, challenge, publication)
        seats = memberships.seats(connection, challenge)
        grown = {seat.group_id for seat in seats if seat.person_id not in placed}
        joined = [one.group for one in present if one.group.id in grown and published[one.group.id]]
        found += [Outdated(Cause.JOINED, group.codename) for group in joined]
    return found


def _can_be_repeated(challenge: Challenge, publication: Publication) -> bool:
    """A final cannot after a reopening, nor a round after a change to all rows."""
    rows = challenge.ranked_subset if publication.round.final else challenge.round_subset
    return publication.subset is rows and rows in challenge.parts


def _cause(
    rows: list[Counted], present: Ranked | None, exact: dict[str, float], *, extended: bool
) -> Cause | None:
    if not rows:
        return Cause.MISSING if present else None
    if present is None:
        return Cause.EXTENDED if extended else Cause.NOT_COUNTED
    if len(rows) > 1:
        return Cause.MERGED
    [row] = rows
    if row.upload_id != present.upload.id:
        return Cause.REPLACED
    if row.codename != present.group.codename:
        return Cause.RENAMED
    return Cause.RESCORED if shown(exact[row.upload_id]) != shown(row.score) else None


def _beyond_the_groups(
    connection: Connection, challenge: Challenge, publication: Publication, known: set[str]
) -> list[Outdated]:
    board = boards.stored(connection, challenge, publication)
    gone = [entry.codename for entry in board.entries if entry.codename not in known]
    found = [Outdated(Cause.REMOVED, codename) for codename in gone]
    now = {
        one.name: one.score for one in baselines.scored(connection, challenge, publication.subset)
    }
    same = len(now) == len(board.baselines) and all(
        math.isclose(now.get(one.name, math.nan), one.score, rel_tol=2e-4)
        for one in board.baselines
    )
    return found if same else [*found, Outdated(Cause.BASELINES)]
