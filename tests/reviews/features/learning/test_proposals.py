import json

import pytest
from django.apps import apps
from django.core import serializers

from agents.templates import render
from reviews.core.errors import Conflict, Forbidden
from reviews.core.statistics import Confusion
from reviews.engine.steps import bulk_runs
from reviews.features.learning import proposals, searching
from reviews.features.learning.results import Results
from reviews.models import Item, ModelCall
from reviews.models.learning import Proposal, Search
from reviews.models.review import FindingMark
from tests.support.deciding import ASSURING, PLAIN, decided, history
from tests.support.model_server import Status, fails, passes

SORRY = ["Apologise only once.", "Too many apologies, once is enough.", "Please apologise once only!"]


def search(world, **options):
    searching.start(pipeline(world), **options)
    world.work()
    return list(Proposal.objects.filter(state="open").order_by("id"))


def pipeline(world):
    return world.team.pipelines.get(slug="support")


def accept(world, proposal):
    if proposal.backtest.state == "ready":
        bulk_runs.start(proposal.backtest)
        world.work()
    return proposals.accept(world.admin, proposal, backtest=proposal.backtest.public_id)


def critic(world, slug):
    return world.team.critics.get(slug=slug).version.spec


def forbidden(world):
    return [list(rule.forbid) for rule in critic(world, "house-rules").rules]


def commented(world, comments):
    for number, comment in enumerate(comments):
        decided(world, f"Sorry, so sorry about parcel {number}.", "reject", comment)


def dismiss_findings(world, draft):
    item = world.drafted(draft=draft)
    for critique in item.shown.critiques.all():
        for finding in critique.value.findings:
            mark = {"critic": critique.critic, "finding": finding.id, "verdict": "dismissed"}
            FindingMark.objects.create(revision=item.shown, author=world.reviewer.user, **mark)
    world.decide(item)


def test_a_phrase_that_comments_name_becomes_a_rule_tested_on_items_it_was_not_drawn_from(world):
    history(world, rejected=6)
    world.models.requests.clear()
    [proposal] = search(world)
    assert (proposal.kind, proposal.text.lower(), proposal.critic) == ("forbid", "rest assured", "house-rules")
    drawn_from = set(proposal.sources.values_list("revision__item", flat=True))
    tested_on = set(proposal.backtest.verdicts.values_list("revision__item", flat=True))
    assert (len(drawn_from), len(tested_on), drawn_from & tested_on) == (4, 3, set())
    results = Results(proposal.backtest)
    assert (results.current, results.tested) == (Confusion(missed=2, agreed=1), Confusion(caught=2, agreed=1))
    assert (forbidden(world), world.models.requests) == ([["guarantee"]], [])


def test_what_is_said_only_on_held_out_items_is_never_proposed(world):
    for number, draft in enumerate(ASSURING, 1):
        decided(world, draft, "reject", "Not “rest assured”." if number % 3 == 0 else f"Wrong{number}"[::-1])
    assert search(world) == []


@pytest.mark.parametrize(
    ("drafts", "removed"),
    [(ASSURING[3:], "rest assured"), (["灯已寄出，请放心。", "请放心，退款已到账。", "地址已改，请放心"], "请放心")],
)
def test_a_phrase_that_reviewers_delete_becomes_a_rule(world, drafts, removed):
    for draft in drafts:
        decided(world, draft, text=draft.replace(removed, ""))
    assert [(each.kind, each.text) for each in search(world)] == [("forbid", removed)]


def test_a_phrase_that_reviewers_add_becomes_required(world):
    for draft in PLAIN:
        decided(world, draft, text=f"{draft}\nLumen Lamps Ltd")
    assert [(each.kind, each.text) for each in search(world)] == [("require", "Lumen Lamps Ltd")]


def test_a_phrase_that_approved_drafts_have_too_is_not_forbidden(world):
    for draft in ASSURING[:3]:
        decided(world, draft)
    for number, draft in enumerate(ASSURING[3:]):
        decided(world, draft, "reject", f"{number}", quote="rest assured")
    assert search(world) == []


def test_accepting_saves_a_version_and_undoing_keeps_what_was_changed_since(world):
    history(world)
    proposal = accept(world, search(world)[0])
    assert (forbidden(world), proposal.version.number) == ([["guarantee"], ["rest assured"]], 2)
    assert world.drafted(draft=ASSURING[5]).revisions.first().critiques.get(critic="house-rules").outcome == "fail"
    config = critic(world, "house-rules").model_dump(mode="json")
    world.apply(critics=[config | {"rules": [{"forbid": ["promise"]}, config["rules"][1]]}])
    assert proposals.undo(world.admin, proposal).version.number == 4
    assert (forbidden(world), search(world)) == ([["promise"]], [])


