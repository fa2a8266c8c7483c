"""The base of hand-written forms."""

from collections.abc import Callable
from typing import Any

from django import forms

from reviews.core.errors import Refused


class PlainForm(forms.Form):
    def offer(self, name: str, choices: list[Any] | Callable[[], list[Any]]) -> None:
        self.fields[name].choices = choices  # type: ignore[attr-defined]

    def refuse(self, refusal: Refused) -> None:
        """Show each problem at the field that it names."""
        for field, message in refusal.problems:
            self.add_error(field if field in self.fields else None, message)
