"""Versions, conflicts, warnings, and the life of a pipeline."""

from decimal import Decimal

import pytest

from reviews.core.errors import Invalid
from reviews.features.editors import advice, library
from reviews.models import Role, State

PRICES = {name: {"input": 1000, "output": 1000} for name in ("writer", "judge")}


def tone(world):
    return world.team.critics.get(slug="tone").version


def test_a_save_is_a_version_with_author_note_and_diff_and_items_under_way_keep_theirs(world, admin, open_form):
    early = world.submit()
    open_form("/critics/tone/").send({"prompt": "Is it <b>kind</b>?", "_note": "Sharper"})
    assert (tone(world).number, tone(world).author, tone(world).note) == (2, world.admin.user, "Sharper")
    world.work(early)
    world.drafted()
    assert ["kind</b>" in prompt for prompt in world.models.prompts("judge")] == [False, True]
    history = admin.get("/critics/tone/history/").content.decode()
    assert "<del>courteous</del><ins>&lt;b&gt;kind&lt;/b&gt;</ins>" in history


def test_restoring_makes_the_old_settings_the_newest_version(world, admin, open_form):
    open_form("/critics/tone/").send({"prompt": "Changed"})
    admin.post("/critics/tone/history/1/restore/")
    assert (tone(world).number, tone(world).spec.prompt) == (3, "Is it courteous?")
    assert world.team.pipelines.get().version.critic_versions["tone"].number == 3


def test_two_admins_at_once_get_a_conflict_that_keeps_both_their_changes(world, open_form):
    mine = open_form("/critics/tone/")
    theirs = open_form("/critics/tone/", world.browser(world.member("second", Role.ADMIN)))
    theirs.send({"name": "Manners", "prompt": "Their prompt"})
    conflict = mine.send({"prompt": "My prompt", "_note": "My note"})
    assert (conflict.status, tone(world).number) == (409, 2)
    assert (conflict["name"], conflict["prompt"], conflict["_note"]) == ("Manners", "My prompt", "My note")
    assert "Their" in conflict.html
    assert "You both changed the same thing in Instructions." in conflict.html
    assert conflict.send().status == 302
    assert (tone(world).spec.name, tone(world).spec.prompt) == ("Manners", "My prompt")


@pytest.mark.parametrize(
    ("path", "theirs", "mine", "both"),
    [
        ("/critics/house-rules/", {"rules-0-forbid": "promise"}, {"rules-1-max_words": "50"}, None),
        ("/critics/tone/", {"checklist": "Greets\nSigns off"}, {"checklist": "Thanks\nSigns"}, "Thanks\nSigns off"),
        ("/pipelines/support/", {"references-0-text": "In 30 days."}, {"references-1-text": "Be kind."}, None),
    ],
)
def test_two_admins_who_change_different_entries_of_a_list_lose_neither(world, open_form, path, theirs, mine, both):
    world.apply(
        critics=[
            {"slug": "house-rules", "kind": "rules", "rules": [{"forbid": ["guarantee"]}, {"max_words": 100}]},
            {"slug": "tone", "kind": "llm", "model": "judge", "prompt": "Kind?", "checklist": ["Greets", "Signs"]},
        ]
    )
    world.pipeline(references=[{"title": "Refunds", "text": "In 14 days."}, {"title": "Tone", "text": "Be brief."}])
    opened = open_form(path)
    open_form(path, world.browser(world.member("second", Role.ADMIN))).send(theirs)
    conflict = opened.send(mine)
    assert (conflict.status, "You both changed" in conflict.html) == (409, False)
    assert conflict.send().status == 302
    expected = {"checklist": both} if both else theirs | mine
    assert {name: open_form(path)[name] for name in expected} == expected


def test_a_third_save_during_a_conflict_is_kept_too(world, open_form):
    mine = open_form("/critics/tone/")
    open_form("/critics/tone/").send({"name": "Manners"})
    conflict = mine.send({"prompt": "My prompt"})
    open_form("/critics/tone/").send({"checklist": "Greets"})
    assert conflict.send().send().status == 302
    spec = tone(world).spec
    assert (spec.name, spec.prompt, spec.checklist) == ("Manners", "My prompt", ("Greets",))


