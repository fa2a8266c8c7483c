"""Fills in the editors' forms as a browser would, from the HTML that the server sent."""

from html.parser import HTMLParser

import pytest


class Form(HTMLParser):
    """`values` holds what the form with the id `editor` would send. Line breaks are sent as CRLF."""

    def __init__(self, client, path, response=None):
        super().__init__()
        self.client, self.path = client, path
        self.response = response or client.get(path)
        self.status, self.html = self.response.status_code, self.response.content.decode()
        self.values, self._inside, self._open = {}, False, None
        self.feed(self.html.replace("\r\n", "\n").replace("\r", "\n"))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self._inside |= given.get("id") == "editor"
        if not self._inside:
            return
        if tag == "input" and "name" in given:
            if given.get("type") not in ("checkbox", "radio") or "checked" in given:
                value = given.get("value", "on" if given.get("type") == "checkbox" else "")
                self.values.setdefault(given["name"], []).append(value.replace("\n", ""))
        elif tag in ("textarea", "select"):
            self._open, self.values[given["name"]] = (tag, given["name"]), []
        elif tag == "option" and ("selected" in given or not self.values[self._open[1]]):
            self.values[self._open[1]] = [given["value"]]

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = [data.removeprefix("\n")]

    def handle_endtag(self, tag):
        self._inside &= tag != "form"
        self._open = None if tag in ("textarea", "select") else self._open

    def __getitem__(self, name):
        (value,) = self.values[name]
        return value

    def send(self, changes=None, *, to=None):
        """Post the form, with some controls changed. None unticks a box."""
        changed = {name: value if isinstance(value, list) else [value] for name, value in (changes or {}).items()}
        data = {
            name: [each.replace("\n", "\r\n") for each in values if each is not None]
            for name, values in (self.values | changed).items()
        }
        return Form(self.client, self.path, self.client.post(to or self.path, data))

    def press(self, instruction, changes=None):
        return self.send({"_edit": instruction, **(changes or {})})

    @property
    def errors(self):
        return {control.name: " ".join(control.errors) for control in self.response.context["form"].faulty}


@pytest.fixture
def open_form(admin):
    return lambda path, client=admin: Form(client, path)
