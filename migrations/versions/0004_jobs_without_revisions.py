"""A job need not belong to a revision, and a fit no longer keeps its draws"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        # Nothing refers to `jobs`, so it can be rebuilt. That forgets the ids of deleted jobs, so they are put back.
        last = op.get_bind().scalar(sa.text("SELECT max(seq) FROM sqlite_sequence WHERE name = 'jobs'"))
        _loosen_jobs()
        op.execute("DELETE FROM sqlite_sequence WHERE name = 'jobs'")
        op.execute(sa.text("INSERT INTO sqlite_sequence VALUES ('jobs', :last)").bindparams(last=last or 0))
    else:
        # A restore fills the old tables in this transaction, and a table with checks still to run cannot be altered.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
        _loosen_jobs()
    op.execute("UPDATE jobs SET exam_id = (SELECT exam_id FROM revisions WHERE revisions.id = jobs.revision_id)")
    # In place: rebuilding `fits` would cascade to the jobs and revisions that refer to it.
    op.drop_column("fits", "draws")


def _loosen_jobs() -> None:
    with op.batch_alter_table("jobs", table_kwargs={"sqlite_autoincrement": True}) as jobs:
        jobs.alter_column("revision_id", existing_type=sa.Integer(), nullable=True)
        jobs.add_column(sa.Column("exam_id", sa.Integer(), nullable=True))
        jobs.add_column(sa.Column("subject", sa.JSON(), nullable=True))
        jobs.create_foreign_key("fk_jobs_exam_id", "exams", ["exam_id"], ["id"], ondelete="CASCADE")
        jobs.create_index("ix_jobs_exam_id", ["exam_id"])
