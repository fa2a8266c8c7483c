"""Putting an experiment's candidate to use: as the pipeline's new version, or in a live trial."""

from django.db import transaction

from reviews.core.errors import Conflict
from reviews.engine.config import inputs, live_trials, store
from reviews.engine.config.model_choice import check_model
from reviews.models import CriticVersion, Pipeline, User
from reviews.models.experiments import Experiment, LiveTrial


@transaction.atomic
def save(experiment: Experiment, *, actor: User) -> store.Saved:
    team = _unchanged_pipeline(experiment).team
    live_trials.require_newest(_critic_versions(experiment, actor))
    return store.save_pipeline(team, experiment.config, actor=actor, note=experiment.name)


@transaction.atomic
def put_on_trial(experiment: Experiment, percent: int, *, actor: User) -> LiveTrial:
    pipeline = _unchanged_pipeline(experiment)
    check_model(pipeline.team, experiment.spec, experiment.recipe.critics)
    inputs.check(experiment.spec, list(experiment.recipe.critics))
    critics = _critic_versions(experiment, actor)
    return live_trials.start(pipeline, experiment.spec, critics, percent=percent, actor=actor, note=experiment.name)


def _unchanged_pipeline(experiment: Experiment) -> Pipeline:
    store.lock_team(experiment.version.pipeline.team)
    if pipeline := Pipeline.objects.filter(current=experiment.version).first():
        return pipeline
    raise Conflict("The pipeline has a newer version since. Open the candidate in the editor, which merges the two.")


def _critic_versions(experiment: Experiment, actor: User) -> list[CriticVersion]:
    """A critic from the library becomes the team's own here."""
    team, found = experiment.version.pipeline.team, []
    for spec, config in zip(experiment.recipe.critics, experiment.critics, strict=True):
        critic = team.critics.filter(slug=spec.slug).first()
        critic = critic or store.save_critic(team, config, actor=actor, note="From the library.").entry
        version = next((each for each in critic.versions.order_by("-number") if each.spec == spec), None)
        if version is None:
            raise Conflict(f"The team now has another critic named “{spec.slug}”. Open the candidate in the editor.")
        found.append(version)
    return found
