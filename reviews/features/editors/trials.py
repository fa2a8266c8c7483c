"""Trying a critic or a pipeline, and testing a provider. A worker runs each while the page asks for its result."""

import time
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.forms import model_to_dict
from django.utils import timezone

from agents.critics import parse_critic, run_critic
from agents.critics.base import Case, CriticSpec
from agents.critics.llm import LlmCritic
from agents.faults import Fault
from agents.library.calls import Retries
from agents.transcript import Draft
from agents.words import storable, storable_json
from agents.writers.base import Assignment
from agents.writers.chat import ChatWriter
from reviews.core import limits
from reviews.core.errors import Conflict, Invalid
from reviews.core.specs import PipelineSpec
from reviews.engine.config.store import lock_team
from reviews.engine.providers import throttle
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.textless import log_without_text
from reviews.engine.steps import queue, watching
from reviews.engine.steps.job import Hold, Job, Lane, Later, StepKind
from reviews.engine.studies.rehearsal import Rehearsal
from reviews.models import Item, Membership, Provider, Reason, Step
from reviews.models.pipelines import newest_references, recipe_of
from reviews.models.trials import Trial

TRIAL = StepKind("trial", Lane.MODEL)

MOST_MODELS = 1000
MOST_AT_ONCE = 4
"""Unfinished trials in a team. They go before all items, so there must not be many."""
MAX_WAIT = timedelta(minutes=10)
KEPT = timedelta(days=1)

_TASK = "Write one short sentence that tells a customer that their parcel has been sent."
_FLAWED = "Your parcel is lost, and that is your own fault."
_CRITIC = LlmCritic(slug="test", prompt="Judge whether the draft is polite and does what the task asks.")


class Subject(NamedTuple):
    case: Case
    provider: str
    model: str
    item: Item | None = None


def try_critic(member: Membership, critic: CriticSpec, subject: Subject) -> Trial:
    request = {
        "critic": critic.model_dump(mode="json"),
        "case": subject.case.model_dump(mode="json", exclude={"examples"}),
    }
    return _start(member, "critic", request | {"provider": subject.provider, "model": subject.model}, subject.item)


def try_pipeline(
    member: Membership, spec: PipelineSpec, critics: list[CriticSpec], inputs: dict[str, Any], item: Item | None
) -> Trial:
    if not spec.writer:
        raise Invalid("This pipeline has no writer. Try each of its critics on that critic’s page.")
    configs = {"pipeline": spec.model_dump(mode="json"), "critics": [each.model_dump(mode="json") for each in critics]}
    request = configs | {"inputs": inputs, "provider": spec.provider, "model": spec.model}
    return _start(member, "pipeline", request, item)


def so_far(trial: Trial) -> dict[str, Any]:
    """The rounds of a pipeline's trial that still runs, and the text that is being written."""
    step = Step.objects.filter(lane=TRIAL.lane, group="", kind=TRIAL.name, args__trial=trial.pk).first()
    return watching.watch(step) if step else {}


def try_provider(member: Membership, provider: Provider, model: str) -> Trial:
    return _start(member, "provider", {"provider": provider.slug, "model": model})


@transaction.atomic
def _start(member: Membership, kind: str, request: dict[str, Any], item: Item | None = None) -> Trial:
    team = member.team
    lock_team(team)
    if team.trials.filter(result__isnull=True, created_at__gt=timezone.now() - MAX_WAIT).count() >= MOST_AT_ONCE:
        raise Conflict(f"{MOST_AT_ONCE} trials are running already. Try again when one has ended.")
    trial = team.trials.create(author=member.user, item=item, kind=kind, request=storable_json(request))
    queue.enqueue(TRIAL, priority=2 * limits.PRIORITY + 1, trial=trial.pk)
    return trial


def forget_old() -> None:
    Trial.objects.filter(created_at__lt=timezone.now() - KEPT).delete()


