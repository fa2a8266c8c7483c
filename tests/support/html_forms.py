"""A page's forms as a browser would send them."""

from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class HtmlForm:
    attributes: dict
    values: dict = field(default_factory=dict)
    buttons: list = field(default_factory=list)


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.form, self.open = [], None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.form = HtmlForm(given)
            self.forms.append(self.form)
        if self.form is None or "form" in given:
            return
        values = self.form.values
        if tag == "input" and "name" in given:
            if given.get("type") not in ("checkbox", "radio") or "checked" in given:
                value = given.get("value", "on" if given.get("type") == "checkbox" else "")
                values.setdefault(given["name"], []).append(value.replace("\n", ""))
        elif tag in ("textarea", "select") and "name" in given:
            self.open, values[given["name"]] = (tag, given["name"]), []
        elif tag == "option" and self.open and ("selected" in given or not values[self.open[1]]):
            values[self.open[1]] = [given["value"]]
        elif tag == "button":
            self.form.buttons.append(given)

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.form.values[self.open[1]] = [data.removeprefix("\n")]

    def handle_endtag(self, tag):
        self.form = None if tag == "form" else self.form
        self.open = None if tag in ("textarea", "select") else self.open


def forms_in(html):
    parser = _Parser()
    parser.feed(html.replace("\r\n", "\n").replace("\r", "\n"))
    return parser.forms
