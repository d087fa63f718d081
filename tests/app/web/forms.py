"""Sending a page's form as a browser would, with all that it holds."""

from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.open = [], None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append((given.get("action", "").partition("?")[0], {}))
        elif tag in ("select", "textarea"):
            self.open = given["name"]
        elif tag == "option" and self.open and ("selected" in given or self.open not in self.forms[-1][1]):
            self.forms[-1][1][self.open] = given["value"]
        elif tag == "input" and "name" in given:
            is_ticked = given.get("type") not in ("checkbox", "radio") or "checked" in given
            if is_ticked and given.get("type") != "file":
                self.forms[-1][1][given["name"]] = given.get("value", "")

    def handle_data(self, data):
        if self.lasttag == "textarea" and self.open:
            self.forms[-1][1][self.open] = data

    def handle_endtag(self, tag):
        self.open = None if tag in ("select", "textarea") else self.open


def forms_of(page):
    (parser := _Forms()).feed(page.text)
    return parser.forms


def fields_of(page, path, /, **holding):
    """Of the first form that goes to this path and holds these values."""
    return next(fields for action, fields in forms_of(page) if action == path and holding.items() <= fields.items())


def send(browser, page, path, /, **typed):
    """A typed `action` says which of the what-if's forms is meant."""
    holding = {"action": typed["action"]} if "action" in typed else {}
    return browser.post(path, data=fields_of(page, path, **holding) | typed)
