"""Earned auto-approval: which drafts may skip people, and when that stops. docs/auto-approval.md gives the rules."""

import random
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from agents.transcript import Transcript
from reviews.core.errors import Conflict, Forbidden, NotFound
from reviews.core.event_types import EventType
from reviews.core.miss_rate import CLOSER_LOOK, Evidence, relapse, window
from reviews.core.specs import SAMPLE_PROVIDER
from reviews.core.statistics import Rate
from reviews.engine import events
from reviews.models import (
    Action,
    Critic,
    Decision,
    Item,
    Membership,
    Pipeline,
    PipelineVersion,
    Provider,
    Revision,
    State,
    User,
)
from reviews.models.experiments import Entrant
from reviews.models.insights import AutoApproval, Candidate
from reviews.models.statements import rows_where

from . import threads
from .earned_for import earned_for, provider_slugs
from .moves import LockedItem
from .stages import SignOff

ON, OFF, SUSPENDED = AutoApproval.State.ON, AutoApproval.State.OFF, AutoApproval.State.SUSPENDED
KNOWN_AFTER = 5
"""Where drafts are submitted, people must first have approved this many from the same submitter."""

chance: random.Random = random.SystemRandom()


def obstacle(version: PipelineVersion) -> str:
    """Why no decisions can earn auto-approval for this version; empty when some can."""
    if not version.recipe.critics:
        return "This pipeline has no critics, so a person checks every draft."
    if not any(critic.blocking for critic in version.recipe.critics):
        return "This pipeline's critics only advise and pass everything, so a person checks every draft."
    always = [stage for stage in version.spec.path if not stage.when]
    if (people := sum(stage.approvals for stage in always)) > 1:
        return f"This pipeline asks for approval by {people} people."
    if always[0].guest:
        return "This pipeline asks for a guest's approval."
    if SAMPLE_PROVIDER in provider_slugs(version):
        return "This pipeline uses the scripted sample model, whose drafts and verdicts always go to a person."
    return ""


def evidence_for(version: PipelineVersion, tolerance: float) -> Evidence:
    counts = decided(version).aggregate(hits=Count("pk", filter=Q(missed=True)), total=Count("pk"))
    return Evidence(Rate(**counts), _newest_misses(version, tolerance), tolerance)


def decided(version: PipelineVersion) -> QuerySet[Candidate]:
    """The version's candidates that people have decided on, newest first."""
    same = Candidate.objects.filter(**earned_for(version)._asdict())
    return same.filter(decided_at__isnull=False).order_by("-decided_at", "-id")


def waiting(version: PipelineVersion) -> QuerySet[Candidate]:
    same = Candidate.objects.filter(version=version.substance_id)
    return same.filter(decided_at=None, missed=None, item__state=State.IN_REVIEW)


def relying_on(entry: object) -> list[Pipeline]:
    """The pipelines whose auto-approval a change to this pipeline, critic or provider could suspend."""
    if not isinstance(entry, Pipeline | Critic | Provider):
        return []
    pipelines = [setting.pipeline for setting in _settings().filter(state=ON, pipeline__team=entry.team_id)]
    if isinstance(entry, Critic):
        return [each for each in pipelines if entry.slug in each.version.spec.critics]
    if isinstance(entry, Provider):
        return [each for each in pipelines if entry.slug in provider_slugs(each.version)]
    return [each for each in pipelines if each == entry]


def admits(item: LockedItem, draft: Revision, transcript: Transcript) -> bool:
    """Whether an item, whose `draft` has passed every check, skips people. If not, it may become evidence."""
    if not _is_candidate(item, transcript) or len(SignOff(item, draft.content).stages) > 1:
        return False
    version, spot_check = item.pinned, False
    setting = _running(version.pipeline_id)
    if setting and setting.version_id == version.substance_id and _has_known_source(item):
        backlog = waiting(version).filter(spot_check=True).count()
        if setting.closer_look:
            _change(setting, closer_look=setting.closer_look - 1)
            spot_check = True
        elif backlog < setting.most_waiting:
            spot_check = chance.random() < setting.sample_rate
            if not spot_check:
                _change(setting, approved=setting.approved + 1)
                return True
    Candidate.objects.create(
        item=item,
        draft=draft.number,
        submitter_id=item.submitter_id,
        spot_check=spot_check,
        **earned_for(version, item.team)._asdict(),
    )
    return False


def learn_from(item: LockedItem, decision: Decision) -> None:
    """Count a person's decision as it takes effect. Only the first on an item says whether the critics missed."""
    candidate = next(iter(rows_where(Candidate, "item_id", item.pk)), None)
    if candidate is None or candidate.missed is not None:
        return
    missed = decision.action != Action.APPROVE or decision.result.number != candidate.draft
    _change(candidate, missed=missed, decided_at=timezone.now())
    setting = _running(item.pinned.pipeline_id)
    if setting and setting.version_id == item.pinned.substance_id:
        cause = relapse(_newest_misses(item.pinned, setting.tolerance), setting.tolerance)
        if cause:
            _suspend(setting, cause)
        elif missed:
            _change(setting, closer_look=CLOSER_LOOK)


