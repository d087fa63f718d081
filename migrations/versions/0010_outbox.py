"""An outbox, with the links that went out in it and the addresses that were typed"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # A restore fills the old tables in this transaction, and a table with checks still to run cannot be altered.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    _create(
        "mailings",
        sa.Column("exam_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("audience", sa.String(16), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("is_merge", sa.Boolean(), nullable=False),
        sa.Column("send_at", sa.DateTime(), nullable=False),
        sa.Column("zone", sa.Text(), nullable=False),
        sa.Column("days", sa.Integer(), nullable=False),
        sqlite_autoincrement=True,
    )
    _create(
        "messages",
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("exam_id", sa.Integer()),
        sa.Column("mailing_id", sa.Integer()),
        sa.Column("user_id", sa.Integer()),
        sa.Column("audience", sa.String(16)),
        sa.Column("person", sa.Text()),
        sa.Column("result", sa.Text()),
        sa.Column("address", sa.Text()),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("next_try_at", sa.DateTime(), nullable=False),
        sa.Column("sent_at", sa.DateTime()),
        sa.Column("error", sa.Text()),
        sa.Column("secret_hash", sa.Text()),
        sa.Column("expires_at", sa.DateTime()),
        sa.Column("withdrawn_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["mailing_id"], ["mailings.id"], name="fk_messages_mailing_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_messages_user_id"),
        sa.UniqueConstraint("secret_hash", name="uq_messages_secret_hash"),
        sqlite_autoincrement=True,
    )
    for column in ("mailing_id", "state"):
        op.create_index(f"ix_messages_{column}", "messages", [column])
    _create(
        "typed_addresses",
        sa.Column("exam_id", sa.Integer(), nullable=False),
        sa.Column("audience", sa.String(16), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.UniqueConstraint("exam_id", "audience", "person", name="uq_typed_addresses_exam_id_audience_person"),
    )


def _create(name: str, *parts: sa.schema.SchemaItem, **options: bool) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        *parts,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        sa.ForeignKeyConstraint(["exam_id"], ["exams.id"], name=f"fk_{name}_exam_id", ondelete="CASCADE"),
        **options,
    )
    op.create_index(f"ix_{name}_exam_id", name, ["exam_id"])
