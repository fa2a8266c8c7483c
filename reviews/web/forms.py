"""The bases of hand-written forms."""

from typing import Any

from django import forms

from reviews.core.errors import Refused
from reviews.models import Team


class PlainForm(forms.Form):
    """A form that can show a refusal at the fields it names."""

    def refuse(self, refusal: Refused) -> None:
        for field, message in refusal.problems:
            self.add_error(field if field in self.fields else None, message)


class TeamForm(PlainForm):
    """Names the team that its page showed, since another tab may have switched teams since."""

    team = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, team: Team, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.current = team
        self.initial["team"] = team.public_id

    def clean(self) -> None:
        if self.cleaned_data.get("team") not in ("", self.current.public_id):
            raise forms.ValidationError(f"You have switched to {self.current} in another tab. Reload this page.")
