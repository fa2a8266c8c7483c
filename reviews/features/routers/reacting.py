"""Which routed events make a new alert or item, and which join one. The caller holds the router's lock."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Q
from django.utils import timezone

from reviews.core.router_specs import GroupedAction, WindowSpec
from reviews.models import Item, State
from reviews.models.routers import Reaction, RoutedEvent, Router, RouterVersion

from . import actions
from .actions import Plan

WAITING = (State.DRAFTING, State.CHECKING, State.IN_REVIEW)
MAX_LATENCY_MS = 2**31 - 1
"""The most that its column holds."""


class Running(NamedTuple):
    reaction: Reaction
    waits: bool
    """Its item is still to be decided."""


def react(router: Router, version: RouterVersion, events: Sequence[RoutedEvent]) -> None:
    """Take each event's actions, and note them on the event, which the caller then stores."""
    act(router, version, events)
    by_route: dict[str, list[RoutedEvent]] = defaultdict(list)
    for event in events:
        by_route[event.route].append(event)
    for route in version.spec.routes:
        if route.window and route.name in by_route:
            _watch(router, version, route.window, by_route[route.name])
    now = timezone.now()
    for event in events:
        elapsed_ms = round((now - event.created_at).total_seconds() * 1000)
        event.latency_ms = min(max(elapsed_ms, 0), MAX_LATENCY_MS)


def act(router: Router, version: RouterVersion, events: Sequence[RoutedEvent]) -> None:
    """Take the action of each event's route, once for a group of repeats."""
    spec = version.spec
    action_for = {name: spec.action_for(name) for name in {event.route for event in events}}
    groups: dict[str, list[RoutedEvent]] = defaultdict(list)
    for event in events:
        action = action_for[event.route]
        if action.action != "record":
            groups[_identity(event, action)].append(event)
    running = _running(router, groups)
    quiet_until = timezone.now() + timedelta(minutes=spec.quiet_minutes)
    plans = []
    for identity, group in groups.items():
        if identity not in running:
            action = action_for[group[0].route]
            until = quiet_until if action.action == "notify" else None
            reaction = Reaction(router=router, route=group[0].route, identity=identity, count=len(group), until=until)
            plans.append(Plan(reaction, action, group))
    actions.carry_out(router, version, plans)
    reactions = _join(running, groups) | {plan.reaction.identity: plan.reaction for plan in plans}
    for identity, group in groups.items():
        for event in group:
            event.reaction = reactions[identity]


def _identity(event: RoutedEvent, action: GroupedAction) -> str:
    """Events share an item only if approving it would have the same action taken with the same arguments."""
    default_grouping = "text" if action.action == "draft" or event.reason else "key"
    shared = {
        "key": [event.key] if event.key else ["", event.text],
        "text": [event.key, event.text],
        "arguments": [],
        "none": [event.number],
    }[action.group_by or default_grouping]
    return _hash(event.route, action.action, action.pipeline, action.propose, event.arguments, shared)


def _hash(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _running(router: Router, identities: Collection[str]) -> dict[str, Running]:
    """The reactions that events may still join. An item in its undo window is as good as decided."""
    if not identities:
        return {}
    now = timezone.now()
    alive = Q(until__gt=now) | Q(item__state__in=WAITING, item__pending=None)
    found = list(router.reactions.filter(alive, identity__in=identities).defer("alert").order_by("id"))
    # The items are locked, so that nobody decides one after it is read here and before these events have joined it.
    items = Item.objects.filter(
        pk__in=[each.item_id for each in found if each.item_id], state__in=WAITING, pending=None
    )
    waiting = set(items.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
    return {
        each.identity: Running(each, each.item_id in waiting)
        for each in found
        if each.item_id in waiting or (each.until and each.until > now)
    }


def _join(running: dict[str, Running], groups: dict[str, list[RoutedEvent]]) -> dict[str, Reaction]:
    for identity, (reaction, waits) in running.items():
        reaction.count += len(groups[identity])
        if not waits:
            reaction.late += len(groups[identity])
    reactions = {identity: each.reaction for identity, each in running.items()}
    Reaction.objects.bulk_update(reactions.values(), ["count", "late"])
    return reactions


def _watch(router: Router, version: RouterVersion, window: WindowSpec, events: list[RoutedEvent]) -> None:
    """Fire one route's window for each key with enough events in it. Later events with that key join the burst."""
    route = events[0].route
    span = timedelta(minutes=window.minutes)
    by_key: dict[str, list[RoutedEvent]] = defaultdict(list)
    for event in events:
        by_key[event.key].append(event)
    groups = {}
    for key, group in by_key.items():
        identity = _hash("window", route, window.action, window.pipeline, window.propose, key)
        groups[identity] = group
    running = _running(router, groups)
    for identity, reaction in _join(running, groups).items():
        for event in groups.pop(identity):
            event.burst = reaction

    # A key with no running burst may start one. Its events from earlier batches count too.
    since = min(event.created_at for event in events) - span
    keys = [group[0].key for group in groups.values()]
    earlier: dict[str, list[tuple[datetime, int]]] = defaultdict(list)
    watched = router.events.filter(watched=True, key__in=keys, created_at__gte=since)
    for key, moment, number, its_route in watched.values_list("key", "created_at", "number", "route"):
        if its_route == route:
            earlier[key].append((moment, number))
    bursts: dict[str, list[int]] = {}
    for identity, group in groups.items():
        for event in group:
            event.watched = True
        arrivals = [*earlier[group[0].key], *((event.created_at, event.number) for event in group)]
        if numbers := _burst(sorted(arrivals), window.count, span):
            bursts[identity] = numbers
    if bursts:
        _fire(router, version, window, bursts, events)


def _burst(arrivals: list[tuple[datetime, int]], count: int, span: timedelta) -> list[int]:
    """The numbers of the first `count` events that lie within `span`, and of all after them."""
    for first in range(len(arrivals) - count + 1):
        if arrivals[first + count - 1][0] - arrivals[first][0] <= span:
            return [number for _, number in arrivals[first:]]
    return []


def _fire(
    router: Router, version: RouterVersion, window: WindowSpec, bursts: dict[str, list[int]], new: list[RoutedEvent]
) -> None:
    known = {event.number: event for event in new}
    earlier_numbers = [number for numbers in bursts.values() for number in numbers if number not in known]
    stored = list(router.events.filter(number__in=earlier_numbers))
    known |= {event.number: event for event in stored}
    route = new[0].route
    until = timezone.now() + timedelta(minutes=window.minutes)
    plans = []
    for identity, numbers in bursts.items():
        reaction = Reaction(
            router=router, route=route, identity=identity, count=len(numbers), by_window=True, until=until
        )
        plans.append(Plan(reaction, window, [known[number] for number in numbers]))
    actions.carry_out(router, version, plans)
    for plan in plans:
        for event in plan.events:
            event.burst = plan.reaction
            event.watched = False
    RoutedEvent.objects.bulk_update(stored, ["burst", "watched"], batch_size=200)
