"""What a publication records: its board, which upload counted, and who was in each group."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from scoring.board import Board, with_public_places
from scoring.custom.functions import Failure
from scoring.judging import Difference, judge
from scoring.measuring import Contender, Progress, baselines_of
from scoring.metrics import Values
from scoring.parts import Part
from scoring.refusal import Refusal
from server.challenges import times
from server.challenges.challenge import Challenge, Publication, Round, Subset, read_baselines
from server.groups import memberships
from server.publications import boards, rounds
from server.store import tables
from server.store.tables import published_members, published_uploads
from server.uploads import records, scores
from server.uploads.upload import Upload


@dataclass(frozen=True)
class Counted:
    """The upload behind one row of a published board, and its group as it was then."""

    upload_id: str
    group_id: str
    codename: str
    typed_members: str
    score: float  # The board has it rounded.
    differences: tuple[Difference, ...]  # These are for the group's report.


@dataclass(frozen=True)
class Snapshot:
    board: Board
    subset: Subset
    counted: list[Counted]
    members: dict[str, str]  # This has the id of each person's group, by the person's id.
    judged: list[str]  # These are the ids of the uploads that were due, with a score or without.


def take(
    connection: Connection,
    challenge: Challenge,
    round: Round,
    now: float,
    progress: Progress | None = None,
) -> Snapshot:
    """Judge each group's upload for a round. This long part of publishing only reads.

    A group whose upload has no score is left off, which staff are told.
    """
    subset = challenge.ranked_subset if round.final else challenge.round_subset
    part = (challenge if round.final else challenge.ready_for_a_round()).parts[subset]
    due = rounds.ranked(connection, challenge, round, now)
    if subset in challenge.parts:
        exact = scores.where(connection, challenge, subset)
    else:
        exact = _first_public_scores(connection, challenge, part, due)
    ranked = [one for one in due if one.upload.id in exact]
    contenders = [
        Contender(
            name=group.codename or "",
            read=_reader(connection, challenge, upload),
            estimate=upload.estimate,
            score=exact[upload.id],
        )
        for group, upload in ranked
    ]
    references = baselines_of(part, read_baselines(connection, challenge))
    results = judge(part, contenders, references, progress, intervals=challenge.rules.intervals)

    zone = challenge.rules.zone
    live = boards.live(connection, challenge)
    board = replace(
        live,
        state="published",
        entries=with_public_places(results.entries, live.entries if round.final else ()),
        baselines=results.baselines,
        rows=part.rows,
        scored_on=subset.value,
        round=rounds.number_for(challenge, round),
        final=round.final,
        uploads_until=None if round.final else times.local(round.deadline, zone).isoformat(),
        published_at=times.local(now, zone).isoformat(),
        optimism=results.optimism,
        intervals=challenge.rules.intervals,
        progress=live.progress if round.final else (),
    )
    counted = [
        Counted(
            upload_id=upload.id,
            group_id=group.id,
            codename=group.codename or "",
            typed_members=group.typed_members,
            score=exact[upload.id],
            differences=results.differences[group.codename or ""],
        )
        for group, upload in ranked
    ]
    members = memberships.placed(connection, challenge)
    return Snapshot(board, subset, counted, members, [one.upload.id for one in due])


def store(
    connection: Connection, challenge: Challenge, snapshot: Snapshot, round: Round, now: float
) -> None:
    """A round that is published again takes the place of its earlier board."""
    key = {"challenge_id": challenge.id, "number": snapshot.board.round}
    earlier = (one.at for one in challenge.publications if one.number == snapshot.board.round)
    connection.execute(delete(tables.publications).filter_by(**key))
    publication = {
        "round_id": round.id,
        "at": next(earlier, now),  # Untimed files go by when their round was first published.
        "labels_digest": challenge.labels_digest,
        "subset": snapshot.subset.value,
        "board": asdict(snapshot.board),
    }
    connection.execute(insert(tables.publications), key | publication)
    if snapshot.counted:
        connection.execute(insert(published_uploads), [key | asdict(c) for c in snapshot.counted])
        on_it = select(published_uploads.c.upload_id).filter_by(**key)
        shown = update(tables.uploads).where(tables.uploads.c.id.in_(on_it))
        connection.execute(shown.values(published=True))
    if snapshot.members:
        rows = [key | {"person_id": p, "group_id": g} for p, g in snapshot.members.items()]
        connection.execute(insert(published_members), rows)


def by_present_group(
    connection: Connection,
    challenge: Challenge,
    publication: Publication,
    *only: ColumnElement[bool],
) -> defaultdict[str, list[Counted]]:
    """A board's rows by the id of the group that has their upload now, earliest upload first.

    After a merge a group may have several. `only` takes the same conditions as `records.where`.
    """
    uploads = tables.uploads
    query = (
        select(published_uploads, uploads.c.group_id.label("present_group_id"))
        .filter_by(challenge_id=challenge.id, number=publication.number)
        .select_from(published_uploads.join(uploads).join(tables.groups))
        .where(*only)
        .order_by(uploads.c.at, uploads.c.id)
    )
    found = defaultdict(list)
    for row in connection.execute(query):
        counted = Counted(
            upload_id=row.upload_id,
            group_id=row.group_id,
            codename=row.codename,
            typed_members=row.typed_members,
            score=row.score,
            differences=tuple(Difference(**difference) for difference in row.differences),
        )
        found[row.present_group_id].append(counted)
    return found


def groups_of_people(
    connection: Connection, challenge: Challenge, publication: Publication
) -> dict[str, str]:
    """The id of each person's group as it was then, by the person's id."""
    query = select(published_members.c.person_id, published_members.c.group_id)
    rows = connection.execute(query.filter_by(challenge_id=challenge.id, number=publication.number))
    return dict(rows.all())


def _first_public_scores(
    connection: Connection, challenge: Challenge, part: Part, due: list[rounds.Ranked]
) -> dict[str, float]:
    """No upload has a public score before the first round."""
    exact = {}
    for group, upload in due:
        values = records.read_values(connection, challenge, upload.id)
        if values is None and upload.read_for is None:
            raise Refusal("unreadable_file", f"{group.codename}'s file: {records.unreadable()}")
        if values is not None:
            with suppress(Failure):
                exact[upload.id] = part.score(values)
    return exact


def _reader(
    connection: Connection, challenge: Challenge, upload: Upload
) -> Callable[[], Values] | None:
    """None for an old upload that can no longer be read, which goes by its stored score."""
    if upload.read_for is None and not records.read_old_upload(connection, challenge, upload.id):
        return None
    return partial(_values, connection, challenge, upload)


def _values(connection: Connection, challenge: Challenge, upload: Upload) -> Values:
    values = records.read_values(connection, challenge, upload.id)
    assert values is not None, "a rescore reads every upload that can count"
    return values
