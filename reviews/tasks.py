"""The Celery task, and the wiring of background work: which job runs each kind of step, and which chores repeat."""

from collections.abc import Callable
from functools import cache, partial

from celery import shared_task

from reviews.api import idempotency
from reviews.engine import workflow
from reviews.engine.events import notifications, webhooks
from reviews.engine.knowledge import indexing
from reviews.engine.providers import pausing, throttle
from reviews.engine.steps.bulk_runs import kind_of
from reviews.engine.steps.job import Job, Lane
from reviews.engine.steps.runner import Runner
from reviews.engine.steps.sweeper import Schedule
from reviews.engine.steps.waking import TASK
from reviews.engine.studies.batches import StudyJob
from reviews.engine.workflow import auto_approval, guests, item_steps, rewrites, stuck, waiting
from reviews.engine.workflow.deciding import SettleJob
from reviews.engine.workflow.draft_job import DraftJob
from reviews.features.editors import trials
from reviews.features.experiments.running import ExperimentBatch
from reviews.features.imports import uploads
from reviews.features.imports.jobs import CheckJob, ImportJob
from reviews.features.insights import tallies
from reviews.features.insights.false_claims import false_claim_rate
from reviews.features.learning import searching
from reviews.features.learning.checking import BacktestBatch
from reviews.features.learning.jobs import ProposeJob
from reviews.features.maintenance import erasure
from reviews.features.notifications import digests
from reviews.features.notifications.sending import NotifyJob
from reviews.features.redo import batches as redo_batches
from reviews.features.references import drops
from reviews.features.routers import actions, pruning, receiving
from reviews.features.routers.jobs import TriageJob
from reviews.features.sources.receiving import forget_old_requests
from reviews.features.webhooks.sending import DeliverJob
from reviews.models import Step
from reviews.models.bulk_runs import Redo
from reviews.models.experiments import Experiment
from reviews.models.learning import Backtest
from reviews.web import once

JOBS: dict[str, Callable[[Step], Job]] = {
    item_steps.DRAFT.name: partial(DraftJob, false_claim_rate=false_claim_rate),
    item_steps.SETTLE.name: SettleJob,
    rewrites.REWRITE.name: rewrites.RewriteJob,
    webhooks.DELIVER.name: DeliverJob,
    notifications.NOTIFY.name: NotifyJob,
    uploads.CHECK.name: CheckJob,
    uploads.IMPORT.name: ImportJob,
    trials.TRIAL.name: trials.TrialJob,
    receiving.TRIAGE.name: TriageJob,
    kind_of(Backtest).name: partial(StudyJob, batches=BacktestBatch),
    kind_of(Experiment).name: partial(StudyJob, batches=ExperimentBatch),
    kind_of(Redo).name: redo_batches.RedoJob,
    indexing.INDEX.name: indexing.IndexJob,
    drops.READ.name: drops.ReadJob,
    searching.PROPOSE.name: ProposeJob,
}

# Every worker runs each chore, so a chore must be safe to run twice at once.
CHORES: Schedule = {
    throttle.offer_places: throttle.RECHECK_SECONDS,
    pausing.release_late_arrivals: 5,
    waiting.refresh_reasons: 5,
    workflow.mark_overdue: 5,
    guests.return_expired: 30,
    stuck.mark_stuck: 20,
    auto_approval.suspend_outdated: 10,
    tallies.keep_up: 3,
    actions.sum_up_repeats: 5,
    pruning.prune: 30,
    pruning.prune_leftovers: 600,
    searching.start_where_due: 600,
    forget_old_requests: 600,
    erasure.apply_retention: 3600,
    digests.send_due: 5,
    notifications.forget_old_messages: 3600,
    idempotency.forget_old_answers: 600,
    once.forget_old_forms: 60,
    trials.forget_old: 3600,
    drops.forget_old: 3600,
    redo_batches.forget_old: 3600,
    uploads.discard_old: 600,
}


def job_for(step: Step) -> Job:
    return JOBS[step.kind](step)


@cache
def runner() -> Runner:
    """This process's runner."""
    return Runner(job_for)


@shared_task(name=TASK)
def drain(lane: str) -> None:
    runner().unanswered_since = None
    runner().drain(Lane(lane))