def test_a_key_typed_before_a_conflict_is_asked_for_again(world, open_form):
    world.apply(providers=[{"slug": "spare", "base_url": world.models.url}])
    mine = open_form("/settings/providers/spare/")
    open_form("/settings/providers/spare/").send({"name": "Spare"})
    conflict = mine.send({"api_key": "sk-second-key"})
    assert ("Enter this again: API key." in conflict.html, "sk-second-key" in conflict.html) == (True, False)


def test_a_repeated_save_and_a_critics_new_version_are_no_conflict(world, open_form):
    pipeline, critic = open_form("/pipelines/support/"), open_form("/critics/tone/")
    assert [critic.send({"prompt": "New"}).status for _ in range(2)] == [302, 302]
    assert (tone(world).number, pipeline.send({"name": "Renamed"}).status) == (2, 302)


def test_a_variable_that_no_pipeline_has_is_refused_until_it_is_confirmed_as_a_new_input(world, open_form):
    form = open_form("/critics/tone/").send({"prompt": "Is it fit for {{ region }}?"})
    assert "“region” at line 1, column 18 is not known" in form.errors["prompt"]
    assert 'name="_new_inputs"' in form.html
    assert form.send({"_new_inputs": "on"}).status == 302
    assert open_form("/critics/tone/").send({"name": "Asked only once"}).status == 302


def test_an_input_that_only_some_of_a_critics_pipelines_have_needs_confirming_too(world, open_form):
    world.pipeline("other", task="Write about {{ topic }}")
    assert "is not known" in open_form("/critics/tone/").send({"prompt": "Fits {{ topic }}?"}).errors["prompt"]


def test_the_config_file_refuses_a_misspelt_variable_unless_a_pipeline_declares_it(world):
    critics = [{"slug": "tone", "kind": "llm", "prompt": "Compare with {{ tickets }}"}]
    with pytest.raises(Invalid, match=r"critics\[0\].prompt: .* line 1, column 17 .* Did you mean “ticket”"):
        world.apply(critics=critics)
    assert tone(world).number == 1
    world.apply(critics=critics, pipelines=[{"slug": "other", "inputs": [{"name": "tickets"}], "critics": ["tone"]}])
    assert tone(world).number == 2


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"prompt": "Reply to this ticket: {{ ticket }}"}, "repeat the writer"),
        ({"checklist": ""}, "no concrete criteria"),
        ({"min_improvements": "3"}, "poor gate"),
        ({"prompt": "Find at least three problems."}, "poor gate"),
        ({"min_improvements": "3", "blocking": None}, None),
        ({}, None),
    ],
)
def test_known_mistakes_in_a_critic_are_warned_of_before_saving(open_form, changes, warning):
    answer = open_form("/critics/tone/").send({"checklist": "No blame", **changes}, to="/critics/-/advice/")
    assert [warning in text for text in answer.response.context["warnings"]] == ([True] if warning else [])


def test_the_library_earns_no_warning(world):
    for template in library.templates().values():
        spec = template.spec.model_copy(update={"provider": "local"})
        assert advice.for_pipeline(world.team, spec, [each.spec for each in library.critics().values()]) == []


@pytest.mark.parametrize("slug", library.templates())
def test_each_template_makes_a_pipeline_that_drafts_an_item(world, open_form, slug):
    world.models.script("writer", "A draft.")
    assert open_form(f"/pipelines/-/new/?template={slug}").send({"slug": "new", "provider": "sample"}).status == 302
    version = world.team.pipelines.get(slug="new").version
    assert version.spec.critics == library.templates()[slug].spec.critics
    assert tone(world).number == 1, "the team's own critic is used, not overwritten"
    fields = {"inputs": {each.name: "Lamp" for each in version.inputs if each.required}}
    item = world.drafted(pipeline="new", **fields, **({} if version.spec.writer else {"draft": "Mine."}))
    assert (item.state, item.reason) == (State.IN_REVIEW, "passed")


