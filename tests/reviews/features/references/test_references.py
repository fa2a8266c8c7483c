"""A team's references, from a file to a prompt."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviews.core.errors import Invalid
from reviews.engine.config import file
from reviews.engine.knowledge import meaning
from reviews.models import ModelCall
from reviews.models.references import DroppedFile
from tests.support.model_server import Status, fails, passes, prompt_of
from tests.support.references import ARTICLES, HELP, use_help, use_meaning

GUIDE = "\n\n".join(f"Rule {number}: never use the word taboo{number}x in any reply." for number in range(100))


def drop(client, files, **more):
    uploads = [SimpleUploadedFile(name, text.encode()) for name, text in files.items()]
    return client.post("/references/", {"files": uploads, **more}).url


def articles_in(prompt):
    return [title for title, text in ARTICLES.items() if text in prompt]


def page_of(client, item):
    return client.get(f"/items/{item.public_id}/").text


def test_files_become_references_and_a_new_version_reaches_only_new_items(world, admin):
    address = drop(admin, {"Returns.md": "Within 14 days.", "配送.txt": "Weekdays.", "a.exe": "x"}, pipeline="support")
    world.work()
    assert "This kind of file cannot be read" in admin.get(address).text
    version = world.team.pipelines.get().version
    assert (version.number, version.spec.team_references) == (2, ("returns", "reference"))
    world.pipeline("second", references=["returns"])
    before = world.drafted()
    drop(admin, {"Returns.md": "Within 30 days."})
    world.work()
    world.work(world.decide(before, "reject", "Shorter."))
    world.drafted(), world.drafted(pipeline="second")
    assert ["30 days" in prompt for prompt in world.models.prompts("writer")] == [False, False, True, True]
    assert not any(DroppedFile.objects.values_list("content", flat=True))


def test_a_file_in_the_config_is_read_beside_it_and_a_dump_applies_unchanged(world, command, tmp_path):
    (tmp_path / "guide.html").write_text("<p>Be <b>brief</b>.</p>")
    (tmp_path / "team.yaml").write_text("references: [{slug: guide, title: Guide, file: guide.html}]")
    command("apply", str(tmp_path / "team.yaml"))
    use_help(world, references=["guide", "help", {"title": "Own", "text": "Inline."}])
    dump = file.dump(world.team)
    assert dump["references"][0] == {"slug": "guide", "title": "Guide", "text": "Be **brief**."}
    assert dump["pipelines"][0]["references"] == ["guide", "help", {"title": "Own", "text": "Inline."}]
    assert {saved.change for _, saved in file.apply(world.team, dump)} == {"unchanged"}


def test_another_teams_reference_cannot_be_used(world):
    file.apply(world.outsider.team, {"references": [HELP]})
    with pytest.raises(Invalid, match="no reference “help”"):
        world.pipeline(references=["help"])


def test_references_that_fit_open_each_prompt_and_are_logged_once(world, admin):
    world.apply(references=[{"slug": "guide", "text": GUIDE}])
    world.pipeline(references=["guide"], system="For {{ ticket }}")
    item = world.drafted()
    assert {body["messages"][0]["content"].index(GUIDE) < 60 for body in world.models.requests} == {True}
    calls = list(ModelCall.objects.all())
    assert [call.prompt for call in calls] == [body["messages"] for body in world.models.requests]
    assert "taboo" not in str([(call.messages, item.shown.trace, item.shown.critiques.values()[::1]) for call in calls])
    assert "taboo99x" in admin.get(f"/items/{item.public_id}/source/?place=0").text


@pytest.mark.parametrize(("last", "reason"), [(fails("Rule 99"), "rewrites_used"), ("?", "critic_error")])
def test_rules_are_checked_whole_in_several_calls(world, last, reason):
    world.apply(references=[{"slug": "guide", "text": GUIDE, "rules": True}])
    world.pipeline(references=["guide"], reference_budget=700, max_rewrites=0)
    world.models.script("judge", lambda body: last if "taboo99x" in prompt_of(body) else passes())
    assert world.drafted().reason == reason
    prompts = world.models.prompts("judge")
    assert len(prompts) > 2
    assert all(any(rule in prompt for prompt in prompts) for rule in GUIDE.split("\n\n"))


def test_an_advisers_findings_do_not_cover_up_rules_that_went_unchecked(world):
    adviser = {"slug": "tone", "kind": "llm", "model": "judge", "prompt": "Is it courteous?", "blocking": False}
    world.apply(critics=[adviser], references=[{"slug": "guide", "text": GUIDE, "rules": True}])
    world.pipeline(references=["guide"], reference_budget=700, max_rewrites=0)
    world.models.script("judge", lambda body: "?" if "taboo99x" in prompt_of(body) else fails("Curt"))
    assert world.drafted().shown.standing_critiques["tone"].outcome == "error"


def test_a_small_context_lowers_the_budget(world):
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "context_size": 1300}])
    use_help(world, reference_budget=8000, critics=[])
    world.drafted("My lamp is broken")
    assert articles_in(world.models.prompts("writer")[0]) == ["Damaged items"]


def test_the_search_is_for_what_was_asked_and_the_check_says_what_it_saw(world, admin):
    use_help(world, task="Download the invoice from the account, then answer {{ ticket }} {{ plan }}")
    item = world.drafted(inputs={"ticket": "When do parcels leave?", "plan": "An account with a yearly invoice"})
    assert articles_in(world.models.prompts("writer")[0]) == ["Delivery"]
    assert "Saw 2 of 3 passages" in page_of(admin, item)
    assert ARTICLES["Invoices"] in admin.post(f"/items/{item.public_id}/closest/", {"words": "your invoice"}).text


def test_meaning_finds_what_words_do_not_and_its_outage_is_visible(world, admin):
    use_meaning(world), use_help(world, critics=[])
    world.drafted("It came shattered"), world.drafted("No receipt")
    assert [len(body["input"]) for body in world.models.requests_to("meaning")] == [1, 3, 1]
    assert "Damaged items" in admin.post("/pipelines/support/search/", {"question": "Shattered!"}).text
    world.models.script("meaning", Status(500))
    item = world.drafted("When do parcels leave?")
    assert list(map(articles_in, world.models.prompts("writer"))) == [["Damaged items"], ["Invoices"], ["Delivery"]]
    assert (item.state, "Searched by words alone" in page_of(admin, item)) == ("in_review", True)


def test_a_large_set_is_indexed_by_a_job(world, admin, monkeypatch):
    monkeypatch.setattr(meaning, "BATCH", 1)
    use_meaning(world), use_help(world, critics=[])
    assert "Not everything has been indexed" in page_of(admin, world.drafted("It came shattered"))
    world.drafted("It came shattered")
    assert articles_in(world.models.prompts("writer")[1]) == ["Damaged items"]


def test_a_file_replaces_its_own_pipelines_reference_and_no_others(world, admin):
    world.apply(references=[{"slug": "faq", "text": "Old", "rules": True}])
    world.pipeline(references=["faq"]), world.pipeline("legal")
    for pipeline in ("legal", "support"):
        drop(admin, {"FAQ.md": f"For {pipeline}"}, pipeline=pipeline)
        world.work()
    used = [
        [(each.text, each.rules) for each in one.version.recipe.references]
        for one in world.team.pipelines.order_by("slug")
    ]
    assert used == [[("For legal", False)], [("For support", True)]]
