"""The API's answers. The result itself is `osce.results.Result`."""

from datetime import date as datetime_date
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, computed_field
from sqlalchemy.orm import Session, object_session

from app.exams.view import View
from app.store import audit, exams, records
from app.store.tables import Job, JobState, Revision
from osce.exam.choices.settings import Settings
from osce.exam.problems import Problem
from osce.runtime.time_left import progress_in_words
from osce.sheets.reading import Reading


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Seen(Body):
    revision: int = Field(
        ge=1, description="The one that you looked at. If it is no longer the latest, nothing is done."
    )


class Error(BaseModel):
    detail: str


class Refused(BaseModel):
    id: int | None = Field(description="The draft that the upload was kept as; null if nothing was kept.")
    status: Literal["needs_input"] = "needs_input"
    problems: list[Problem]


class Progress(BaseModel):
    stage: str | None = Field(description="In words, while it runs.")
    fraction: float | None = Field(description="0 to 1 of the stage, where that is known.")
    seconds_left: float | None = Field(description="An estimate for the stage, once its pace is known.")
    error: str | None

    @computed_field(description="The stage, the fraction and the time left, as a page gives them.")  # type: ignore[prop-decorator]
    @property
    def in_words(self) -> str | None:
        return self.stage and progress_in_words(self.stage, self.fraction, self.seconds_left)


class JobProgress(Progress):
    state: JobState

    @classmethod
    def of(cls, job: Job | None) -> "JobProgress | None":
        return cls.model_validate(job, from_attributes=True) if job else None


class ExamProgress(BaseModel):
    standard: JobProgress | None
    ratings: JobProgress | None = Field(description="The model of ratings, which follows the standard at once.")
    fit: JobProgress | None = Field(description="Null where no rater model is to be fitted.")
    comparison: JobProgress | None = Field(description="Null unless the models are to be compared.")


class FileInfo(BaseModel):
    id: int
    name: str
    size: int
    sha256: str


class Exam(BaseModel):
    id: int
    name: str
    simulated: bool
    series: str | None
    date: datetime_date | None = Field(description="When it was sat.")
    created_at: datetime
    revision: int
    in_force: int | None = Field(description="The revision whose results stand. A draft does not replace it.")
    signed: list[int] = Field(description="The revisions that have been signed.")
    state: records.State = Field(description="Of this revision. A signed one is replaced once a later one is signed.")
    status: exams.Status
    progress: ExamProgress
    candidates: int | None
    pass_mark: float | None
    pass_rate: float | None
    files: list[FileInfo]
    settings: Settings | None = Field(description="Null in a draft whose settings were refused.")
    problems: list[Problem]

    @classmethod
    def of(cls, view: View) -> "Exam":
        revision, db = view.revision, object_session(view.revision)
        assert db is not None
        in_force, (candidates, pass_mark, pass_rate) = (
            exams.number_in_force(db, revision.exam_id),
            exams.headline_of(revision),
        )
        return cls(
            in_force=in_force,
            id=revision.exam_id,
            name=view.name,
            simulated=revision.exam.simulated,
            series=revision.exam.series and view.title(revision.exam.series),
            date=revision.exam.sat_on,
            created_at=revision.exam.created_at,
            revision=revision.number,
            signed=[each.revision.number for each in revision.exam.sign_offs],
            state=records.state_of(revision),
            status=exams.status_of(revision),
            progress=ExamProgress(
                standard=JobProgress.of(exams.standard_job(revision)),
                ratings=JobProgress.of(exams.ratings_job(revision)),
                fit=JobProgress.of(revision.fit.job if revision.fit else None),
                comparison=JobProgress.of(revision.comparison.job if revision.comparison else None),
            ),
            candidates=candidates,
            pass_mark=pass_mark,
            pass_rate=pass_rate,
            files=[
                FileInfo(
                    id=file.id, name=f"File {n}" if view.pseudonymous else file.name, size=file.size, sha256=file.sha256
                )
                for n, file in enumerate(revision.files, start=1)
            ],
            settings=view.settings,
            problems=[] if view.pseudonymous else [Problem(**problem) for problem in revision.problems],
        )


class StoredReading(Reading):
    read_differently: list[str] = Field(description="What this version would change or ask, if an earlier one read it.")


class RevisionInfo(BaseModel):
    revision: int
    created_at: datetime
    who: str
    reason: str
    pass_mark: float | None
    pass_rate: float | None
    analysed: bool
    discarded: bool
    signed: bool
    replaced_by: int | None = Field(description="If it is signed, the last revision to be signed after it.")

    @classmethod
    def all_of(cls, view: View) -> "list[RevisionInfo]":
        return [cls._of(each, view.text("reason", each.reason)) for each in view.revision.exam.revisions]

    @classmethod
    def _of(cls, revision: Revision, reason: str) -> "RevisionInfo":
        candidates, pass_mark, pass_rate = exams.headline_of(revision)
        return cls(
            revision=revision.number,
            created_at=revision.created_at,
            who=revision.who,
            reason=reason,
            pass_mark=pass_mark,
            pass_rate=pass_rate,
            discarded=revision.discarded,
            analysed=candidates is not None,
            signed=revision.sign_off is not None,
            replaced_by=records.replaced_by(revision),
        )


class Event(BaseModel):
    at: datetime
    who: str
    action: str
    revision: int | None
    detail: str = Field(description="Empty under pseudonyms.")

    @classmethod
    def all_of(cls, db: Session, view: View | None) -> "list[Event]":
        """Of an exam or, with none, of the installation."""
        withheld, events = (
            view is not None and view.pseudonymous,
            audit.history(db, view.revision.exam_id if view else None),
        )
        return [
            cls(at=e.created_at, who=e.who, action=e.action, revision=e.revision, detail="" if withheld else e.detail)
            for e in events
        ]
