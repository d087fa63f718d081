"""A running job says how long its stage has left"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # A restore fills the old tables in this transaction, and a table with checks still to run cannot be altered.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    op.add_column("jobs", sa.Column("seconds_left", sa.Double(), nullable=True))
