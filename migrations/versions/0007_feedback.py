"""An exam keeps the office's choices for its feedback, and which comments have been read"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # A restore fills the old tables in this transaction, and a table with checks still to run cannot be altered.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    _of_an_exam(
        "feedback_choices",
        sa.Column("choices", sa.Text(), nullable=False),
        sa.Column("logo", sa.LargeBinary(), nullable=True),
        sa.UniqueConstraint("exam_id", name="uq_feedback_choices_exam_id"),
    )
    _of_an_exam(
        "read_comments",
        sa.Column("key", sa.String(32), nullable=False),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("exam_id", "key", name="uq_read_comments_exam_id_key"),
    )
    op.create_index("ix_read_comments_exam_id", "read_comments", ["exam_id"])


def _of_an_exam(name: str, *rest: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("exam_id", sa.Integer(), nullable=False),
        *rest,
        sa.ForeignKeyConstraint(["exam_id"], ["exams.id"], name=f"fk_{name}_exam_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
    )
