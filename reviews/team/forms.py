from typing import Any

from django import forms

from ..accounts.forms import PlainForm
from ..models import Role, Team

ROLE_HELP = {
    Role.VIEWER: "Reads items and their history.",
    Role.SUBMITTER: "Also submits items, and retries or cancels their own.",
    Role.REVIEWER: "Also approves, rejects, edits and assigns.",
    Role.ADMIN: "Also sets up pipelines, providers and people.",
}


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


class InviteForm(TeamForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "off"}))
    role = forms.ChoiceField(choices=Role.choices, initial=Role.REVIEWER)


class KeyForm(TeamForm):
    name = forms.CharField(label="What is it for?", max_length=100)


class TeamNameForm(TeamForm):
    name = forms.CharField(max_length=100)
