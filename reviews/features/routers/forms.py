"""The live view's filters, and correcting a route."""

from typing import Any

from django import forms
from django.http import QueryDict

from reviews.core.errors import Invalid, Refused
from reviews.models.routers import RoutedEvent, Router
from reviews.web.forms import PlainForm

from .correcting import flagged_item
from .counts import Totals


class EventFilter(PlainForm):
    q = forms.CharField(required=False, max_length=300)
    route = forms.ChoiceField(required=False)
    item = forms.SlugField(required=False, max_length=24)
    before = forms.IntegerField(required=False, min_value=1)

    def __init__(self, totals: Totals, query: QueryDict) -> None:
        super().__init__(query)
        self.offer("route", [(name, name) for name in totals.counts])

    def chosen(self) -> dict[str, Any]:
        """The filters that are set. One that makes no sense is left out, and the page says so."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}


class CorrectionForm(PlainForm):
    route = forms.ChoiceField(label="The right route")
    act = forms.BooleanField(
        label="Take that route's action now", required=False, help_text="It flags, alerts or drafts as the route says."
    )
    decline = forms.BooleanField(label="Decline what was flagged for it", required=False)

    def __init__(self, router: Router, event: RoutedEvent, data: QueryDict | None) -> None:
        correction, routes = getattr(event, "correction", None), router.version.spec.routes
        alone = bool(event.reaction and event.reaction.count == 1)
        initial = {"route": correction.route if correction else "", "act": not correction, "decline": alone}
        super().__init__(data, initial=initial)
        choices = [(route.name, f"{route.name} ({route.action})") for route in routes if route.name != event.route]
        if correction:
            choices.append((event.route, f"{event.route} (withdraw the correction)"))
        self.offer("route", [("", "Choose…"), *choices])
        known = correction.arguments if correction else event.arguments
        self.arguments: dict[str, list[str]] = {}
        """The routes that take each argument."""
        for route in routes:
            for argument in route.all_arguments if route.name != event.route else ():
                takers = self.arguments.setdefault(argument.name, [])
                takers.append(route.name)
                source = f"one of {', '.join(argument.choices)}" if argument.choices else "as it stands in the event"
                self.fields[f"arguments.{argument.name}"] = forms.CharField(
                    label=argument.name.replace("_", " ").capitalize(),
                    required=False,
                    initial=known.get(argument.name, ""),
                    help_text=f"For {', '.join(takers)}: {source}.",
                    widget=forms.TextInput({"data-routes": " ".join(takers)}),
                )
        if not flagged_item(event.reaction):
            del self.fields["decline"]
        elif event.reaction and not alone:
            self.fields["decline"].help_text = f"That item stands for {event.reaction.count:,} events."
        self.order_fields([name for name in self.fields if name not in ("act", "decline")])

    def choice(self) -> dict[str, Any]:
        """The keywords for `correct`."""
        if not self.is_valid():
            raise Invalid("Check the marked fields.")
        data = self.cleaned_data
        arguments = {name: data[f"arguments.{name}"] for name in self.arguments}
        return {
            "route": data["route"],
            "arguments": arguments,
            "act": data["act"],
            "decline": bool(data.get("decline")),
        }

    def refuse(self, refusal: Refused) -> None:
        if not self.errors:
            super().refuse(refusal)