def test_a_refused_pipeline_copies_no_critic_from_the_library(world, open_form):
    assert open_form("/pipelines/-/new/?template=articles").send().errors.keys() == {"model"}
    assert world.team.critics.count() == 2


def test_the_worst_case_is_shown_before_saving_and_is_unknown_without_a_price(world, open_form):
    def preview(**changes):
        return open_form("/pipelines/support/").send(changes, to="/pipelines/-/preview/").response.context

    assert (preview()["estimate"].calls, preview()["estimate"].cost) == (9, None)
    prices = {"writer": {"input": 0, "output": 10}, "judge": {"input": 0, "output": 2}}
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}])
    shown = preview(max_rewrites="4", max_tokens="2000", task="{{ tiket }}")
    assert shown["estimate"].cost == Decimal(5 * 2000 * 10 + 10 * 500 * 2) / 1_000_000
    assert shown["new_inputs"] == ["tiket"]
    assert any("More than three rewrites" in text for text in shown["warnings"])


def test_a_clone_gets_a_slug_of_its_own(world, open_form):
    for _ in range(2):
        open_form("/pipelines/-/new/?copy=support").send()
    slugs = set(world.team.pipelines.values_list("slug", flat=True))
    assert slugs == {"support", "support-replies-copy", "support-replies-copy-2"}


def test_a_clone_of_a_name_that_cannot_be_stored_is_not_found(admin):
    for section in ("critics", "pipelines", "routers"):
        assert admin.get(f"/{section}/-/new/?copy=%00").status_code == 404


def test_a_paused_pipeline_holds_its_items_until_it_is_resumed(world, admin):
    admin.post("/pipelines/support/pause/")
    item = world.drafted()
    assert "is paused" in item.detail
    admin.post("/pipelines/support/pause/", {"resume": ""})
    assert world.work(item).state == State.IN_REVIEW


def test_a_spent_daily_budget_holds_new_items_and_says_so_until_it_is_raised(world, admin, open_form):
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": PRICES}])
    world.pipeline(daily_budget="0.1")
    first, second = world.drafted(), world.drafted()
    assert (first.state, second.state) == (State.IN_REVIEW, State.DRAFTING)
    for path in ("/pipelines/", "/pipelines/support/", "/settings/status/"):
        assert "daily budget" in admin.get(path).content.decode().lower()
    open_form("/pipelines/support/").send({"daily_budget": "5"})
    assert world.work(second).state == State.IN_REVIEW


def test_a_critic_is_archived_only_when_no_running_pipeline_uses_it(world, admin):
    assert "still used by “Support replies”" in admin.post("/critics/tone/archive/", follow=True).content.decode()
    admin.post("/pipelines/support/archive/")
    admin.post("/critics/tone/archive/")
    assert world.team.critics.get(slug="tone").archived
    admin.post("/pipelines/support/archive/", {"undo": ""})
    assert world.drafted().state == State.IN_REVIEW


@pytest.mark.parametrize("path", ["/pipelines/", "/critics/", "/settings/status/", "/settings/secrets/"])
def test_a_list_needs_no_more_queries_as_it_grows(world, admin, path, django_assert_max_num_queries):
    world.apply(critics=[{"slug": f"c{n}", "kind": "llm", "prompt": "Good?"} for n in range(15)])
    for n in range(15):
        world.pipeline(f"p{n}", critics=[f"c{n}"], daily_budget=5)
    with django_assert_max_num_queries(18):
        assert admin.get(path).status_code == 200


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({}, "It is ready."),
        ({"provider": "hosted"}, "It is not ready yet. The provider “hosted” has no API key"),
        ({"provider": "default"}, "It is not ready yet. No provider “default” is set up"),
        ({"reviewers": ["nobody@example.com"]}, "It is not ready yet. Not an active reviewer"),
    ],
)
def test_a_pipeline_is_called_ready_only_with_a_key_and_reviewers(world, admin, changes, said):
    world.apply(providers=[{"slug": "hosted"}])
    world.pipeline(**changes)
    page = admin.get("/pipelines/support/").text
    assert said in page
    assert ("It is ready." in page) == (not changes)