def test_a_change_that_was_edited_by_hand_is_not_undone_blindly(world):
    history(world)
    proposal = accept(world, search(world)[0])
    world.apply(critics=[{"slug": "house-rules", "kind": "rules", "rules": [{"forbid": ["rest assured", "hassle"]}]}])
    with pytest.raises(Conflict, match="changed by hand"):
        proposals.undo(world.admin, proposal)


def test_a_shared_critic_is_left_alone_and_the_new_one_comes_and_goes_with_the_proposal(world):
    history(world)
    world.pipeline("sales")
    [proposal] = search(world)
    for _ in range(2):
        accept(world, proposal)
        assert pipeline(world).version.spec.critics == ("house-rules", "tone", "support-learned-rules")
        assert not world.team.critics.get(slug="support-learned-rules").archived
        proposals.undo(world.admin, proposal)
        assert pipeline(world).version.spec.critics == ("house-rules", "tone")
        proposals.reopen(world.admin, proposal)
    assert (forbidden(world), world.team.pipelines.get(slug="sales").version.number) == ([["guarantee"]], 1)


def test_like_comments_become_a_checklist_line_and_an_instruction_which_cost_nothing_until_asked(world):
    world.pipeline(system="You sell lamps.\n")
    commented(world, ["Apologise only once {{ ticket }}.", "Apologise once only {{ ticket }}!!", SORRY[2]])
    world.models.requests.clear()
    line, instruction = search(world)
    assert (line.kind, instruction.kind, world.models.requests) == ("checklist", "instruction", [])
    with pytest.raises(Conflict, match="Run its backtest first"):
        proposals.accept(world.admin, line, backtest=line.backtest.public_id)
    accept(world, line)
    accept(world, instruction)
    assert [render(point, {}) for point in critic(world, "tone").checklist] == ["Apologise only once {{ ticket }}."]
    assert "follows this instruction: Apologise only once {{ ticket }}." in world.models.prompts("judge")[-1]
    world.decide(world.drafted())
    assert world.models.prompts("writer")[-1].startswith("You sell lamps.\n\nApologise only once {{ ticket }}.")
    assert proposals.before_and_since(Proposal.objects.get(pk=instruction.pk)) == ((0, 3), (1, 1))
    proposals.undo(world.admin, instruction)
    assert pipeline(world).version.spec.system == "You sell lamps.\n"


def test_a_model_groups_comments_in_other_words_but_cannot_invent_its_sources(world):
    commented(world, ["Stop grovelling.", "One sorry is plenty.", "Held out."])
    found = [
        {"comments": [1, 2], "check": "Apologises at most once.", "instruction": "Apologise at most once."},
        {"comments": [1, 1, 7, 8], "check": "Invented.", "instruction": "Invented."},
        {"comments": "all", "check": 5},
    ]
    assert search(world) == []
    world.models.script("judge", json.dumps({"themes": found}))
    expected = [("Apologises at most once.", "judge", 2), ("Apologise at most once.", "judge", 2)]
    for ask_model in (True, True, False):
        assert [(p.text, p.worded_by, p.sources.count()) for p in search(world, ask_model=ask_model)] == expected
    assert "Held out" not in world.models.prompts("judge")[-1]
    assert ModelCall.objects.filter(purpose="propose").first().messages == []


@pytest.mark.parametrize("reply", ["Nonsense.", Status(500), Status(401)])
def test_without_the_models_help_comments_are_still_grouped_by_their_words(world, reply):
    commented(world, [SORRY[0], SORRY[2], SORRY[1]])
    world.models.script("judge", reply)
    assert [each.text for each in search(world, ask_model=True)] == [SORRY[0]] * 2
    assert "The model was no help" in Search.objects.get().summary


