"""Putting what was typed back into a page's form, beside the reasons why it was refused.

This works on the finished page, so no route and no template has to do anything for it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, Tag

from app.web.gate.unsent import Unsent, is_prose

_OF_EVERY_FORM = ("csrf", "once", "from")
_NEVER_FILLED = ("hidden", "password", "file")
_Typed = dict[str, list[str]]


@dataclass
class Summary:
    """What the page says about a refusal. `error_summary` in parts.html takes these fields."""

    errors: list[str]
    anchors: dict[str, str] = field(default_factory=dict)
    """For each error that is about one field, that field's id."""
    differences: list[tuple[str, str]] = field(default_factory=list)
    """The label of each field that was not filled in again, and what had been entered in it."""
    words: list[str] = field(default_factory=list)
    """What was written in a form that the page no longer has."""
    had_files: bool = False


def refilled(html: str, address: str, sent: Unsent, errors: Sequence[str], draw: Callable[[Summary], str]) -> str:
    """The page at `address`, to be shown as the answer to a form that it had."""
    page, summary, typed = BeautifulSoup(html, "html.parser"), Summary(list(errors)), defaultdict(list)
    for name, value in sent.fields:
        typed[name].append(value)
    _settle_at(page, address)
    if form := _form_meant(page, urlsplit(sent.path).path, typed):
        summary.differences = list(_fill(form, typed))
        summary.had_files = sent.had_files
        _point_at_fields(form, summary)
        _unfold(form)
    else:
        summary.words = sent.words
    home = form if form and _controls(form) and not form.find_parent(["td", "li"]) else page.select("main")[0]
    home.insert(0, BeautifulSoup(draw(summary), "html.parser"))
    return page.decode(formatter="minimal")


def _settle_at(page: BeautifulSoup, address: str) -> None:
    """The browser is at the form's address and not the page's, and a reload would lose what was typed."""
    path = urlsplit(address).path
    for link in page.select("a[href^='?']"):
        link["href"] = f"{path}{link['href']}"
    for form in page.select("form:not([action]), form[action^='#']"):
        form["action"] = f"{address}{form.get('action', '')}"
    for name in ("data-reload", "data-refresh", "autofocus"):
        for tag in page.select(f"[{name}]"):
            del tag[name]
    for notice in page.select(".saved"):
        notice.decompose()
    page.select("main")[0]["data-address"] = address
    page.select("title")[0].insert(0, "Problem: ")


def _is_version(name: str) -> bool:
    """Whether a hidden field says what the form was opened on, and so changes when a colleague changes that."""
    return name in ("revision", "was") or name.startswith("was-")


def _hidden(form: Tag) -> list[tuple[str, str]]:
    found = ((str(each["name"]), str(each.get("value", ""))) for each in form.select("input[type=hidden]"))
    return [(name, value) for name, value in found if name not in _OF_EVERY_FORM]


def _form_meant(page: BeautifulSoup, path: str, typed: _Typed) -> Tag | None:
    """Forms that go to one address are told apart by their hidden fields, and then by the names of the rest."""

    def could_be(form: Tag) -> bool:
        targets = [form["action"], *(button["formaction"] for button in form.select("[formaction]"))]
        marks = [(name, value) for name, value in _hidden(form) if value and name in typed and not _is_version(name)]
        goes_there = path in (urlsplit(str(target)).path for target in targets)
        return goes_there and all(value in typed[name] for name, value in marks)

    def likeness(form: Tag) -> int:
        return sum(1 if name in typed else -1 for name in {each["name"] for each in form.select("[name]")})

    return max(filter(could_be, page.select("form[method=post]")), key=likeness, default=None)


def _controls(form: Tag) -> list[Tag]:
    return [each for each in form.select(":is(input, select, textarea)[name]") if each.get("type") != "hidden"]


def _fill(form: Tag, typed: _Typed) -> Iterator[tuple[str, str]]:
    """Gives what it leaves out. If the form is out of date, filling it in again would undo a colleague's change."""
    is_stale = any(_is_version(name) and name in typed and value not in typed[name] for name, value in _hidden(form))
    for control in _controls(form):
        name, now = str(control["name"]), _value(control)
        entered = _entered(control, typed.get(name, []))
        if not typed or control.get("type") in _NEVER_FILLED or entered is None or entered == now:
            continue
        if not is_stale or (is_prose(name) and not now):
            _set(control, entered)
            _unfold(control)
        elif entered or control.get("type") != "radio":
            yield _label(control), _in_words(control, entered)


def _is_ticked_kind(control: Tag) -> bool:
    return control.get("type") in ("checkbox", "radio")


def _value(control: Tag) -> str | bool:
    if _is_ticked_kind(control):
        return control.has_attr("checked")
    if control.name == "select":
        options = control.select("option[selected]") or control.select("option")
        return str(options[0]["value"]) if options else ""
    return control.text.removeprefix("\n") if control.name == "textarea" else str(control.get("value", ""))


def _entered(control: Tag, values: list[str]) -> str | bool | None:
    """A browser sends nothing for a box that is not ticked. Any other field that sent nothing was not there."""
    if _is_ticked_kind(control):
        return (control.get("value") or "on") in values
    return values[-1].replace("\r\n", "\n") if values else None


def _set(control: Tag, value: str | bool) -> None:
    if isinstance(value, bool):
        _switch(control, "checked", value)
    elif control.name == "select":
        del control["data-own-zone"]
        for option in control.select("option"):
            _switch(option, "selected", option["value"] == value)
    elif control.name == "textarea":
        # A browser drops a line break that comes first.
        control.string = f"\n{value}" if value.startswith("\n") else value
    else:
        control["value"] = value


def _switch(tag: Tag, attribute: str, on: bool) -> None:
    if on:
        tag[attribute] = ""
    else:
        del tag[attribute]


def _unfold(tag: Tag) -> None:
    for fold in tag.find_parents("details"):
        fold["open"] = ""
        # Of the folds that share a name, a browser opens only the first.
        del fold["name"]


def _label(control: Tag) -> str:
    """With what tells it from others of its kind, such as the boxes for each station or each comment."""
    label = control.find_parent("label")
    own = control.get("aria-label") or (next(label.stripped_strings, "") if label else control["name"])
    if (about := control.get("aria-describedby")) and (beside := control.find_next(id=about)):
        return f"{own}, “{next(beside.stripped_strings, '')}”"
    group = control.find_parent("fieldset", class_="entries") or control.find_parent(role="group")
    title = group and (group.legend.text if group.legend else group.get("aria-label"))
    return f"{title}, {own}" if title else str(own)


def _in_words(control: Tag, value: str | bool) -> str:
    if isinstance(value, bool):
        return "ticked" if value else "not ticked"
    return next((option.text for option in control.select("option") if option["value"] == value), value or "left blank")


def _point_at_fields(form: Tag, summary: Summary) -> None:
    """An error is about a field if it quotes its label, or if it starts with its name, for which the label is put."""
    for number, control in enumerate(_controls(form)):
        name, label = f"{control['name']}:", f"“{_label(control)}”"
        summary.errors = [f"{label}:{e.removeprefix(name)}" if e.startswith(name) else e for e in summary.errors]
        for error in (error for error in summary.errors if label in error):
            summary.anchors[error] = str(control.attrs.setdefault("id", f"field-{number}"))
            control["aria-invalid"] = "true"
            _unfold(control)
