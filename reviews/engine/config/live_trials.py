"""Starting, promoting and stopping a live trial. Its candidate is a version of the pipeline that is not in use."""

from django.db import transaction
from django.utils import timezone

from reviews.core.errors import Conflict, Invalid
from reviews.core.event_types import EventType
from reviews.core.specs import PipelineSpec
from reviews.engine import events
from reviews.models import CriticVersion, Pipeline, User
from reviews.models.experiments import LiveTrial

from . import store

MOST_PERCENT = 50
"""As many items again go to the version in use, for comparison."""
REVIEW_SETTINGS = (
    "stages",
    "several_stages",
    "approvals",
    "reviewers",
    "self_review",
    "max_rejections",
    "review_guide",
    "rejection_reasons",
    "undo_seconds",
)


@transaction.atomic
def start(
    pipeline: Pipeline, spec: PipelineSpec, critics: list[CriticVersion], *, percent: int, actor: User, note: str = ""
) -> LiveTrial:
    pipeline = _locked(pipeline)
    current = pipeline.version
    if not 1 <= percent <= MOST_PERCENT:
        raise Invalid(f"Give the candidate 1 to {MOST_PERCENT}% of new items.", field="percent")
    if pipeline.running_trial:
        raise Conflict("This pipeline has a live trial already. Promote or stop that one first.")
    if not (spec.writer and current.spec.writer):
        raise Conflict("A live trial compares two writers, so both versions need one.")
    if any(getattr(spec, name) != getattr(current.spec, name) for name in REVIEW_SETTINGS):
        raise Conflict("The candidate changes who approves or how, so the two sides would not be reviewed alike.")
    candidate = store.new_version(pipeline, spec, critics, actor=actor, note=note)
    if candidate.substance_id == current.substance_id:
        raise Conflict("The candidate writes and checks exactly as the version in use does.")
    pipeline.trial = LiveTrial.objects.create(baseline=current, candidate=candidate, percent=percent)
    pipeline.save(update_fields=["trial"])
    facts = {"slug": pipeline.slug, "version": candidate.number, "percent": percent}
    events.audit(EventType.PIPELINE_TRIAL_STARTED, pipeline.team, actor=actor, **facts)
    return pipeline.trial


@transaction.atomic
def promote(trial: LiveTrial, *, actor: User) -> None:
    pipeline = _running(trial)
    require_newest(list(trial.candidate.critic_versions.values()))
    store.make_current(pipeline, trial.candidate, actor=actor)
    store.repin_pipelines(pipeline.team, actor=actor)


@transaction.atomic
def stop(trial: LiveTrial, *, actor: User) -> None:
    """The candidate's undecided items stay as they are. They now count as outdated, and so can be redone."""
    pipeline = _running(trial)
    LiveTrial.objects.filter(pk=trial.pk).update(state=LiveTrial.State.STOPPED, ended_at=timezone.now())
    facts = {"slug": pipeline.slug, "version": trial.candidate.number}
    events.audit(EventType.PIPELINE_TRIAL_STOPPED, pipeline.team, actor=actor, **facts)


def require_newest(critics: list[CriticVersion]) -> None:
    """A version in use always pins each critic as that is now, so with an older one it would not be what was tried."""
    for version in CriticVersion.objects.filter(pk__in=[each.pk for each in critics]).select_related("critic"):
        if version.critic.version.spec != version.spec:
            raise Conflict(f"The candidate uses version {version.number} of “{version.critic}”. Restore that first.")


def _locked(pipeline: Pipeline) -> Pipeline:
    store.lock_team(pipeline.team)
    return Pipeline.objects.select_related("current", "trial").get(pk=pipeline.pk)


def _running(trial: LiveTrial) -> Pipeline:
    pipeline = _locked(trial.candidate.pipeline)
    if pipeline.running_trial != trial:
        raise Conflict("This trial has ended.")
    return pipeline
