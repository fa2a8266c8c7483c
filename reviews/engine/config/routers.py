"""Saving a router, for the config file and the editor alike."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction

from reviews.core import limits
from reviews.core.errors import Invalid
from reviews.core.event_types import EventType
from reviews.core.router_specs import ActionSpec, RouterSpec, RouteSpec
from reviews.engine import events
from reviews.models import Team, User
from reviews.models.routers import Router, RouterVersion

from .model_choice import find_provider, is_missing_default, require_model
from .parsing import parse
from .store import Change, Saved, lock_team

EVENT_INPUTS = ("text", "key", "route", "count")
"""What a router gives a pipeline, besides the route's arguments."""


@transaction.atomic
def save_router(team: Team, data: Any, *, actor: User | None = None, note: str = "") -> Saved:
    spec = parse(RouterSpec.model_validate, data)
    limits.check(note, field="note", limit=limits.COMMENT)
    lock_team(team)
    notice = _check_model(team, spec)
    for place, action, route in _actions(spec):
        if action.pipeline:
            _check_pipeline(team, action.pipeline, route, field=f"{place}.pipeline")
    router, created = Router.objects.get_or_create(team=team, slug=spec.slug)
    if not created and router.version.spec == spec:
        return Saved(router, "unchanged", notice)

    number = 1 if created else router.version.number + 1
    router.name = spec.name or spec.slug
    router.current = RouterVersion.objects.create(
        router=router, number=number, config=spec.model_dump(mode="json"), author=actor, note=note
    )
    router.failure, router.failing_since = "", None
    router.save(update_fields=["name", "current", "failure", "failing_since"])
    change: Change = "added" if created else "changed"
    event_type = EventType.ROUTER_ADDED if created else EventType.ROUTER_CHANGED
    events.audit(event_type, team, actor=actor, slug=spec.slug, version=number)
    return Saved(router, change, notice)


def _actions(spec: RouterSpec) -> Iterator[tuple[str, ActionSpec, RouteSpec | None]]:
    for index, route in enumerate(spec.routes):
        yield f"routes[{index}]", route, route
        if route.window:
            yield f"routes[{index}].window", route.window, route
    yield "unsure", spec.unsure, None


def _check_model(team: Team, spec: RouterSpec) -> str:
    if not spec.asks_model:
        return ""
    provider = find_provider(team, spec.provider)
    require_model(spec.provider, provider, spec.model)
    if is_missing_default(team, spec.provider, provider):
        return "No provider `default` is set up here. Until there is one, events that match no pattern are unsure."
    return ""


def _check_pipeline(team: Team, slug: str, route: RouteSpec | None, *, field: str) -> None:
    pipeline = team.pipelines.select_related("current").filter(slug=slug).first()
    if pipeline is None:
        raise Invalid(f"There is no pipeline “{slug}”.", field=field)
    if pipeline.version.spec.writer is None:
        raise Invalid(f"The pipeline “{slug}” has no writer, so it cannot draft.", field=field)
    given = [*EVENT_INPUTS, *(argument.name for argument in (route.all_arguments if route else ()))]
    for entry in pipeline.version.inputs:
        if entry.required and entry.name not in given:
            message = f"The pipeline “{slug}” needs the input {entry.name}, but gets only {', '.join(given)}."
            raise Invalid(message, field=field)
