"""What the office shows and says on candidates' sheets and raters' letters. It decides nothing, so it is no setting."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from osce.exam.choices.regulations import Section

MOST_CHARACTERS = 3000
_PASSED = (
    r"congratulations|you(?: have|'ve)? (?:successfully )?passed"
    r"|you (?:have been|were) successful|your result is a pass"
)
_FAILED = (
    r"you(?: have|'ve)? failed(?! to (?!pass|meet|reach))|you (?:have not|haven't|did not|didn't) pass(?:ed)?"
    r"|you (?:have not been|were not) successful|you (?:have been|were) unsuccessful|your result is a fail"
)
_CONDITION = re.compile(
    r"\b(?:if|unless|until|once|when|whether)\b|\b(?:station|domain)s? (?:that |which )?$", re.IGNORECASE
)
_OF_A_PART = re.compile(r" (?:\w+ ){0,4}?(?:stations?|domains?)\b", re.IGNORECASE)


def _as_lines(text: object) -> object:
    return "\n".join(line.strip() for line in text.strip().splitlines()) if isinstance(text, str) else text


Words = Annotated[str, Field(max_length=MOST_CHARACTERS), BeforeValidator(_as_lines)]


def _stated(verdict: str, words: str) -> str | None:
    """Where the words tell their reader this of the whole exam. "If you have not passed" tells them nothing."""
    for sentence in re.split(r"[.!?\n]", words.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")):
        for said in re.finditer(rf"\b(?:{verdict})\b", sentence, re.IGNORECASE):
            if not (_CONDITION.search(sentence, 0, said.start()) or _OF_A_PART.match(sentence, said.end())):
                return said[0]
    return None


class OnSheets(Section):
    """A sheet always has the result, the reasons for it, and whether each clause of the rule was met."""

    scores: bool = Field(default=True, description="Every percentage: scores, cuts and the pass mark.")
    reported_mark: bool = Field(default=True, description="With its band, where the regulations have either.")
    stations: bool = True
    domains: bool = True
    group: bool = Field(default=True, description="How the group did, beside the scores.")
    advice: bool = Field(default=True, description="Up to three things to work on.")
    comments: bool = Field(default=True, description="Those of the raters' comments that have been approved.")
    rule: bool = Field(default=True, description="The pass rule in full.")


class InLetters(Section):
    comparison: bool = Field(default=True, description="Their marks beside colleagues', and advice for next time.")
    videos: bool = True
    grades: bool = Field(default=True, description="Their marks for each global grade.")
    scales: bool = Field(default=True, description="How often they gave each mark.")


class OwnWords(Section, populate_by_name=True, serialize_by_alias=True):
    """Plain text, with a line for each paragraph. A sheet has the words for its outcome, and then for `everyone`."""

    passed: Words = Field(default="", alias="pass")
    fail: Words = ""
    none: Words = Field(default="", description="For no decision, where the board has not ruled why.")
    recall: Words = ""
    absent: Words = ""
    deferred: Words = ""
    void: Words = ""
    withheld: Words = ""
    everyone: Words = Field(default="", description="For every candidate.")
    raters: Words = Field(default="", description="For every rater.")

    @field_validator("*")
    @classmethod
    def _agree_with_the_decision(cls, words: str, info: ValidationInfo) -> str:
        """Words that are pasted into the wrong box would hand a candidate an appeal."""
        untrue = {"passed": _FAILED, "fail": _PASSED}.get(info.field_name or "", f"{_PASSED}|{_FAILED}")
        if info.field_name != "raters" and (said := _stated(untrue, words)):
            raise ValueError(
                f"cannot say “{said}”, which could disagree with a result. Each sheet states the result itself, "
                "so say only what comes next"
            )
        return words


class Feedback(Section):
    sheets: OnSheets = OnSheets()
    letters: InLetters = InLetters()
    words: OwnWords = OwnWords()
    sender: Annotated[str, Field(max_length=200), BeforeValidator(_as_lines)] = Field(
        default="", description="Who signs the raters' letters. By default, the exam office."
    )
