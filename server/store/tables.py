"""Every table. Times are seconds since the epoch: SQLite would drop a datetime's offset."""

import secrets
import time
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()


def new_id() -> str:
    """Never reused, and rising, so that inserts stay at the end of their index."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(5)}"


def _owner(name: str, target: str, **options: Any) -> Column[str]:
    return Column(name, Text, ForeignKey(target, ondelete="CASCADE"), **options)


site = Table(
    "site",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires", Double, nullable=False),
)

challenges = Table(
    "challenges",
    metadata,
    Column("slug", Text, primary_key=True),
    Column("rules", JSON, nullable=False),
    Column("revision", Text, nullable=False),  # changes with rules, materials and publications
    Column("standings", Text, nullable=False),  # changes with the live board
    Column("stored_bytes", BigInteger, nullable=False),
    Column("archived", Boolean, nullable=False),
    Column("closed_at", Double),  # by a final publication
    Column("settled_deadline", Double),  # one whose final publication was withdrawn
)

materials = Table(
    "materials",
    metadata,
    _owner("slug", "challenges.slug", primary_key=True),
    Column("path", Text, primary_key=True),  # as in a challenge folder
    Column("size", BigInteger, nullable=False),
    Column("digest", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

splits = Table(
    "splits",
    metadata,
    _owner("slug", "challenges.slug", primary_key=True),
    Column("public", LargeBinary, nullable=False),  # one byte a row
)

groups = Table(
    "groups",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("slug", "challenges.slug", nullable=False),
    Column("codename", Text),  # none until an invite key's first upload
    Column("folded", Text),
    Column("members", JSON, nullable=False),  # from a roster or an export
    Column("typed_members", Text, nullable=False),  # as the group gave them
    Column("created_at", Double, nullable=False),
    Column("address", Text),  # of the claim; none for a group that the instructor made
    Column("hidden", Boolean, nullable=False),
    Column("extension", Double),
    Column("chosen_id", Text),
    Column("day", Text),
    Column("spent", Integer, nullable=False),  # uploads on that day
    # Derived from its uploads, so that neither an upload nor a board reads them all.
    Column("latest_id", Text),
    Column("leading_id", Text),
    Column("leading_score", Double),
    Index("groups_by_codename", "slug", "folded", unique=True),
    Index("groups_by_address", "address", "created_at"),
)

keys = Table(
    "keys",
    metadata,
    Column("digest", Text, primary_key=True),
    _owner("group_id", "groups.id", nullable=False, index=True),
)

uploads = Table(
    "uploads",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("group_id", "groups.id", nullable=False),
    Column("at", Double, nullable=False),
    Column("timed", Boolean, nullable=False),  # false for an import with no hand-in time
    Column("marked_late", Boolean, nullable=False),  # by a platform or a final publication
    Column("held", Boolean, nullable=False),
    Column("excluded", Boolean, nullable=False),
    Column("address", Text),
    Column("filename", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("digest", Text, nullable=False),  # of the bytes
    Column("likeness", Text, nullable=False),  # of the values, whatever the format
    Column("estimate", Double),
    Column("note", Text, nullable=False),
    Column("score", Double, nullable=False),  # on the rows that a publication ranks by
    Column("public_score", Double),
    # Derived, like the group's standing.
    Column("late", Boolean, nullable=False),
    Column("feedback", Double),  # the score that the group is told
    Column("improved", Boolean, nullable=False),  # it moved the group on a live board
    Index("uploads_by_group", "group_id", "at"),
    Index(
        "uploads_that_improved",
        "group_id",
        sqlite_where=text("improved = 1"),
        postgresql_where=text("improved"),
    ),
)

# Apart from `uploads`, because SQLite rewrites a whole row to change one column.
upload_files = Table(
    "upload_files",
    metadata,
    _owner("upload_id", "uploads.id", primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

imported = Table(
    "imported",
    metadata,
    _owner("slug", "challenges.slug", primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("group_id", Text, nullable=False),  # may outlive the group
)

publications = Table(
    "publications",
    metadata,
    _owner("slug", "challenges.slug", primary_key=True),
    Column("round", Integer, primary_key=True, autoincrement=False),
    Column("at", Double, nullable=False),
    Column("final", Boolean, nullable=False),
    Column("basis", Text, nullable=False),  # the labels and metric that it was scored by
    Column("board", JSON, nullable=False),
    Column("details", JSON, nullable=False),  # for the private reports, by upload
)

refusals = Table(
    "refusals",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("slug", "challenges.slug"),
    _owner("group_id", "groups.id"),
    Column("at", Double, nullable=False),
    Column("address", Text, nullable=False),
    Column("filename", Text, nullable=False),
    Column("code", Text, nullable=False),
    Column("message", Text, nullable=False),
    Index("refusals_by_address", "address", "at"),
    Index("refusals_by_group", "group_id"),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("door", Text, nullable=False),
    Column("slug", Text),
    Column("action", Text, nullable=False),
)
