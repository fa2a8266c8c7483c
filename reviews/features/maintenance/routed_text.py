"""Erasing the events that a router made an item from, and what else the router made from them."""

from django.db.models import Q, QuerySet

from reviews.engine.events import webhooks
from reviews.models import DeliveryAttempt, Event
from reviews.models.base import ERASED
from reviews.models.routers import Correction, Excerpt, Question, Reaction, RoutedEvent, Router

CHUNK = 900
"""Values in one query."""


def erase(reaction: Reaction) -> list[str]:
    """Events and alerts stay, without their text. Returns the ids of other items that quote the same events."""
    router = reaction.router.locked()
    quoted = reaction.excerpts.values("number")
    corrected = reaction.corrections.values("event")
    routed = router.events.filter(Q(reaction=reaction) | Q(burst=reaction) | Q(number__in=quoted) | Q(pk__in=corrected))
    shared = Excerpt.objects.filter(Q(number__in=quoted) | Q(number__in=routed.values("number")))
    others = router.reactions.filter(pk__in=shared.values("reaction")).exclude(pk=reaction.pk)

    for other in others.filter(item=None):
        other.alert = _without_text(other.alert)
        other.save(update_fields=["alert"])
        for alert in other.alerts.all():
            _erase_alert(alert)
    _forget_answers(router, routed)
    Correction.objects.filter(event__in=routed).update(arguments={})
    routed.update(text=ERASED, key="", arguments={}, reason="")
    return list(others.exclude(item=None).order_by("pk").values_list("item__public_id", flat=True))


def _without_text(alert: dict[str, object]) -> dict[str, object]:
    return alert | {"text": ERASED, "key": None, "arguments": {}}


def _erase_alert(alert: Event) -> None:
    alert.data = _without_text(alert.data)
    Event.objects.filter(pk=alert.pk).update(data=alert.data)
    alert.deliveries.update(body=webhooks.body_of(alert), shaped="")
    # A receiver may repeat in its answer what it was sent.
    DeliveryAttempt.objects.filter(delivery__event=alert).update(response="")
    alert.notifications.update(lines=[ERASED])


def _forget_answers(router: Router, routed: QuerySet[RoutedEvent]) -> None:
    """An answer's arguments and reason quote the text. Should the text come again, the model is asked again."""
    digests = list({Question.digest_of(text) for text in routed.values_list("text", flat=True).iterator()})
    answers = Question.objects.filter(version__router=router, events=None).exclude(route="")
    for start in range(0, len(digests), CHUNK):
        answers.filter(digest__in=digests[start : start + CHUNK]).delete()
