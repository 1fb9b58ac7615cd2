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
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
)

metadata = MetaData()


def new_id() -> str:
    """Never reused, and rising, so that inserts stay at the end of their index."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(5)}"


def _owner(name: str, target: str, **options: Any) -> Column[str]:
    """A reference to the row that this one is deleted with."""
    return Column(name, Text, ForeignKey(target, ondelete="CASCADE"), **options)


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    condition = text(where)
    return Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


def _part_of_a_publication() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["challenge_id", "number"],
        ["publications.challenge_id", "publications.number"],
        ondelete="CASCADE",
    )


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

# Each running server process has a row here. `servers.py` says what for.
servers = Table(
    "servers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("asked_for", Double, nullable=False),
    Column("stored_before", Double, nullable=False),
    Column("answers", Integer, nullable=False),
)

people = Table(
    "people",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("section", Text, nullable=False),
    Column("status", Text, nullable=False, server_default="guest"),
    Column("team", Text, nullable=False, server_default=""),
)

identities = Table(
    "identities",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("folded", Text, primary_key=True),
    _owner("person_id", "people.id", nullable=False, index=True),
    Column("text", Text, nullable=False, server_default=""),  # This is as it was written.
)

# These are people's own keys, links and sign-ins. `sign_ins` has those of the admin token.
credentials = Table(
    "credentials",
    metadata,
    Column("digest", Text, primary_key=True),
    _owner("person_id", "people.id", nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("expires", Double),
    Column("by_key", Boolean, nullable=False, server_default=false()),  # A key was pasted for it.
)

# The last hour's mails. A link is unused while `credentials` has its digest.
mailed_links = Table(
    "mailed_links",
    metadata,
    Column("digest", Text, primary_key=True),
    _owner("person_id", "people.id", nullable=False, index=True),
    Column("at", Double, nullable=False),
    Column("quiet_until", Double, nullable=False),
)

challenges = Table(
    "challenges",
    metadata,
    Column("id", Text, primary_key=True),
    Column("slug", Text, nullable=False),
    Column("rules", JSON, nullable=False),
    Column("state", Text, nullable=False),
    Column("closed_at", Double),
    # While a final board is being made, uploads from after the first time wait until the second.
    Column("closing_at", Double),
    Column("closing_until", Double),
    Column("revision", Text, nullable=False),  # It changes with rules, materials and publications.
    Column("board_stamp", Text, nullable=False),  # It changes with the live board.
    Column("stored_bytes", BigInteger, nullable=False),
    Index("challenges_by_slug", "slug", unique=True),
)

materials = Table(
    "materials",
    metadata,
    _owner("challenge_id", "challenges.id", primary_key=True),
    Column("path", Text, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("digest", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

splits = Table(
    "splits",
    metadata,
    _owner("challenge_id", "challenges.id", primary_key=True),
    Column("public", LargeBinary, nullable=False),  # Each test row has one byte.
)

groups = Table(
    "groups",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("challenge_id", "challenges.id", nullable=False),
    Column("codename", Text),
    Column("folded", Text),
    Column("typed_members", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("address", Text),
    Column("claim_digest", Text),
    Column("hidden", Boolean, nullable=False),
    Column("extension", Double),
    Column("chosen_ids", Text),  # They have spaces between them.
    Column("day", Text),
    Column("spent", Integer, nullable=False),
    # These cache its standing, so that neither an upload nor a board reads all of its uploads.
    Column("latest_id", Text),
    Column("leading_id", Text),
    Column("leading_score", Double),
    Column("counted_id", Text),
    Column("team", Text),
    Index("groups_by_codename", "challenge_id", "folded", unique=True),
    Index("groups_by_address", "address", "created_at"),
)

round_extensions = Table(
    "round_extensions",
    metadata,
    _owner("group_id", "groups.id", primary_key=True),
    Column("round", Integer, primary_key=True, autoincrement=False),  # It counts `rounds` from 1.
    Column("until", Double, nullable=False),
)

memberships = Table(
    "memberships",
    metadata,
    _owner("group_id", "groups.id", primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    _owner("challenge_id", "challenges.id", nullable=False),
    _owner("person_id", "people.id", nullable=False, index=True),
    # An export can name a person in a second group. That is kept, for staff to settle.
    Column("disputed", Boolean, nullable=False),
    # The grade sheet names a member as this challenge's roster or export did.
    Column("name", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("sid", Text, nullable=False),
    _partial_index(
        "one_group_a_person", "challenge_id", "person_id", where="NOT disputed", unique=True
    ),
)

# A dropped student was in this team, and gets the place back if a roster lists them again.
former_seats = Table(
    "former_seats",
    metadata,
    _owner("challenge_id", "challenges.id", primary_key=True),
    _owner("person_id", "people.id", primary_key=True),
    _owner("group_id", "groups.id", nullable=False, index=True),
)

invitations = Table(
    "invitations",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("challenge_id", "challenges.id", nullable=False),
    _owner("inviter_id", "people.id", nullable=False, index=True),
    _owner("invitee_id", "people.id", index=True),  # There is none if nobody has the address.
    Column("addressed_to", Text, nullable=False),
)

consents = Table(
    "consents",
    metadata,
    _owner("invitation_id", "invitations.id", primary_key=True),
    _owner("person_id", "people.id", primary_key=True),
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
    Column("timing", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("address", Text),
    Column("filename", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("digest", Text, nullable=False),
    Column("values_digest", Text, nullable=False),
    Column("read_for", Text),
    Column("estimate", Double),
    Column("note", Text, nullable=False),
    Column("told", Double),
    Column("improved", Boolean, nullable=False),
    Column("published", Boolean, nullable=False, server_default=false()),
    Index("uploads_by_group", "group_id", "at"),
    Index(
        "uploads_that_improved",
        "group_id",
        sqlite_where=text("improved = 1"),
        postgresql_where=text("improved"),
    ),
)

# Files and values lie apart from `uploads`, because SQLite rewrites a row to change one column.
upload_files = Table(
    "upload_files",
    metadata,
    _owner("upload_id", "uploads.id", primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# The values are a .npy array. An upload whose file is that very array needs no row here.
upload_values = Table(
    "upload_values",
    metadata,
    _owner("upload_id", "uploads.id", primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

scores = Table(
    "scores",
    metadata,
    _owner("upload_id", "uploads.id", primary_key=True),
    Column("metric", Text, primary_key=True),
    Column("subset", Text, primary_key=True),
    Column("value", Double, nullable=False),
    sqlite_with_rowid=False,
)

# A custom metric gave no score on a subset, or its check broke. The message may quote labels.
failures = Table(
    "failures",
    metadata,
    _owner("upload_id", "uploads.id", primary_key=True),
    Column("step", Text, primary_key=True),
    Column("message", Text, nullable=False),
)

# With a custom metric, the Ladder compares these numbers in place of the uploads' values.
ladder_evidence = Table(
    "ladder_evidence",
    metadata,
    _owner("upload_id", "uploads.id", primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

imported = Table(
    "imported",
    metadata,
    _owner("challenge_id", "challenges.id", primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("group_id", Text, nullable=False),  # The row outlives its group.
)

waiting_files = Table(
    "waiting_files",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("challenge_id", "challenges.id", nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("timing", Text, nullable=False),
    Column("filename", Text, nullable=False),
    Column("whose", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("address", Text),
    Column("estimate", Double),
    Column("size", BigInteger, nullable=False),
    Column("data", LargeBinary),
    Index("waiting_once", "challenge_id", "fingerprint", unique=True),
)

rounds = Table(
    "rounds",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("challenge_id", "challenges.id", nullable=False),
    Column("deadline", Double, nullable=False),
    Column("final", Boolean, nullable=False),
    _partial_index("one_final_round", "challenge_id", where="final", unique=True),
)

publications = Table(
    "publications",
    metadata,
    _owner("challenge_id", "challenges.id", primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _owner("round_id", "rounds.id", nullable=False),
    Column("at", Double, nullable=False),
    Column("labels_digest", Text, nullable=False),
    Column("subset", Text, nullable=False),
    Column("board", JSON, nullable=False),
)

# A publication is a snapshot, so in these two tables `group_id` stays as it was then.
published_uploads = Table(
    "published_uploads",
    metadata,
    Column("challenge_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _owner("upload_id", "uploads.id", primary_key=True, index=True),
    Column("group_id", Text, nullable=False),
    Column("codename", Text, nullable=False),
    Column("typed_members", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("differences", JSON, nullable=False),
    _part_of_a_publication(),
)

published_members = Table(
    "published_members",
    metadata,
    Column("challenge_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _owner("person_id", "people.id", primary_key=True, index=True),
    Column("group_id", Text, nullable=False),
    _part_of_a_publication(),
)

refusals = Table(
    "refusals",
    metadata,
    Column("id", Text, primary_key=True),
    _owner("challenge_id", "challenges.id"),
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
    Column("actor", Text, nullable=False),
    Column("person_id", Text, ForeignKey("people.id", ondelete="SET NULL"), index=True),
    Column("channel", Text, nullable=False),
    _owner("challenge_id", "challenges.id"),  # A line names groups, so it goes with them.
    Column("action", Text, nullable=False),
)

# A line that names a person is deleted with them.
audit_subjects = Table(
    "audit_subjects",
    metadata,
    _owner("line_id", "audit.id", primary_key=True),
    _owner("person_id", "people.id", primary_key=True, index=True),
)
