"""An exam keeps the layout of its export for student records"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # A restore fills the old tables in this transaction, and a table with checks still to run cannot be altered.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    op.add_column("exams", sa.Column("export", sa.Text(), nullable=True))
