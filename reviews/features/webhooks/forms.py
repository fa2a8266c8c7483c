import json
from typing import Any

from django import forms

from reviews.core.connection_specs import RequestShape
from reviews.core.errors import Invalid, Refused
from reviews.core.event_types import WEBHOOK_EVENTS, EventType
from reviews.models import Team, User, WebhookEndpoint
from reviews.web.forms import PlainForm
from reviews.web.hints import common_hints
from reviews.web.spec_forms import Hint, Section, SpecForm

from . import endpoints

SHAPE = [
    Section("", ["method", "body_format", "body", "idempotent", "auth_secret", "auth_header", "auth_scheme"]),
    Section("More", ["headers", "success"], "Other headers, and answers that refuse under a 2xx.", folded=True),
]


class EndpointForm(PlainForm):
    url = forms.CharField(
        label="Address",
        max_length=2000,
        widget=forms.TextInput(
            {"placeholder": "https://example.com/hooks/redraft", "autocomplete": "off", "inputmode": "url"}
        ),
        help_text="Any 2xx answer counts as delivered. After the host it may hold values, such as {{ thread }}.",
    )
    pipeline = forms.ChoiceField(label="For", required=False)
    events = forms.MultipleChoiceField(
        choices=list(WEBHOOK_EVENTS.items()),
        initial=[EventType.ITEM_APPROVED],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one event."},
        help_text="Only an approval carries the draft's text.",
    )

    def __init__(self, team: Team, endpoint: WebhookEndpoint | None, data: Any, recipe: dict[str, Any]) -> None:
        """`recipe` is what a new endpoint starts from, as the config file writes it."""
        super().__init__(data, initial=dict(recipe))
        self.team = team
        self.endpoint = endpoint
        pipelines = [(pipeline.slug, pipeline.name) for pipeline in team.pipelines.all()]
        self.from_recipe = bool(recipe)
        # A recipe for the whole team would post every other pipeline's drafts to its service too.
        self.fields["pipeline"].required = self.from_recipe
        no_pipeline = "Choose a pipeline" if recipe else "The whole team"
        self.offer("pipeline", [("", no_pipeline), *pipelines])
        self.stored_shape = {key: value for key, value in recipe.items() if key in RequestShape.model_fields}
        if endpoint:
            slug = endpoint.pipeline.slug if endpoint.pipeline else ""
            self.initial.update(url=endpoint.url, pipeline=slug, events=endpoint.events)
            self.fields["url"].help_text = "Deliveries that are still waiting go to the new address."
            self.stored_shape = endpoint.shape_config
        example = json.dumps({"reply": "{{ text }}"})
        body = Hint(help=f"JSON whose strings are templates, as in {example}. Left empty, it is Redraft's own event.")
        self.shape = SpecForm(RequestShape, self.stored_shape, SHAPE, common_hints(team) | {"body": body})
        if data is not None:
            self.shape.read(data)

    @property
    def shows_shape(self) -> bool:
        return bool(self.stored_shape or self.shape.root.changed or self.shape.faulty)

    def config(self) -> dict[str, Any]:
        """As the config file writes it. The form must be valid."""
        return {name: self.cleaned_data[name] or None for name in ("url", "pipeline", "events")} | self.shape.data()

    def save(self, actor: User) -> WebhookEndpoint | None:
        """None when the form has errors."""
        if not self.is_valid():
            return None
        try:
            if self.from_recipe and not self.config().get("auth_secret"):
                raise Invalid("This service needs a secret. Add one under Settings, Secrets.", field="auth_secret")
            if self.endpoint is None:
                return endpoints.add(self.team, self.config(), actor=actor)
            endpoints.change(self.endpoint, self.config(), actor=actor)
        except Refused as refusal:
            is_own = refusal.field.partition("[")[0] in self.fields
            (self if is_own else self.shape).refuse(refusal)
            return None
        return self.endpoint
