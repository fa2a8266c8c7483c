"""Growing a quote to whole units, splicing, and reading a replacement out of a reply."""

import pytest

from agents.changes import changes, counterparts
from agents.passages import Span, grow, locate, splice
from agents.writers.replacement import read_replacement

LETTER = "Dear Ann,\n\nWe are sorry about the lamp. It ships on Friday. You need not send the old one back.\n\nBest, Bo"
FRIDAY = locate("It ships on Friday.", LETTER)


def grown(text, *quotes, format="text"):
    return [span.of(text) for span in grow(text, [locate(quote, text) for quote in quotes], format)]


@pytest.mark.parametrize(
    ("text", "quote", "passage"),
    [
        (LETTER, "Friday", "It ships on Friday."),
        (LETTER, "lamp. It", "We are sorry about the lamp. It ships on Friday."),
        (LETTER, "Ann", "Dear Ann,"),
        ("Ask Dr. Lee about $3.50 today. Thanks.", "Lee", "Ask Dr. Lee about $3.50 today."),
        ("灯坏了。他说：「明天发货。」谢谢。", "明天", "他说：「明天发货。」"),
        ("Steps:\n- Unplug it. Wait.\n- Call us", "Wait", "- Unplug it. Wait."),
        ("Run:\n```\nif a:\n    b(). C\n```", "b()", "    b(). C"),
        (
            "Hi. This sentence is long enough to be wrapped by an\neditor. Bye.",
            "editor",
            "This sentence is long enough to be wrapped by an\neditor.",
        ),
    ],
)
def test_a_quote_grows_to_whole_sentences_items_or_lines(text, quote, passage):
    assert grown(text, quote) == [passage]


def test_passages_merge_when_they_overlap_and_not_when_they_only_meet():
    assert grown(LETTER, "ships", "Friday", "sorry") == ["We are sorry about the lamp.", "It ships on Friday."]
    assert grown("a = 1. B\nb = 2", "1", format="code") == ["a = 1. B"]


@pytest.mark.parametrize(
    ("text", "quotes", "result"),
    [
        ("One. Two. Three.", ["Two"], "One. Three."),
        ("One. Two. Three.", ["One"], "Two. Three."),
        ("One. Two. Three.\n", ["Two", "Three"], "One.\n"),
        ("One. Two.\n\nThree.", ["Two"], "One.\n\nThree."),
        ("One.\n\nTwo. Three.", ["Two"], "One.\n\nThree."),
        ("One.\r\n\r\nTwo.\r\n\r\nThree.", ["Two"], "One.\r\n\r\nThree."),
        ("- a\n- b\n  - c", ["b"], "- a\n  - c"),
    ],
)
def test_a_deleted_passage_leaves_no_hole(text, quotes, result):
    spans = grow(text, [locate(quote, text) for quote in quotes])
    assert splice(text, spans, [""] * len(spans))[0] == result


@pytest.mark.parametrize(
    ("reply", "replacement"),
    [
        ("It ships today.", "It ships today."),
        ('"It ships today."', "It ships today."),
        ("Here is the revised sentence:\n\nIt ships today.", "It ships today."),
        ("<passage>\nIt ships today.\n</passage>", "It ships today."),
        ("```\nIt ships today.\n```", "It ships today."),
        ("Name no day of the week. It ships today.", "It ships today."),
        ("We are sorry about the lamp. It ships today.", "It ships today."),
        ("It ships today. You need not send the old one back.\n\nBest, Bo", "It ships today."),
        (LETTER.replace("on Friday", "today"), "It ships today."),
        (LETTER.replace("on Friday", "today").replace("Dear", "Hi").replace("Bo", "Bob"), "It ships today."),
        (LETTER.replace("It ships on Friday. ", ""), ""),
        ("[DELETE]", ""),
        ("Name no day of the week.", None),
        ("You need not send the old one back.", None),
        ("It ships today. You need not send the broken one back.", None),
        ("Hi Ann,\n\nWe're so sorry about your lamp. It ships today. You need not return it.\n\nBest, Bo", None),
        ("It ships today. [delete]", None),
        ("I'm sorry, but I can't help with that.", None),
        ("It ships soon.\n\nI removed the day as you asked.", "It ships soon."),
        ("Here is the plan: it ships soon.", "Here is the plan: it ships soon."),
        ("<draft>\nIt ships today.", None),
    ],
)
def test_a_reply_is_trimmed_to_the_passage_only_where_that_is_certain(reply, replacement):
    found = read_replacement(reply, LETTER, FRIDAY, feedback=["Name no day of the week."], format="text")
    assert found == replacement


