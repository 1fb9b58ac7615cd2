"""Signing in: the links that were mailed, and which sign-ins came from a key."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    by_key = sa.Column("by_key", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("credentials", by_key)
    owner = sa.ForeignKey("people.id", ondelete="CASCADE")
    op.create_table(
        "mailed_links",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("person_id", sa.Text, owner, nullable=False, index=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("quiet_until", sa.Double, nullable=False),
    )
