"""What the headings of a class list suggest."""

import re
from typing import Literal

from osce.exam.choices.settings import ListRole
from osce.sheets.layout.headings import advice_of, asks_for_a_name, heading_words, role_of

_OWN = r"((candidate|student|examinee|learner|trainee|legal|official)( s)? )?"
_ADDRESS = r"((university|uni|college|school|institutional|work|personal|primary|home) )?e ?mail( address| id)?"
_RESIT = r"(is )?(re ?sit|re ?take|repeat)(ting|ter|ing)?( student| candidate)?( y n| yes no)?"
_ROLES: dict[ListRole, str] = {
    "first_name": rf"{_OWN}((first|given|fore) ?names?( s)?|pr[eé]nom|vorname|voornaam|nombre)",
    "surname": rf"{_OWN}((last|family|sur) ?name|nom|nachname|achternaam|apellidos?|cognome)",
    "name": rf"{_OWN}((full|display) ?)?names?|name of (the )?(candidate|student)|surname (and )?(first ?|fore)names?",
    "email": rf"{_OWN}{_ADDRESS}",
    "attempt": rf"((exam|osce|current) )?(attempts?|sit)( (no|num|number|status|type))?( \d \d)?|{_RESIT}"
    r"|(first (sit|attempt)|attempt) (or )?re ?sit",
}
_KIND = r"( (status|group|type|code|category|route|origin|no|number|flag|declared|at birth|y n))*"
_PERSONAL = re.compile(
    r"(legal )?(sex|gender( identity)?|ethnic\w*|race|disab\w+|nationality|domicile|religion|date of birth|birth ?date"
    r"|dob|fees?|entry|(mitigating|extenuating) circumstances|(reasonable )?adjustments?|widening participation"
    r"|spld|mitigation|sexual orientation|special considerations?|accommodations"
    rf"|post ?code|(tele)?phone|mobile|(previous|prior) attempts){_KIND}"
)
_DESCRIPTIVE = re.compile(
    r"((tutor|tutorial|pbl|teaching|seminar|clinical|exam|osce|year|age) )?group|(academic|entry|intake) year"
    rf"|year of (entry|study)|(personal )?tutor|intake|extra time( %)?|program{_KIND}"
)
_TITLE = re.compile(r"\b((class|student|candidate|cohort) ?lists?|roster|register|enrol+ments?|cohort|students)\b")
_SOMEONE_ELSE = re.compile(
    r"\b(rater|examiner|assessor|marker|sp|patient|actor|invigilator|tutor|supervisor|staff)s?\b"
)
_A_CONTACT = re.compile(r"\b(tutor|supervisor|manager|secretary|pa|assistant|parent|guardian|kin|advis[eo]r)s?\b")
Role = Literal["candidate", "rater"]


def list_role_of(heading: str) -> ListRole | None:
    spellings = heading_words(heading), heading_words(heading.casefold())
    return next((role for role, pattern in _ROLES.items() if any(re.fullmatch(pattern, s) for s in spellings)), None)


def names_the_candidate(heading: str) -> bool:
    """Whether it is one such as "Preferred name" or "Student". "Tutor's e-mail" is not."""
    is_a_name = asks_for_a_name(heading) or role_of(heading) == "candidate"
    return is_a_name and not _SOMEONE_ELSE.search(heading_words(heading))


def is_an_address(heading: str) -> bool:
    return bool(re.search(r"\be ?mail\b", heading_words(heading.casefold())))


def is_of_the_others(heading: str, role: Role) -> bool:
    """Whether it speaks of raters where candidates are wanted, or of candidates where raters are."""
    others = r"rater|examiner|assessor|marker" if role == "candidate" else r"candidate|student|examinee|learner"
    return bool(re.search(rf"\b({others})s?\b", heading_words(heading)))


def is_anothers_address(heading: str, role: Role) -> bool:
    """Whether it is one such as "Tutor's e-mail"."""
    return is_of_the_others(heading, role) or bool(_A_CONTACT.search(heading_words(heading)))


def asks_about_a_resit(heading: str) -> bool:
    """Whether its cells say yes or no, where those under "Attempt" count."""
    return bool(re.fullmatch(_RESIT, heading_words(heading)))


def is_personal(heading: str) -> bool:
    """Whether it is one that student records have, and a mark sheet has no use for."""
    return is_private(heading) or list_role_of(heading) == "attempt"


def is_private(heading: str) -> bool:
    """Whether only the exam office should see what is under it, unless that is marks, as for Disability in ABCDE."""
    return bool(_PERSONAL.fullmatch(heading_words(heading)) or _PERSONAL.fullmatch(heading_words(heading.casefold())))


def describes_a_person(heading: str) -> bool:
    """Whether even small numbers under it are no marks. Those under "Patient" may be the patient's."""
    words = heading_words(heading)
    is_a_facet = advice_of(heading) == "facet" and not _SOMEONE_ELSE.search(words)
    return bool(is_a_facet or _DESCRIPTIVE.fullmatch(words) or list_role_of(heading) or is_personal(heading))


def says_class_list(title: str) -> bool:
    return bool(_TITLE.search(heading_words(title)))
