"""What a publication records: its board, which upload counted, and who was in each group."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial

from sqlalchemy import ColumnElement, Connection, insert, select

from scoring.board import Board, with_public_places
from scoring.judging import Contender, Difference, judge
from scoring.metrics import Floats
from server.challenges import times
from server.challenges.challenge import Challenge, Publication, read_baselines
from server.groups import groups
from server.publications import boards
from server.store import tables
from server.store.tables import memberships, published_members, published_uploads
from server.uploads import records
from server.uploads.upload import Upload


@dataclass(frozen=True)
class Counted:
    """The upload behind one row of a published board, and its group as it was then."""

    upload_id: str
    group_id: str
    codename: str
    typed_members: str
    differences: tuple[Difference, ...]  # These are for the group's report.


@dataclass(frozen=True)
class Snapshot:
    board: Board
    counted: list[Counted]
    members: dict[str, str]  # This has the id of each person's group, by the person's id.


def take(connection: Connection, challenge: Challenge, *, final: bool, now: float) -> Snapshot:
    """Judge each group's counted upload. This is the long part of publishing, and only reads."""
    by_id = {group.id: group for group in groups.of_challenge(connection, challenge)}
    ranked = (records.IS_COUNTED, ~tables.groups.c.hidden)
    uploads = records.where(connection, challenge, *ranked)
    scores = records.scores_where(connection, challenge, challenge.ranked_subset, *ranked)
    contenders = [
        Contender(
            by_id[upload.group_id].codename or "",
            _reader(connection, challenge, upload),
            upload.estimate,
            scores[upload.id],
        )
        for upload in uploads
    ]
    baselines = read_baselines(connection, challenge)
    references = [Contender(name, values.view) for name, values in baselines.items()]
    results = judge(challenge.ranked, contenders, references)

    live = boards.live(connection, challenge)
    board = replace(
        live,
        state="published",
        entries=with_public_places(results.entries, live.entries),
        baselines=results.baselines,
        rows=challenge.ranked.rows,
        round=challenge.publications[-1].number + 1 if challenge.publications else 1,
        final=final or challenge.rules.live,
        published_at=times.local(now, challenge.rules.zone).isoformat(),
        optimism=results.optimism,
    )
    counted = [
        Counted(
            upload_id=upload.id,
            group_id=upload.group_id,
            codename=contender.name,
            typed_members=by_id[upload.group_id].typed_members,
            differences=results.differences[contender.name],
        )
        for upload, contender in zip(uploads, contenders, strict=True)
    ]
    placed = select(memberships.c.person_id, memberships.c.group_id)
    members = connection.execute(placed.filter_by(challenge_id=challenge.id, disputed=False))
    return Snapshot(board, counted, dict(members.all()))


def store(
    connection: Connection, challenge: Challenge, snapshot: Snapshot, *, round_id: str, now: float
) -> None:
    key = {"challenge_id": challenge.id, "number": snapshot.board.round}
    publication = {
        "round_id": round_id,
        "at": now,
        "labels_digest": challenge.labels_digest,
        "board": asdict(snapshot.board),
    }
    connection.execute(insert(tables.publications), key | publication)
    if snapshot.counted:
        connection.execute(insert(published_uploads), [key | asdict(c) for c in snapshot.counted])
    if snapshot.members:
        rows = [key | {"person_id": p, "group_id": g} for p, g in snapshot.members.items()]
        connection.execute(insert(published_members), rows)


def counted_in(
    connection: Connection,
    challenge: Challenge,
    publication: Publication,
    *only: ColumnElement[bool],
) -> dict[str, Counted]:
    """By the upload's id. `only` takes the same conditions as `records.where`."""
    query = select(published_uploads).filter_by(
        challenge_id=challenge.id, number=publication.number
    )
    query = query.select_from(published_uploads.join(tables.uploads).join(tables.groups)).where(
        *only
    )
    return {
        row.upload_id: Counted(
            upload_id=row.upload_id,
            group_id=row.group_id,
            codename=row.codename,
            typed_members=row.typed_members,
            differences=tuple(Difference(**difference) for difference in row.differences),
        )
        for row in connection.execute(query)
    }


def _reader(
    connection: Connection, challenge: Challenge, upload: Upload
) -> Callable[[], Floats] | None:
    """None for an old upload that can no longer be read, which goes by its stored score."""
    if upload.read_for is None and not records.read_old_upload(connection, challenge, upload.id):
        return None
    return partial(_values, connection, challenge, upload)


def _values(connection: Connection, challenge: Challenge, upload: Upload) -> Floats:
    values = records.read_values(connection, challenge, upload.id)
    assert values is not None, "a rescore reads every upload that can count"
    return values
