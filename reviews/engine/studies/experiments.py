"""Planning an experiment: which items it runs on, and what that will cost."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agents.critics.base import CriticSpec
from agents.writers.chat import ChatWriter
from reviews.core.errors import Conflict, Invalid
from reviews.core.specs import PipelineSpec
from reviews.engine.config.model_choice import check_model
from reviews.engine.providers.estimates import Estimate
from reviews.engine.workflow import labels
from reviews.engine.workflow.estimate import SAMPLE, estimate
from reviews.engine.workflow.submitting import missing_inputs
from reviews.models import Item, Pipeline, Revision, State, User
from reviews.models.experiments import Experiment, Pairing
from reviews.models.pipelines import inputs_of

USUAL_ITEMS = 30
MOST_ITEMS = 1000
KEPT = 50
"""A pipeline's newest experiments, besides those whose items are a saved set."""


@transaction.atomic
def plan(
    pipeline: Pipeline, spec: PipelineSpec, critics: Sequence[CriticSpec], *, name: str, author: User
) -> Experiment:
    """On the usual number of items. Nothing runs yet."""
    if not spec.writer:
        raise Invalid("An experiment compares drafts, so the candidate needs a writer.", field="writer")
    check_model(pipeline.team, spec, critics)
    experiment = Experiment.objects.create(
        version=pipeline.version,
        config=spec.model_dump(mode="json"),
        critics=[critic.model_dump(mode="json") for critic in critics],
        name=name,
        author=author,
    )
    choose(experiment, USUAL_ITEMS)
    own = Experiment.objects.filter(version__pipeline=pipeline, set_name="").exclude(state=Experiment.State.RUNNING)
    own.filter(state=Experiment.State.READY, created_at__lt=timezone.now() - timedelta(days=30)).delete()
    own.filter(pk__in=list(own.order_by("-id").values_list("pk", flat=True)[KEPT:])).delete()
    return experiment


@transaction.atomic
def choose(experiment: Experiment, size: int = MOST_ITEMS, saved: Experiment | None = None) -> None:
    """The last `size` decided items, or a saved set. Those that lack an input of either version are left out."""
    if not Experiment.objects.select_for_update().filter(pk=experiment.pk, state=Experiment.State.READY):
        raise Conflict("This experiment has begun, so its items are fixed.")
    items = _decided(experiment.version.pipeline)
    if saved:
        items = items.filter(pk__in=saved.pairings.values("item"))
    asked = [*inputs_of(experiment.spec, experiment.recipe), *experiment.version.inputs]
    rows = items.order_by("-closed_at").values_list("pk", "inputs")[:size]
    ids = [pk for pk, inputs in rows.iterator(50) if not missing_inputs(asked, inputs)]
    experiment.pairings.all().delete()
    Pairing.objects.bulk_create(Pairing(experiment=experiment, item_id=pk) for pk in ids)
    experiment.estimate = _estimate(experiment, ids).model_dump(mode="json")
    experiment.save(update_fields=["estimate"])


def _decided(pipeline: Pipeline) -> QuerySet[Item]:
    """Those that the writer drafted, and a person then approved or declined."""
    sent = Revision.objects.filter(item=OuterRef("pk"), origin=Revision.Origin.SUBMITTED)
    judged = labels.counted().filter(item=OuterRef("pk"), latest__gt=OuterRef("redone_after"))
    first = Revision.objects.filter(item=OuterRef("pk"), number=OuterRef("redone_after") + 1)
    by_writer = Exists(first.filter(origin=Revision.Origin.MODEL)) & ~Exists(sent)
    return pipeline.items.filter(by_writer, Exists(judged), state__in=(State.APPROVED, State.DECLINED))


def _estimate(experiment: Experiment, ids: list[int]) -> Estimate:
    """The candidate's own loop; and at most, the judging of two drafts on each side and of the comments."""
    if not ids:
        return Estimate()
    pipeline, version = experiment.version.pipeline, experiment.version
    sample = list(Item.objects.filter(pk__in=ids[:SAMPLE]).values_list("inputs", flat=True))
    writing = estimate(pipeline, sample, items=len(ids), candidate=(experiment.spec, experiment.recipe))
    critics_alone = version.spec, version.recipe.model_copy(update={"writer": None})
    judging = estimate(pipeline, sample, items=4 * len(ids), candidate=critics_alone)
    one_call = version.spec, experiment.recipe.model_copy(update={"critics": (), "fields": (), "writer": ChatWriter()})
    commented = Item.objects.filter(pk__in=ids, rejections__gt=0).count()
    judging += estimate(pipeline, sample, items=2 * commented, candidate=one_call)
    return writing + judging.model_copy(update={"least_calls": 0, "least_cost": None if judging.unpriced else 0})
