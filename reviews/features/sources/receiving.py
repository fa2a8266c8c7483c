"""What becomes of a request to a source."""

import hashlib
import json
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from reviews.core.errors import Conflict, Refused
from reviews.engine import workflow
from reviews.engine.workflow.submitting import lock_pipeline
from reviews.models import Item, Membership, Source, SourceRequest

from . import echoes, mapping

Outcome = SourceRequest.Outcome

KEPT = timedelta(days=7)
MOST_SKIPPED = 200
"""Of one source. Some senders report every event, of which few are wanted."""
REPLAYABLE = (Outcome.REFUSED, Outcome.SKIPPED, Outcome.ECHO)


def receive(source: Source, payload: Any, member: Membership | None) -> SourceRequest:
    """Store the request with its outcome. A refusal is stored too, and then raised."""
    request = SourceRequest(
        source=source,
        sender=member.user if member else None,
        payload=json.dumps(payload, ensure_ascii=False),
        digest=hashlib.sha256(json.dumps(payload, sort_keys=True).encode()).hexdigest(),
    )
    _handle(request, payload, member)
    return request


def replay(request: SourceRequest) -> None:
    """Under the mapping as it is now. An admin's word outranks the guess that it is Redraft's own reply."""
    if request.outcome not in REPLAYABLE:
        raise Conflict("This request has had its effect already.")
    sender = request.source.team.memberships.active().filter(user=request.sender_id).first()
    _handle(request, json.loads(request.payload), sender if sender and sender.can_submit else None)


def forget_old_requests() -> None:
    kept = min(KEPT, timedelta(days=settings.REDRAFT_RETENTION_DAYS or KEPT.days))
    SourceRequest.objects.filter(created_at__lt=timezone.now() - kept).delete()
    for source in Source.objects.all():
        skipped = source.requests.filter(outcome=Outcome.SKIPPED).order_by("-id")
        if oldest := skipped.values_list("pk", flat=True)[MOST_SKIPPED:].first():
            skipped.filter(pk__lte=oldest).delete()


def _handle(request: SourceRequest, payload: Any, member: Membership | None) -> None:
    spec = request.source.spec
    request.thread, request.detail = mapping.thread_of(spec, payload), ""
    try:
        if request.source.requests.filter(digest=request.digest, outcome=Outcome.ERASED).exists():
            request.payload, request.thread = "null", ""
            _settle(request, Outcome.ERASED)
        elif mapping.is_wanted(spec, payload):
            _submit(request, mapping.submission_for(spec, payload), payload, member)
        else:
            _settle(request, Outcome.SKIPPED)
    except Refused as refusal:
        request.detail = str(refusal.problems[0])
        _settle(request, Outcome.REFUSED)
        raise


def _submit(request: SourceRequest, submission: workflow.Submission, payload: Any, member: Membership | None) -> None:
    pipeline = request.source.pipeline
    in_thread = Item.objects.in_thread(pipeline.pk, submission.thread or "")
    request.fingerprint = submission.fingerprint
    echoed = None if request.outcome == Outcome.ECHO else echoes.echoed(pipeline, submission, in_thread.first())
    with transaction.atomic():
        lock_pipeline(pipeline)
        last = in_thread.first()
        is_anew = last is not None and echoes.has_moved_on(payload, last)
        if first := _repeated(request, submission, None if is_anew else last):
            _settle(request, Outcome.REPEAT, first)
        elif echoed:
            _settle(request, Outcome.ECHO, echoed)
        elif request.pk and last and _arrival(last) > request.created_at:
            _settle(request, Outcome.OUTDATED, last)
        else:
            (result,) = workflow.submit_all(member, pipeline, [submission], anew=is_anew)
            if isinstance(result, Refused):
                raise result
            _settle(request, Outcome.CREATED if result.created else Outcome.REPEAT, result.item)


def _repeated(request: SourceRequest, submission: workflow.Submission, last: Item | None) -> Item | None:
    """The item that this request has made before, if it is a retry.

    In a thread someone may say the same thing twice, so there an older item counts only if the whole payload is equal.
    """
    same = {"digest": request.digest} if submission.thread else {"fingerprint": request.fingerprint}
    made = request.source.requests.filter(outcome__in=(Outcome.CREATED, Outcome.REPEAT), **same)
    if first := Item.objects.filter(pk__in=made.values("item")).first():
        return first
    is_same_message = last and (last.inputs, last.external_id) == (submission.inputs, submission.external_id or "")
    return last if is_same_message and not submission.has_draft else None


def _arrival(item: Item) -> datetime:
    """An item that a replay made is as old as its request."""
    times = item.source_requests.filter(outcome=Outcome.CREATED).values_list("created_at", flat=True)
    return min(times, default=item.created_at)


def _settle(request: SourceRequest, outcome: Outcome, item: Item | None = None) -> None:
    request.outcome, request.item = outcome, item
    request.save()
