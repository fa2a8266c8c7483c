"""Adds to a running demo the kinds of record that its samples lack, so that the stored database has them too."""

import os

import django
from django.test import Client


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "reflection_site.settings"
    django.setup()

    from reviews.engine import workflow
    from reviews.engine.config import file
    from reviews.engine.steps import bulk_runs
    from reviews.engine.studies import experiments
    from reviews.engine.workflow import guests, notes
    from reviews.features.experiments import adopting
    from reviews.features.people import memberships
    from reviews.features.redo import batches
    from reviews.models import Action, Item, Role, Step, Team
    from tests.support.processes import wait_for
    from tests.support.sources import SOURCE, signed, ticket

    def settle():
        wait_for(lambda: not Step.objects.exists(), "the worker")

    def approve(item):
        item = Item.objects.get(pk=item.pk)
        return workflow.decide(admin, item, revision=item.shown.number, action=Action.APPROVE)

    team = Team.default()
    admin = memberships.add_member(team, "owner@example.com", Role.ADMIN)
    desk = {"slug": "desk", "provider": "sample", "task": "Reply to this ticket: {{ ticket }}"}
    config = {
        "references": [{"slug": "help", "text": "A broken lamp is refunded in full."}],
        "pipelines": [desk | {"references": ["help"], "examples": 2}],
        "sources": [SOURCE | {"pipeline": "desk"}],
    }
    file.apply(team, config)
    pipeline = team.pipelines.get(slug="desk")
    for id, message in ((1, "My lamp is broken."), (2, "Where is my lamp?"), (2, "It came, but the lamp is broken.")):
        client, proof = Client(SERVER_NAME="127.0.0.1"), signed("token", b"")
        response = client.post("/api/v1/sources/desk", ticket(message, id=id), "application/json", **proof)
        assert response.status_code == 202
        settle()
        if id == 1:
            approve(pipeline.items.get())

    staged = approve(approve(Item.objects.get(external_id="SAMPLE-801")))
    notes.add(admin, staged, "The third broken shade of this batch.")
    guests.invite(admin, staged, "client@example.org", revision=staged.shown.number)

    bulk_runs.start(batches.plan(admin, pipeline.items.filter(state="in_review")))
    candidate = pipeline.version.spec.model_copy(update={"system": "Be brief."})
    experiment = experiments.plan(pipeline, candidate, [], name="Briefer", author=admin.user)
    bulk_runs.start(experiment)
    settle()
    adopting.put_on_trial(experiment, 50, actor=admin.user)


if __name__ == "__main__":
    main()
