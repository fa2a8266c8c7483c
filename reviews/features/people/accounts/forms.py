from typing import Any

from allauth.account import forms as allauth
from django import forms

from reviews.web.forms import PlainForm

PASSWORD_HELP = "At least 8 characters, and not a common one."


class NewAccountForm(PlainForm):
    name = forms.CharField(
        label="Your name", max_length=100, required=False, widget=forms.TextInput({"autocomplete": "name"})
    )
    password = forms.CharField(
        strip=False,
        help_text=PASSWORD_HELP,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class FirstAdminForm(NewAccountForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))

    field_order = ["name", "email", "password"]


class ProfileForm(PlainForm):
    name = forms.CharField(
        max_length=100,
        required=False,
        help_text="Your colleagues see it in place of your address.",
        widget=forms.TextInput({"autocomplete": "name"}),
    )


class _InOurWords(forms.Form):
    """For allauth's forms, whose help is HTML and whose placeholders repeat the labels."""

    LABELS = {"oldpassword": "Current password", "password1": "New password", "password2": "New password again"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.label = self.LABELS.get(name, field.label)
            field.help_text = PASSWORD_HELP if name == "password1" else ""
            field.widget.attrs.pop("placeholder", None)
        next(iter(self.fields.values())).widget.attrs["autofocus"] = True


class SignInForm(_InOurWords, allauth.LoginForm):
    pass


class ChangePasswordForm(_InOurWords, allauth.ChangePasswordForm):
    pass


class NewPasswordForm(_InOurWords, allauth.ResetPasswordKeyForm):
    pass
