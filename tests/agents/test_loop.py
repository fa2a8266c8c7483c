from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Critique, Draft, Finding, Transcript, Usage
from agents.findings import merge
from agents.loop import AskHuman, AwaitRevision, Criticise, Write, next_action, worst_case_calls
from agents.recipe import Recipe
from agents.transcript import Comment, Rejection

CRITICS = {
    "rules": {"slug": "rules", "kind": "rules", "rules": [{"max_words": 9}]},
    "tone": {"slug": "tone", "kind": "llm", "prompt": "Tone"},
    "facts": {"slug": "facts", "kind": "llm", "prompt": "Facts"},
    "ideas": {"slug": "ideas", "kind": "llm", "min_improvements": 1},
}
LONG = "word " * 100


def recipe(critics=("rules", "tone"), **changes):
    return Recipe(task="Write.", critics=[CRITICS[slug] for slug in critics], **changes)


def critique(slug, answer):
    """An answer is a number of blocking findings, "hint" or "error"."""
    if answer == "error":
        return Critique(critic=slug, outcome="error", error="Down")
    if answer == "hint":
        return Critique(critic=slug, outcome="pass", findings=[Finding(severity="suggestion", problem="Hint")])
    findings = [Finding(severity="blocking", problem=f"{slug} problem {n}") for n in range(answer)]
    return Critique(critic=slug, outcome="fail" if answer else "pass", findings=findings)


def story(*rows, **fields):
    """Each row gives a draft's fields and its critics' answers."""
    drafts = []
    for number, row in enumerate(rows, 1):
        own = {"text": f"Text{number}", "purpose": "rewrite" if number > 1 else "first"}
        own |= {key: value for key, value in row.items() if key not in CRITICS}
        critiques = [critique(slug, answer) for slug, answer in row.items() if slug in CRITICS]
        drafts.append(Draft(number=number, critiques=critiques, **own))
    return Transcript(drafts=drafts, **fields)


def then(recipe, *rows, **fields):
    match next_action(recipe, story(*rows, **fields)):
        case Write(purpose, base):
            return purpose, base and base.number
        case Criticise(draft, critics):
            return [critic.slug for critic in critics], draft.number
        case AskHuman(reason, draft):
            return reason, draft.number
        case AwaitRevision():
            return "await"


def rejected(draft, latest, text="Warmer"):
    return [Rejection(draft=draft, latest=latest, comments=[Comment(text=text)])]


PASS, FAIL = {"rules": 0, "tone": 0}, {"rules": 0, "tone": 1}
SPENT = Usage(input_tokens=60, output_tokens=40, cost=Decimal(1))


def test_free_critics_run_first_and_paid_ones_together():
    three = recipe(["tone", "rules", "facts"])
    assert then(three) == ("first", None)
    assert then(three, {}) == (["rules"], 1)
    assert then(three, {"rules": 0}) == (["tone", "facts"], 1)
    assert then(three, {"rules": 0, "tone": 1}) == (["facts"], 1)


def test_paid_critics_wait_while_a_free_one_blocks_and_a_rewrite_is_left():
    assert then(recipe(), {"rules": 1}) == ("rewrite", 1)
    assert then(recipe(max_rewrites=0), {"rules": 1}) == (["tone"], 1)


def test_the_loop_stops_at_the_first_pass_and_suggestions_cause_no_rewrite():
    assert then(recipe(), FAIL, {"rules": 0, "tone": "hint"}) == ("passed", 2)


def test_a_pipeline_without_critics_passes_nothing():
    assert then(recipe([]), {}) == ("unchecked", 1)


def test_an_error_goes_to_a_person_unless_another_critic_fails():
    assert then(recipe(), FAIL, {"rules": 0, "tone": "error"}) == ("critic_error", 2)
    assert then(recipe(), {"rules": "error", "tone": 1}) == ("rewrite", 1)


@pytest.mark.parametrize(
    ("rows", "best"),
    [
        ([FAIL, {"rules": 0, "tone": 3}, {"rules": 0, "tone": 2}], 1),
        ([FAIL, FAIL, FAIL], 3),
        ([{"rules": 1}, {"rules": 1}, {"rules": 2, "tone": "error"}], 3),
        ([{"rules": 1}, {"rules": 0, "tone": 5}, {"rules": 1, "tone": 0}], 2),
        ([{"rules": 1}, {"rules": 1}, {"rules": 2, "tone": 2}], 3),
    ],
)
def test_the_person_gets_the_best_fully_checked_draft(rows, best):
    assert then(recipe(), *rows) == ("rewrites_used", best)


def test_a_nearly_unchanged_draft_gets_one_fresh_sample():
    same = [{**FAIL, "text": LONG}, {**FAIL, "text": LONG + "more"}]
    assert then(recipe(max_rewrites=9), *same) == ("resample", 2)
    assert then(recipe(max_rewrites=9), *same, {**FAIL, "text": LONG, "purpose": "resample"}) == ("no_progress", 3)
    assert then(recipe(max_rewrites=9), *same, {**FAIL, "purpose": "resample"}) == ("rewrite", 3)


def test_a_small_edit_that_mends_something_is_progress():
    assert then(recipe(), {"rules": 1, "text": LONG + "bad"}, {**FAIL, "text": LONG}) == ("rewrite", 2)


