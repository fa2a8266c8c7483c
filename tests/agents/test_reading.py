import json

import pytest

from agents import Context, Draft, Transcript
from agents.critics import run_critic
from agents.recipe import Recipe

LETTER = json.dumps({"subject": "Hi", "reply": "Hello,\n\nAs an AI I will help. We’re here.\nBest regards"})


def findings(rule, text, format="text", **inputs):
    critic = {"slug": "rules", "kind": "rules", "rules": [rule]}
    recipe = Recipe(writer=None, critics=[critic], format=format)
    case = recipe.case(Transcript(inputs=inputs), Draft(number=1, text=text))
    critique = run_critic(recipe.critics[0], case, Context(lambda *_: None))
    assert critique.outcome != "error"
    assert all(finding.quote_found for finding in critique.findings)
    return [finding.quote for finding in critique.findings]


@pytest.mark.parametrize("format", ["json", "text", "markdown"])
@pytest.mark.parametrize(
    ("rule", "text", "quotes"),
    [
        ({"forbid": "as an AI"}, LETTER, ["As an AI"]),
        ({"forbid": "as an AI"}, f"```json\n{LETTER}\n```", ["As an AI"]),
        ({"forbid": "we're"}, LETTER, ["We’re"]),
        ({"forbid": "subject"}, LETTER, []),
        ({"forbid": "hi hello"}, LETTER, []),
        ({"forbid": "money back"}, '{"a": "money\\nback", "a": "fine"}', ["money\nback"]),
        ({"forbid": "money back"}, '[{"a": "**money** back"}]', ["money back"]),
        ({"forbid": "money back"}, '{"Do I get money back?": true}', ["money back"]),
        ({"forbid_pattern": r"(?m)^As\b"}, LETTER, ["As"]),
        ({"forbid_pattern": r"\[.*\]"}, '{"a": ["x"]}', []),
        ({"require": "reply"}, LETTER, [""]),
        ({"require": '"subject": "Hi"'}, LETTER, []),
        ({"require_pattern": r'"subject":\s*"\w+"'}, LETTER, []),
        ({"require_pattern": r"\d{4}"}, LETTER, [""]),
        ({"starts_with": "Hello"}, LETTER, []),
        ({"starts_with": "{"}, LETTER, []),
        ({"starts_with": "As an AI"}, LETTER, [""]),
        ({"ends_with": "Best regards"}, LETTER, []),
        ({"max_words": 2}, '{"long_name": "one", "other": "two", "none": null}', []),
        ({"max_words": 2}, '{"a":"one\\ntwo\\nthree"}', [""]),
        ({"max_chars": 3}, '{"a": "\\u00e9\\u00e9", "b": 1}', []),
        ({"min_paragraphs": 3}, LETTER, []),
        ("grounded", LETTER, []),
        ("grounded", "[120,340]", []),
        ("grounded", '{"line_1": 1.2e2}', []),
        ("grounded", '{"sizes":[120,350]}', ["350"]),
        ("arithmetic", '{"a": "Total:\\n2 \\u00d7 3 = 7"}', ["2 × 3 = 7"]),
    ],
)
def test_json_is_judged_by_its_decoded_values(rule, text, quotes, format):
    assert findings(rule, text, format, sizes="120 or 340") == quotes


def test_an_input_that_is_json_grounds_its_values():
    assert findings("grounded", "120 by 340 in 2019", order='{"size":[120,340],"note":"We\\u2019re"}') == ["2019"]


@pytest.mark.parametrize("format", ["markdown", "text"])
@pytest.mark.parametrize(
    "text",
    [
        "**money** back",
        "_money_ `back`",
        "[money](https://example.com) back",
        "money&nbsp;back",
        "<b>money</b> back",
        "> money\n> back",
        "mo\u00adney\u200b back",
    ],
)
def test_marks_do_not_hide_a_phrase(text, format):
    assert findings({"forbid": "money back"}, text, format)
    assert not findings({"require": "money back"}, text, format)


@pytest.mark.parametrize(
    ("rule", "text", "quotes"),
    [
        ({"require": "## Summary"}, "## Summary\nDone.", []),
        ({"forbid_pattern": r"\*\*"}, "**Hi**", ["**"]),
        ({"forbid": "sorry", "max_count": 1}, "**Sorry**.", []),
        ({"starts_with": "Dear"}, "# **Dear** Ann", []),
        ({"ends_with": "Best regards"}, "*Best regards*", []),
        ({"max_words": 3}, '1. one\n2. [two](https://example.com "A long title")\n\n```python\nthree\n```', []),
        ({"max_words": 3}, "|a|b|\n|-|-|\n|c|d|", [""]),
        ({"max_chars": 2}, "**Hi**", []),
        ({"max_paragraphs": 2}, "Steps:\n\n- a\n- b", []),
        ("grounded", "We&#8217;re open on **March** 4.\n\n1. Pay $**20**", []),
        ("grounded", "Pay €**20**", ["€20"]),
        ("grounded", "[Pay](https://example.com/a_b) at https://example.com/a\\_b", []),
        ("grounded", "[Pay](https://example.org/pay)", ["https://example.org/pay"]),
        ("grounded", '<a href="https://example.org">Pay</a>', ["https://example.org"]),
        ("grounded", "1999. A good year.", ["1999"]),
        ("grounded", "20*4*20 = 1600", []),
    ],
)
def test_markdown_is_judged_by_its_words(rule, text, quotes):
    assert findings(rule, text, "markdown", facts="$20 by 2027-03-04 at https://example.com/a_b") == quotes


def test_code_and_the_length_of_plain_text_are_judged_as_they_are():
    assert not findings({"forbid": "a b"}, "*a* b", "code")
    assert findings({"forbid": "debug"}, '{"debug": 1}', "code")
    assert findings({"max_chars": 2}, "**Hi**", "text")
