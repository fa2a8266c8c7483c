from typing import Any

from django import forms

from agents.critics.base import CriticSpec
from reviews.core.errors import Invalid
from reviews.engine.steps import bulk_runs
from reviews.models import Membership, Pipeline, Team
from reviews.models.learning import Backtest
from reviews.web.forms import PlainForm

from . import backtests
from .samples import samples_of

SIZES = [(200, "Newest 200"), (50, "Newest 50"), (1000, "Newest 1,000"), (10_000, "Newest 10,000")]


class _PipelineForm(PlainForm):
    use_required_attribute = False

    pipeline = forms.ChoiceField()

    def __init__(self, team: Team, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.pipelines = {each.slug: each for each in team.pipelines.filter(archived=False).select_related("current")}
        self.offer("pipeline", [(slug, each.name) for slug, each in self.pipelines.items()])

    def clean_pipeline(self) -> Pipeline:
        return self.pipelines[self.cleaned_data["pipeline"]]


class DraftsForm(_PipelineForm):
    """Which drafts a critic is backtested on."""

    prefix = "backtest"

    size = forms.TypedChoiceField(label="Drafts", choices=sorted(SIZES), coerce=int, initial=SIZES[0][0])

    def __init__(self, team: Team, *arguments: Any, critic: str = "", **options: Any) -> None:
        super().__init__(team, *arguments, **options)
        using = (slug for slug, pipeline in self.pipelines.items() if critic in pipeline.version.spec.critics)
        self.fields["pipeline"].initial = next(using, None)

    def begin(self, member: Membership, critic: CriticSpec) -> Backtest:
        """One that is free starts at once. Any other waits until its estimate has been seen."""
        pipeline = self.cleaned_data["pipeline"]
        samples = samples_of(pipeline, self.cleaned_data["size"])
        if not samples:
            raise Invalid(f"No draft in “{pipeline}” has a label yet. Decide on some, or import labelled examples.")
        backtest = backtests.plan(pipeline, critic, samples, author=member.user)
        if backtests.is_free(backtest):
            bulk_runs.start(backtest)
        return backtest


class SavedCriticForm(DraftsForm):
    field_order = ["critic"]

    critic = forms.ChoiceField()

    def __init__(self, team: Team, *arguments: Any, **options: Any) -> None:
        super().__init__(team, *arguments, **options)
        self.critics = {each.slug: each for each in team.critics.filter(archived=False)}
        self.offer("critic", [(slug, each.name) for slug, each in self.critics.items()])
        pairs = ((slug, critic) for slug, each in self.pipelines.items() for critic in each.version.spec.critics)
        self.fields["pipeline"].initial, self.fields["critic"].initial = next(pairs, (None, None))

    def clean_critic(self) -> CriticSpec:
        return self.critics[self.cleaned_data["critic"]].version.spec


class ExamplesForm(_PipelineForm):
    file = forms.FileField(
        help_text="CSV, xlsx or JSON, with the columns draft, label (good or bad) and the pipeline's inputs."
    )


class SearchForm(_PipelineForm):
    ask_model = forms.BooleanField(
        label="Ask the pipeline's model",
        required=False,
        help_text="One call. It finds comments that ask for the same thing in other words.",
    )
