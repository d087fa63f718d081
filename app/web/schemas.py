"""The API's answers. The result itself is `osce.results.Result`."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.store import exams
from app.store.tables import Job, JobState, Revision
from osce.problems import Problem, Refusal
from osce.settings import Settings, parse_settings


class Error(BaseModel):
    detail: str


class Refused(BaseModel):
    id: int | None = Field(description="The draft that the upload was kept as; null if the request had no files.")
    status: Literal["needs_input"] = "needs_input"
    problems: list[Problem]


class JobProgress(BaseModel):
    state: JobState
    stage: str | None = Field(description="In words, while it runs.")
    fraction: float | None = Field(description="0 to 1 of the stage, where that is known.")
    error: str | None

    @classmethod
    def of(cls, job: Job | None) -> "JobProgress | None":
        return cls.model_validate(job, from_attributes=True) if job else None


class ExamProgress(BaseModel):
    standard: JobProgress | None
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
    created_at: datetime
    revision: int
    status: exams.Status
    progress: ExamProgress
    candidates: int | None
    pass_mark: float | None
    pass_rate: float | None
    files: list[FileInfo]
    settings: Settings | None = Field(description="Null in a draft whose settings were refused.")
    problems: list[Problem]

    @classmethod
    def of(cls, revision: Revision) -> "Exam":
        return cls(
            id=revision.exam_id,
            name=revision.exam.name,
            simulated=revision.exam.simulated,
            created_at=revision.exam.created_at,
            revision=revision.number,
            status=exams.status_of(revision),
            progress=ExamProgress(
                standard=JobProgress.of(exams.standard_job(revision)),
                fit=JobProgress.of(revision.fit.job if revision.fit else None),
                comparison=JobProgress.of(revision.comparison.job if revision.comparison else None),
            ),
            candidates=revision.candidates,
            pass_mark=revision.pass_mark,
            pass_rate=revision.pass_rate,
            files=[FileInfo.model_validate(file, from_attributes=True) for file in revision.files],
            settings=_valid_settings(revision),
            problems=[Problem(**problem) for problem in revision.problems],
        )


def _valid_settings(revision: Revision) -> Settings | None:
    try:
        return parse_settings(revision.settings)
    except Refusal:
        return None
