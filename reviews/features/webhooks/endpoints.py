"""What can be done to an endpoint. No change but removal drops a delivery."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from reviews.core.connection_specs import WebhookSpec
from reviews.core.errors import Conflict, Invalid, NotFound
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.engine.config import parsing, store
from reviews.engine.events import webhooks
from reviews.models import Pipeline, Team, User, WebhookDelivery, WebhookEndpoint

ROTATION = timedelta(hours=24)


@transaction.atomic
def add(team: Team, data: Any, *, actor: User | None = None) -> WebhookEndpoint:
    _check(team, data)
    return store.save_webhook(team, data, actor=actor).entry


@transaction.atomic
def change(endpoint: WebhookEndpoint, data: Any, *, actor: User | None = None) -> None:
    """Waiting deliveries follow the endpoint to a new address, at once and with all their retries."""
    spec, pipeline = _check(endpoint.team, data, itself=endpoint.pk)
    endpoint = _lock(endpoint)
    if spec.url != endpoint.url:
        endpoint.failing_since = None
        webhooks.hurry(webhooks.waiting_steps(endpoint), failures=0)
    elif (pipeline, list(spec.events), spec.shape) == (endpoint.pipeline, endpoint.events, endpoint.shape_config):
        return
    endpoint.url, endpoint.pipeline, endpoint.events = spec.url, pipeline, list(spec.events)
    endpoint.shape_config = spec.shape
    endpoint.save()
    _audit(EventType.WEBHOOK_CHANGED, endpoint, actor)


@transaction.atomic
def rotate_secret(endpoint: WebhookEndpoint, *, actor: User | None = None) -> None:
    endpoint = _lock(endpoint)
    if endpoint.is_rotating:
        # A second rotation would drop the one secret that the receiver may know.
        raise Conflict("The secret was rotated a short while ago. Retire the old one first.")
    endpoint.old_secret_encrypted, endpoint.old_secret_until = endpoint.secret_encrypted, timezone.now() + ROTATION
    endpoint.secret = store.new_signing_secret()
    endpoint.save()
    _audit(EventType.WEBHOOK_ROTATED, endpoint, actor)


@transaction.atomic
def retire_old_secret(endpoint: WebhookEndpoint, *, actor: User | None = None) -> None:
    rotating = WebhookEndpoint.objects.filter(pk=endpoint.pk).exclude(old_secret_until=None)
    if rotating.update(old_secret_encrypted="", old_secret_until=None):
        _audit(EventType.WEBHOOK_SECRET_RETIRED, endpoint, actor)


@transaction.atomic
def disable(endpoint: WebhookEndpoint, reason: str, *, actor: User | None = None) -> None:
    """With no `actor` this is a fault, and the admins are told."""
    if WebhookEndpoint.objects.filter(pk=endpoint.pk, disabled_reason="").update(disabled_reason=reason):
        _audit(EventType.WEBHOOK_DISABLED, endpoint, actor, reason=reason)


@transaction.atomic
def enable(endpoint: WebhookEndpoint, *, actor: User | None = None) -> None:
    """Send everything that has been waiting."""
    if WebhookEndpoint.objects.filter(pk=endpoint.pk).exclude(disabled_reason="").update(disabled_reason=""):
        webhooks.hurry(webhooks.waiting_steps(endpoint), failures=0)
        webhooks.resend(endpoint.deliveries.filter(state=WebhookDelivery.State.HELD))
        _audit(EventType.WEBHOOK_ENABLED, endpoint, actor)


@transaction.atomic
def remove(endpoint: WebhookEndpoint, *, actor: User | None = None) -> None:
    endpoint = _lock(endpoint)
    _audit(EventType.WEBHOOK_REMOVED, endpoint, actor)
    webhooks.waiting_steps(endpoint).delete()
    endpoint.delete()


@transaction.atomic
def send_test(endpoint: WebhookEndpoint, *, actor: User | None = None) -> WebhookDelivery:
    if endpoint.needs_item:
        raise Conflict("This endpoint’s request is made from an item. Its form shows a preview on a real one.")
    event = events.audit(EventType.WEBHOOK_TEST, endpoint.team, actor=actor, endpoint=endpoint.public_id)
    return webhooks.deliver(event, endpoint)


def _check(team: Team, data: Any, *, itself: int = 0) -> tuple[WebhookSpec, Pipeline | None]:
    spec = parsing.parse(WebhookSpec.model_validate, data)
    store.lock_team(team)
    store.require_secret(team, spec.auth_secret)
    pipeline = team.pipelines.filter(slug=spec.pipeline).first() if spec.pipeline else None
    if spec.pipeline and not pipeline:
        raise Invalid(f"There is no pipeline “{spec.pipeline}”.", field="pipeline")
    if team.endpoints.filter(url=spec.url, pipeline=pipeline).exclude(pk=itself).exists():
        raise Conflict("Another endpoint has this address for the same items. Edit that one.", field="url")
    return spec, pipeline


def _lock(endpoint: WebhookEndpoint) -> WebhookEndpoint:
    locked = WebhookEndpoint.objects.select_for_update(no_key=True).filter(pk=endpoint.pk).first()
    if locked is None:
        raise NotFound("This endpoint has been removed.")
    return locked


def _audit(type: EventType, endpoint: WebhookEndpoint, actor: User | None, **data: Any) -> None:
    events.audit(type, endpoint.team, actor=actor, endpoint=endpoint.public_id, host=endpoint.host, **data)
