"""What an item has looked up, as its later prompts use it."""

from agents.passages import Region
from reviews.engine.knowledge import examples
from reviews.engine.steps import execution, queue
from reviews.engine.workflow import rewrites
from reviews.features.maintenance import erasure
from reviews.models import ModelCall
from reviews.tasks import job_for
from tests.support.model_server import fails, passes
from tests.support.world import DRAFT

REPLY = "Order 88231 is refunded."


def add_example(world):
    world.pipeline(examples=1, check_comments=False)
    return world.work(world.decide(world.drafted("My lamp is broken"), text=REPLY))


def test_an_example_that_is_erased_during_a_round_is_not_in_its_next_prompt(world):
    example = add_example(world)
    world.models.script("judge", fails("Too curt"), passes())
    step = world.submit("The lamp is broken").steps.get()
    queue.claim(step, "worker")

    def erase_between_turns(job):
        for item in world.team.items.filter(pk=example.pk):
            erasure.erase(item)
        return True

    execution.run(job_for(step), erase_between_turns)
    first_draft, rewrite = world.models.prompts("writer")[1:3]
    assert (REPLY in first_draft, REPLY in rewrite) == (True, False)


def test_an_excluded_example_leaves_the_redrafts_prompt_and_is_still_not_to_be_copied(world):
    example = add_example(world)
    item = world.drafted("The lamp is broken")
    assert REPLY in world.models.prompts("writer")[-1]
    examples.mark(example, False)
    world.models.script("writer", REPLY, DRAFT)
    world.work(world.decide(item, "reject", "Shorter."))
    assert REPLY not in world.models.prompts("writer")[2]
    assert item.revisions.get(number=2).standing_critiques["copied-from-examples"].outcome == "fail"


def test_a_rewrite_of_a_passage_logs_the_references_apart(world):
    guide = "Be kind to every customer. " * 20
    world.pipeline(references=[{"title": "Guide", "text": guide}])
    item = world.drafted()
    rewrites.ask(world.reviewer, item, item.shown.content, Region(0, 5, ""), "Shorter")
    world.work()
    call = ModelCall.objects.filter(purpose="rewrite").last()
    assert call.prompt == world.models.requests[-1]["messages"]
    assert ("Be kind" in str(call.prompt), "Be kind" in str(call.messages)) == (True, False)
