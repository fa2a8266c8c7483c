"""The record of an approval, alike on its page and in the API."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, Field

from reviews.core.errors import Conflict
from reviews.core.specs import BUILT_IN_CRITICS
from reviews.engine.events import webhooks
from reviews.engine.workflow.stages import SignOff
from reviews.models import Decision, Item, Revision, State, WebhookDelivery


class RecordedCheck(BaseModel):
    critic: str = Field(description="The critic's slug.")
    name: str = Field(description="What reviewers saw it as.")
    version: int | None = Field(description="The critic's version; null for one that is built in.")
    outcome: str = Field(description="`pass`, `fail`, `error`, or `not_run` when it never saw this very draft.")
    problems: list[str] = Field(description="Its blocking findings, or why it could not run.")


class RecordedApproval(BaseModel):
    stage: str | None = Field(description="Null in a pipeline without stages.")
    email: str | None = Field(description="Who approved.")
    name: str | None = Field(description="A member's name, if they have given one.")
    invited_by: str | None = Field(description="For a guest, who sent the link; otherwise null.")
    confirmed_by_code: bool = Field(description="A guest entered a code that was sent to their address.")
    at: datetime = Field(description="When they decided.")

    @classmethod
    def of(cls, approval: Decision) -> Self:
        guest = approval.guest
        return cls(
            stage=approval.stage or None,
            email=approval.email,
            name=(approval.reviewer and approval.reviewer.name) or None,
            invited_by=guest.sender.email if guest else None,
            confirmed_by_code=approval.confirmed_by_code,
            at=approval.created_at,
        )


class PassedOver(BaseModel):
    stage: str = Field(description="Its name.")
    when: str = Field(description="The condition, which this draft does not meet.")


class RecordedDelivery(BaseModel):
    id: str = Field(description="Its `webhook-id`.")
    host: str = Field(description="Where it went.")
    state: str = Field(description="`delivered`, or else `pending`, `held`, `failed`, `unsure` or `dismissed`.")
    attempts: int = Field(description="How often it was sent.")
    last_attempt_at: datetime | None = Field(description="Null before the first.")

    @classmethod
    def all_of(cls, item: Item) -> list[Self]:
        return [cls.of(each) for each in webhooks.of_approval(item)]

    @classmethod
    def of(cls, delivery: WebhookDelivery) -> Self:
        times = [attempt.created_at for attempt in delivery.attempts.all()]
        return cls(
            id=delivery.message_id,
            host=delivery.endpoint.host,
            state=delivery.state,
            attempts=len(times),
            last_attempt_at=max(times, default=None),
        )


class Record(BaseModel):
    id: str = Field(description="The item's id.")
    external_id: str | None = Field(description="Your id for the item.")
    pipeline: str | None = Field(description="The pipeline's slug; null for a flag.")
    version: int | None = Field(description="The pipeline's version.")
    revision: int = Field(description="The number of the approved draft.")
    text: str = Field(description="Exactly what was approved. With fields, it is those as JSON.")
    sha256: str = Field(description="Of `text` in UTF-8.")
    fields: dict[str, Any] | None = Field(description="The draft's fields, if it has any.")
    files: dict[str, str] = Field(description="The draft's files: path and content.")
    proposal: dict[str, Any] | None = Field(description="For a flag, the `action` and its `arguments`.")
    edited: bool = Field(description="A reviewer typed this draft.")
    automatic: bool = Field(description="It was approved with no person.")
    approved_at: datetime | None = Field(description="When the last approval took effect.")
    checks: list[RecordedCheck] = Field(description="Of this very draft.")
    approvals: list[RecordedApproval] = Field(description="Those of this very draft, oldest first.")
    passed_over: list[PassedOver] = Field(description="The stages that did not apply.")
    deliveries: list[RecordedDelivery] = Field(description="Of `item.approved`, to the endpoints that still exist.")

    @classmethod
    def of(cls, item: Item) -> Self:
        if item.state != State.APPROVED or not (draft := item.shown):
            raise Conflict("This item is not approved, so it has no record of approval.")
        sign_off = SignOff.of(item)
        return cls(
            id=item.public_id,
            external_id=item.external_id or None,
            pipeline=item.pipeline.slug if item.pipeline else None,
            version=item.version.number if item.version else None,
            revision=draft.number,
            text=draft.text,
            sha256=hashlib.sha256(draft.text.encode()).hexdigest(),
            fields=draft.fields,
            files=draft.files,
            proposal=item.proposal or None,
            edited=draft.edited,
            automatic=not sign_off.approvals,
            approved_at=item.closed_at,
            checks=list(_checks(item, draft)),
            approvals=[RecordedApproval.of(each) for each in sign_off.approvals],
            passed_over=[
                PassedOver(stage=each.name, when=each.when)
                for each in item.spec.stages
                if not sign_off.stage(each.name)
            ],
            deliveries=RecordedDelivery.all_of(item),
        )


def _checks(item: Item, draft: Revision) -> Iterator[RecordedCheck]:
    answers = draft.standing_critiques
    versions = item.version.critic_versions if item.version else {}
    for slug in dict.fromkeys([*item.spec.critics, *answers]):
        version, answer = versions.get(slug), answers.get(slug)
        problems = [answer.error, *(finding.problem for finding in answer.value.blocking)] if answer else []
        yield RecordedCheck(
            critic=slug,
            name=(version.spec.name if version else BUILT_IN_CRITICS.get(slug)) or slug,
            version=version.number if version else None,
            outcome=answer.outcome if answer else "not_run",
            problems=list(filter(None, problems)),
        )
