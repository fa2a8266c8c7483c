"""Sending the sample routers their events, through the real intake and steps."""

from agents.triage import Matcher
from reviews.core.specs import DEFAULT_PROVIDER, SAMPLE_PROVIDER, as_config
from reviews.engine import workflow
from reviews.engine.config.routers import save_router
from reviews.engine.providers.sample.router_script import EVENTS
from reviews.engine.steps import execution
from reviews.engine.workflow.item_steps import DRAFT
from reviews.features.routers import receiving
from reviews.models import Item, Step, Team
from reviews.models.routers import Router
from reviews.tasks import job_for

REAL_MODEL_EVENTS = 3
"""Unmatched events for each router when they cost money."""


def seed_events(team: Team, provider: str) -> None:
    """Move the sample routers to the demo's provider, and give each its events once."""
    for router in team.routers.filter(slug__in=EVENTS, archived=False):
        spec = router.version.spec
        if {spec.provider, provider} == {DEFAULT_PROVIDER, SAMPLE_PROVIDER}:
            router = save_router(team, as_config(spec) | {"provider": provider}, note="The demo's model changed.").entry
        if not router.received:
            _send(router, EVENTS[router.slug])


def _send(router: Router, texts: list[str]) -> None:
    spec = router.version.spec
    scripted = spec.provider == SAMPLE_PROVIDER
    left_out = [] if scripted else [text for text in texts if Matcher(spec).match(text) is None][:-REAL_MODEL_EVENTS]
    events = receiving.receive(router, [receiving.Incoming(text) for text in texts if text not in left_out]).events
    if not scripted:
        return
    questions = [event.question_id for event in events if event.question_id]
    for step in Step.objects.filter(kind="triage", args__question__in=questions).order_by("rank"):
        execution.run(job_for(step))
    drafts = Step.objects.filter(kind=DRAFT.name, item__reaction__router=router, failures=0, held_by="")
    while draft := drafts.first():
        execution.run(job_for(draft))
    for item in Item.objects.filter(reaction__router=router):
        workflow.mark_as_sample(item)
