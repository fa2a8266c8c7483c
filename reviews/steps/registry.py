"""Every kind of step and every periodic chore. Paths are strings because these modules enqueue steps themselves."""

from .job import Lane

JOBS: dict[str, tuple[Lane, str]] = {
    "draft": (Lane.MODEL, "reviews.jobs.DraftJob"),
    "settle": (Lane.QUICK, "reviews.jobs.SettleJob"),
    "check_import": (Lane.BULK, "reviews.intake.jobs.CheckJob"),
    "import": (Lane.BULK, "reviews.intake.jobs.ImportJob"),
    "trial": (Lane.MODEL, "reviews.editors.trials.TrialJob"),
    "triage": (Lane.TRIAGE, "reviews.routers.jobs.TriageJob"),
    "backtest": (Lane.BULK, "reviews.learning.jobs.BacktestJob"),
    "propose": (Lane.BULK, "reviews.learning.jobs.ProposeJob"),
    "notify": (Lane.DELIVERY, "reviews.notifications.sending.NotifyJob"),
    "deliver": (Lane.DELIVERY, "reviews.webhooks.sending.DeliverJob"),
}

# Every worker runs each chore, so a chore must be safe to run twice at once. The number is seconds between runs.
CHORES: dict[str, float] = {
    "reviews.workflow.mark_overdue": 5,
    "reviews.insights.tallies.keep_up": 3,
    "reviews.insights.auto_approval.suspend_outdated": 10,
    "reviews.routers.actions.sum_up_repeats": 5,
    "reviews.routers.pruning.prune": 30,
    "reviews.routers.pruning.prune_leftovers": 600,
    "reviews.learning.searching.look_where_due": 600,
    "reviews.upkeep.erasure.apply_retention": 3600,
    "reviews.notifications.digests.send_due": 5,
    "reviews.notifications.outbox.forget_old_messages": 3600,
    "reviews.api.idempotency.forget_old_answers": 600,
    "reviews.editors.trials.forget_old": 3600,
    "reviews.intake.uploads.discard_old": 600,
}
