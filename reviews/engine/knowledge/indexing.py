"""The job that makes the vectors which a pipeline's references and examples lack."""

from agents.faults import Fault
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.textless import log_without_text
from reviews.engine.steps import queue
from reviews.engine.steps.job import Hold, Job, Lane, Later, StepKind
from reviews.models import Pipeline, Step

from . import examples, passages
from .meaning import BATCH, Embedder, space_of

INDEX = StepKind("index", Lane.BULK)


def begin(pipeline: Pipeline) -> None:
    group = f"index:{pipeline.pk}"
    if not Step.objects.filter(lane=INDEX.lane, group=group).exists():
        queue.enqueue(INDEX, group=group, pipeline=pipeline.pk)


class IndexJob(Job):
    """After a failure it ends. The next search that finds vectors missing begins it again."""

    calls: Calls | None = None
    goes_on = False

    def prepare(self) -> None:
        self.pipeline = Pipeline.objects.select_related("current", "team").get(pk=self.step.args["pipeline"])
        self.calls = Calls(self.pipeline.team, provider=self.pipeline.version.spec.provider, model="")

    def call(self) -> None:
        assert self.calls
        provider = self.calls.providers.get(self.pipeline.version.spec.provider)
        try:
            self.goes_on = bool(provider and space_of(provider) and self._add_batch(Embedder(self.calls, provider)))
        except (Fault, Hold):
            self.goes_on = False

    def record(self) -> None:
        if self.calls:
            for call in self.calls.log:
                call.pipeline = self.pipeline
            log_without_text(self.calls)

    def finish(self) -> Later | None:
        return Later.at_once() if self.goes_on else None

    def give_up(self, cause: str) -> None:
        """Searches go on by words, and say so."""

    def _add_batch(self, embedder: Embedder) -> bool:
        recipe, team = self.pipeline.version.recipe, self.pipeline.team.public_id
        if recipe.references:
            passage_vectors = passages.vectors_of(recipe.references_within().corpus, team, embedder.space)
            passage_vectors.catch_up(embedder)
            if passage_vectors.missing:
                embedder.add(passage_vectors.missing)
                return True
        if not recipe.shows_examples:
            return False
        index = examples.index_of(team, self.pipeline.pk)
        index.catch_up(embedder)
        embedder.add(index.unembedded(BATCH), of_items=True)
        return bool(index.lacking)
