"""Revisions share their marks, a sign-off holds its whole result, and typed text can be shared"""

import io
import zipfile
import zlib

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_REFUSE = "BEGIN SELECT RAISE(ABORT, 'append-only'); END"


def upgrade() -> None:
    if not _on_sqlite():
        # A restore fills the old tables in this transaction, and a table with checks still to run cannot be altered.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    _share_marks()
    _compress_results()
    _seal_signed_results()
    _guard_reasons()
    _list_typed_texts()
    op.create_table(
        "submissions",
        *_id_and_time(),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("location", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_submissions"),
        sa.UniqueConstraint("digest", name="uq_submissions_digest"),
    )
    if _on_sqlite():
        for table in ("jobs", "credentials"):
            with op.batch_alter_table(table, recreate="always", table_kwargs={"sqlite_autoincrement": True}):
                pass


def _on_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"


def _run(statement: str, **values: object) -> sa.CursorResult:
    return op.get_bind().execute(sa.text(statement), values)


def _id_and_time() -> list[sa.Column]:
    return [sa.Column("id", sa.Integer(), nullable=False), sa.Column("created_at", sa.DateTime(), nullable=False)]


def _create_of_exam(table: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        *_id_and_time(),
        sa.Column("exam_id", sa.Integer(), nullable=False),
        *columns,
        sa.ForeignKeyConstraint(["exam_id"], ["exams.id"], name=f"fk_{table}_exam_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
    )
    op.create_index(f"ix_{table}_exam_id", table, ["exam_id"])


def _share_marks() -> None:
    """Each revision had its own copy of what was read. Those that follow one another unchanged now share one."""
    _create_of_exam(
        "marks",
        sa.Column("reading", sa.LargeBinary(), nullable=False),
        sa.Column("ratings", sa.LargeBinary(), nullable=True),
    )
    # Alembic would copy the table to add a key in SQLite, and dropping the old one would cascade.
    op.execute("ALTER TABLE revisions ADD COLUMN marks_id INTEGER REFERENCES marks (id)")
    last, marks_id = None, None
    for (number,) in _run("SELECT id FROM revisions ORDER BY exam_id, number").all():
        read = _run("SELECT exam_id, reading, ratings FROM revisions WHERE id = :id", id=number).one()
        if read != last:
            marks_id = _run(
                "INSERT INTO marks (created_at, exam_id, reading, ratings) "
                "SELECT created_at, exam_id, :reading, :ratings FROM revisions WHERE id = :id RETURNING id",
                reading=zlib.compress(read.reading.encode()),
                ratings=read.ratings and _deflated(read.ratings),
                id=number,
            ).scalar_one()
        _run("UPDATE revisions SET marks_id = :marks WHERE id = :id", marks=marks_id, id=number)
        last = read
    for column in ("reading", "ratings"):
        op.drop_column("revisions", column)
    _forbid_updates("marks")
    if _on_sqlite():
        kept = "EXISTS (SELECT 1 FROM exams WHERE id = OLD.exam_id)"
        op.execute(f"CREATE TRIGGER marks_kept BEFORE DELETE ON marks WHEN {kept} {_REFUSE}")


def _deflated(npz: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(npz)) as old, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
    return buffer.getvalue()


def _compress_results() -> None:
    op.execute("ALTER TABLE revisions RENAME COLUMN result TO result_text")
    op.add_column("revisions", sa.Column("result", sa.LargeBinary(), nullable=True))
    for (number,) in _run("SELECT id FROM revisions WHERE result_text IS NOT NULL").all():
        text = _run("SELECT result_text FROM revisions WHERE id = :id", id=number).scalar_one()
        _run("UPDATE revisions SET result = :result WHERE id = :id", result=zlib.compress(text.encode()), id=number)
    op.drop_column("revisions", "result_text")


def _seal_signed_results() -> None:
    """The record itself is not touched. The rest of its result, and the exam's name, are copied to beside it."""
    op.add_column("sign_offs", sa.Column("exam_name", sa.Text(), nullable=True))
    op.add_column("sign_offs", sa.Column("result", sa.LargeBinary(), nullable=True))
    op.execute("DROP TRIGGER sign_offs_unchanged" if _on_sqlite() else "DROP TRIGGER append_only ON sign_offs")
    op.execute("UPDATE sign_offs SET result = (SELECT result FROM revisions WHERE revisions.id = revision_id)")
    op.execute("UPDATE sign_offs SET exam_name = (SELECT name FROM exams WHERE exams.id = exam_id)")
    _forbid_updates("sign_offs")


def _forbid_updates(table: str) -> None:
    if _on_sqlite():
        op.execute(f"CREATE TRIGGER {table}_unchanged BEFORE UPDATE ON {table} {_REFUSE}")
    else:
        when = f"BEFORE UPDATE OR DELETE ON {table}"
        op.execute(f"CREATE TRIGGER append_only {when} FOR EACH ROW EXECUTE FUNCTION append_only()")


def _guard_reasons() -> None:
    """A signed pack prints who made each revision, when and why."""
    then = _REFUSE if _on_sqlite() else "FOR EACH ROW EXECUTE FUNCTION append_only()"
    op.execute(f"CREATE TRIGGER revisions_reasons BEFORE UPDATE OF created_at, who, reason ON revisions {then}")


def _list_typed_texts() -> None:
    """What was typed before is listed for its author, and is hidden from readers under pseudonyms until shared."""
    _create_of_exam(
        "typed_texts",
        sa.Column("user_id", sa.Integer(), nullable=True),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("shared", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_typed_texts_user_id"),
    )
    by_name = "(SELECT min(id) FROM users WHERE name = who)"
    for kind, author, text, source in (
        ("remark", "user_id", "text", "remarks"),
        ("reason", by_name, "reason", "revisions"),
        ("statement", by_name, "detail", "(SELECT * FROM events WHERE action = 'signed') AS signings"),
    ):
        op.execute(
            "INSERT INTO typed_texts (created_at, exam_id, user_id, kind, text, shared) "
            f"SELECT min(created_at), exam_id, author, '{kind}', words, FALSE "
            f"FROM (SELECT created_at, exam_id, {author} AS author, {text} AS words FROM {source}) AS typed "
            "WHERE words <> '' GROUP BY exam_id, author, words"
        )
