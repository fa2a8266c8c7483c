"""One batch of an experiment: the candidate drafts a few items, and the same critics judge old and new."""

from agents.background import Background
from agents.context import Context
from agents.critics import copying, run_critic
from agents.critics.base import CriticSpec
from agents.critics.comments import CommentsCritic, point
from agents.faults import LastingFault
from agents.recipe import Recipe
from agents.transcript import Critique, Draft, Transcript
from agents.words import storable_json
from reviews.core.specs import PipelineSpec
from reviews.engine.knowledge.looking_up import budget_within
from reviews.engine.providers.calls import Calls
from reviews.engine.studies.batches import AT_ONCE, Batch, Task
from reviews.engine.studies.rehearsal import RETRIES, Rehearsal, waiting_context
from reviews.engine.workflow import comment_checks
from reviews.engine.workflow.transcripts import inputs_for
from reviews.models.experiments import Experiment

from .sides import Past

PURPOSE = "experiment"


class ExperimentBatch(Batch):
    model = Experiment

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment, experiment.pairings.all())
        self.experiment, self.version = experiment, experiment.version
        team, specs = self.version.pipeline.team, (experiment.spec, self.version.spec)
        pairings = list(self.open.select_related("item__shown", "item__version")[:AT_ONCE])
        self.pasts = {pairing: Past.of(pairing.item) for pairing in pairings}
        # Reading them here also loads each recipe, which the threads then need no database for.
        self.old_critics = {each: self._shared(each.item.spec, each.item.pinned.recipe) for each in pairings}
        self.new_critics = self._shared(experiment.spec, experiment.recipe)
        self.tasks = [
            Task(pairing, tuple(Calls(team, provider=spec.provider, model=spec.model) for spec in specs))
            for pairing in pairings
        ]

    def work(self, task: Task) -> None:
        """The candidate is given the item's inputs, and nothing else of it."""
        pairing, past, (writing, judging) = task.row, self.pasts[task.row], task.calls
        run = Rehearsal(self.experiment.recipe, pairing.item.inputs, writing, PURPOSE)
        run.look_up(self.experiment.spec, self.version.pipeline, pairing.item)
        run.play()
        judge = Judge(
            self.version.recipe,
            pairing.item.inputs,
            waiting_context(judging, PURPOSE),
            budget_within(judging, self.version.providers),
        )
        old = past.side(past.shown, past.calls, **judge.verdicts(past.first, past.shown, self.old_critics[pairing]))
        verdicts = judge.verdicts(run.drafts[1], run.draft, self.new_critics) if run.draft else {}
        comments = self._comments_met(judge, past, run.draft)
        new = past.side(run.draft, writing.log, error=run.cause, comments=comments, **verdicts)
        pairing.old, pairing.new = (storable_json(side.model_dump(mode="json")) for side in (old, new))

    def save(self) -> None:
        for task in self.tasks:
            changes = {name: getattr(task.row, name) for name in ("old", "new", "failures", "done")}
            self.open.filter(pk=task.row.pk).update(**changes)

    def _shared(self, spec: PipelineSpec, recipe: Recipe) -> set[str]:
        """The judging critics that this recipe runs in the very same way, whose answers need not be paid for again."""
        own = self.version.recipe
        parts = ("provider", "model", "task", "system", "fields", "format", "reference_budget")
        is_alike = recipe.references == own.references and all(
            getattr(spec, name) == getattr(self.version.spec, name) for name in parts
        )
        return {critic.slug for critic in own.critics if is_alike and critic in recipe.critics}

    def _comments_met(self, judge: "Judge", past: Past, draft: Draft | None) -> list[tuple[str, bool]]:
        """Where the judge cannot answer, nothing counts as met."""
        if not (past.comments and draft):
            return [(point(comment), False) for comment in past.comments]
        model = comment_checks.judge_of(self.version)
        critic = CommentsCritic.model_construct(
            slug=comment_checks.SLUG,
            provider=model.provider if model else "",
            model=model.model if model else "",
            comments=past.comments,
            rejected=past.shown.content,
        )
        answers = judge.ask(critic, draft).evidence.get("checklist", ())
        met = {answer["point"].strip() for answer in answers if answer["met"]}
        return [(point(comment), point(comment) in met) for comment in past.comments]


class Judge:
    """The critics of the version in use, with its task. A critic that cannot run has not passed the draft."""

    def __init__(self, recipe: Recipe, inputs: dict[str, object], context: Context, budget: int | None) -> None:
        self.recipe, self.context = recipe, context
        self.transcript = Transcript(inputs=inputs_for(recipe, inputs), background=Background(budget=budget))
        self.passed: dict[str, bool] = {}
        """By content, so that equal drafts get equal verdicts."""

    def verdicts(self, first: Draft, shown: Draft, shared: set[str]) -> dict[str, bool]:
        drafts = {"first_passes": first, "passes": shown}
        return {name: not _has_copied(draft) and self._passes(draft, shared) for name, draft in drafts.items()}

    def ask(self, critic: CriticSpec, draft: Draft) -> Critique:
        try:
            case = self.recipe.case(self.transcript, draft.model_copy(update={"critiques": ()}))
            return RETRIES.run(lambda: run_critic(critic, case, self.context))
        except LastingFault as fault:
            return critic.error(str(fault))

    def _passes(self, draft: Draft, shared: set[str]) -> bool:
        key = draft.content.model_dump_json()
        if key not in self.passed:
            known = {each.critic: each for each in draft.critiques if each.critic in shared and each.outcome != "error"}
            critics = self.recipe.checks if draft.has_fields else self.recipe.critics
            answers = (known.get(each.slug) or self.ask(each, draft) for each in sorted(critics, key=_is_paid))
            self.passed[key] = all(answer.outcome == "pass" for answer in answers)
        return self.passed[key]


def _is_paid(critic: CriticSpec) -> bool:
    return not critic.free


def _has_copied(draft: Draft) -> bool:
    """Only the loop that wrote it knew its examples."""
    return any(each.critic == copying.SLUG and each.outcome != "pass" for each in draft.critiques)
