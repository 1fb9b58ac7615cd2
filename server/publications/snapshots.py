"""What a publication records: its board, which upload counted, and who was in each group."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from scoring.board import Board, with_public_places
from scoring.judging import Contender, Difference, judge
from scoring.metrics import Floats
from scoring.refusal import Refusal
from server.challenges import times
from server.challenges.challenge import Challenge, Publication, Round, Subset, read_baselines
from server.publications import boards, rounds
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
    score: float  # The board has it rounded.
    differences: tuple[Difference, ...]  # These are for the group's report.


@dataclass(frozen=True)
class Snapshot:
    board: Board
    subset: Subset
    counted: list[Counted]
    members: dict[str, str]  # This has the id of each person's group, by the person's id.


def take(connection: Connection, challenge: Challenge, round: Round, now: float) -> Snapshot:
    """Judge each group's upload for a round. This long part of publishing only reads."""
    subset = challenge.ranked_subset if round.final else challenge.round_subset
    part = (challenge if round.final else challenge.ready_for_a_round()).parts[subset]
    ranked = rounds.ranked(connection, challenge, round, now)
    scores = records.scores_where(connection, challenge, subset)
    contenders = []
    for group, upload in ranked:
        read = _reader(connection, challenge, upload)
        if upload.id not in scores:  # No upload has a public score before the first round.
            if read is None:
                raise Refusal("unreadable_file", f"{group.codename}'s file: {records.unreadable()}")
            scores[upload.id] = part.score(read())
        contenders.append(Contender(group.codename or "", read, upload.estimate, scores[upload.id]))
    baselines = read_baselines(connection, challenge)
    references = [Contender(name, values.view) for name, values in baselines.items()]
    results = judge(part, contenders, references)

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
        progress=live.progress if round.final else (),
    )
    counted = [
        Counted(
            upload_id=upload.id,
            group_id=group.id,
            codename=group.codename or "",
            typed_members=group.typed_members,
            score=scores[upload.id],
            differences=results.differences[group.codename or ""],
        )
        for group, upload in ranked
    ]
    placed = select(memberships.c.person_id, memberships.c.group_id)
    members = connection.execute(placed.filter_by(challenge_id=challenge.id, disputed=False))
    return Snapshot(board, subset, counted, dict(members.all()))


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


def is_in(challenge: Challenge, publication: Publication) -> ColumnElement[bool]:
    """A condition for `records.where`: the upload is on this publication's board."""
    key = {"challenge_id": challenge.id, "number": publication.number}
    return tables.uploads.c.id.in_(select(published_uploads.c.upload_id).filter_by(**key))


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
