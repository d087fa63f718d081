"""What the exam office decides. The browser's form, the API and the TOML file all fill this."""

import datetime
import json
from collections import Counter
from typing import Annotated, Any, Final, Literal

from pydantic import Field, ValidationError

from osce.exam.choices.anchors import Anchors
from osce.exam.choices.changes import Allowance, Change, DeriveAgain, RemoveSeverity, bearing_on_cuts
from osce.exam.choices.export import Export
from osce.exam.choices.regulations import Name, PassingLine, Reporting, Rule, Section, StandardSettings
from osce.exam.choices.validation import parsed
from osce.exam.privacy.mentions import PlaceName, Private, mentions
from osce.exam.problems import Place

ColumnRole = Literal[
    "candidate",
    "station",
    "rater",
    "item",
    "label",
    "score",
    "max",
    "weight",
    "global",
    "circuit",
    "variant",
    "stage",
    "domain",
    "comment",
    "flag",
    "linking",
    "attendance",
    "total",
    "marks",
    "station_score",
    "rater_score",
    "ignore",
]
RowRole = Literal["candidate", "max", "weight", "item", "global", "comment", "flag", "ignore"]
ListRole = Literal["candidate", "name", "first_name", "surname", "email", "attempt", "other"]
NO_MARK: Final = "no mark"
Worth = Annotated[float, Field(ge=0)] | Literal["no mark"]
CodePage = Literal[
    "cp1252",
    "cp1250",
    "cp1254",
    "cp1257",
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp932",
    "gb18030",
    "cp949",
    "cp850",
    "mac-roman",
]
CODE_PAGES: dict[str, str] = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1254": "Turkish",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
    "cp850": "Western European (MS-DOS)",
    "mac-roman": "Western European (Macintosh)",
}
Identifier = Literal["candidate", "station", "rater"]
ModelName = Literal[
    "auto", "pooled", "totals", "interaction", "additive", "no-item-steps", "gmfrm", "mfrm", "averaging", "none"
]
MAX_SEED = 2**31 - 1
OF_THE_EXAM = ("export", "exam")
_MOST_FAULTS = 100


class SheetChoice(Section):
    skip: bool | None = Field(default=None, description="By default, only hidden sheets and those without marks are.")
    header_row: int | None = Field(default=None, ge=1)
    station: str | None = Field(default=None, description="Where no column gives one.")
    stage: int | None = Field(default=None, ge=1, le=2, description="Of a sequential exam, where no column gives one.")
    holds: Literal["marks", "grades", "class_list", "blueprint"] | None = Field(
        default=None,
        description="With `grades`, its columns for each station do. By default, its name and values tell.",
    )
    overrides: bool = Field(default=False, description="Whether its ratings replace those that other sheets repeat.")
    blocks: Literal["stations", "sections"] | None = Field(
        default=None, description="Whether the names over groups of columns are stations, or sections of one checklist."
    )


