"""Searching a pipeline's decisions for proposals, and when a search starts."""

from collections import Counter
from contextlib import suppress

from django.db import transaction
from django.db.models import Max
from pydantic import ValidationError

from agents.faults import Fault
from agents.words import storable
from reviews.core.errors import Conflict
from reviews.engine.config.store import lock_team
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.textless import log_without_text
from reviews.engine.steps import bulk_runs, queue
from reviews.engine.steps.job import Hold, Lane, StepKind
from reviews.engine.workflow.labels import counted
from reviews.models import Decision, Pipeline, Revision
from reviews.models.learning import Backtest, Proposal, ProposalSource, Search

from . import backtests, changes, ideas, themes
from .evidence import Clue, gather, items_in
from .ideas import Idea
from .samples import samples_of

PROPOSE = StepKind("propose", Lane.BULK)

MOST_OF_A_KIND = 3
MOST_SOURCES = 50
FREE_SAMPLES = 1000
PAID_SAMPLES = 100
"""Held-out drafts in a proposal's backtest: fewer where each costs a model call."""
NEW_DECISIONS = 5
"""After this many, a pipeline is searched again without anyone asking."""


@transaction.atomic
def start(pipeline: Pipeline, *, ask_model: bool = False) -> None:
    """Start a search, unless one is under way."""
    lock_team(pipeline.team)
    search, created = Search.objects.get_or_create(pipeline=pipeline)
    if created or search.finished_at:
        search.finished_at = None
        search.last_decision = Decision.objects.aggregate(last=Max("pk", default=0))["last"]
        search.save()
        queue.enqueue(PROPOSE, search=search.pk, ask_model=ask_model)


def start_where_due() -> None:
    """A chore. It calls no model."""
    seen = dict(Search.objects.values_list("pipeline", "last_decision"))
    for pipeline in Pipeline.objects.filter(archived=False).select_related("team"):
        newer = counted().filter(item__pipeline=pipeline, pk__gt=seen.get(pipeline.pk, 0)).order_by()
        if newer[:NEW_DECISIONS].count() == NEW_DECISIONS:
            start(pipeline)


class SearchRun:
    def __init__(self, pipeline: Pipeline, *, ask_model: bool) -> None:
        self.pipeline = pipeline
        self.version = pipeline.version
        self.evidence = gather(pipeline)
        self.has_model = changes.has_model(pipeline)
        self.critic_model = changes.critic_model(pipeline)
        spec = self.version.spec
        self.calls = Calls(pipeline.team, provider=spec.provider, model=spec.model) if ask_model else None
        self.ideas = list(ideas.from_dismissals(self.version, self.evidence))
        self.model_error = ""

    def draw(self) -> None:
        """The slow part. It holds no database connection."""
        rules, comments = ideas.from_phrases(self.version, self.evidence)
        self.ideas += rules
        if self.has_model and items_in(comments) >= self.evidence.least:
            found, model = self._ask(comments)
            cited = {clue for theme in found for clue in theme.clues}
            found += themes.by_words([clue for clue in comments if clue not in cited], self.evidence.least)
            self.ideas += ideas.from_themes(self.version, found, model)

    def record(self) -> None:
        if self.calls:
            log_without_text(self.calls)

    def store(self) -> str:
        """Returns what came of it, in words."""
        if not self.evidence.held_out:
            return "There are too few decisions to draw from some and test on others."
        lock_team(self.pipeline.team)
        pipeline = Pipeline.objects.select_related("current", "team").get(pk=self.pipeline.pk)
        earlier = list(pipeline.proposals.select_related("backtest").prefetch_related("sources"))
        self.samples = samples_of(pipeline, FREE_SAMPLES, without_items=self.evidence.items)
        kinds: Counter[str] = Counter()
        kept: list[Proposal] = []
        for idea in self.ideas:
            same = next((each for each in earlier if _is_same(each, idea)), None)
            if kinds[idea.proposal.kind] == MOST_OF_A_KIND or same in kept or (same and not _can_be_redrawn(same)):
                continue
            with suppress(Conflict, ValidationError), transaction.atomic():
                kept.append(self._save(pipeline, idea, same))
                kinds[idea.proposal.kind] += 1
        outdated = [each.pk for each in earlier if each not in kept and _can_be_redrawn(each)]
        pipeline.proposals.filter(pk__in=outdated).delete()
        new = sum(each not in earlier for each in kept)
        found = f"{new} new proposal{'' if new == 1 else 's'}" if new else "Nothing new"
        read = f"{len(self.evidence.items):,} decided items; {self.evidence.held_out:,} more are held out"
        return f"{found} from {read}.{self.model_error}"

    def _ask(self, comments: list[Clue]) -> tuple[list[themes.Theme], str]:
        if not self.calls:
            return [], ""
        names = self.critic_model.get("provider", ""), self.critic_model.get("model", "")
        try:
            found = themes.by_model(self.calls.context("propose").model(*names), comments, self.evidence.least)
        except (Fault, Hold) as fault:
            self.model_error = storable(f" The model was no help, so comments were grouped by their words. {fault}")
            return [], ""
        return found, self.calls.resolve(*names)[1][:200]

    def _save(self, pipeline: Pipeline, idea: Idea, same: Proposal | None) -> Proposal:
        proposal, clues = idea.proposal, idea.clues[:MOST_SOURCES]
        revisions = {clue.revision.pk for clue in idea.clues}
        if Revision.objects.filter(pk__in=revisions).count() < len(revisions):
            raise Conflict("An item was erased meanwhile.")
        proposal.pipeline = pipeline
        critic_kind = changes.TARGETS[proposal.kind].critic_kind
        if critic_kind and not proposal.critic:
            proposal.critic = changes.home_for(pipeline, critic_kind)
        if not proposal.critic:
            changes.changed(pipeline.version.config, proposal)  # Raises `Conflict` if the writer has that line already.
        if same:
            proposal.pk, proposal.public_id, proposal.created_at = same.pk, same.public_id, same.created_at
            same.sources.all().delete()
            Backtest.objects.filter(proposal=same).delete()
        critic = changes.under_test(pipeline, proposal)
        proposal.save()
        ProposalSource.objects.bulk_create(ProposalSource(proposal=proposal, **clue._asdict()) for clue in clues)
        samples = self.samples if critic.free else self.samples[:PAID_SAMPLES]
        backtest = backtests.plan(pipeline, critic, samples, proposal=proposal)
        if backtests.is_free(backtest):
            bulk_runs.start(backtest)
        return proposal


def _is_same(earlier: Proposal, idea: Idea) -> bool:
    if earlier.kind != idea.proposal.kind:
        return False
    one, other = earlier.text.casefold(), idea.proposal.text.casefold()
    if earlier.kind in (Proposal.Kind.FORBID, Proposal.Kind.REQUIRE):
        return one in other or other in one
    sources = {(source.revision_id, source.comment_id, source.words) for source in earlier.sources.all()}
    clues = {(clue.revision.pk, clue.comment and clue.comment.pk, clue.words) for clue in idea.clues}
    return one == other or len(sources & clues) * 2 >= min(len(sources), len(clues))


def _can_be_redrawn(proposal: Proposal) -> bool:
    """Not once an admin has decided on it, or money has gone into it."""
    if proposal.state != Proposal.State.OPEN or proposal.worded_by:
        return False
    return proposal.backtest.state == Backtest.State.READY or backtests.is_free(proposal.backtest)