@pytest.mark.parametrize(
    ("text", "quote", "reply", "format", "replacement"),
    [
        ("1. Old\n2. Other", "Old", "New", "markdown", "1. New"),
        ("## Old\n\nText", "Old", "## New", "markdown", "## New"),
        ("def f():\n    return 1\n", "1", "return 2", "code", "    return 2"),
        ("def f():\n    return 1\n", "1", "a = 2\n    return a", "code", "    a = 2\n    return a"),
        ("def f():\n    return 1\n", "1", "if a:\n    return 2", "code", "    if a:\n        return 2"),
        ("One.\r\nTwo.", "Two", "A.\nB.", "text", "A.\r\nB."),
    ],
)
def test_a_replacement_keeps_the_passages_mark_indentation_and_line_breaks(text, quote, reply, format, replacement):
    (span,) = grow(text, [locate(quote, text)], format)
    assert read_replacement(reply, text, span, feedback=[], format=format) == replacement


@pytest.mark.parametrize(
    ("answer", "taken"),
    [
        (LETTER.replace("on Friday", "today").replace("Dear", "Hi"), "It ships today."),
        (LETTER.replace("on Friday", "today").replace("the lamp", "this"), "It ships today."),
        (LETTER.replace("Friday.", "Friday. By air."), "It ships on Friday. By air."),
        (LETTER.replace("It ships on Friday. ", ""), ""),
        (
            LETTER.replace("on Friday. You need not", "Thanks. It ships and you need not").replace("It ships T", "T"),
            "It ships on Friday.",
        ),
        ("Something else entirely, all of it.", "It ships on Friday."),
    ],
)
def test_of_a_whole_answer_only_what_became_of_the_passage_is_taken(answer, taken):
    assert counterparts(LETTER, answer, [FRIDAY]) == [taken]


def test_two_reworded_sentences_side_by_side_are_two_changes():
    assert [each.old for each in changes("A b. C d. E.", "A x. C y. E.")] == [Span(0, 4), Span(5, 9)]


@pytest.mark.parametrize(
    ("comment", "reply", "is_taken"),
    [
        ("Say: It ships on Monday.", "It ships on Monday.", True),
        ("Use “We post it soon”", "We post it soon.", True),
        ("It ships on Monday.", "It ships on Monday.", True),
        ("Say it ships on Monday.", "Say it ships on Monday.", False),
    ],
)
def test_words_that_the_reviewer_dictated_are_no_echo(comment, reply, is_taken):
    assert read_replacement(reply, LETTER, FRIDAY, feedback=[comment], format="text") == (reply if is_taken else None)


@pytest.mark.parametrize(
    ("reply", "replacement"),
    [
        ("    if x is None:\n        return None\n    y = x.a", "    if x is None:\n        return None\n    y = x.a"),
        ("def f(x):\n    y = x.b", "    y = x.b"),
        ("    y = x.b\n    return None", "    y = x.b"),
        ("def g(x):\n    y = x.b\n    return None\ndef h():\n    return 1", None),
    ],
)
def test_code_may_repeat_a_line_but_not_go_on_as_the_draft_does(reply, replacement):
    text = "def f(x):\n    y = x.a\n    return None\ndef h():\n    return 0\n"
    assert read_replacement(reply, text, locate("    y = x.a", text), feedback=[], format="code") == replacement


def test_sentences_in_one_emphasis_stay_together():
    text = "Hi, snake_case. **Do not unplug it. It may break.** Then 2 * 3. See [this. And that](x). Bye."
    quotes = ("Hi", "break", "Then", "And")
    expected = ["Hi, snake_case.", "**Do not unplug it. It may break.**", "Then 2 * 3.", "See [this. And that](x)."]
    assert grown(text, *quotes, format="markdown") == expected
