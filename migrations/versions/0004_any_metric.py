"""Metrics that can fail or be slow, and several choices for a group."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # Both databases rename a column in place. One id is a list of one.
    op.execute("ALTER TABLE groups RENAME COLUMN chosen_id TO chosen_ids")
    op.create_table(
        "failures",
        _upload_id(),
        sa.Column("step", sa.Text, primary_key=True),
        sa.Column("message", sa.Text, nullable=False),
    )
    op.create_table(
        "ladder_evidence", _upload_id(), sa.Column("data", sa.LargeBinary, nullable=False)
    )


def _upload_id() -> sa.Column[str]:
    owner = sa.ForeignKey("uploads.id", ondelete="CASCADE")
    return sa.Column("upload_id", sa.Text, owner, primary_key=True)
