"""Every route of the app, and a real thing for each of their parameters."""

import re
from datetime import timedelta

from django.urls import get_resolver
from django.utils import timezone

from reviews.engine.studies import experiments
from reviews.features.experiments import adopting
from reviews.features.learning.estimate import estimate
from reviews.features.people import keys
from reviews.features.redo import batches
from reviews.models import ApiKey, Invitation, WebhookDelivery
from reviews.models.imports import Import
from reviews.models.learning import Backtest, ExampleFile, Proposal
from reviews.models.notifications import Channel
from reviews.models.references import Drop
from reviews.models.trials import Trial
from tests.support.routing import Logs, line
from tests.support.sources import SOURCE, send, ticket

PRIVATE = "Zebediah"


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern).strip("^$")
        if hasattr(entry, "url_patterns"):
            yield from routes(entry.url_patterns, route)
        elif entry.name or route != "api/v1/":
            yield entry.name, re.sub(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>", lambda m: f"<{m[1] or m[2]}>", route)


def make_things(world, receiver):
    """For each word that can precede a parameter in a route, a real thing of the team's."""
    team, admin = world.team, world.admin
    endpoint, receiver.status = world.hook(receiver), 500
    world.work(world.decide(world.drafted()))
    world.apply(secrets=[{"name": "crm", "value": "x"}])
    world.apply(sources=[SOURCE], references=[{"slug": "guide", "text": PRIVATE}])
    send(ticket(PRIVATE, status="closed"))
    Logs(world).send(line(path=f"/{PRIVATE}"))
    keys.add_key(world.viewer)
    item, pipeline = world.drafted(f"I am {PRIVATE}"), team.pipelines.get()
    critic = team.critics.get(slug="tone").version
    proposal = Proposal.objects.create(pipeline=pipeline, kind="instruction", text=PRIVATE)
    backtest = Backtest.objects.create(version=pipeline.version, config=critic.config, proposal=proposal)
    Backtest.objects.update(estimate=estimate(backtest).model_dump(mode="json"))
    invitation = {"email": "new@example.com", "role": "viewer", "expires_at": timezone.now() + timedelta(days=1)}
    channel = Channel(team=team, name=PRIVATE, service="JSON", topics=[])
    channel.url = receiver.url.replace("http", "json")
    channel.save()
    candidate = pipeline.version.spec.model_copy(update={"system": PRIVATE})
    experiment = experiments.plan(pipeline, candidate, pipeline.version.recipe.critics, name=PRIVATE, author=admin.user)
    return {
        "references": "guide",
        "uploads": Drop.objects.create(team=team, author=admin.user).public_id,
        "experiments": experiment.public_id,
        "live-trials": adopting.put_on_trial(experiment, 10, actor=admin.user).public_id,
        "redo": batches.plan(admin, team.items.all()).public_id,
        "items": item.public_id,
        "review": item.public_id,
        "pipelines": "support",
        "auto-approval": "support",
        "critics": "tone",
        "providers": "local",
        "secrets": "crm",
        "sources": "desk",
        "routers": "logs",
        "history": 1,
        "events": 1,
        "people": world.colleague.public_id,
        "keys": ApiKey.objects.get().public_id,
        "invitations": Invitation.objects.create(team=team, inviter=admin.user, **invitation).public_id,
        "trials": Trial.objects.create(
            team=team, author=admin.user, kind="critic", request={"critic": critic.config}
        ).public_id,
        "import": Import.objects.create(member=world.submitter, pipeline=pipeline, name=PRIVATE, size=1).public_id,
        "webhooks": endpoint.public_id,
        "deliveries": WebhookDelivery.objects.get().public_id,
        "channels": channel.public_id,
        "examples": ExampleFile.objects.create(pipeline=pipeline, name=PRIVATE).public_id,
        "backtests": backtest.public_id,
        "proposals": proposal.public_id,
    }


def path_of(route, things):
    filled = re.sub(r"([\w-]+)/<\w+>", lambda m: f"{m[1]}/{things.get(m[1], 'x')}", route)
    return "/" + re.sub(r"<\w+>", "x", filled)
