"""What a router does: alert, flag for a person, or start a draft. Redraft itself blocks and deletes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from reviews.core.errors import Invalid, Refused
from reviews.core.router_specs import ActionSpec
from reviews.engine import events, workflow
from reviews.engine.events import notifications as chat
from reviews.models.routers import Excerpt, Reaction, RoutedEvent, Router, RouterVersion

ATTACHED = 100
"""The most events whose text goes into one alert or item."""
ATTACHED_CHARACTERS = 200_000


@dataclass
class Plan:
    reaction: Reaction
    action: ActionSpec
    events: list[RoutedEvent]

    @property
    def attached(self) -> list[RoutedEvent]:
        """A window is about its events together; any other reaction is about the first."""
        attached = []
        characters = 0
        for event in self.events[: ATTACHED if self.reaction.by_window else 1]:
            characters += len(event.text)
            if characters <= ATTACHED_CHARACTERS:
                attached.append(event)
        return attached

    @property
    def text(self) -> str:
        return "\n".join(event.text for event in self.attached)

    @property
    def key(self) -> str:
        return self.events[0].key

    @property
    def arguments(self) -> dict[str, str]:
        """Those on which all its events agree."""
        first = self.events[0].arguments
        return {name: first[name] for name in first if all(e.arguments.get(name) == first[name] for e in self.events)}

    @property
    def proposal(self) -> dict[str, Any]:
        return {"action": self.action.propose or self.reaction.route, "arguments": self.arguments}

    def origin(self, version: RouterVersion) -> dict[str, Any]:
        return {
            "router": version.spec.slug,
            "router_version": version.number,
            "route": self.reaction.route,
            "key": self.key or None,
            "window": self.reaction.by_window,
        }


def carry_out(router: Router, version: RouterVersion, plans: Sequence[Plan]) -> None:
    """Take each plan's action and store its reaction, in the caller's transaction."""
    drafts: dict[str, list[Plan]] = defaultdict(list)
    for plan in plans:
        plan.reaction.action = plan.action.action
        if plan.action.action == "draft":
            drafts[plan.action.pipeline].append(plan)
        elif plan.action.action == "flag":
            _flag(router, version, plan)
        elif plan.action.action == "notify":
            plan.reaction.alert = plan.origin(version) | plan.proposal | {"text": plan.text}
            plan.reaction.alert["events"] = [event.number for event in plan.events[:ATTACHED]]
    for slug, group in drafts.items():
        _draft(router, version, slug, group)
    Reaction.objects.bulk_create(plan.reaction for plan in plans)
    Excerpt.objects.bulk_create(
        Excerpt(reaction=plan.reaction, number=event.number) for plan in plans for event in plan.attached
    )
    for plan in plans:
        if plan.reaction.action == "notify":
            _alert(router, plan.reaction, repeat=False)


def sum_up_repeats() -> None:
    """When an alert's quiet time ends, say how often it has come since. A window alerts only once."""
    over = Reaction.objects.filter(until__lte=timezone.now())
    for router in Router.objects.filter(pk__in=over.values("router")):
        with transaction.atomic():
            router = router.locked()
            ended = list(over.filter(router=router)[:1000])
            for reaction in ended:
                if reaction.action == "notify" and reaction.late and not reaction.by_window:
                    _alert(router, reaction, repeat=True)
            Reaction.objects.filter(pk__in=[reaction.pk for reaction in ended]).update(until=None)


def _alert(router: Router, reaction: Reaction, *, repeat: bool) -> None:
    data = reaction.alert | {"count": reaction.count, "repeat": repeat}
    event = events.alert(router.team, reaction, **data)
    often = ""
    if reaction.count > 1:
        often = f", {reaction.count:,} events in all" if repeat else f", {reaction.count:,} events"
    facts = [f"{name}: {value}" for name, value in {"key": data["key"], **data["arguments"]}.items() if value]
    page = reverse("router_event", args=[router.slug, data["events"][0]])
    chat.alert(event, f"{router}: {data['action']}{often}", [*facts, *data["text"].split("\n")], path=page)


def _flag(router: Router, version: RouterVersion, plan: Plan) -> None:
    plan.reaction.action = "flag"
    plan.reaction.item = workflow.flag(router.team, plan.text, **plan.proposal, metadata=plan.origin(version))


def _draft(router: Router, version: RouterVersion, slug: str, plans: list[Plan]) -> None:
    """What the pipeline refuses, because it was archived or changed, goes to a person instead."""
    results: Sequence[workflow.Submitted | Refused]
    try:
        pipeline = router.team.pipelines.select_related("current").filter(slug=slug).first()
        if pipeline is None:
            raise Invalid("It no longer exists.")
        wanted = {"text", *(entry.name for entry in pipeline.version.inputs)}
        submissions = [workflow.Submission(inputs=_inputs(p, wanted), metadata=p.origin(version)) for p in plans]
        results = workflow.submit_all(None, pipeline, submissions)
    except Refused as refusal:
        results = [refusal] * len(plans)
    for plan, result in zip(plans, results, strict=True):
        if isinstance(result, Refused):
            plan.reaction.note = f"It was meant for the pipeline “{slug}”, which refused it. {result}"
            _flag(router, version, plan)
        else:
            plan.reaction.item = result.item


def _inputs(plan: Plan, wanted: set[str]) -> dict[str, Any]:
    own = {"text": plan.text, "key": plan.key, "route": plan.reaction.route, "count": len(plan.events)}
    return {name: value for name, value in (plan.arguments | own).items() if name in wanted}
