from typing import Any

from django import forms

from reviews.core.errors import Refused
from reviews.core.event_types import WEBHOOK_EVENTS, EventType
from reviews.models import Team, User, WebhookEndpoint
from reviews.web.forms import PlainForm

from . import endpoints


class EndpointForm(PlainForm):
    url = forms.CharField(
        label="Address",
        max_length=2000,
        widget=forms.URLInput({"placeholder": "https://example.com/hooks/redraft", "autocomplete": "off"}),
        help_text="Redraft posts JSON here, and counts any 2xx answer as delivered.",
    )
    pipeline = forms.ChoiceField(label="For", required=False)
    events = forms.MultipleChoiceField(
        choices=list(WEBHOOK_EVENTS.items()),
        initial=[EventType.ITEM_APPROVED],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one event."},
        help_text="Only an approval carries the draft's text.",
    )

    def __init__(self, team: Team, endpoint: WebhookEndpoint | None, data: Any = None) -> None:
        super().__init__(data)
        self.team = team
        self.endpoint = endpoint
        pipelines = [(pipeline.slug, pipeline.name) for pipeline in team.pipelines.all()]
        self.fields["pipeline"].choices = [("", "The whole team"), *pipelines]  # type: ignore[attr-defined]
        if endpoint:
            slug = endpoint.pipeline.slug if endpoint.pipeline else ""
            self.initial.update(url=endpoint.url, pipeline=slug, events=endpoint.events)
            self.fields["url"].help_text = "Deliveries that are still waiting go to the new address."

    def save(self, actor: User) -> WebhookEndpoint | None:
        """None when the form has errors."""
        if not self.is_valid():
            return None
        data = {name: self.cleaned_data[name] or None for name in ("url", "pipeline", "events")}
        try:
            if self.endpoint is None:
                return endpoints.add(self.team, data, actor=actor)
            endpoints.change(self.endpoint, data, actor=actor)
        except Refused as refusal:
            self.refuse(refusal)
            return None
        return self.endpoint
