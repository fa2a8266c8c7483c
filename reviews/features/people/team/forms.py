from django import forms

from reviews.models import Role
from reviews.web.forms import PlainForm

ROLE_HELP = {
    Role.VIEWER: "Reads items and their history.",
    Role.SUBMITTER: "Also submits items, and retries or cancels their own.",
    Role.REVIEWER: "Also approves, rejects, edits and assigns.",
    Role.ADMIN: "Also sets up pipelines, providers and people.",
}


class InviteForm(PlainForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "off"}))
    role = forms.ChoiceField(choices=Role.choices, initial=Role.REVIEWER)


class KeyForm(PlainForm):
    name = forms.CharField(label="What is it for?", max_length=100)


class TeamNameForm(PlainForm):
    name = forms.CharField(max_length=100)