@transaction.atomic
def configure(
    member: Membership, pipeline: Pipeline, *, tolerance: float, sample_rate: float, most_waiting: int
) -> None:
    """A tolerance that the evidence does not meet suspends an auto-approval that is on."""
    setting = _lock_for(member, pipeline)
    values = {"tolerance": tolerance, "sample_rate": sample_rate, "most_waiting": most_waiting}
    if all(getattr(setting, name) == value for name, value in values.items()):
        return
    is_stricter = tolerance < setting.tolerance
    _change(setting, **values)
    _audit(EventType.AUTO_APPROVAL_CHANGED, setting, member.user, **_terms(setting))
    if setting.state == ON and is_stricter:
        objection = evidence_for(setting.pipeline.version, tolerance).objection
        if objection:
            _suspend(setting, objection)


@transaction.atomic
def turn_on(member: Membership, pipeline: Pipeline) -> None:
    setting = _lock_for(member, pipeline)
    version = setting.pipeline.version
    if setting.state == ON and not _outdated(setting):
        return
    evidence = evidence_for(version, setting.tolerance)
    if refusal := obstacle(version) or evidence.objection:
        raise Conflict(refusal)
    basis = earned_for(version)._asdict()
    _change(setting, state=ON, cause="", changed_at=timezone.now(), closer_look=0, approved=0, **basis)
    shown = {"decisions": evidence.rate.total, "misses": evidence.rate.hits, "upper_bound": f"{evidence.bound:.1%}"}
    _audit(EventType.AUTO_APPROVAL_TURNED_ON, setting, member.user, version=version.number, **shown, **_terms(setting))


@transaction.atomic
def turn_off(member: Membership, pipeline: Pipeline) -> None:
    setting = _lock_for(member, pipeline)
    if setting.state != OFF:
        _change(setting, state=OFF, cause="", changed_at=timezone.now())
        _audit(EventType.AUTO_APPROVAL_TURNED_OFF, setting, member.user)


def suspend_outdated() -> None:
    """A chore, so that admins hear of it at once. No draft depends on it: `admits` checks for itself."""
    for setting in _settings().filter(state=ON):
        if _outdated(setting):
            with transaction.atomic():
                _running(setting.pipeline_id)


def _is_candidate(item: Item, transcript: Transcript) -> bool:
    # An item that was ever queued has been rejected, edited, escalated or checked again by someone.
    if item.queued_at or item.assignee_id or item.escalated or obstacle(item.pinned):
        return False
    if item.thread and threads.continues_peoples_work(item):
        return False
    # People judge both sides of a live trial, or the two would not compare.
    if item.pipeline and item.pipeline.trial_id and Entrant.objects.filter(item=item).exists():
        return False
    if any(critique.false_claims for draft in transcript.drafts for critique in draft.critiques):
        return False
    # What a pipeline's writer has earned does not extend to text that was handed in.
    return not item.spec.writer or all(draft.origin == "model" for draft in transcript.drafts)


def _has_known_source(item: Item) -> bool:
    if item.spec.writer:
        return True
    approved = decided(item.pinned).filter(submitter=item.submitter_id, missed=False)
    return approved.order_by()[:KNOWN_AFTER].count() == KNOWN_AFTER


def _newest_misses(version: PipelineVersion, tolerance: float) -> list[bool]:
    return [bool(missed) for missed in decided(version).values_list("missed", flat=True)[: window(tolerance)]]


def _outdated(setting: AutoApproval) -> str:
    current = setting.pipeline.version
    now = earned_for(current)
    if setting.version_id != now.version_id:
        return f"The pipeline changed, and version {current.number} has to earn it anew."
    if setting.addresses != now.addresses:
        return "A provider's address changed, and the new server has to earn it anew."
    if setting.default_models != now.default_models:
        return "A provider's model settings or default model changed, and the pipeline has to earn it anew."
    return ""


def _settings() -> QuerySet[AutoApproval]:
    return AutoApproval.objects.select_related("pipeline__current", "pipeline__team")


def _running(pipeline_id: int) -> AutoApproval | None:
    """The pipeline's setting, locked, if it is on and may stay on."""
    if not any(setting.state == ON for setting in rows_where(AutoApproval, "pipeline_id", pipeline_id)):
        return None
    setting = AutoApproval.objects.select_for_update().filter(pipeline=pipeline_id, state=ON).first()
    if setting and (cause := _outdated(setting)):
        _suspend(setting, cause)
        return None
    return setting


def _lock_for(member: Membership, pipeline: Pipeline) -> AutoApproval:
    if pipeline.team_id != member.team_id:
        raise NotFound("There is no such pipeline.")
    if not member.is_admin:
        raise Forbidden("Only an admin can change auto-approval.")
    return AutoApproval.objects.select_for_update().get_or_create(pipeline_id=pipeline.pk)[0]


def _suspend(setting: AutoApproval, cause: str) -> None:
    _change(setting, state=SUSPENDED, cause=cause, changed_at=timezone.now())
    _audit(EventType.AUTO_APPROVAL_SUSPENDED, setting, None, cause=cause)


def _change(row: AutoApproval | Candidate, **changes: Any) -> None:
    for name, value in changes.items():
        setattr(row, name, value)
    row.save(update_fields=list(changes))


def _terms(setting: AutoApproval) -> dict[str, Any]:
    return {
        "tolerated_miss_rate": f"{setting.tolerance * 100:g}%",
        "spot_checks": f"{setting.sample_rate * 100:g}%",
        "most_waiting": setting.most_waiting,
    }


def _audit(type: EventType, setting: AutoApproval, actor: User | None, **data: Any) -> None:
    events.audit(type, setting.pipeline.team, actor=actor, slug=setting.pipeline.slug, **data)
