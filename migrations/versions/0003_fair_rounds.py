"""Publications say which rows they used, and servers what they have yet to store."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "servers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("asked_for", sa.Double, nullable=False),
        sa.Column("stored_before", sa.Double, nullable=False),
        sa.Column("answers", sa.Integer, nullable=False),
    )
    op.create_table(
        "round_extensions",
        sa.Column(
            "group_id", sa.Text, sa.ForeignKey("groups.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("round", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("until", sa.Double, nullable=False),
    )
    op.add_column("challenges", sa.Column("closing_at", sa.Double))
    op.add_column("challenges", sa.Column("closing_until", sa.Double))
    op.add_column("groups", sa.Column("claim_digest", sa.Text))
    op.add_column(
        "uploads", sa.Column("published", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("publications", sa.Column("subset", sa.Text))
    op.add_column("published_uploads", sa.Column("score", sa.Double))

    _run("UPDATE challenges SET state = 'closed' WHERE state = 'closing'")
    _run(
        "UPDATE uploads SET published = TRUE WHERE id IN (SELECT upload_id FROM published_uploads)"
    )
    for challenge in _rows("SELECT id, rules FROM challenges", "rules"):
        subset = "all" if challenge.rules["feedback"] == "sealed" else "private"
        _run(
            "UPDATE publications SET subset = :subset WHERE challenge_id = :challenge",
            subset=subset,
            challenge=challenge.id,
        )
        if subset == "all" and _has_a_round_out(challenge.id):
            _keep_rounds_on_all_rows(challenge)
    _fill_published_scores()

    with op.batch_alter_table("publications") as table:
        table.alter_column("subset", nullable=False)
    with op.batch_alter_table("published_uploads") as table:
        table.alter_column("score", nullable=False)


def _has_a_round_out(challenge_id: str) -> bool:
    query = (
        "SELECT 1 FROM publications JOIN rounds ON rounds.id = round_id"
        " WHERE rounds.challenge_id = :challenge AND NOT rounds.final"
    )
    return _run(query, challenge=challenge_id).first() is not None


def _keep_rounds_on_all_rows(challenge: sa.Row[Any]) -> None:
    """Its round has shown scores on all rows, so there are no private ones to keep back."""
    table = sa.table("challenges", sa.column("id"), sa.column("rules", sa.JSON))
    rules = challenge.rules | {"public_fraction": 1.0}
    op.get_bind().execute(table.update().where(table.c.id == challenge.id).values(rules=rules))


def _fill_published_scores() -> None:
    """The exact score is the stored one, unless a rescore has changed that since."""
    for publication in _rows(
        "SELECT challenge_id, number, subset, board FROM publications", "board"
    ):
        shown = {entry["codename"]: entry["score"] for entry in publication.board["entries"]}
        key = {"challenge": publication.challenge_id, "number": publication.number}
        rows = _run(
            "SELECT entries.upload_id, codename, value FROM published_uploads AS entries"
            " LEFT JOIN scores ON scores.upload_id = entries.upload_id AND subset = :subset"
            " WHERE challenge_id = :challenge AND number = :number",
            subset=publication.subset,
            **key,
        )
        for row in rows.all():
            holds = row.value is not None and float(f"{row.value:.5g}") == shown[row.codename]
            _run(
                "UPDATE published_uploads SET score = :score"
                " WHERE challenge_id = :challenge AND number = :number AND upload_id = :upload",
                score=row.value if holds else shown[row.codename],
                upload=row.upload_id,
                **key,
            )


def _run(statement: str, **values: Any) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)


def _rows(query: str, json_column: str) -> list[sa.Row[Any]]:
    return list(op.get_bind().execute(sa.text(query).columns(**{json_column: sa.JSON})))
