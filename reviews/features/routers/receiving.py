"""Receiving events. Those that a pattern or an earlier answer decides are routed as their batch is stored."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from agents.triage import Matcher, Verdict
from reviews.core import limits
from reviews.core.errors import Conflict, Invalid, NotFound
from reviews.engine.steps import queue
from reviews.engine.steps.job import Lane, StepKind
from reviews.models import Team
from reviews.models.routers import DecidedBy, Question, RoutedEvent, Router, RouterVersion

from . import counts, reacting

TRIAGE = StepKind("triage", Lane.TRIAGE)

BATCH = 1000
TEXT = 100_000
KEY = 255
RANK_SPACING_MS = 100
"""How far apart one router's questions are ranked in the queue of steps."""
NO_MATCH = "No pattern matched, and this router asks no model."


class Incoming(NamedTuple):
    text: str
    key: str = ""
    id: str = ""
    """The sender's own. An event whose id the router already holds is skipped."""


class Receipt(NamedTuple):
    events: list[RoutedEvent]
    duplicates: int


def find_router(team: Team, slug: str) -> Router:
    router = team.routers.select_related("current").filter(slug=slug).first() if limits.is_storable(slug) else None
    if router is None:
        raise NotFound(f"There is no router {slug!r}.", field="router")
    return router


def receive(router: Router, batch: Sequence[Incoming]) -> Receipt:
    """Store all of the batch, or refuse it and store none."""
    _check(batch)
    version = router.version
    now = timezone.now()
    matcher = Matcher(version.spec)
    asks_model = version.spec.asks_model
    events = []
    for text, key, id in batch:
        key = key or _shortened(matcher.key(text))
        event = RoutedEvent(router_id=router.pk, version_id=version.pk, text=text, key=key, external_id=id or None)
        event.created_at = now
        if verdict := matcher.match(text):
            decide(event, verdict, DecidedBy.PATTERN)
        elif not asks_model:
            decide(event, Verdict.unsure(NO_MATCH), DecidedBy.FALLBACK)
        events.append(event)

    with transaction.atomic():
        router = router.locked()
        if router.archived:
            raise Conflict(f"The router “{router}” is archived and takes no events.", field="router")
        events = _without_duplicates(router, events)
        if events:
            for number, event in enumerate(events, router.received + 1):
                event.number = number
            Router.objects.filter(pk=router.pk).update(received=events[-1].number, received_at=now)
            _ask(router, version, [event for event in events if not event.route])
            reacting.react(router, version, [event for event in events if event.route])
            RoutedEvent.objects.bulk_create(events)
            counts.add_events(router, events)
    return Receipt(events, len(batch) - len(events))


def decide(event: RoutedEvent, verdict: Verdict, by: DecidedBy, *, model: str = "") -> None:
    event.route = verdict.route
    event.arguments = verdict.arguments
    event.reason = verdict.reason
    event.decided_by = by.value
    event.model = model


def _check(batch: Sequence[Incoming]) -> None:
    if len(batch) > BATCH:
        raise Invalid(f"Send at most {BATCH:,} events at once.", field="events")
    for index, (text, key, id) in enumerate(batch):
        if not text.strip():
            raise Invalid("An event cannot be empty.", field=f"events[{index}].text")
        for name, value, limit in (("text", text, TEXT), ("key", key, KEY), ("id", id, KEY)):
            if value:
                limits.check(value, field=f"events[{index}].{name}", limit=limit)


def _shortened(key: str) -> str:
    """A key that is too long ends in its hash, so that two long keys stay different."""
    return key if len(key) <= KEY else f"{key[: KEY - 17]}…{Question.digest_of(key)[:16]}"


def _without_duplicates(router: Router, events: list[RoutedEvent]) -> list[RoutedEvent]:
    ids = [event.external_id for event in events if event.external_id]
    if not ids:
        return events
    texts = dict(router.events.filter(external_id__in=ids).values_list("external_id", "text"))
    unseen = []
    for index, event in enumerate(events):
        if event.external_id not in texts:
            unseen.append(event)
            if event.external_id:
                texts[event.external_id] = event.text
        elif texts[event.external_id] != event.text:
            raise Conflict(f"“{event.external_id}” was sent before with another text.", field=f"events[{index}].id")
    return unseen


def _ask(router: Router, version: RouterVersion, events: list[RoutedEvent]) -> None:
    """Give each event an earlier answer, or the question that it waits for."""
    if not events:
        return
    digests = [Question.digest_of(event.text) for event in events]
    known = {question.digest: question for question in version.questions.filter(digest__in=set(digests))}
    new = [Question(version=version, digest=each) for each in dict.fromkeys(digests) if each not in known]
    known |= {question.digest: question for question in Question.objects.bulk_create(new)}
    for event, each in zip(events, digests, strict=True):
        question = known[each]
        if question.route:
            by = DecidedBy.PERSON if question.corrected else DecidedBy.REUSE
            decide(event, Verdict(question.route, question.arguments, question.reason), by, model=question.model)
        else:
            event.question = question
    if new:
        _enqueue(router, new)


def _enqueue(router: Router, questions: list[Question]) -> None:
    """Queue a step for each question. Steps run in order of rank, which is a time in milliseconds.

    A router's questions are ranked one after another into the future. A new question of another router is ranked now,
    so it does not wait behind this router's backlog.
    """
    backlog = sum(router.tallies.filter(route="").values_list("count", flat=True))
    first = round(time.time() * 1000)
    if backlog:
        first = max(first, router.last_rank + RANK_SPACING_MS)
    steps = [queue.build(TRIAGE, question=question.pk) for question in questions]
    for place, step in enumerate(steps):
        step.rank = first + place * RANK_SPACING_MS
    Router.objects.filter(pk=router.pk).update(last_rank=steps[-1].rank)
    queue.enqueue_all(steps)
