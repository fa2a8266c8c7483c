"""A team with a person in each role, an outsider, a model server and a pipeline."""

from functools import cached_property

from django.test import Client
from django.utils import timezone

from reviews.engine import workflow
from reviews.engine.config import file
from reviews.engine.steps.runner import Runner
from reviews.features.people import keys, memberships
from reviews.models import Action, Comment, Item, Role, Step, Team
from reviews.tasks import job_for
from tests.support.model_server import passes
from tests.support.receiver import SECRET

PASSWORD = "a long test password"
DRAFT = "Hello, your lamp ships today. Best regards"


class World:
    """The pipeline `support` takes `ticket`, writes with the model `writer`, and has two critics:
    the rules `house-rules` and `tone`, which asks the model `judge`.
    """

    def __init__(self, models):
        self.models, self.team, self._members = models, Team.default(), {}
        models.script("writer", DRAFT).script("judge", passes())
        self.apply(
            providers=[{"slug": "local", "base_url": models.url, "api_key": "sk-test-key"}],
            critics=[
                {"slug": "house-rules", "name": "House rules", "kind": "rules", "rules": [{"forbid": ["guarantee"]}]},
                {"slug": "tone", "name": "Tone", "kind": "llm", "model": "judge", "prompt": "Is it courteous?"},
            ],
        )
        self.pipeline()

    def member(self, name, role=Role.REVIEWER, team=None):
        if name not in self._members:
            self._members[name] = memberships.add_member(
                team or self.team, f"{name}@example.com", role, password=PASSWORD
            )
        return self._members[name]

    admin = property(lambda self: self.member("admin", Role.ADMIN))
    reviewer = property(lambda self: self.member("reviewer"))
    colleague = property(lambda self: self.member("colleague"))
    submitter = property(lambda self: self.member("submitter", Role.SUBMITTER))
    viewer = property(lambda self: self.member("viewer", Role.VIEWER))

    @cached_property
    def outsider(self):
        """An admin of another team."""
        return self.member("outsider", Role.ADMIN, Team.objects.create(slug="other", name="Other team"))

    def apply(self, **sections):
        return file.apply(self.team, sections)

    def pipeline(self, slug="support", **changes):
        """Save the usual pipeline with some keys changed."""
        usual = {
            "slug": slug,
            "name": "Support replies" if slug == "support" else slug,
            "provider": "local",
            "model": "writer",
            "task": "Reply to this ticket: {{ ticket }}",
            "critics": ["house-rules", "tone"],
        }
        return self.apply(pipelines=[usual | changes])[0][1].entry

    def hook(self, receiver, **changes):
        return self.apply(webhooks=[{"url": receiver.url, "secret": SECRET, **changes}])[0][1].entry

    def submit(self, ticket="Where is my lamp?", *, pipeline="support", by=None, **fields):
        submission = workflow.Submission(**{"inputs": {"ticket": ticket}, **fields})
        return workflow.submit(by or self.submitter, self.team.pipelines.get(slug=pipeline), submission).item

    def work(self, item=None, *, hurry=False):
        """Run every due step in this thread, and return `item` afresh. `hurry` first makes all steps due."""
        if hurry:
            Step.objects.update(run_at=timezone.now())
        Runner(job_for).drain_all()
        return item and Item.objects.get(pk=item.pk)

    def drafted(self, *arguments, **fields):
        """Submit an item and run its loop."""
        return self.work(self.submit(*arguments, **fields))

    def decide(self, item, action="approve", comment="", *, by=None, **options):
        options = {"revision": item.shown.number, "comments": [Comment(text=comment)], **options}
        return workflow.decide(by or self.reviewer, item, action=Action(action), **options)

    def browser(self, member):
        """A test client signed in as `member`."""
        client = Client()
        client.force_login(member.user)
        return client

    def api(self, member):
        """A test client with a key of `member`'s, whose paths start after /api/v1 and whose bodies are JSON."""
        return ApiClient(headers={"authorization": f"Bearer {keys.add_key(member)}"})


class ApiClient(Client):
    def generic(self, method, path, *arguments, **options):
        return super().generic(method, f"/api/v1{path}", *arguments, **options)

    def post(self, path, data=None, content_type="application/json", **options):
        return super().post(path, data, content_type=content_type, **options)