class SheetSettings(Section):
    """How the files are laid out. Nothing here is about one sitting, so it can be used again."""

    columns: dict[str, ColumnRole] = Field(default={}, description="The role of a column, by its heading.")
    rows: dict[str, RowRole] = Field(default={}, description="What a row is, by its candidate, item or station.")
    maxima: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default={},
        description="By station, what each mark is out of where the file does not say. By `station / item`, "
        "or for a station total, whatever it says.",
    )
    by_sheet: dict[str, SheetChoice] = Field(default={}, description="By a sheet's name, a file's, or `file, sheet`.")
    values: dict[str, Worth] = Field(default={}, description="What each word is worth, and the codes for `no mark`.")
    weights: dict[str, Annotated[float, Field(ge=0)]] = Field(
        default={}, description="By `station / item` or by item, what its mark and maximum are multiplied by."
    )
    domains: dict[str, Name | list[Name]] = Field(
        default={}, description="By `station / item` or by item, its domain or domains. An empty text gives it none."
    )
    every_station_due: bool = Field(
        default=False, description="Whether everyone was due at every station, though groups took different ones."
    )
    repeats: dict[str, Name] = Field(
        default={}, description="By the heading of a column that tells repeated ratings apart, the value that counts."
    )
    zeros: Literal["absent", "marks"] | None = Field(default=None, description="What zeros with no grade stand for.")
    blanks: Literal["zero", "no mark"] | None = Field(
        default=None, description="What a blank item stands for, at a station with many of them and hardly a zero."
    )
    numbered_within: list[str] = Field(default=[], description="Headings within whose values candidates are numbered.")
    fill_down: list[str] = Field(default=[], description="Headings under which a blank repeats the name above it.")
    list_columns: dict[str, ListRole] = Field(default={}, description="What a class list's column holds, by heading.")
    attempts: dict[str, Annotated[int, Field(ge=1, le=99)]] = Field(
        default={}, description="The attempt that each text in a class list stands for."
    )
    encoding: CodePage | None = Field(default=None, description="Of text files that are not Unicode.")


class Correction(Place, frozen=True, extra="forbid"):
    action: Literal["set", "absent", "omit_row"] = "set"
    value: str = Field(default="", coerce_numbers_to_str=True, description="What `set` puts in the cell.")
    reason: str = Field(pattern=r"\S")
    sha256: str | None = Field(default=None, description="Of the file that it was made for. It fits no other.")
    candidate: Name | None = Field(default=None, description="Whose mark it is. It fits nobody else's.")

    @property
    def unbound(self) -> "Correction":
        """The same correction, as a program might send it: for whatever file and candidate."""
        return self.model_copy(update={"sha256": None, "candidate": None})

    def __str__(self) -> str:
        done = {"set": f"is corrected to “{self.value}”", "absent": "is an absence", "omit_row": "has its row left out"}
        whose = f" (candidate {self.candidate})" if self.candidate else ""
        return f"{self.place}{whose} {done[self.action]}"


class Rename(Section):
    of: Identifier
    name: Name
    to: Name = Field(pattern=r"\S")


class LinkingSettings(Section):
    """A rating that is only for linking enters the rater model, and no score, cut or decision."""

    candidates: Annotated[list[Name], mentions("candidates", list[str])] = Field(
        default=[], description="Those who are only for linking, such as videos."
    )
    raters: Annotated[list[Name], mentions("raters", list[str])] = Field(
        default=[], description="Those whose marks are only for linking."
    )
    allocated_at_random: bool = Field(default=False, description="Whether candidates were put in circuits by lot.")


class ModelSettings(Section):
    name: ModelName = "auto"
    seed: int = Field(default=1, ge=0, le=MAX_SEED)
    compare: bool = Field(default=False, description="Whether to fit every model, and compare them.")


class SignedStandard(Section):
    """The figures of the last sign-off, and the settings that they rest on. The server fills this in."""

    revision: int
    cuts: dict[PlaceName, float] = Field(description="By station or variant.")
    domain_cuts: dict[PlaceName, dict[PlaceName, float]] = Field(
        default={}, description="By domain, and then likewise."
    )
    sem: float | None = Field(default=None, description="In a sequential exam, the first stage's.")
    passing_line: PassingLine | None = None
    standard: StandardSettings = StandardSettings()
    linking: LinkingSettings = LinkingSettings()
    changes: list[Change] = Field(default=[])


class Fairness(Section):
    groups: list[Name] = Field(default=[], max_length=20, description="Headings of the class list that are kept.")


class Placing(Section):
    series: Name | None = Field(default=None, max_length=100, description="Its name is the same in every sitting.")
    date: datetime.date | None = Field(default=None, ge=datetime.date(1970, 1, 1), le=datetime.date(2199, 12, 31))


