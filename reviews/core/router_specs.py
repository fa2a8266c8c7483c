"""A router's settings: the classifier's routes, and what Redraft does on each."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from agents.triage import Route, Triage
from agents.values import OptionalSlug, Slug, Value, invalid

from .specs import DEFAULT_PROVIDER, Name

ActionName = Literal["flag", "record", "notify", "draft"]
DAY_MINUTES = 24 * 60


class ActionSpec(Value):
    action: ActionName = Field(
        "flag",
        title="Action",
        description="Flag waits for a person. Record only counts, notify alerts at once, draft starts an item.",
    )
    pipeline: OptionalSlug = Field("", title="Pipeline", description="For draft. The event is its input “text”.")
    propose: OptionalSlug = Field(
        "", title="Proposed action", description="What the webhook calls it, such as block; else the route's name."
    )

    @model_validator(mode="after")
    def _only_a_draft_has_a_pipeline(self) -> Self:
        if self.action == "draft" and not self.pipeline:
            raise invalid(("pipeline",), "Name the pipeline that drafts.")
        if self.action != "draft" and self.pipeline:
            raise invalid(("pipeline",), "Only the action draft uses a pipeline. Choose that action, or name none.")
        return self


class GroupedAction(ActionSpec):
    group_by: Literal["key", "text", "arguments", "none"] | None = Field(
        None,
        title="Group repeats by",
        description="What makes events one item or alert. When empty: text for drafts and unsure, else key.",
    )


class WindowSpec(ActionSpec):
    count: int = Field(ge=2, le=10_000, title="Events", description="This many with the same key…")
    minutes: float = Field(gt=0, le=DAY_MINUTES, title="Minutes", description="…within this time.")


class RouteSpec(Route, GroupedAction):
    window: WindowSpec | None = Field(
        None, title="Window", description="Another action, taken once when events with one key pile up."
    )


class RouterSpec(Triage):
    slug: Slug = Field(title="Slug", description="The short name in the API, commands and the config file.")
    name: Name = Field("", title="Name", description="What people see; the slug when empty.")
    description: str = Field("", max_length=2000, title="Description", description="What it watches.")
    routes: tuple[RouteSpec, ...] = Field(
        min_length=1, max_length=200, title="Routes", description="Patterns are tried in this order."
    )
    unsure: GroupedAction = Field(
        GroupedAction(), title="Unsure events", description="Where an event goes when no route can be trusted."
    )
    use_model: bool = Field(
        True, title="Ask a model", description="When off, an event that matches no pattern is unsure."
    )
    provider: Slug = Field(DEFAULT_PROVIDER, title="Provider", description="Runs the model.")
    model: Annotated[str, StringConstraints(max_length=200)] = Field(
        "", title="Model", description="A small, fast one; the provider's default when empty."
    )
    wait_seconds: int = Field(
        30, ge=0, le=3000, title="Wait for the model", description="Seconds of failing before events count as unsure."
    )
    quiet_minutes: float = Field(
        5, ge=0, le=DAY_MINUTES, title="Quiet time", description="Minutes for which repeats of an alert are summed up."
    )

    @property
    def asks_model(self) -> bool:
        return self.use_model and bool(self.offered)

    @property
    def call_seconds(self) -> int:
        """How long one model call may take."""
        return max(self.wait_seconds, 10)

    def route(self, name: str) -> RouteSpec | None:
        return next((route for route in self.routes if route.name == name), None)

    def action_for(self, name: str) -> GroupedAction:
        return self.route(name) or self.unsure