@pytest.mark.parametrize(
    ("rules", "after"),
    [
        ([{"forbid": ["guarantee", "today"]}], {"forbid": ("guarantee",), "severity": "blocking"}),
        ([{"max_words": 3}], {"max_words": 3, "severity": "suggestion"}),
    ],
)
def test_a_rule_whose_findings_are_dismissed_is_relaxed(world, rules, after):
    world.apply(critics=[{"slug": "house-rules", "kind": "rules", "rules": rules}])
    world.pipeline(max_rewrites=0)
    before = critic(world, "house-rules")
    for _ in range(3):
        dismiss_findings(world, PLAIN[0])
    [proposal] = search(world)
    assert Results(proposal.backtest).comparison == "Compared with version 2, it ends 1 false alarm."
    accept(world, proposal)
    assert dict(critic(world, "house-rules").rules[0]).items() >= after.items()
    proposals.undo(world.admin, proposal)
    assert critic(world, "house-rules") == before


def test_a_model_critic_is_told_what_reviewers_keep_dismissing(world):
    world.pipeline(max_rewrites=0)
    world.models.script("judge", fails("The greeting is too informal."))
    for draft in PLAIN:
        dismiss_findings(world, draft)
    world.models.script("judge", passes())
    accept(world, *search(world))
    assert critic(world, "tone").prompt.endswith("so do not report it: The greeting is too informal.")


def test_a_dismissed_proposal_stays_away_and_a_redrawn_one_must_be_seen_again(world):
    history(world)
    [first] = search(world)
    seen = first.backtest.public_id
    [again] = search(world)
    assert again.public_id == first.public_id
    with pytest.raises(Conflict, match="drawn again"):
        proposals.accept(world.admin, again, backtest=seen)
    proposals.dismiss(world.admin, again)
    assert search(world) == []
    with pytest.raises(Conflict, match="is dismissed now"):
        accept(world, again)


def test_only_the_teams_admins_decide(world):
    history(world)
    [proposal] = search(world)
    url, data = (
        f"/insights/proposals/{proposal.public_id}/",
        {"action": "accept", "backtest": proposal.backtest.public_id},
    )
    assert world.browser(world.reviewer).post(url, data).status_code == 403
    assert world.browser(world.outsider).post(url, data).status_code == 404
    assert "rest assured" not in world.browser(world.outsider).get("/insights/proposals/").text
    with pytest.raises(Forbidden):
        proposals.dismiss(world.reviewer, proposal)
    assert forbidden(world) == [["guarantee"]]


def test_redraft_looks_by_itself_once_enough_decisions_have_come_in(world):
    history(world, rejected=0)
    searching.start_where_due()
    assert not Search.objects.exists()
    history(world)
    searching.start_where_due()
    world.work()
    finished = Search.objects.get().finished_at
    searching.start_where_due()
    assert (Proposal.objects.get().kind, Search.objects.get().finished_at) == ("forbid", finished)


@pytest.mark.parametrize("place", [0, 1, 2])
def test_deleting_an_item_leaves_none_of_its_words_behind(world, place):
    for number in range(3):
        secret = "Zebulon" if number == place else "Customer"
        decided(world, f"Sorry {secret}.", "reject", f"Apologise only once to {secret}.")
    world.models.script("judge", lambda body: fails("Grovels", quote="Zebulon" * ("Sorry Zebulon" in str(body))))
    for proposal in search(world):
        bulk_runs.start(proposal.backtest)
    world.work()

    def traces():
        models = apps.get_app_config("reviews").get_models()
        return {
            model.__name__ for model in models if "Zebulon" in serializers.serialize("json", model._base_manager.all())
        }

    assert place == 1 or traces() & {"Proposal", "Verdict"}
    Item.objects.filter(revisions__text__contains="Zebulon").delete()
    assert traces() == set()


def test_a_proposal_whose_rule_is_removed_by_hand_is_undone(world, admin):
    history(world, rejected=6)
    proposal = accept(world, *search(world))
    page = f"/insights/proposals/{proposal.public_id}/"
    rules = {"slug": "house-rules", "kind": "rules"}
    world.apply(critics=[rules | {"rules": [{"forbid": ["guarantee", proposal.text]}]}])
    assert admin.get(page).context["proposal"].state == "accepted"
    world.apply(critics=[rules | {"rules": [{"forbid": ["guarantee"]}]}])
    assert admin.get(page).context["proposal"].state == "undone"


@pytest.mark.parametrize("edits", [3, 4, 5])
def test_the_same_edit_on_a_few_items_gives_a_proposal_with_no_other_decisions(world, edits):
    for number in range(edits):
        item = world.drafted(draft=f"Rest assured, parcel {number} is on its way.")
        world.decide(item, text=f"Parcel {number} is on its way.")
    assert [(each.kind, each.text.lower().strip(",")) for each in search(world)] == [("forbid", "rest assured")]
