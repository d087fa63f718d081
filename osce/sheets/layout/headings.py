"""What a heading suggests. It only advises: a column is used or set aside once its values agree."""

import re
from functools import lru_cache
from typing import Literal

from osce.exam.choices.settings import ColumnRole
from osce.exam.facets import FACETS, Facet
from osce.exam.names import name_key

_TAG = r"( ?(id|no|nr|num|number|code|ref|name))*"
_MARK = r"(scores?|marks?|points)"
_GRADE = r"(grade|rating|score|mark|judge?ment|impression|assessment|performance|classification|outcome)"
_ROLES: dict[ColumnRole, str] = {
    "candidate": rf"(candidate|cand|student|stud|examinee|learner|trainee|participant){_TAG}|(name|number|id) candidate"
    r"|(name|number|id) student|(exam|examination|matric|matriculation|registration|reg|roll|university|college"
    r"|sis user|anonymous|enrol?lment|gmc)( ?(id|no|nr|num|number|code))+|matric|id( no| number)?"
    r"|sid|upi|record id|user ?name|user id",
    "station": rf"(station|stn|case|scenario){_TAG}|station (title|topic|are you \w+)|name station",
    "rater": rf"(rater|examiner|assessor|marker|observer|evaluator|grader){_TAG}( initials| surname)?"
    r"|name (examiner|assessor)|(marked|assessed|examined|graded) by",
    "label": "label|description|item label|item description|item text|question text",
    "item": rf"(checklist )?(item|question|domain|criterion|criteria){_TAG}",
    "score": rf"((checklist|item|raw|question) )?{_MARK}( (awarded|given|obtained|achieved))?|checklist",
    "max": rf"({_MARK} )?(available|possible)( {_MARK})?|((item|station) )?max(imum)?( possible)?( {_MARK}| grade)?|out"
    r"|full marks|highest possible( score| mark)?",
    "weight": r"((item|question|station) )?(weight|weights|weighting( factor)?|wt|multiplier)",
    "global": rf"((examiner|assessor|rater|station) )?((overall )?global( overall)?( {_GRADE})*( scale)?|grs|gr"
    rf"|(overall|holistic)( (?!score|mark){_GRADE})+|grade|classification)"
    r"|((examiner|assessor) )?judge?ment|(examiner|assessor) impression"
    r"|holistic (score|mark)|(how would you )?rate (this )?(candidate|student) overall",
    **{facet.role: rf"({'|'.join(facet.headings)}){_TAG}" for facet in FACETS if facet.role},
    "linking": "linking|linking only|link only",
    "attendance": "attendance( status)?|attended|absent|absence|present|sat|dna|did not attend|no show",
    "total": rf"((station|checklist|raw|grand|overall|final) )?(total|sum)( {_MARK})?|{_MARK} total"
    rf"|(station|overall|final) {_MARK}|total (checklist|station) {_MARK}",
}
Advice = Literal["summary", "facet", "status", "name", "words"]
"""For columns with no role. A facet describes a rating or a person, and a status is kept by the form itself."""
_ADVICE: dict[Advice, str] = {
    "summary": r"(.* )?((sub ?)?total|sum|mean|average|avg|%|percent|percentage|pct)( (scores?|marks?|points))?"
    r"|(sub ?total|total|mean|average|weighted|scaled|%|percent|percentage)( \w+){1,2}"
    r"|(.* )?(current|final) (score|points|grade)|result",
    "facet": rf"(exam )?(sitting|rotation|round|wave|track|stream|room|seat|position|year|group|cohort|class|section"
    rf"|course|module|programme|attempt|resit|stage|variant|version|age|sex|gender|language|rank){_TAG}"
    r"|stations? (passed|failed)|year study|pass mark|cut( score)?|pass(ed)?|start(ing)? station"
    r"|(question|item) (order|type)|facility|difficulty|discrimination|sd|min"
    r"|tablet|ipad|device|(examiner|assessor|rater) confidence|prompts (given|needed)|[zt] score",
    "status": r"(response )?(status|type)|progress|finished|state|(.* )?complete|(.* )?(duration|seconds|secs|minutes)"
    r"|timing .*|identifier|time (taken|spent)|redcap .*|location ?(latitude|longitude)"
    r"|.*recaptcha.*|last downloaded.*|distribution channel"
    r"|(response|submission|row|serial|sl?|sr) ?(id|no|n|number)|no|(.* )?(concerns?|flag(ged)?|(yellow|red) card)",
    "name": r"((candidate|student|preferred) )?((first|last|given|family) ?)?names?"
    r"|(candidate |student )?(sur|fore)name|((candidate|student) )?e ?mail( address)?",
    "words": r"(.* )?(comments?|notes?|remarks?|feedback)|(comments?|feedback) .*",
}
_PERSON = (
    r"candidate|cand|student|examinee|learner|trainee|participant|rater|examiner|assessor|marker|observer|evaluator"
    r"|grader|sp|patient|actor|invigilator|tutor|supervisor|staff|recipient|respondent|user"
)
_NAME = (
    r"((first|last|middle|given|family|preferred|other|display|legal|sur|fore|nick) ?)?names?( s)?|e ?mail( address)?"
    r"|known as|(pr[eé])?nom|nombre|apellidos?|(cog|sobre)?nome|(vor|nach)name|(voor|achter)?naam"
)
_WHO = rf"((first|second|1st|2nd|lead|chief|external|simulated|standardi[sz]ed|co) )?({_PERSON})s?( ?\d+)?"
_PERSONAL = re.compile(rf"({_WHO} ?)?({_NAME})(( and)? ({_NAME}|initials))*( {_WHO}| ?\d+)?")
_FILLER = re.compile(r"\b(please|enter|select|type in|choose|what is|which|the|your|of|s|osce|full(?= name))\b ?")
_NUMBERING = re.compile(r"q? ?\d+([._]\d+)?[.):]? +(?=\D)", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(sub ?|grand )?totals?|sum|((class|cohort|group|item|station|overall) )?"
    r"(means?|averages?|avg|median)( score| mark)?"
)
_STATISTIC = re.compile(
    r"sd|std( dev(iation)?)?|st ?dev( mark)?|standard deviation|n|min(imum)?( mark)?|count|highest|lowest|range"
    r"|pass (mark|rate)|cut( score)?|cohort size|facility"
)
_OUT_OF = re.compile(r"(max(imum)?|full|total|marks?|points)( (possible|available|marks?|points|score))+")
_WHOLE_EXAM = re.compile(
    r"((overall|totals?|final|results?|summary|mean|average|grand|exam|course|score|marks?|osce|all stations|%) ?)+"
)