class TrialJob(Job):
    """Runs once and reports what happened: nothing is retried, and only a provider's limits are waited for."""

    calls: Calls | None = None
    hold: Hold | None = None
    listed: Provider | None = None
    rehearsal: Rehearsal | None = None

    def prepare(self) -> None:
        self.row = Trial.objects.filter(pk=self.step.args["trial"])
        self.result: dict[str, Any] = {"error": "It did not get its turn within ten minutes. Try again."}
        if trial := self.row.filter(created_at__gt=timezone.now() - MAX_WAIT).select_related("team").first():
            self.trial = trial
            self.calls = Calls(trial.team, provider=trial.request["provider"], model=trial.request["model"], trial=True)

    def call(self) -> None:
        calls = self.calls
        if not calls:
            return
        self.result = {}
        started = time.monotonic()
        try:
            if self.trial.kind == "provider":
                self._test_provider(calls)
            elif self.trial.kind == "pipeline":
                self._try_pipeline(calls)
            else:
                self._try_critic(calls)
        except Fault as fault:
            self.result["error"] = str(fault)
        except Hold as hold:
            self.hold = hold if isinstance(hold, throttle.NoRoom) else None
            self.result["error"] = f"It was not run. {hold}"
        answered = [call for call in calls.log if not call.error]
        costs = [call.cost for call in answered if call.cost is not None]
        self.result |= {
            "seconds": time.monotonic() - started,
            "tokens": sum(call.input_tokens + call.output_tokens for call in answered),
            "cost": float(sum(costs)) if len(costs) == len(answered) else None,
            "calls": [model_to_dict(call, ["model", "messages", "reply", "error"]) for call in calls.log],
        }

    def preview(self) -> dict[str, Any]:
        if not (run := self.rehearsal):
            return {}
        live: dict[str, Any] = run.writing.as_json() if run.writing else {"whole": "", "passages": []}
        text = "\n\n".join(filter(None, [live["whole"], *(each["text"] for each in live["passages"])]))
        return storable_json({"rounds": _rounds(run), "writing": text})

    def record(self) -> None:
        if self.calls:
            log_without_text(self.calls)

    def finish(self) -> Later | None:
        if self.hold:
            self.row.update(waiting=storable(str(self.hold)))
            return self.hold.later
        self.row.update(result=storable_json(self.result))
        if self.listed:
            # Not if its settings have changed meanwhile: the list may be another server's.
            unchanged = Provider.objects.filter(pk=self.listed.pk, config=self.listed.config)
            unchanged.update(served_models=self.result["models"])
        return None

    def give_up(self, cause: str) -> None:
        Trial.objects.filter(pk=self.step.args["trial"]).update(result={"error": cause})

    def _try_critic(self, calls: Calls) -> None:
        critic = parse_critic(self.trial.request["critic"])
        case = Case.model_validate(self.trial.request["case"])
        critique = run_critic(critic, case, calls.context("trial", critic=critic.slug))
        self.result["critique"] = critique.model_dump(mode="json")

    def _try_pipeline(self, calls: Calls) -> None:
        request = self.trial.request
        spec, team = PipelineSpec.model_validate(request["pipeline"]), calls.team
        recipe = recipe_of(spec, list(map(parse_critic, request["critics"])), newest_references(team, spec))
        run = self.rehearsal = Rehearsal(recipe, request["inputs"], calls, "trial", Retries(limit=0, backoff=0))
        run.look_up(spec, team.pipelines.filter(slug=spec.slug).first(), self.trial.item)
        run.play()
        self.result["rounds"] = _rounds(run)
        if run.draft:
            self.result |= {"shown": run.draft.number, "reason": Reason(run.reason).label}
        else:
            self.result["error"] = run.cause

    def _test_provider(self, calls: Calls) -> None:
        self._list_models(calls)
        if not self.trial.request["model"]:
            return
        context = calls.context("test")
        self.result["written"] = ChatWriter().write(Assignment(task=_TASK), context).text
        critique = run_critic(_CRITIC, Case(task=_TASK, draft=Draft(number=1, text=_FLAWED)), context)
        self.result["critique"] = critique.model_dump(mode="json")

    def _list_models(self, calls: Calls) -> None:
        provider = calls.providers.get(self.trial.request["provider"])
        if not (provider and provider.spec):
            return
        try:
            names = calls.client(provider, "").served_models()
        except Fault:
            # Many servers that work well have no list.
            if self.trial.request["model"]:
                return
            raise
        self.listed, self.result["models"] = provider, [name for name in names if len(name) <= 200][:MOST_MODELS]


def _rounds(run: Rehearsal) -> list[dict[str, Any]]:
    names = {critic.slug: critic.name or critic.slug for critic in run.recipe.checks}
    return [
        {
            "number": draft.number,
            "text": draft.labelled_text,
            "checks": [
                {"name": names[each.critic], **each.model_dump(exclude={"evidence"})} for each in draft.critiques
            ],
        }
        for draft in run.drafts.copy().values()
    ]
