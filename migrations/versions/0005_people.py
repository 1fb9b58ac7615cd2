"""One roster for the course: people's keys, teams, and files that wait to be placed."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _people()
    op.add_column("groups", sa.Column("team", sa.Text))
    _teams()
    _waiting()


def _people() -> None:
    # So far, rosters and exports have named people for one challenge only.
    op.add_column("people", sa.Column("status", sa.Text, nullable=False, server_default="guest"))
    op.add_column("people", sa.Column("team", sa.Text, nullable=False, server_default=""))
    op.execute("ALTER TABLE people DROP COLUMN enrolled")
    op.add_column("identities", sa.Column("text", sa.Text, nullable=False, server_default=""))
    op.execute(
        "UPDATE identities SET text = COALESCE((SELECT MIN(sid) FROM memberships"
        " WHERE person_id = identities.person_id AND LOWER(sid) = identities.folded), folded)"
    )
    op.create_table(
        "credentials",
        sa.Column("digest", sa.Text, primary_key=True),
        _owner("person_id", "people.id", index=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("expires", sa.Double),
        sa.Column("by_key", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "mailed_links",
        sa.Column("digest", sa.Text, primary_key=True),
        _owner("person_id", "people.id", index=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("quiet_until", sa.Double, nullable=False),
    )
    op.create_table(
        "audit_subjects",
        _owner("line_id", "audit.id", primary_key=True),
        _owner("person_id", "people.id", primary_key=True, index=True),
    )


def _teams() -> None:
    op.create_table(
        "former_seats",
        _owner("challenge_id", "challenges.id", primary_key=True),
        _owner("person_id", "people.id", primary_key=True),
        _owner("group_id", "groups.id", index=True),
    )
    op.create_table(
        "invitations",
        sa.Column("id", sa.Text, primary_key=True),
        _owner("challenge_id", "challenges.id"),
        _owner("inviter_id", "people.id", index=True),
        _owner("invitee_id", "people.id", index=True, nullable=True),
        sa.Column("addressed_to", sa.Text, nullable=False),
    )
    op.create_table(
        "consents",
        _owner("invitation_id", "invitations.id", primary_key=True),
        _owner("person_id", "people.id", primary_key=True),
    )


def _waiting() -> None:
    op.create_table(
        "waiting_files",
        sa.Column("id", sa.Text, primary_key=True),
        _owner("challenge_id", "challenges.id"),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("timing", sa.Text, nullable=False),
        sa.Column("filename", sa.Text, nullable=False),
        sa.Column("whose", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("address", sa.Text),
        sa.Column("estimate", sa.Double),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("data", sa.LargeBinary),
    )
    op.create_index("waiting_once", "waiting_files", ["challenge_id", "fingerprint"], unique=True)


def _owner(name: str, target: str, *, nullable: bool = False, **options: bool) -> sa.Column[str]:
    owner = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column(name, sa.Text, owner, nullable=nullable, **options)  # type: ignore[arg-type]
