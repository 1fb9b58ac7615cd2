"""People, rounds and scores get tables, a challenge an id and a state, an upload a status.

It imports nothing of Labboard's, so it does the same whatever that code becomes. Uploads' values
need a reader, so it only leaves a note in `site` that they are still to be read.
"""

import secrets
import unicodedata
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_JOINERS = dict.fromkeys(map(ord, "\u200c\u200d\ufe0e\ufe0f"))


def upgrade() -> None:
    _rename_columns()
    _create_tables()
    _add_columns()
    _fill_people()
    _fill_scores()
    _fill_publications()
    _fill_columns()
    _drop_columns()


def _rename_columns() -> None:
    # An old challenge's id is its slug, so no file has to be written again.
    op.alter_column("challenges", "slug", new_column_name="id")
    for table in ("materials", "splits", "groups", "imported", "publications", "refusals", "audit"):
        op.alter_column(table, "slug", new_column_name="challenge_id")
    op.alter_column("challenges", "standings", new_column_name="board_stamp")
    op.alter_column("uploads", "likeness", new_column_name="values_digest")
    op.alter_column("uploads", "feedback", new_column_name="told")
    op.alter_column("publications", "round", new_column_name="number")
    op.alter_column("publications", "basis", new_column_name="labels_digest")
    op.alter_column("audit", "door", new_column_name="channel")