class Settings(Section):
    sheets: SheetSettings = SheetSettings()
    standard: StandardSettings = StandardSettings()
    rule: Rule = Rule()
    reporting: Reporting = Reporting()
    fairness: Fairness = Fairness()
    linking: LinkingSettings = LinkingSettings()
    model: ModelSettings = ModelSettings()
    anchors: Private[Anchors] = Field(default=None, description="Earlier estimates of items. Null under pseudonyms.")
    changes: list[Change] = Field(default=[], max_length=1000)
    corrections: list[Correction] = Field(default=[], max_length=1000)
    renames: list[Rename] = Field(default=[], max_length=1000)
    confirmed: list[str] = Field(
        default=[], max_length=1000, description="Oddities in this sitting's files that are right as they stand."
    )
    signed_standard: SignedStandard | None = None
    export: Export | None = Field(
        default=None, exclude=True, description="It decides nothing, so it is in no revision, result or signed record."
    )
    exam: Placing | None = Field(default=None, exclude=True, description="Like `export`, it is kept with the exam.")

    @property
    def of_a_revision(self) -> "Settings":
        """Without what belongs to the exam."""
        return self.model_copy(update=dict.fromkeys(OF_THE_EXAM))

    @property
    def kept_standard(self) -> SignedStandard | None:
        """The signed standard holds through an appeal, but not through a change to how a standard is set."""
        signed = self.signed_standard
        return signed if signed and _basis(signed) == _basis(self) and not self.derives_again else None

    @property
    def derives_again(self) -> bool:
        """Whether the board has asked for that since the last sign-off. An earlier request is in the signed figures."""
        signed = self.signed_standard.changes if self.signed_standard else []
        now, then = (Counter(c for c in each if isinstance(c, DeriveAgain)) for each in (self.changes, signed))
        return bool(now - then)

    def can_undo(self, change: Change) -> bool:
        """Once a standard that was derived again has been signed, there is no earlier one to go back to."""
        is_signed = self.signed_standard is not None and change in self.signed_standard.changes
        return not (isinstance(change, DeriveAgain) and is_signed)

    @property
    def removal(self) -> RemoveSeverity | None:
        """Of raters' severity, if the board has taken it off. A later change replaces an earlier."""
        return next((change for change in reversed(self.changes) if isinstance(change, RemoveSeverity)), None)

    @property
    def allowances(self) -> list[Allowance]:
        return (self.removal.allowances if self.removal else None) or []

    @property
    def for_reading(self) -> tuple[object, ...]:
        """What the same files need, to give the same ratings."""
        corrections, standard = [correction.unbound for correction in self.corrections], self.standard
        grades = standard.grades, standard.borderline_grade
        return self.sheets, corrections, self.renames, self.confirmed, grades, self.fairness.groups


def _basis(of: Settings | SignedStandard) -> tuple[object, ...]:
    linking = set(of.linking.candidates), set(of.linking.raters)
    return of.standard.model_dump(exclude={"angoff"}), linking, bearing_on_cuts(of.changes)


def parse_settings(text: str) -> Settings:
    return parsed(Settings, text)


def valid_part(text: str) -> Settings:
    """Refused settings without the entries that are at fault, so that one slip does not cost the rest."""
    try:
        return Settings.model_validate_json(text)
    except ValidationError as error:
        faults = [fault["loc"] for fault in error.errors()]
    if not all(faults):
        return Settings()
    values = json.loads(text)
    _remove(values, faults[0])
    return valid_part(json.dumps(values)) if len(faults) < _MOST_FAULTS else Settings()


def _remove(values: Any, path: tuple[int | str, ...]) -> None:
    """Remove the deepest entry on the path. An entry of a list goes whole."""
    key, *rest = path
    inner = values[key]
    goes_on = rest and isinstance(values, dict) and isinstance(inner, dict | list)
    if goes_on and (rest[0] in inner if isinstance(inner, dict) else isinstance(rest[0], int)):
        _remove(inner, tuple(rest))
    else:
        del values[key]
