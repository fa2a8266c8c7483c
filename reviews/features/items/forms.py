"""What the Items page posts to act on several items."""

from typing import Any

from django import forms

from reviews.models import Membership

from . import bulk


class BulkForm(forms.Form):
    action = forms.ChoiceField(choices=[(action, action) for action in bulk.ACTIONS])
    selected = forms.Field(widget=forms.MultipleHiddenInput, error_messages={"required": "Select some items first."})
    to = forms.CharField(required=False)

    def __init__(self, member: Membership, data: Any) -> None:
        super().__init__(data)
        self.member = member

    def clean_selected(self) -> dict[str, bulk.Seen]:
        """Each item's id, with the number of the draft that the page showed and its stage, if any."""
        choice = forms.RegexField(
            r"(?s)\A[a-z0-9]{1,24}:[0-9]{1,9}(:.+)?\Z", error_messages={"invalid": "Reload the page."}
        )
        pairs = [choice.clean(value).split(":", 2) for value in self.cleaned_data["selected"]]
        if len(pairs) > bulk.LIMIT:
            raise forms.ValidationError(f"Select up to {bulk.LIMIT} items.")
        return {public_id: bulk.Seen(int(revision), "".join(stage)) for public_id, revision, *stage in pairs}

    def clean_to(self) -> Membership | None:
        chosen = self.cleaned_data["to"]
        if self.cleaned_data.get("action") != "assign" or chosen == "none":
            return None
        if member := Membership.objects.active().filter(team=self.member.team_id, public_id=chosen).first():
            return member
        raise forms.ValidationError("Choose whom to assign the items to.")
