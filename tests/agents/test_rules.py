import pytest

from agents import Case, Context, Draft, ScriptedModel
from agents.critics import parse_critic, run_critic
from agents.critics.rules import wording

PERSON = {"type": "object", "required": ["age"], "properties": {"age": {"type": "integer"}, "id": {"pattern": "^A"}}}


def check(rule, text, **inputs):
    spec = parse_critic({"slug": "rules", "kind": "rules", "rules": [rule]})
    case = Case(draft=Draft(number=1, text=text), inputs=inputs)
    return run_critic(spec, case, Context(lambda *_: ScriptedModel(AssertionError("Rules call no model."))))


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"max_words": 2}, "one two", "one two three"),
        ({"max_words": 4}, "你好，世界。", "你好，全世界。"),
        ({"min_words": 2}, "one two", "one -"),
        ({"max_chars": 2}, "e\u0301👩‍💻", "abc"),
        ({"min_chars": 2}, "ab", "👩‍💻"),
        ({"max_sentences": 2}, "Dr. J. Smith paid $3.50, e.g. by card. Thanks!", "One. Two? Three"),
        ({"min_sentences": 2}, "你好。再见！", "1. A list's first entry."),
        ({"max_paragraphs": 1}, "One\nline more\n\n", "One\r\n\r\nTwo"),
        ({"min_paragraphs": 2}, "One\n\nTwo", "One\n\n***"),
        ({"starts_with": ["Dear", "Hello"]}, "hello Ann", "Dearest Ann, dear me"),
        ({"ends_with": "Best regards"}, "Bye.\nBest regards\n", "Best regards, Bo"),
        ({"forbid": "sorry", "max_count": 1}, "Sorry.", "Sorry, so sorry."),
        ({"require": "lamp", "min_count": 2}, "Lamp, lamp", "Lamp"),
        ({"require_pattern": "(?m)^- ", "min_count": 2}, "- a\n- b", "- a"),
        ({"forbid_pattern": "!", "max_count": 1}, "Hi!", "Hi!!"),
        ({"forbid": ["guarantee"]}, "guaranteed", "We Guarantee."),
        ({"forbid": "refund", "whole_words": False}, "fund", "refunded"),
        ({"require": ["Best regards", 42]}, "42. best regards", "Best regards"),
        ({"forbid_pattern": r"\[[A-Z ]+\]"}, "[1]", "Dear [YOUR NAME]"),
        ({"require_pattern": r"#\d{4}"}, "Order #1234", "Order 1234"),
        ("valid_json", '{"a": [1]}', '{"a": NaN}'),
        ("valid_json", "[]", "```json\n[]\n```"),
        ({"valid_json": True, "allow_fence": True}, "```json\n[]\n```", "Here: []"),
        ({"json_schema": PERSON}, '{"age": 3}', '{"age": "3"}'),
        ({"json_schema": PERSON}, '{"age": 3, "id": "A1"}', '{"age": 3, "id": "B1"}'),
    ],
)
def test_a_rule_passes_and_fails_the_right_drafts(rule, good, bad):
    assert (check(rule, good).outcome, check(rule, bad).outcome) == ("pass", "fail")


@pytest.mark.parametrize(
    ("rule", "value", "good", "bad"),
    [
        ({"max_words": "{{ x }}"}, "2", "a b", "a b c"),
        ({"require": "{{ x }}"}, ["a", "b"], "b a", "a"),
        ({"require": ["{{ x }}"]}, "a\nb, c", "b, c a", "a b c"),
        ({"forbid": "{{ x | split: ',' }}"}, "a, b", "c", "b"),
        ({"require_pattern": "{{ x }}"}, r"\d+", "12", "a"),
        ({"require_pattern": "^Dear {{ x }}"}, "A. (B)", "Dear A. (B)", "Dear Ax B"),
        ({"json_schema": "{{ x }}"}, PERSON, '{"age": 3}', "{}"),
    ],
)
def test_a_rules_value_may_come_from_an_input(rule, value, good, bad):
    assert (check(rule, good, x=value).outcome, check(rule, bad, x=value).outcome) == ("pass", "fail")


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ({"max_words": "{{ x }}"}, "many"),
        ({"max_words": "{{ x }}"}, ""),
        ({"require_pattern": "{{ x }}"}, "("),
        ({"json_schema": "{{ x }}"}, "[]"),
    ],
)
def test_an_input_that_a_rule_cannot_use_is_an_error(rule, value):
    critique = check(rule, "{}", x=value)
    assert critique.outcome == "error"
    assert "broke" not in critique.error


def test_a_rule_whose_optional_input_is_absent_does_not_apply():
    assert check({"max_words": "{{ x | default: '' }}"}, "a b").outcome == "pass"


def test_a_finding_quotes_the_draft_and_may_carry_the_admins_advice():
    (finding,) = check({"forbid": "asap", "message": "Give a date.", "severity": "suggestion"}, "Soon, ASAP").findings
    assert (finding.quote, finding.fix, finding.severity) == ("ASAP", "Give a date.", "suggestion")


def test_advice_spares_the_reviewer_a_forbidden_patterns_syntax():
    (finding,) = check({"forbid_pattern": r"\[[A-Z]+\]", "message": "Fill it in."}, "Dear [NAME]").findings
    assert (finding.quote, finding.problem, finding.fix) == ("[NAME]", "Text like this is not allowed.", "Fill it in.")


def test_a_pattern_that_runs_away_is_an_error(monkeypatch):
    monkeypatch.setattr(wording, "PATTERN_SECONDS", 0.02)
    assert "too long" in check({"forbid_pattern": "^(a|aa)+$"}, "a" * 80 + "!").error


def test_a_schema_fetches_nothing(server):
    assert "Nothing is fetched" in check({"json_schema": {"$ref": f"{server.origin}/schema"}}, "{}").error
    assert server.requests == []
