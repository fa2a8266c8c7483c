"""The base of hand-written forms."""

from django import forms

from reviews.core.errors import Refused


class PlainForm(forms.Form):
    """A form that can show a refusal at the fields it names."""

    def refuse(self, refusal: Refused) -> None:
        for field, message in refusal.problems:
            self.add_error(field if field in self.fields else None, message)