def _create_tables() -> None:
    op.create_table(
        "people",
        sa.Column("id", sa.Text, primary_key=True),
        _text("name"),
        _text("role"),
        _text("section"),
        sa.Column("enrolled", sa.Boolean, nullable=False),
    )
    op.create_table(
        "identities",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("folded", sa.Text, primary_key=True),
        _owner("person_id", "people.id", index=True),
    )
    op.create_table(
        "memberships",
        _owner("group_id", "groups.id", primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        _owner("challenge_id", "challenges.id"),
        _owner("person_id", "people.id", index=True),
        sa.Column("disputed", sa.Boolean, nullable=False),
        _text("name"),
        _text("email"),
        _text("sid"),
    )
    _unique("one_group_a_person", "memberships", ["challenge_id", "person_id"], "NOT disputed")
    op.create_table(
        "upload_values",
        _owner("upload_id", "uploads.id", primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Predictions hardly compress, and trying takes longer than the rest of an upload.
        op.execute("ALTER TABLE upload_values ALTER COLUMN data SET STORAGE EXTERNAL")
    op.create_table(
        "scores",
        _owner("upload_id", "uploads.id", primary_key=True),
        sa.Column("metric", sa.Text, primary_key=True),
        sa.Column("subset", sa.Text, primary_key=True),
        sa.Column("value", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "rounds",
        sa.Column("id", sa.Text, primary_key=True),
        _owner("challenge_id", "challenges.id"),
        sa.Column("deadline", sa.Double, nullable=False),
        sa.Column("final", sa.Boolean, nullable=False),
    )
    _unique("one_final_round", "rounds", ["challenge_id"], "final")
    _create_snapshot_table(
        "published_uploads",
        _owner("upload_id", "uploads.id", primary_key=True, index=True),
        _text("group_id"),
        _text("codename"),
        _text("typed_members"),
        sa.Column("differences", sa.JSON, nullable=False),
    )
    _create_snapshot_table(
        "published_members",
        _owner("person_id", "people.id", primary_key=True, index=True),
        _text("group_id"),
    )


def _add_columns() -> None:
    for table, names in {
        "challenges": ("slug", "state"),
        "groups": ("counted_id",),
        "uploads": ("timing", "status", "read_for"),
        "publications": ("round_id",),
        "audit": ("actor", "person_id"),
    }.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.Text))


def _fill_people() -> None:
    """Members with the same email, or with the same student id and name, become one person."""
    people: dict[str, dict[str, Any]] = {}
    owners: dict[tuple[str, str], str] = {}
    placed: set[tuple[str, str]] = set()
    memberships = []
    for group in _rows("SELECT id, challenge_id, members FROM groups ORDER BY id", "members"):
        for position, member in enumerate(group.members):
            handles = _handles(member)
            person_id = _known_person(member, handles, people, owners)
            if person_id is None:
                person_id = _new_id()
                people[person_id] = {"id": person_id, "name": member["name"]}
            for handle in handles:
                owners.setdefault(handle, person_id)
            seat = (group.challenge_id, person_id)
            memberships.append(
                {
                    "group_id": group.id,
                    "position": position,
                    "challenge_id": group.challenge_id,
                    "person_id": person_id,
                    "disputed": seat in placed,
                    **member,
                }
            )
            placed.add(seat)
    student = {"role": "student", "section": "", "enrolled": True}
    _insert("people", [person | student for person in people.values()])
    _insert(
        "identities",
        [{"kind": kind, "folded": text, "person_id": id_} for (kind, text), id_ in owners.items()],
    )
    _insert("memberships", memberships)


def _handles(member: dict[str, str]) -> list[tuple[str, str]]:
    # Without an email the id may be Canvas' or Moodle's own, and nothing stored says which.
    if not member["email"]:
        return []
    handles = [("email", _fold(member["email"]))]
    if member["sid"]:
        handles.append(("student_id", _fold(member["sid"])))
    return handles


def _known_person(
    member: dict[str, str],
    handles: list[tuple[str, str]],
    people: dict[str, dict[str, Any]],
    owners: dict[tuple[str, str], str],
) -> str | None:
    for kind, text in handles:
        owner = owners.get((kind, text))
        if owner and (kind == "email" or _fold(people[owner]["name"]) == _fold(member["name"])):
            return owner
    return None


def _fill_scores() -> None:
    copy = (
        "INSERT INTO scores (upload_id, metric, subset, value)"
        " SELECT uploads.id, :metric, :subset, {column} FROM uploads"
        " JOIN groups ON groups.id = uploads.group_id WHERE groups.challenge_id = :challenge"
    )
    for challenge in _rows("SELECT id, rules FROM challenges", "rules"):
        if challenge.rules["feedback"] == "sealed":
            columns = {"all": "score"}
        else:
            columns = {"private": "score", "public": "public_score"}
        for subset, column in columns.items():
            _run(
                copy.format(column=column),
                metric=challenge.rules["metric"],
                subset=subset,
                challenge=challenge.id,
            )


def _fill_publications() -> None:
    """Each earlier publication gets a round of its own, and the final ones share one."""
    for challenge in _rows("SELECT * FROM challenges", "rules"):
        if challenge.settled_deadline is not None:
            # A round with no publication keeps its deadline from being published again.
            _add_round(challenge.id, challenge.settled_deadline, final=False)
        final_id = None
        own = "SELECT number, at, final FROM publications WHERE challenge_id = :challenge"
        for publication in _run(f"{own} ORDER BY number", challenge=challenge.id).all():
            if publication.final and challenge.closed_at is not None:
                final_id = final_id or _add_round(challenge.id, _end(challenge), final=True)
                round_id = final_id
            else:
                round_id = _add_round(challenge.id, publication.at, final=False)
            _run(
                "UPDATE publications SET round_id = :round"
                " WHERE challenge_id = :challenge AND number = :number",
                round=round_id,
                challenge=challenge.id,
                number=publication.number,
            )
        _set_state(challenge, finished=final_id is not None)

    # Nothing stored says who was in a group then, so those who are in it now are taken.
    query = "SELECT uploads.id, group_id, typed_members FROM uploads JOIN groups"
    uploads = {row.id: row for row in _run(f"{query} ON groups.id = uploads.group_id")}
    for publication in _rows("SELECT challenge_id, number, details FROM publications", "details"):
        entries = [
            {
                "challenge_id": publication.challenge_id,
                "number": publication.number,
                "upload_id": upload_id,
                "group_id": uploads[upload_id].group_id,
                "typed_members": uploads[upload_id].typed_members,
                **details,
            }
            for upload_id, details in publication.details.items()
            if upload_id in uploads  # A removed group stays on the board, and has no report.
        ]
        _insert("published_uploads", entries)
    _run(
        "INSERT INTO published_members (challenge_id, number, person_id, group_id)"
        " SELECT challenge_id, number, person_id, group_id"
        " FROM publications JOIN memberships USING (challenge_id) WHERE NOT disputed"
    )


def _end(challenge: sa.Row[Any]) -> float:
    """When a finished challenge stopped counting uploads."""
    ends: list[float] = [challenge.closed_at]
    if "deadline" in challenge.rules:
        ends.append(datetime.fromisoformat(challenge.rules["deadline"]).timestamp())
    return min(ends)


def _add_round(challenge_id: str, deadline: float, *, final: bool) -> str:
    round_id = _new_id()
    row = {"id": round_id, "challenge_id": challenge_id, "deadline": deadline, "final": final}
    _insert("rounds", [row])
    return round_id


def _set_state(challenge: sa.Row[Any], *, finished: bool) -> None:
    closed_at = challenge.closed_at
    if finished:
        state = "archived" if challenge.archived else "finished"
    elif challenge.archived:
        state = "archived_unfinished"
        closed_at = None
    else:
        state = "open" if closed_at is None else "closing"
    _run(
        "UPDATE challenges SET slug = id, state = :state, closed_at = :closed_at WHERE id = :id",
        state=state,
        closed_at=closed_at,
        id=challenge.id,
    )


def _fill_columns() -> None:
    _run("UPDATE groups SET counted_id = coalesce(chosen_id, leading_id)")
    _run(
        """UPDATE uploads SET
            timing = CASE
                WHEN timed AND marked_late THEN 'after_final'
                WHEN timed THEN 'timed'
                WHEN marked_late THEN 'untimed_late'
                ELSE 'untimed' END,
            status = CASE
                WHEN held AND excluded THEN 'rejected'
                WHEN held THEN 'held'
                WHEN excluded THEN 'excluded'
                WHEN late THEN 'late'
                ELSE 'on_time' END"""
    )
    _run("UPDATE audit SET actor = 'admin'")
    _run(
        "UPDATE audit SET challenge_id = NULL WHERE challenge_id NOT IN (SELECT id FROM challenges)"
    )
    _run(
        "INSERT INTO site (name, value) SELECT 'unread_uploads', ''"
        " WHERE EXISTS (SELECT 1 FROM uploads)"
    )


def _drop_columns() -> None:
    with op.batch_alter_table("challenges") as table:
        table.drop_column("archived")
        table.drop_column("settled_deadline")
        table.alter_column("slug", nullable=False)
        table.alter_column("state", nullable=False)
    op.create_index("challenges_by_slug", "challenges", ["slug"], unique=True)
    with op.batch_alter_table("groups") as table:
        table.drop_column("members")
    with op.batch_alter_table("uploads") as table:
        for name in ("timed", "marked_late", "held", "excluded", "late", "score", "public_score"):
            table.drop_column(name)
        table.alter_column("timing", nullable=False)
        table.alter_column("status", nullable=False)
    with op.batch_alter_table("publications") as table:
        table.drop_column("final")
        table.drop_column("details")
        table.alter_column("round_id", nullable=False)
        table.create_foreign_key("of_a_round", "rounds", ["round_id"], ["id"], ondelete="CASCADE")
    with op.batch_alter_table("audit") as table:
        table.alter_column("actor", nullable=False)
        table.create_foreign_key(
            "of_a_challenge", "challenges", ["challenge_id"], ["id"], ondelete="CASCADE"
        )
        table.create_foreign_key(
            "by_a_person", "people", ["person_id"], ["id"], ondelete="SET NULL"
        )
    op.create_index("ix_audit_person_id", "audit", ["person_id"])


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=False)


def _owner(name: str, target: str, **options: Any) -> sa.Column[str]:
    reference = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column(name, sa.Text, reference, nullable=False, **options)


def _unique(name: str, table: str, columns: list[str], where: str) -> None:
    only = sa.text(where)
    op.create_index(name, table, columns, unique=True, sqlite_where=only, postgresql_where=only)


def _create_snapshot_table(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        name,
        sa.Column("challenge_id", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        *columns,
        sa.ForeignKeyConstraint(
            ["challenge_id", "number"],
            ["publications.challenge_id", "publications.number"],
            ondelete="CASCADE",
        ),
    )


def _run(statement: str, **values: Any) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)


def _rows(query: str, json_column: str) -> list[sa.Row[Any]]:
    return list(op.get_bind().execute(sa.text(query).columns(**{json_column: sa.JSON})))


def _insert(name: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        columns = [sa.column(key, sa.JSON if key == "differences" else None) for key in rows[0]]
        op.get_bind().execute(sa.table(name, *columns).insert(), rows)


def _new_id() -> str:
    return secrets.token_hex(12)


def _fold(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.translate(_JOINERS))
    return " ".join(unicodedata.normalize("NFKC", plain.casefold()).split())
