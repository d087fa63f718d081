"""An exam has a series and a date, and a series is stored once it has been worked out"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # A restore fills the old tables in this transaction, and a table with checks still to run cannot be altered.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for name, kind in (("series", sa.Text()), ("series_key", sa.Text()), ("sat_on", sa.Date())):
        op.add_column("exams", sa.Column(name, kind, nullable=True))
    _create(
        "name_matches",
        sa.Column("exam_id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.String(16), nullable=False) for name in ("of", "action")),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("name", "to", "who")),
        sa.ForeignKeyConstraint(["exam_id"], ["exams.id"], name="fk_name_matches_exam_id", ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    _create(
        "digests",
        sa.Column("revision_id", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["revision_id"], ["revisions.id"], name="fk_digests_revision_id", ondelete="CASCADE"),
    )
    _create(
        "series",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("series_key", "key")),
        sa.Column("result", sa.LargeBinary(), nullable=True),
        sa.Column("refusal", sa.Text(), nullable=True),
    )
    indexed = {
        "exams": ["series_key"],
        "name_matches": ["exam_id"],
        "digests": ["revision_id"],
        "series": ["series_key", "key"],
    }
    for table, columns in indexed.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])


def _create(table, *parts, **options) -> None:
    shared = sa.Column("id", sa.Integer(), nullable=False), sa.Column("created_at", sa.DateTime(), nullable=False)
    op.create_table(table, *shared, *parts, sa.PrimaryKeyConstraint("id", name=f"pk_{table}"), **options)
