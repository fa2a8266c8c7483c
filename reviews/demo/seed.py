"""Adding the samples. Items reach their states through the real workflow and steps."""

import json
from typing import Any

from django.utils import timezone

from reviews.core.outbound import outbound
from reviews.core.specs import DEFAULT_PROVIDER, SAMPLE_PROVIDER, as_config
from reviews.engine import workflow
from reviews.engine.config import file, store
from reviews.engine.providers.sample.model import SampleModel
from reviews.engine.providers.sample.script import SampleItem, samples
from reviews.engine.steps import execution
from reviews.engine.workflow import claims
from reviews.models import Comment, Item, Membership, Provider, Role, State, Team
from reviews.tasks import job_for

from . import service
from .history import add_history, stand_in
from .routers import seed_events

REAL_MODEL_ITEMS = 2
"""Items submitted from each sample file when they cost money."""


def seed() -> str:
    """Add what is missing, leave alone what people changed, and say which model writes."""
    team = Team.default()
    default = team.providers.filter(slug=DEFAULT_PROVIDER).first() or Provider(team=team, slug=DEFAULT_PROVIDER)
    provider = DEFAULT_PROVIDER if default.spec else SAMPLE_PROVIDER
    address = _start_service(team)
    if not default.spec:
        add_history(team)
    for sample in samples():
        config = json.dumps(sample.config)
        if not address and service.ADDRESS.search(config):
            continue
        _configure(team, json.loads(service.ADDRESS.sub(address, config)), provider)
        for item in sample.items[:REAL_MODEL_ITEMS] if default.spec else sample.items:
            _add(team, item)
    seed_events(team, provider)
    if default.spec:
        return f"Demo: {default.spec.model} at {default.spec.base_url} writes and judges."
    return (
        "Demo: a scripted sample model writes and judges. For a real one, set OPENAI_API_KEY, "
        "or OPENAI_BASE_URL and REDRAFT_MODEL, and start again."
    )


def _start_service(team: Team) -> str:
    """Its address, which stays the same from one start to the next if it can. Empty where loopback is out of reach."""
    if not outbound().permits(service.HOST, service.HOST):
        return ""
    stored = file.dump(team)
    users = json.dumps(
        {
            name: [entry for entry in stored[name] if service.ADDRESS.search(json.dumps(entry))]
            for name in ("critics", "pipelines")
        }
    )
    earlier = service.ADDRESS.search(users)
    address = service.start(int(earlier[1] or 0) if earlier else 0)
    if earlier and earlier[0] != address:
        file.apply(team, json.loads(service.ADDRESS.sub(address, users)))
    return address


def _configure(team: Team, config: dict[str, list[dict[str, Any]]], provider: str) -> None:
    stored = {name: {entry.get("slug") for entry in entries} for name, entries in file.dump(team).items()}
    missing: dict[str, Any] = {
        name: [
            entry | {"provider": provider} if "provider" in entry else entry
            for entry in entries
            if entry["slug"] not in stored[name]
        ]
        for name, entries in config.items()
    }
    file.apply(team, missing)
    for pipeline in team.pipelines.filter(slug__in=[entry["slug"] for entry in config.get("pipelines", [])]):
        spec = pipeline.version.spec
        if {spec.provider, provider} == {DEFAULT_PROVIDER, SAMPLE_PROVIDER}:
            store.save_pipeline(team, as_config(spec) | {"provider": provider}, note="The demo's model changed.")


def _add(team: Team, sample: SampleItem) -> None:
    pipeline = team.pipelines.get(slug=sample.pipeline)
    submission = workflow.Submission.model_validate(sample.submission | {"metadata": {"sample": True}})
    (result,) = workflow.submit_all(None, pipeline, [submission]) if not pipeline.archived else [None]
    if not (isinstance(result, workflow.Submitted) and result.created):
        return
    # A real model and the sandbox take seconds, so their items are left to the worker and the server starts at once.
    runs_code = any(critic.kind == "code" for critic in pipeline.version.recipe.critics)
    if pipeline.version.spec.provider != SAMPLE_PROVIDER or runs_code:
        return
    item = _run_steps(result.item)
    for move in sample.decisions:
        if item.state == State.IN_REVIEW and item.shown and not workflow.review_refusal(_reviewer(team), item):
            start = item.shown.text.index(move.quote) if move.quote else None
            item = workflow.decide(
                _reviewer(team),
                item,
                revision=item.shown.number,
                action=move.action,
                comments=[Comment(text=text, quote=move.quote, start=start) for text in move.comments],
                text=move.text,
            )
            item = _run_steps(item)
    # Nobody is coming back for the sample reviewer's redrafts, so they are offered to everyone at once.
    if item.returns_to_id:
        claims.release_redraft(_reviewer(team), item)


def _run_steps(item: Item) -> Item:
    SampleModel.faulty = True
    try:
        while step := item.steps.filter(run_at__lte=timezone.now()).first():
            execution.run(job_for(step))
    finally:
        SampleModel.faulty = False
    return Item.objects.get(pk=item.pk)


def _reviewer(team: Team) -> Membership:
    return stand_in(team, "Sample reviewer", Role.REVIEWER)
