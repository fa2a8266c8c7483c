from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from django.db import models

from agents.critics import parse_critic
from agents.critics.base import CriticSpec
from agents.recipe import Brief, Recipe
from reviews.core.specs import InputSpec, PipelineSpec

from .references import Reference, ReferenceVersion
from .teams import Team
from .versions import Version

if TYPE_CHECKING:
    from .experiments import LiveTrial

T = TypeVar("T")


class Critic(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="critics")
    slug = models.SlugField(max_length=64)
    name = models.CharField(max_length=200)
    current = models.ForeignKey("CriticVersion", models.PROTECT, null=True, related_name="+")
    archived = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["team", "slug"], name="critic_slug_is_unique")]

    def __str__(self) -> str:
        return self.name

    @property
    def version(self) -> "CriticVersion":
        assert self.current, "null only inside the transaction that creates the critic"
        return self.current


class CriticVersion(Version):
    critic = models.ForeignKey(Critic, models.CASCADE, related_name="versions")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["critic", "number"], name="critic_version_is_unique")]

    @cached_property
    def spec(self) -> CriticSpec:
        return parse_critic(self.config)


class Pipeline(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="pipelines")
    slug = models.SlugField(max_length=64)
    name = models.CharField(max_length=200)
    current = models.ForeignKey("PipelineVersion", models.PROTECT, null=True, related_name="+")
    trial = models.ForeignKey("LiveTrial", models.SET_NULL, null=True, related_name="+", db_index=False)
    """Its newest live trial, running or not."""
    paused = models.BooleanField(default=False)
    """Items are taken, but wait for their next model call."""
    archived = models.BooleanField(default=False)
    """No new item is taken."""
    column_choices = models.JSONField(default=dict)
    """Where people sent the columns of uploaded files, by the column's name."""

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["team", "slug"], name="pipeline_slug_is_unique")]

    def __str__(self) -> str:
        return self.name

    @property
    def version(self) -> "PipelineVersion":
        assert self.current, "null only inside the transaction that creates the pipeline"
        return self.current

    @property
    def running_trial(self) -> "LiveTrial | None":
        return self.trial if self.trial and self.trial.is_running else None


class PipelineVersion(Version):
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="versions")
    critics = models.ManyToManyField(CriticVersion, related_name="pipeline_versions")
    references = models.ManyToManyField(ReferenceVersion, related_name="pipeline_versions")
    same_as = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)
    """The earlier version from which it differs only in names and descriptions."""

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["pipeline", "number"], name="pipeline_version_is_unique")]

    @property
    def substance_id(self) -> int:
        """The same for versions that write and check alike."""
        return self.same_as_id or self.pk

    @cached_property
    def spec(self) -> PipelineSpec:
        return self._once("spec", lambda: PipelineSpec.model_validate(self.config))

    @property
    def critic_versions(self) -> dict[str, CriticVersion]:
        """The pinned critics by slug."""
        pinned = CriticVersion.objects.filter
        return self._once("critics", lambda: {each.config["slug"]: each for each in pinned(pipeline_versions=self.pk)})

    @property
    def reference_versions(self) -> list[ReferenceVersion]:
        if not self.spec.team_references:
            return []
        pinned = ReferenceVersion.objects.filter(pipeline_versions=self.pk).defer("config").order_by("reference")
        return self._once("references", lambda: list(pinned))

    @property
    def recipe(self) -> Recipe:
        critics = (self.critic_versions[slug].spec for slug in self.spec.critics)
        return self._once("recipe", lambda: recipe_of(self.spec, list(critics), self.reference_versions))

    @property
    def providers(self) -> list[str]:
        return providers_of(self.spec, self.recipe)

    @property
    def inputs(self) -> list[InputSpec]:
        return list(self._once("inputs", lambda: inputs_of(self.spec, self.recipe)))

    def _once(self, name: str, derive: Callable[[], T]) -> T:
        derived = _derived(self.pk, self.created_at)
        if name not in derived:
            derived[name] = derive()
        return derived[name]


def providers_of(spec: PipelineSpec, recipe: Recipe) -> list[str]:
    """The slugs of the providers that its writer and critics may call."""
    of_critics = (slug for critic in recipe.critics for slug in critic.providers())
    return sorted({spec.provider, *filter(None, of_critics)})


def inputs_of(spec: PipelineSpec, recipe: Recipe) -> list[InputSpec]:
    """Every input, declared or used by a prompt, with its label and whether it is required."""
    used = recipe.inputs
    declared = {entry.name: entry for entry in spec.inputs}
    entries = [declared.get(name) or InputSpec.model_construct(name=name) for name in declared | used]
    return [
        entry.model_copy(
            update={
                "label": entry.label or entry.name.replace("_", " ").capitalize(),
                "required": used.get(entry.name, False) if entry.required is None else entry.required,
            }
        )
        for entry in entries
    ]


def recipe_of(spec: PipelineSpec, critics: list[CriticSpec], references: Iterable[ReferenceVersion] = ()) -> Recipe:
    """What the loop needs of a pipeline. Its parts are valid already."""
    brief = {name: getattr(spec, name) for name in Brief.model_fields}
    brief["references"] = (*(document for version in references for document in version.documents), *spec.references)
    shows_examples = bool(spec.examples and spec.writer)
    return Recipe.model_construct(**brief, critics=tuple(critics), format=spec.format, shows_examples=shows_examples)


def newest_references(team: Team | int, spec: PipelineSpec) -> list[ReferenceVersion]:
    """What a pipeline would pin if it were saved now."""
    if not spec.team_references:
        return []
    current = Reference.objects.filter(team=team, slug__in=spec.team_references).values("current")
    return list(ReferenceVersion.objects.filter(pk__in=current).defer("config").order_by("reference"))


@lru_cache(maxsize=128)
def _derived(pk: int, created_at: datetime) -> dict[str, Any]:
    # Versions never change. The time is in the key because a rolled-back id can be used again.
    return {}
