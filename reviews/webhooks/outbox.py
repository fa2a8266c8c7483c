"""Deliveries are stored with the event that causes them, body and all, so what is sent cannot change later."""

import json
from typing import Any

from ..models import Event, WebhookDelivery, WebhookEndpoint
from ..steps import queue


def announce(event: Event) -> None:
    pipeline_id = event.item.pipeline_id if event.item else None
    for endpoint in WebhookEndpoint.objects.filter(team_id=event.team_id):
        if event.type in endpoint.events and endpoint.pipeline_id in (None, pipeline_id):
            body = json.dumps(payload(event), ensure_ascii=False)
            send(WebhookDelivery.objects.create(endpoint=endpoint, event=event, body=body))


def send(delivery: WebhookDelivery) -> None:
    queue.enqueue("deliver", group=f"endpoint:{delivery.endpoint_id}", delivery=delivery.pk)


def payload(event: Event) -> dict[str, Any]:
    """Only `item.approved` carries the draft's text, so a receiver cannot publish unapproved work by mistake."""
    data = dict(event.data)
    if item := event.item:
        data |= {
            "id": item.public_id,
            "pipeline": item.pipeline.slug if item.pipeline else None,
            "external_id": item.external_id or None,
            "metadata": item.metadata,
        }
        if event.type == "item.approved":
            approved = item.revisions.get(number=event.data["revision"])
            data |= {"text": approved.text, **({"files": approved.files} if approved.files else {}), **item.proposal}
    return {"type": event.type, "timestamp": event.created_at.isoformat(), "data": data}
