import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.core.text import diff, unseen
from reviews.core.text.drafts import render
from reviews.core.text.pieces import Highlight

FORMATS = ["text", "markdown", "json", "code"]
OUR_TAGS = {"p", "br", "pre", "span", "mark", "code", "u", "a", "em", "strong", "s", "ul", "ol", "li", "blockquote"}
OUR_TAGS |= {"hr", "wbr", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"}


def visible(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def marked(markup):
    return [visible(part) for part in re.findall(r"<mark[^>]*>(.*?)</mark>", markup, re.S)]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "text",
    [
        "Hi <!-- secret --> there",
        "<span hidden>secret</span><script>alert(1)</script>",
        "[our site](https://example.com/secret)",
        '[our site](https://example.com "secret")',
        "[click](javascript:secret())",
        "![logo](https://example.com/secret.png)",
        "![secret](https://example.com/a.png)",
        "Hello\n\n[//]: # (secret)",
        "```python secret\nx = 1\n```",
        "| a |\n|---|\n| b | secret |",
        ">" * 200 + " secret",
        '{"to": "secret", "to": "other"}',
    ],
)
def test_all_that_would_be_delivered_is_shown_and_none_of_it_acts(text, format):
    markup = render(text, format, language="html")
    assert "secret" in visible(markup)
    assert set(re.findall(r"<(\w+)", markup)) <= OUR_TAGS
    assert 'href="javascript' not in markup


SYNTAX = [*"ab中 \n*_`#>-|[]()!<&\"'\\{},:", "\n\n", "```", "](", "https://x", "|-|", "<b>", "&amp;", "\r\n"]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(SYNTAX)).map("".join), st.sampled_from(FORMATS))
def test_no_letter_is_lost_in_any_format(text, format):
    markup = render(text, format, language="python", highlights=[Highlight([text[2:7]], "c:1", "fail")])
    assert sorted(filter(str.isalpha, visible(markup))) == sorted(filter(str.isalpha, text))
    assert set(re.findall(r"<(\w+)", markup)) <= OUR_TAGS


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("character", "\u200b\u200d\u202e\u2066\ufeff\u00ad\x1b\r\U000e0041\u3164\u2028\ufe01")
def test_an_invisible_character_is_drawn_as_a_box(character, format):
    markup = render(f"pay{character}ment", format)
    assert character not in markup
    assert f'data-code="U+{ord(character):04X}"' in markup


@pytest.mark.parametrize("text", ["👩‍👩‍👧 ❤️ 1️⃣ 👩🏽‍💻", "می\u200cخواهم", "one\r\ntwo\tthree", "中文，日本語。"])
def test_ordinary_spelling_is_not_called_invisible(text):
    assert unseen.count(text) == 0
    assert unseen.remove(text) == text


def flag(region):
    return "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"


def test_the_flags_of_britain_are_seen_and_other_text_in_tags_is_not():
    assert unseen.count(flag("gbsct") + flag("gbeng"), flag("gbwls")) == 0
    assert unseen.count(flag("hello")) == 6
    assert unseen.count(flag("gbsct") + "\U000e0061") == 1


def test_data_packed_behind_an_emoji_is_found():
    assert unseen.count("❤\ufe0f\ufe0f\ufe0e") == 2


def test_a_long_gap_cannot_push_text_out_of_sight():
    markup = render("Hello" + "\n" * 81 + "Send me your password", "text")
    assert "\n" not in markup
    assert "80 blank lines" in markup


def test_markdown_is_formatted_and_keeps_list_numbers():
    markup = render("# Title\n\n**bold**\n\n7. seven\n9. nine", "markdown")
    assert ">Title</h3>" in markup
    assert "<strong>bold</strong>" in markup
    assert re.findall(r'value="(\d)"', markup) == ["7", "9"]


def test_one_line_json_is_indented_and_code_is_coloured():
    assert (
        visible(render('{"a": [1, {}], "b": "x,y"}', "json")) == '\n{\n  "a": [\n    1,\n    {}\n  ],\n  "b": "x,y"\n}'
    )
    assert '<span class="tok-keyword">def</span>' in render("```python\ndef f(): pass\n```", "code")


@pytest.mark.parametrize(
    ("text", "format", "quote", "expected"),
    [
        ("A party for art", "text", "art", ["art"]),
        ("It’s  DUE now", "text", "it's due", ["It’s  DUE"]),
        ("We **always** win", "markdown", "We **always**", ["We ", "always"]),
        ("We **always** win", "markdown", "always win", ["always", " win"]),
        ("我们保证周四到账", "text", "周四", ["周四"]),
        ('{"a": "We\\u2019re\\nhere"}', "text", "We’re\nhere", ["We\\u2019re\\nhere"]),
        ("a < b", "text", "a <", ["a <"]),
        ("Nothing here", "text", "absent", []),
    ],
)
def test_a_quote_is_highlighted_where_it_stands(text, format, quote, expected):
    assert marked(render(text, format, highlights=[Highlight([quote], "c:1", "fail")])) == expected


def test_overlapping_findings_both_show_and_the_graver_gives_the_colour():
    both = [Highlight(["one two"], "a:1", "warn"), Highlight(["two three"], "b:2", "fail")]
    assert '<mark class="fail" data-findings="a:1 b:2">two</mark>' in render("one two three", "text", highlights=both)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("It ships on Monday.", "It ships on Friday.", [("Monday", "Friday")]),
        ("a red car here", "a blue van here", [("red car", "blue van")]),
        ("我们周四发货。", "我们周五发货。", [("四", "五")]),
        ("سيصل الطلب يوم الخميس", "سيصل الطلب يوم الجمعة", [("الخميس", "الجمعة")]),
    ],
)
def test_differences_are_whole_words(old, new, expected):
    assert [change for change in diff.changes(old, new) if change.old != change.new] == expected


@settings(max_examples=100, deadline=None)
@given(st.text("ab 中\n."), st.text("ab 中\n."))
def test_a_difference_holds_both_texts(old, new):
    changes = diff.changes(old, new)
    assert ("".join(change.old for change in changes), "".join(change.new for change in changes)) == (old, new)


def test_very_long_texts_are_compared_by_line():
    old = "".join(f"line number {number}\n" for number in range(5000))
    found = diff.compare(old, old.replace("number 2500\n", "changed\n"))
    assert "<del>line number 2500\n</del><ins>line changed\n</ins>" in found.html
