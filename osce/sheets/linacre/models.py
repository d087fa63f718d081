"""`Models=` and `Rating scale=`: which observations are on which scale, and what each is then worth."""

import re
from dataclasses import dataclass, field

from osce.exam.names import name_key
from osce.sheets.cells.values import number
from osce.sheets.linacre.asides import exact_name, mark_of
from osce.sheets.linacre.elements import weight_in
from osce.sheets.linacre.lines import Line, unquoted

_CODE = re.compile(r"([DRBPM])(\d{0,6})[KH]{0,2}", re.IGNORECASE | re.ASCII)
_WHOLE = re.compile(r"\d{1,9}", re.ASCII)
_MISSING_CATEGORY = -1
_MOST_RECODED_RANGES = 1000


@dataclass(eq=False)
class Scale:
    line: Line
    top: int | None = None
    """Its highest category, if that is stated."""
    right_from: int | None = None
    """As in D3, by which 3 or more is a 1, and less is a 0."""
    is_left_out: bool = False
    labels: dict[int, str] = field(default_factory=dict)
    recodes: dict[str, int] = field(default_factory=dict)
    recoded_ranges: list[tuple[range, int]] = field(default_factory=list)
    out_of: float | None = None
    """The mark that the highest category stands for, where a category is not one mark."""
    borderline: str | None = None
    """Set if OSCE Board wrote it as the scale of global grades, whose labels are then the grades."""

    @classmethod
    def coded(cls, code: str, line: Line) -> "Scale | None":
        if not (match := _CODE.fullmatch(code)):
            return None
        kind, size = match[1].upper(), int(match[2] or 0) or None
        if kind == "P":
            raise line.unsupported(
                "The Poisson model P", "A count has no maximum. Use R and the highest mark, as in R20."
            )
        return cls(line, 1, right_from=size) if kind == "D" else cls(line, size, is_left_out=kind == "M")

    @classmethod
    def declared(cls, line: Line) -> tuple[str, "Scale"]:
        """From "Rating scale = name, code", with its name."""
        _, name, code, *_ = *map(unquoted, line.fields), "", ""
        if not name or (scale := cls.coded(code or "R", line)) is None:
            raise line.fault("Rating scale= needs a name and then a code, as in “Rating scale = Checklist, R4”.")
        out_of = number(line.asides.get("out_of", ""))
        scale.out_of, scale.borderline = out_of if out_of > 0 and scale.top else None, line.asides.get("borderline")
        return name_key(name), scale

    def add_category(self, line: Line) -> None:
        category, label, _, _, recoded, *reordered = *line.fields, "", "", "", ""
        if not re.fullmatch(r"-1|\d{1,6}", category, re.ASCII):
            raise line.fault(f"“{category[:40]}” is not a category's number. Is a * missing above this line?")
        if any(reordered):
            raise line.unsupported("Reordering a scale's categories", "Join values to be recoded with +, as in 1+2.")
        self.labels[int(category)] = exact_name(unquoted(label), line.asides) or unquoted(label)
        for value in unquoted(recoded).split("+") if recoded else ():
            self._recode(unquoted(value.strip()), int(category), line)

    def _recode(self, value: str, category: int, line: Line) -> None:
        if not value:
            raise line.unsupported("Recoding a blank", "Say what a blank stands for once the marks have been read.")
        if (values := line.elements(value.replace("#", "-"))) is None:
            is_clash = self.recodes.setdefault(name_key(value), category) != category
        else:
            others = (each for each, other in self.recoded_ranges if other != category)
            is_clash = any(each.start < values.stop and values.start < each.stop for each in others)
            self.recoded_ranges.append((values, category))
        if is_clash:
            raise line.fault(f"{value} is recoded to two categories. Keep one.")
        if len(self.recoded_ranges) > _MOST_RECODED_RANGES:
            raise line.fault(f"A scale may recode at most {_MOST_RECODED_RANGES:,} numbers or ranges.", "too_large")

    @property
    def changes_values(self) -> bool:
        return bool(self.recodes or self.recoded_ranges or self.right_from)

    @property
    def maximum(self) -> str:
        return f"{top:.12g}" if (top := self.out_of or self.top) else ""

    @property
    def step(self) -> float:
        """What one category is worth."""
        return self.out_of / self.top if self.out_of and self.top else 1

    @property
    def grades(self) -> list[str]:
        return [label for _, label in sorted(self.labels.items())]

    def read(self, text: str) -> str:
        """An observation as a mark sheet would have it. What is no category is left for the usual checks."""
        if (category := self._category(text)) is None:
            return "" if text == "." else text
        if category == _MISSING_CATEGORY:
            return ""
        if self.right_from:
            return str(int(category >= self.right_from))
        if self.out_of and self.top:
            return mark_of(category, self.top, self.out_of)
        label = self.labels.get(category, "")
        if self.borderline is not None:
            return label or f"Category {category}"
        has_grades = any("borderline" in each.casefold() for each in self.labels.values())
        return f"{category} - {label}" if has_grades and label[:1].isalpha() else str(category)

    def _category(self, text: str) -> int | None:
        if not _WHOLE.fullmatch(whole := text.removesuffix(".0")):
            if self.right_from and number(text) >= 0:
                return int(number(text))
            return self.recodes.get(name_key(text))
        return next((category for values, category in self.recoded_ranges if int(whole) in values), int(whole))


@dataclass(frozen=True)
class Model:
    line: Line
    elements: list[range | None]
    """Those that it is for, in the data's order of facets. None stands for any."""
    scale: Scale
    weight: float

    @classmethod
    def of(cls, line: Line, fields: list[str], size: int, scales: dict[str, Scale]) -> "Model":
        """`size` is the number of facets."""
        if not size < len(fields) <= size + 2:
            example = ",".join(["?"] * size)
            raise line.fault(f"A model needs {size} facets, a scale, and perhaps a weight, as in “{example},R4”.")
        code, weight, *_ = *map(unquoted, fields[size:]), ""
        elements = [_matched(text, line) for text in fields[:size]]
        if (scale := scales.get(name_key(code)) or Scale.coded(code, line)) is None:
            raise line.fault(f"“{code[:40]}” is not a code such as R4, and no Rating scale= has that name.")
        given = weight_in(weight, line)
        return cls(line, elements, scale, 1 if given is None else given)


def _matched(text: str, line: Line) -> range | None:
    """# and B ask Facets for more estimates, and match what they would without."""
    if text.startswith("-"):
        raise line.unsupported(f"The reversed facet “{text[:40]}”, as in a paired comparison,")
    if (bare := text.upper().strip("?$#B ")) in ("", "X"):
        return None
    if (elements := line.elements(bare)) is None:
        raise line.unsupported(f"“{text[:40]}” in a model", "Each facet needs ?, #, X, an element's number or a range.")
    return elements
