"""A draft can be discarded"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("revisions", sa.Column("discarded", sa.Boolean(), nullable=False, server_default=sa.false()))