@lru_cache(4096)
def heading_words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|%", name_key(spaced.replace("#", " no "))))


def cores(heading: str) -> list[str]:
    """The heading without the politeness of a form, so that "Please enter the student's ID" is "student id"."""
    bare = re.sub(r"(?<=\w) ?\([^()]*\)\W*$", "", heading[:200]) if "%" not in heading else heading[:200]
    spellings = (heading_words(bare), heading_words(bare.casefold()))
    return [_FILLER.sub("", words).strip() or words for words in spellings]


@lru_cache(4096)
def role_of(heading: str) -> ColumnRole | None:
    found = (role for core in cores(heading) for role, pattern in _ROLES.items() if re.fullmatch(pattern, core))
    if role := next(found, None):
        return role
    # A form numbers all its questions. A numbered "Score" or "Weight" is more likely a line of the checklist.
    numbered = _NUMBERING.match(heading)
    role = role_of(heading[numbered.end() :]) if numbered else None
    return role if role in ("candidate", "station", "rater", "global") else None


@lru_cache(4096)
def advice_of(heading: str) -> Advice | None:
    if any(rank_as_facet(heading, facet) is not None for facet in FACETS if not (facet.role or facet.holds_times)):
        return "facet"
    found = (kind for core in cores(heading) for kind, pattern in _ADVICE.items() if re.fullmatch(pattern, core))
    advice = next(found, None)
    return None if advice in ("summary", "status") and is_an_instruction(heading) else advice


def rank_as_facet(heading: str, facet: Facet) -> int | None:
    """Which of the facet's headings this is, counting from 0, or None if it is not one of them."""
    patterns, bare = (rf"(exam )?{re.escape(words)}{_TAG}" for words in facet.headings), cores(heading)
    return next((n for n, pattern in enumerate(patterns) if any(re.fullmatch(pattern, core) for core in bare)), None)


def asks_for_a_name(heading: str) -> bool:
    """Whether it is one such as "Surname" or "Examiner's e-mail". "Station name" and "Checks name" are not."""
    return any(map(_PERSONAL.fullmatch, cores(heading)))


def is_a_person(heading: str) -> bool:
    """Whether it is one such as "Student" or "Second examiner", under which may stand names or numbers."""
    return role_of(heading) in ("candidate", "rater") or any(re.fullmatch(_WHO, core) for core in cores(heading))


def is_an_instruction(heading: str) -> bool:
    """Whether it reads like a line of a checklist, as "Calculates the total" does."""
    return bool(
        re.search(
            r"(^|\d )(?!marks|points|status|skills|class|progress)[a-z]{3,}[^si]s [a-z]| the ", heading_words(heading)
        )
    )


def is_numbered(heading: str) -> bool:
    return bool(_NUMBERING.match(heading))


def says_global(heading: str) -> bool:
    """Whether it can only mean the global grade. A bare "Grade" may be a score, or a murmur's."""
    return role_of(heading) == "global" and bool(re.search(r"global|gr\b|grs|overall|holistic", heading_words(heading)))


def hints_at_global(heading: str) -> bool:
    return bool(
        re.search(r"\b(global|grs|overall|holistic|rating|grade|judge?ment|impression)\b", heading_words(heading))
    )


def is_percentage(heading: str) -> bool:
    return bool(re.search(r"%|\bpercent(age)?\b|\bpct\b", heading_words(heading)))


def is_summary(label: str) -> bool:
    """Whether a row with this label sums up the rows above it."""
    return bool(_SUMMARY.fullmatch(heading_words(label.casefold())))


def is_statistic(label: str) -> bool:
    """Whether it labels a footer, if it is one. Range may be an item, N a station, and Min a candidate."""
    return bool(_STATISTIC.fullmatch(heading_words(label.casefold())))


def gives_maxima(label: str) -> bool:
    """Whether a row with this label says what the marks are out of."""
    return role_of(label) == "max" or bool(_OUT_OF.fullmatch(heading_words(label.casefold())))


def is_whole_exam(name: str) -> bool:
    """Whether it names the whole exam where a station is expected, as "Overall result" does."""
    words = heading_words(name)
    return bool(_WHOLE_EXAM.fullmatch(words) and re.search("overall|total|result|summary|mean|average|final", words))


def numbered_role(heading: str) -> ColumnRole | None:
    """The role in "Station 3" or "Examiner 2"."""
    match = re.match(r"(\D+?) ?\d+\b", heading_words(heading))
    return role if match and (role := role_of(match[1])) in ("station", "rater") else None


def is_rater_name(text: str) -> bool:
    return bool(re.match(r"(dr|prof|mr|mrs|ms|rater|examiner|assessor|marker)\b", text, re.IGNORECASE))
