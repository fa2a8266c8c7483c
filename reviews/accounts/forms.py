from django import forms

from ..errors import Refused


class PlainForm(forms.Form):
    """A form that can show a refusal at the fields it names."""

    def refuse(self, refusal: Refused) -> None:
        for field, message in refusal.problems:
            self.add_error(field if field in self.fields else None, message)


class NewAccountForm(PlainForm):
    name = forms.CharField(
        label="Your name", max_length=100, required=False, widget=forms.TextInput({"autocomplete": "name"})
    )
    password = forms.CharField(
        strip=False,
        help_text="At least 8 characters, and not a common one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class FirstAdminForm(NewAccountForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))

    field_order = ["name", "email", "password"]
