"""Fills in the editors' forms as a browser would, from the HTML that the server sent."""

import pytest

from tests.support.html_forms import forms_in


class Form:
    """`values` holds what the form with the id `editor` would send. Line breaks are sent as CRLF."""

    def __init__(self, client, path, response=None):
        self.client, self.path = client, path
        self.response = response or client.get(path)
        self.status, self.html = self.response.status_code, self.response.content.decode()
        editors = [form for form in forms_in(self.html) if form.attributes.get("id") == "editor"]
        self.values = editors[0].values if editors else {}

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
