"""The step that asks the model about one text, and routes every event that waits for the answer."""

from datetime import datetime, timedelta
from decimal import Decimal

from django.utils import timezone

from agents.faults import LastingFault, PassingFault
from agents.triage import Verdict, ask
from agents.words import storable
from reviews.core.router_specs import RouterSpec
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.textless import log_without_text
from reviews.engine.steps.job import Hold, Job, Later
from reviews.models import Team
from reviews.models.routers import DecidedBy, Question, RoutedEvent, Router

from . import counts, reacting, receiving

PURPOSE = "route"
ATTEMPTS = 3
"""Failed calls after which an overdue event is given up although the model answers others."""
PROBE_SECONDS = 1
LONGEST_GAP_SECONDS = 15
ROUTING_FIELDS = ("route", "arguments", "reason", "decided_by", "model", "latency_ms", "reaction", "burst", "watched")


def calls_for(team: Team, spec: RouterSpec) -> Calls:
    """A router's call goes before queued drafts at a limited provider."""
    return Calls(team, provider=spec.provider, model=spec.model, patient=True, timeout=spec.call_seconds)


class TriageJob(Job):
    """While a router's model fails, one event at a time tries it. The others wait, and after a while are unsure."""

    calls: Calls | None = None
    verdict: Verdict | None = None
    error: Hold | PassingFault | LastingFault | None = None

    def prepare(self) -> None:
        question = self._question()
        if question and not question.route and self._may_call(question.version.router, question.version.spec):
            self.spec = question.version.spec
            self.text = question.events.values_list("text", flat=True)[0]
            self.calls = calls_for(question.version.router.team, self.spec)

    def call(self) -> None:
        if self.calls:
            try:
                self.verdict = ask(self.spec, self.calls.context(PURPOSE).model("", ""), self.text)
            except (Hold, PassingFault, LastingFault) as error:
                self.error = error

    def record(self) -> None:
        if self.calls:
            log_without_text(self.calls)

    def finish(self) -> Later | None:
        locked = self._lock()
        if not locked:
            return None
        router, question = locked
        if not question.route:
            if self.verdict:
                self._answer(router, question, self.verdict)
            elif isinstance(self.error, LastingFault):
                question.reason = storable(str(self.error))
            elif later := self._retry_later(router, question):
                return later
            else:
                question.reason = f"The model did not answer. {router.failure}"
        return self._route_events(router, question)

    def give_up(self, cause: str) -> Later | None:
        self.calls = None
        self.step.takeovers = 0
        locked = self._lock()
        if not locked:
            return None
        router, question = locked
        if not question.route:
            question.reason = cause
        return self._route_events(router, question)

    def _question(self) -> Question | None:
        return Question.objects.select_related("version__router__team").filter(pk=self.step.args["question"]).first()

    def _lock(self) -> tuple[Router, Question] | None:
        routers = Router.objects.select_related("team").select_for_update(of=["self"], no_key=True)
        router = routers.filter(versions__questions=self.step.args["question"]).first()
        question = Question.objects.select_related("version").filter(pk=self.step.args["question"]).first()
        return (router, question) if router and question else None

    def _may_call(self, router: Router, spec: RouterSpec) -> bool:
        """While the model is failing, only the step that moves `probe_at` forward may call it."""
        if not router.failing_since:
            return True
        now = timezone.now()
        probe_due = Router.objects.filter(pk=router.pk, probe_at__lte=now)
        return bool(probe_due.update(probe_at=now + timedelta(seconds=spec.call_seconds)))

    def _answer(self, router: Router, question: Question, verdict: Verdict) -> None:
        assert self.calls
        question.route = verdict.route
        question.arguments = verdict.arguments
        question.reason = verdict.reason
        question.model = self.calls.log[-1].model
        question.save()
        if router.failing_since:
            Router.objects.filter(pk=router.pk).update(failure="", failing_since=None)

    def _retry_later(self, router: Router, question: Question) -> Later | None:
        """When to come back, or None when the event has waited long enough."""
        now = timezone.now()
        wait_seconds = question.version.spec.wait_seconds
        if self.error:
            _record_failure(router, self.error, now, wait_seconds)
        age = (now - question.created_at).total_seconds()
        # A failure from before the event came says nothing about the model now.
        down_since = router.failing_since if router.failed_at and router.failed_at >= question.created_at else None
        is_down = down_since and (now - down_since).total_seconds() >= wait_seconds
        out_of_attempts = self.error and self.step.failures + 1 >= ATTEMPTS
        if age >= wait_seconds and (is_down or out_of_attempts):
            return None
        # Back off as the event ages, but come back when its wait ends.
        gap = min(age / 2, LONGEST_GAP_SECONDS, abs(wait_seconds - age))
        return Later(now + timedelta(seconds=max(gap, PROBE_SECONDS)), failed=bool(self.error))

    def _route_events(self, router: Router, question: Question) -> Later | None:
        """Route the waiting events, a batch at a time. A question that the model never answered is asked anew."""
        waiting = list(question.events.order_by("number")[: receiving.BATCH + 1])
        events = waiting[: receiving.BATCH]
        verdict = Verdict(question.route, question.arguments, question.reason)
        by = DecidedBy.PERSON if question.corrected else DecidedBy.REUSE
        if not question.route:
            verdict, by = Verdict.unsure(question.reason), DecidedBy.FALLBACK
        for event in events:
            receiving.decide(event, verdict, by, model=question.model)
            event.question = None
        if events and self.calls and self.verdict:
            # The first event carries the cost and time of asking. The others reuse the answer.
            calls = self.calls.log
            costs = [call.cost for call in calls if call.cost is not None]
            first = events[0]
            first.cost = sum(costs, Decimal(0)) if costs else None
            first.model_ms = sum(call.latency_ms for call in calls)
            first.decided_by = by if question.corrected else DecidedBy.MODEL
        reacting.react(router, question.version, events)
        # Writing whole rows back is one statement, where `bulk_update` builds a branch for each value.
        changed = [*ROUTING_FIELDS, "question", "cost", "model_ms"]
        RoutedEvent.objects.bulk_create(events, update_conflicts=True, unique_fields=["id"], update_fields=changed)
        counts.add_events(router, events)
        counts.add(router, count=-len(events))
        if len(waiting) > len(events):
            return Later(timezone.now())
        if not question.route:
            question.delete()
        return None


def _record_failure(router: Router, error: Exception, now: datetime, wait_seconds: float) -> None:
    """Store why the model is failing, and when it may be tried again."""
    retry_after = min(getattr(error, "retry_after", None) or 0, wait_seconds)
    router.failure = storable(error.cause if isinstance(error, Hold) else str(error))
    router.failing_since = router.failing_since or now
    router.failed_at = now
    router.probe_at = now + timedelta(seconds=max(PROBE_SECONDS, retry_after))
    router.save(update_fields=["failure", "failing_since", "failed_at", "probe_at"])
