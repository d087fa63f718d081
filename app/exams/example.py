"""The simulated example: this year's exam, and earlier years of its series."""

from datetime import timedelta

from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams.revisions import create_exam
from app.exams.series.placing import place
from app.store.tables import Revision, now
from osce.exam.choices.settings import Placing, Settings
from osce.planning import example
from osce.sheets import Upload


def create_example(db: Session, who: Actor) -> Revision:
    """Each example has a series of its own, or a second would be compared with a copy of itself."""
    latest = _simulated(db, who, "Example OSCE (simulated)", example.example_files(), example.SETTINGS)
    series, today = f"Simulated example {latest.exam_id}", now().date()
    place(db, who, latest, Placing(series=series, date=today))
    for years_ago, marks in example.earlier_years().items():
        date = today - timedelta(weeks=52 * years_ago)
        name, files = f"Earlier sitting, {date:%B %Y} (simulated)", {"simulated-marks.csv": marks}
        place(db, who, _simulated(db, who, name, files, example.EARLIER_SETTINGS), Placing(series=series, date=date))
    return latest


def _simulated(db: Session, who: Actor, name: str, files: dict[str, str], settings: Settings) -> Revision:
    uploads = [Upload(file, text.encode()) for file, text in files.items()]
    revision = create_exam(db, who, name, uploads, settings.model_dump_json())
    revision.exam.simulated = True
    return revision
