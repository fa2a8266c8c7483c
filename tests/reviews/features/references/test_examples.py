"""Approved items as examples."""

import pytest
from django.apps import apps

from agents.background import Example
from agents.critics.base import Case
from agents.critics.copying import CopyingCritic
from agents.transcript import Draft
from reviews.engine import workflow
from reviews.engine.config import file
from reviews.engine.knowledge import examples
from reviews.engine.steps import bulk_runs
from reviews.engine.studies import experiments
from reviews.features.maintenance import erasure
from tests.support.references import use_meaning
from tests.support.world import DRAFT

REPLY = "Order 88231 is refunded within 30 days."


@pytest.fixture(autouse=True)
def on(world):
    world.pipeline(examples=1, check_comments=False)


def approved(world, ticket="My lamp, order 88231, is broken", text=REPLY, **more):
    return world.work(world.decide(world.drafted(ticket, **more), text=text))


def prompt_for(world, ticket="The lamp is broken", **more):
    world.drafted(ticket, **more)
    return world.models.prompts("writer")[-1]


def test_a_correction_shapes_the_next_similar_draft(world, admin):
    item = world.work(world.decide(world.drafted("My lamp is broken"), "reject", "Offer a refund."))
    world.work(world.decide(item, text="We refund it."))
    approved(world, "Send an invoice", "Here it is.")
    world.drafted("This lamp is broken too")
    prompt = prompt_for(world)
    assert [text in prompt for text in ("Offer a refund.", "We refund it.", "Here it is.", "too")] == [
        True,
        True,
        False,
        False,
    ]
    assert "We refund it." not in world.models.prompts("judge")[-1]
    assert "1 similar approved item" in admin.get(f"/items/{world.team.items.latest('id').public_id}/").text


def test_nothing_crosses_pipelines_or_teams_and_it_is_off_by_default(world):
    approved(world)
    world.pipeline("second", examples=3)
    assert REPLY not in prompt_for(world, pipeline="second")
    provider, own = {"slug": "local", "base_url": world.models.url}, {"task": "{{ ticket }}", "examples": 3}
    config = {
        "providers": [provider],
        "pipelines": [{"slug": "support", "provider": "local", "model": "writer", **own}],
    }
    theirs = file.apply(world.outsider.team, config)[-1][1].entry
    world.work(
        workflow.submit(world.outsider, theirs, workflow.Submission(inputs={"ticket": "The lamp is broken"})).item
    )
    assert REPLY not in world.models.prompts("writer")[-1]
    world.pipeline()
    assert REPLY not in prompt_for(world)


def test_an_input_that_only_critics_see_is_not_shown_in_an_example(world):
    world.apply(critics=[{"slug": "key", "kind": "llm", "model": "judge", "prompt": "Is it {{ answer }}?"}])
    world.pipeline(examples=1, critics=["key"])
    approved(world, inputs={"ticket": "My lamp is broken", "answer": "SECRET"})
    prompt = prompt_for(world, inputs={"ticket": "The lamp is broken", "answer": "x"})
    assert (REPLY in prompt, "SECRET" in prompt) == (True, False)


def test_a_copied_order_number_is_blocked(world):
    approved(world)
    world.models.script("writer", REPLY, DRAFT)
    item = world.drafted("My lamp is broken")
    (finding,) = item.revisions.first().standing_critiques["copied-from-examples"].value.blocking
    assert (finding.quote, item.shown.text) == ("88231", DRAFT)


@pytest.mark.parametrize(
    ("draft", "copied"),
    [
        ("Hi Maria, we wrote to maria@example.com.", ["maria@example.com", "Maria"]),
        ("Dear Mr Okafor, it ships to 12 Elm Road as TRK-99812.", ["12", "99812", "Okafor"]),
        ("Hello Ada, your Bestellung 5512 is refunded within 30 days. The Support team", []),
    ],
)
def test_what_counts_as_copied(draft, copied):
    inputs = {"customer": {"name": "Maria", "email": "maria@example.com"}, "text": "Bestellung to 12 Elm Road. Okafor"}
    example = Example(inputs=inputs, approved="Dear Mr Okafor, it is TRK-99812, within 30 days. The Support team")
    case = Case(inputs={"name": "Ada", "order": 5512}, draft=Draft(number=1, text=draft), examples=[example])
    assert [finding.quote for finding in CopyingCritic().check(case, None).findings] == copied


def test_an_erased_item_is_no_example_and_leaves_other_items_logs(world, admin):
    use_meaning(world)
    first = approved(world, "Zebediah's lamp is broken", "Sorry, Zebediah.")
    second = world.drafted("It is shattered")
    assert "Zebediah" in admin.get(f"/items/{second.public_id}/prompt/?draft=1").text
    erasure.erase(first)
    assert "Zebediah" not in str([list(model._base_manager.values_list()) for model in apps.get_models()])
    assert "(erased)" in admin.get(f"/items/{second.public_id}/prompt/?draft=1").text
    assert "1 has been erased since" in admin.get(f"/items/{second.public_id}/").text
    assert "Zebediah" not in prompt_for(world)


def test_an_admin_pins_and_excludes(world, admin):
    similar, other = approved(world), approved(world, "Send an invoice", "Here it is.")
    admin.post("/pipelines/support/search/", {"mark": f"exclude:{similar.public_id}"})
    assert REPLY not in prompt_for(world)
    examples.mark(similar, None)
    act = f"/items/{other.public_id}/act/", {"do": f"pin_example:{other.public_id}", "revision": 2}
    world.browser(world.reviewer).post(*act)
    assert REPLY in prompt_for(world)
    admin.post(*act)
    assert "Here it is." in prompt_for(world)


@pytest.mark.django_db(transaction=True)
def test_an_experiment_shows_a_candidate_only_what_was_approved_before_the_item(world, admin):
    approved(world, text="The first."), approved(world, text="The second.")
    assert "Similar approved items" in admin.get("/insights/").text
    world.models.script("candidate", DRAFT)
    pipeline = world.team.pipelines.get()
    spec = pipeline.version.spec.model_copy(update={"model": "candidate"})
    bulk_runs.start(experiments.plan(pipeline, spec, [], name="Try", author=world.admin.user))
    world.work()
    seen = sorted(("The first." in prompt, "The second." in prompt) for prompt in world.models.prompts("candidate"))
    assert seen == [(False, False), (True, False)]


@pytest.mark.parametrize(
    ("inputs", "draft", "copied"),
    [
        ({"ticket": "Hello,\n\nMy lamp broke. I bought 2."}, "My apologies. It ships in 2 days.", []),
        ({"orders": 0, "customer_status": "Open"}, "Open: 0", []),
        ({"ticket": "It cost $49.\n\nBest,\nZebediah Okafor"}, "Sorry Zebediah, here is $49.", ["$49", "Zebediah"]),
    ],
)
def test_coincidences_pass_and_signatures_do_not(inputs, draft, copied):
    examples = [Example(inputs=inputs, approved="Hello,\n\nYou get it.")]
    for content in ({"text": draft}, {"text": "", "files": {"note.txt": draft}}):
        case = Case(draft=Draft(number=1, **content), examples=examples)
        assert [finding.quote for finding in CopyingCritic().check(case, None).findings] == copied


def test_erasing_an_example_does_not_make_a_copy_of_it_pass(world):
    first = approved(world)
    world.models.script("writer", REPLY)
    second = world.drafted("My lamp is broken")
    erasure.erase(first)
    assert world.work(world.decide(second, "reject", "Shorter.")).reason == "critic_error"