@pytest.mark.parametrize("limit", [{"token_budget": 100}, {"cost_budget": 1}])
def test_a_spent_budget_stops_every_paid_call_but_the_redraft(limit):
    assert then(recipe(**limit), FAIL, usage=SPENT) == ("budget", 1)
    assert then(recipe(**limit), {"rules": 0}, usage=SPENT) == ("budget", 1)
    assert then(recipe(**limit), PASS, usage=SPENT) == ("passed", 1)
    assert then(recipe(**limit), PASS, usage=SPENT, rejections=rejected(1, 1)) == ("redraft", 1)
    assert then(recipe(**limit), PASS, {"rules": 0}, usage=SPENT, rejections=rejected(1, 1)) == ("budget", 2)


def test_a_rejection_starts_a_new_allowance_from_the_draft_that_was_seen():
    rows, rejections = [FAIL, FAIL, FAIL], rejected(1, 3)
    assert then(recipe(), *rows, rejections=rejections) == ("redraft", 1)
    assert then(recipe(), *rows, FAIL, FAIL, rejections=rejections) == ("rewrite", 5)


def test_a_persons_edit_is_checked_but_neither_rewritten_nor_outranked():
    assert then(recipe(), PASS, {"origin": "human", "rules": 1}) == (["tone"], 2)
    assert then(recipe(), PASS, {"origin": "human", "rules": 1, "tone": 1}) == ("checks_failed", 2)
    assert then(recipe(polish=True), {"origin": "human", "rules": 0, "tone": "hint"}) == ("passed", 1)


def test_a_submitted_draft_is_rewritten_only_when_there_is_a_writer():
    submitted = {**FAIL, "origin": "submitted"}
    assert then(recipe(), submitted) == ("rewrite", 1)
    assert then(recipe(writer=None), submitted) == ("checks_failed", 1)
    assert then(recipe(writer=None), submitted, rejections=rejected(1, 1)) == "await"


@pytest.mark.parametrize(("tone", "shown"), [("hint", 2), (1, 1), ("error", 1)])
def test_there_is_one_polishing_round_and_it_must_pass_to_count(tone, shown):
    hinted = {"rules": 0, "tone": "hint"}
    assert then(recipe(polish=True), hinted) == ("polish", 1)
    assert then(recipe(polish=True), hinted, {"rules": 0, "tone": tone, "purpose": "polish"}) == ("passed", shown)


def test_a_critic_that_looks_for_improvements_earns_the_polishing_round():
    assert then(recipe(["ideas"]), {"ideas": "hint"}) == ("polish", 1)


def test_a_rewrite_sees_one_draft_its_findings_and_every_comment():
    transcript = story({"tone": 2}, PASS, FAIL, rejections=rejected(1, 1, "Shorter") + rejected(2, 2))
    prompt = recipe().assignment(transcript, next_action(recipe(), transcript)).prompt
    assert prompt.startswith("Write.")
    assert all(part in prompt for part in ("Text3", "tone problem 0", "Shorter", "Warmer"))
    assert not any(part in prompt for part in ("Text1", "Text2", "tone problem 1"))


@pytest.mark.parametrize(("origin", "kept"), [("model", False), ("submitted", True)])
def test_a_fresh_sample_drops_the_draft_unless_a_person_gave_it(origin, kept):
    transcript, cold = story({**FAIL, "text": LONG, "origin": origin}, {**FAIL, "text": LONG}), recipe(temperature=0)
    assignment = cold.assignment(transcript, next_action(cold, transcript))
    assert (LONG in assignment.prompt, assignment.temperature) == (kept, 0.9)


def test_merged_findings_have_no_repeats_and_the_blocking_ones_first():
    def says(*findings):
        return Critique(critic="x", outcome="fail", findings=[Finding(severity=s, problem=p) for s, p in findings])

    merged = merge([says(("suggestion", "Hint"), ("suggestion", "too long")), says(("blocking", "Too long."))])
    assert [finding.problem for finding in merged] == ["Too long.", "Hint"]


@settings(max_examples=300, deadline=None)
@given(
    data=st.data(),
    plan=st.builds(
        recipe,
        st.lists(st.sampled_from(list(CRITICS)), unique=True),
        max_rewrites=st.integers(0, 4),
        polish=st.booleans(),
        token_budget=st.none() | st.integers(1, 12),
    ),
    rounds=st.integers(1, 3),
)
def test_the_loop_always_ends_and_no_error_becomes_a_pass(data, plan, rounds):
    rows, rejections, calls = [], [], 0
    for _ in range(rounds):
        before, start = len(rows), calls
        while True:
            action = next_action(plan, story(*rows, rejections=rejections, usage=Usage(input_tokens=calls)))
            if isinstance(action, AskHuman):
                break
            if isinstance(action, Write):
                rows.append({"purpose": action.purpose, "text": data.draw(st.sampled_from("aab"))})
                calls += 1
            else:
                assert len({critic.free for critic in action.critics}) == 1
                critic = data.draw(st.sampled_from(action.critics))
                assert critic.slug not in rows[action.draft.number - 1]
                rows[-1][critic.slug] = data.draw(st.sampled_from([0, 0, 1, 2, "hint", "error"]))
                calls += critic.max_calls()
            assert calls - start <= worst_case_calls(plan)
        outcomes = [each.outcome for each in action.draft.critiques]
        assert (action.reason == "passed") == (bool(outcomes) and outcomes == ["pass"] * len(plan.critics))
        assert action.reason == "budget" or len(outcomes) == len(plan.critics)
        assert action.draft.number > before
        rejections += rejected(action.draft.number, len(rows))
