"""The base of forms that filter a list by query parameters."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q
from django.utils import timezone

from reviews.core.errors import Invalid, Problem

from .forms import PlainForm


def _day(label: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        input_formats=["%Y-%m-%d"],
        validators=[MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(9998, 12, 31))],
        error_messages={"invalid": "Write the date as 2026-12-31."},
        widget=forms.DateInput({"type": "date"}),
    )


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone())


class FilterForm(PlainForm):
    """Optional query parameters, with a range of days. Ones that it does not know are ignored."""

    since = _day("From")
    until = _day("To")

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        super().__init__(parameters)
        for field in self.fields.values():
            field.required = False
            field.error_messages["invalid_choice"] = "“%(value)s” is not one of the choices here."

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", "The last day is before the first.")

    def given(self) -> dict[str, Any]:
        """The parameters in use. A bad one raises `Invalid`: ignoring it would select more than was asked for."""
        if not self.is_valid():
            raise Invalid.of([Problem(name, str(errors[0])) for name, errors in self.errors.items()])
        return {name: value for name, value in self.cleaned_data.items() if value}

    def query(self, **changes: Any) -> str:
        """The query string of this filter, with some parameters changed or, given "", dropped."""
        values = {name: self.data.get(name) for name in self.fields} | changes
        return urlencode({name: value for name, value in values.items() if value})

    def in_days(self) -> Q:
        given, condition = self.given(), Q()
        if "since" in given:
            condition &= Q(created_at__gte=start_of(given["since"]))
        if "until" in given:
            condition &= Q(created_at__lt=start_of(given["until"] + timedelta(days=1)))
        return condition
