"""Uploads in the database, with their files and their values."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from scoring import packing
from scoring.metrics import Floats, Values
from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.groups.groups import Group
from server.store.tables import groups, upload_files, upload_values, uploads
from server.uploads import scores
from server.uploads.incoming import Read, read_again
from server.uploads.upload import UNCLAIMED, Status, Timing, Upload

COLUMNS = [uploads.c[name] for name in Upload._fields]
IS_HELD = uploads.c.status.in_([status.value for status in UNCLAIMED])
IS_COUNTED = uploads.c.id == groups.c.counted_id
IS_COUNTED_OR_LATEST = uploads.c.id.in_([groups.c.counted_id, groups.c.latest_id])

# These are built once, because building a statement takes longer than running it.
_ADD_UPLOAD = insert(uploads).inline()
_ADD_FILE = insert(upload_files).inline()
_ADD_VALUES = insert(upload_values).inline()
_UPDATE = update(uploads).where(uploads.c.id == bindparam("upload"))
_DROP_VALUES = delete(upload_values).where(upload_values.c.upload_id == bindparam("upload"))
_ALIKE = (
    select(*COLUMNS)
    .where(uploads.c.group_id == bindparam("group"), uploads.c.values_digest == bindparam("digest"))
    .order_by(uploads.c.at, uploads.c.id)
)
_FILE = select(upload_files.c.data).where(upload_files.c.upload_id == bindparam("upload"))
_VALUES = (
    select(uploads.c.read_for, func.coalesce(upload_values.c.data, upload_files.c.data))
    .select_from(uploads.join(upload_files).outerjoin(upload_values))
    .where(uploads.c.id == bindparam("upload"))
)


def from_columns(values: Sequence[Any]) -> Upload:
    upload_id, group_id, at, timing, status, *rest = values
    return Upload(upload_id, group_id, at, Timing(timing), Status(status), *rest)


def where(connection: Connection, challenge: Challenge, *only: ColumnElement[bool]) -> list[Upload]:
    """A challenge's uploads that meet some conditions, earliest first."""
    query = select(*COLUMNS).join(groups).where(groups.c.challenge_id == challenge.id, *only)
    rows = connection.execute(query.order_by(uploads.c.at, uploads.c.id))
    return [from_columns(row) for row in rows]


def by_group(
    connection: Connection, challenge: Challenge, *only: ColumnElement[bool]
) -> defaultdict[str, list[Upload]]:
    """The same, by their group's id."""
    found = defaultdict(list)
    for upload in where(connection, challenge, *only):
        found[upload.group_id].append(upload)
    return found


def of_group(group: Group) -> ColumnElement[bool]:
    return groups.c.id == group.id


def with_values(connection: Connection, group: Group, values_digest: str) -> list[Upload]:
    """A group's uploads that make the same predictions, earliest first."""
    rows = connection.execute(_ALIKE, {"group": group.id, "digest": values_digest})
    return [from_columns(row) for row in rows]


def find(connection: Connection, challenge: Challenge, upload_id: str) -> Upload:
    found = []
    if "\x00" not in upload_id:  # PostgreSQL refuses a NUL even in a query.
        found = where(connection, challenge, uploads.c.id == upload_id)
    if not found:
        raise Refusal("not_found", f"{challenge.slug} has no upload {upload_id[:80]!r}.")
    return found[0]


def count_by_group(
    connection: Connection, challenge: Challenge, *only: ColumnElement[bool]
) -> dict[str, int]:
    query = select(groups.c.id, func.count()).join(uploads).group_by(groups.c.id)
    return dict(connection.execute(query.where(groups.c.challenge_id == challenge.id, *only)).all())


def read_file(connection: Connection, upload_id: str) -> bytes:
    return bytes(connection.execute(_FILE, {"upload": upload_id}).scalar_one())


def read_values(connection: Connection, challenge: Challenge, upload_id: str) -> Values | None:
    """The values behind an upload's scores, or None if there are none that fit the challenge."""
    read_for, data = connection.execute(_VALUES, {"upload": upload_id}).one()
    if read_for is None:
        read = read_old_upload(connection, challenge, upload_id)
        return read.values if read else None
    if read_for != challenge.task_digest:
        return None
    return packing.unpack(bytes(data), challenge.task)


def read_for_the_ladder(
    connection: Connection, challenge: Challenge, upload_id: str
) -> Floats | None:
    if challenge.task.metric.is_custom:
        return scores.read_evidence(connection, upload_id)
    return read_values(connection, challenge, upload_id)


def read_old_upload(connection: Connection, challenge: Challenge, upload_id: str) -> Read | None:
    """Read a file whose values are not kept. None if that does not give its stored scores."""
    try:
        read = read_again(challenge, read_file(connection, upload_id), "the stored file")
    except Refusal:
        return None
    if challenge.task.metric.is_custom:
        return read  # Only a rescore by this reader can have left it without values.
    for subset, part in challenge.parts.items():
        stored = scores.where(connection, challenge, subset, uploads.c.id == upload_id)
        # Another machine or NumPy may sum in another order.
        score = part.score(read.values)
        if not math.isclose(score, stored.get(upload_id, math.nan), rel_tol=1e-9, abs_tol=1e-12):
            return None
    return read


def unreadable() -> Refusal:
    return Refusal(
        "unreadable_file",
        "An older version stored it, and this one cannot read it as it was scored. Exclude it, or"
        " keep all rows in every round with public_fraction = 1.",
    )


def add(connection: Connection, upload: Upload, data: bytes, read: Read) -> None:
    connection.execute(_ADD_UPLOAD, _plain(upload._asdict()))
    connection.execute(_ADD_FILE, {"upload_id": upload.id, "data": data})
    _add_values(connection, upload, read)


def store(connection: Connection, upload: Upload, **changes: Any) -> None:
    """Write new values for some of an upload's fields."""
    connection.execute(_UPDATE, {"upload": upload.id, **_plain(changes)})


def store_verdicts(connection: Connection, decided: Sequence[Upload]) -> None:
    """Write what `standing` decided of some uploads."""
    rows = [
        {"upload": one.id, "status": one.status.value, "told": one.told, "improved": one.improved}
        for one in decided
    ]
    if rows:
        connection.execute(_UPDATE, rows)


def forget_values(connection: Connection, values_digests: Mapping[str, str]) -> None:
    """Have these uploads' values read from their files, until they are kept again."""
    rows = [
        {"upload": upload_id, "read_for": None, "values_digest": digest}
        for upload_id, digest in values_digests.items()
    ]
    connection.execute(_UPDATE, rows)


def replace_values(
    connection: Connection, challenge: Challenge, upload: Upload, read: Read
) -> None:
    connection.execute(_DROP_VALUES, {"upload": upload.id})
    _add_values(connection, upload, read)
    store(connection, upload, read_for=challenge.task_digest, values_digest=read.values_digest)


def remove(connection: Connection, upload: Upload) -> None:
    connection.execute(delete(uploads).filter_by(id=upload.id))


def _add_values(connection: Connection, upload: Upload, read: Read) -> None:
    if read.packed is not None:
        connection.execute(_ADD_VALUES, {"upload_id": upload.id, "data": read.packed})


def _plain(columns: dict[str, Any]) -> dict[str, Any]:
    # Database drivers do not agree on whether to write an enum's name or its value.
    return columns | {name: columns[name].value for name in ("timing", "status") if name in columns}
