"""A reviewer says which route an event belongs on."""

from copy import copy
from typing import Any

from django.db import transaction

from reviews.core import limits
from reviews.core.errors import Conflict, Invalid, NotFound
from reviews.core.event_types import EventType
from reviews.core.router_specs import RouteSpec
from reviews.engine import events, workflow
from reviews.engine.workflow.eligibility import require
from reviews.models import Action, Item, Membership, Role, State
from reviews.models.routers import Correction, Question, Reaction, RoutedEvent, Router

from . import counts, reacting


@transaction.atomic
def correct(
    member: Membership,
    event: RoutedEvent,
    route: str,
    *,
    arguments: dict[str, str] | None = None,
    act: bool = False,
    decline: bool = False,
) -> Correction | None:
    """Identical events that match no pattern follow the correction. Naming the router's own route withdraws it.

    `act` takes the right route's action now, and `decline` declines what the router flagged on the wrong one. What an
    earlier correction flagged goes with that correction.
    """
    require(member, Role.REVIEWER)
    router = event.router.locked()
    found = router.events.filter(pk=event.pk, router__team=member.team_id).first()
    if found is None:
        raise NotFound("There is no such event.")
    event = found
    version = router.version
    if not event.route:
        raise Conflict("This event is still waiting for the model.")
    earlier = Correction.objects.filter(event=event).first()
    if route == event.route and not earlier:
        raise Invalid("The event is on this route already. Choose another.", field="route")

    correction = None
    if route != event.route:
        right = version.spec.route(route)
        if right is None:
            raise Invalid(f"Choose one of: {', '.join(each.name for each in version.spec.routes)}.", field="route")
        values = _arguments(right, event.arguments | (arguments or {}), event.text)
        correction = Correction(event=event, route=route, arguments=values, author=member.user)
        if earlier and earlier.reaction and (earlier.route, earlier.arguments) == (route, values):
            correction.reaction = earlier.reaction
        elif act:
            correction.reaction = _act(router, event, route, values)
        if decline:
            _decline(member, event.reaction)
    elif act and not _still_stands(event.reaction):
        reaction = _act(router, event, event.route, event.arguments)
        RoutedEvent.objects.filter(pk=event.pk).update(reaction=reaction)
    if earlier and earlier.reaction != (correction and correction.reaction):
        _take_back(member, earlier)

    Correction.objects.filter(event=event).delete()
    asked: dict[str, Any] = {"version": version, "digest": Question.digest_of(event.text)}
    if correction:
        correction.save()
        answer = {"route": route, "arguments": correction.arguments, "reason": "", "model": "", "corrected": True}
        Question.objects.update_or_create(defaults={**answer, "created_at": correction.created_at}, **asked)
    else:
        Question.objects.filter(**asked, corrected=True, events=None).delete()
    counts.add(router, event.route, event.decided_by, corrected=bool(correction) - bool(earlier))
    facts = {"slug": router.slug, "event": event.number, "was": event.route, "route": route}
    events.audit(EventType.ROUTER_CORRECTED, router.team, actor=member.user, **facts)
    return correction


def flagged_item(reaction: Reaction | None) -> Item | None:
    """The action that was proposed, while it waits for a decision."""
    item = reaction.item if reaction else None
    return item if item and item.kind == Item.Kind.FLAG and item.state == State.IN_REVIEW and not item.pending else None


def _act(router: Router, event: RoutedEvent, route: str, arguments: dict[str, str]) -> Reaction | None:
    # Act on a copy: the stored event keeps the route that the router gave it.
    corrected = copy(event)
    corrected.route = route
    corrected.arguments = arguments
    corrected.reason = ""
    corrected.reaction = None
    reacting.act(router, router.version, [corrected])
    return corrected.reaction


def _still_stands(reaction: Reaction | None) -> bool:
    """Whether the action was taken and nobody has turned it down, so that taking it again would double it."""
    return reaction is not None and not (reaction.item and reaction.item.state in (State.DECLINED, State.CANCELLED))


def _decline(member: Membership, reaction: Reaction | None) -> None:
    item = flagged_item(reaction)
    if reaction and item:
        workflow.decide(member, item, revision=1, action=Action.DECLINE)
        # Else a like event would join the declined item, and nobody would see it.
        Reaction.objects.filter(pk=reaction.pk).update(until=None)


def _take_back(member: Membership, correction: Correction) -> None:
    """A flag that other events have joined still stands for those."""
    reaction = correction.reaction
    if reaction and not reaction.events.exists() and not reaction.corrections.exclude(pk=correction.pk).exists():
        _decline(member, reaction)


def _arguments(route: RouteSpec, given: dict[str, str], text: str) -> dict[str, str]:
    limits.check(given, field="arguments")
    values = {}
    for argument in route.all_arguments:
        try:
            values[argument.name] = argument.accept(given.get(argument.name, ""), text)
        except ValueError as error:
            raise Invalid(str(error), field=f"arguments.{argument.name}") from None
    return {name: value for name, value in values.items() if value}
