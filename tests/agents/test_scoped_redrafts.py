"""Whatever a model answers, a scoped redraft changes nothing outside its passages."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Comment, Decline, Finding, Reject, Reply, ScriptedModel, Written, reflect
from agents.changes import changes
from agents.passages import Span, grow

TEXT = "We are sorry. It ships on Friday. It is blue. It ships on Friday. Goodbye now."
LONG = " ".join(f"This is sentence number {number} of the report." for number in range(60))

PIECES = [
    *(
        "It ships today.",
        "It ships today.",
        "Really?",
        "Dr. Lee paid $3.50.",
        "👩‍👩‍👧 🎉",
        "é",
        "灯坏了。",
        "明天发货！",
    ),
    *("\n", "\n\n", "\r\n", " ", " ", "  ", "\t", "# Title", "- item", "1. step", "**bold**", "| a | b |", "> quote"),
    *("```", "```py\n", "    x = 1", "[delete]", "<passage>", "</draft>", '"', "שלום."),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), min_size=1, max_size=25).map("".join)


def redraft(text, *comments, scope="passages", **options):
    """The result after one rejection."""
    answers = iter([Reject(comments=comments, scope=scope), Decline()])
    return reflect("Write.", draft=text, review=lambda result: next(answers), **options)


def passage_in(request):
    return re.search(r"<passage>\n(.*)\n</passage>", request.messages[-1]["content"], re.DOTALL)[1]


@st.composite
def rejections(draw):
    text = draw(texts.filter(str.strip))
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted).map(lambda pair: Span(*pair))
    spans = draw(st.lists(edges.filter(lambda span: span.of(text).strip()), min_size=1, max_size=4))
    cut = draw(st.integers(0, len(text)))
    copies = st.sampled_from([text, text[:cut], text[cut:], "Mend it.", "[delete]", ""])
    replies = draw(st.lists(st.lists(texts | copies, min_size=1, max_size=3).map("".join), min_size=1, max_size=4))
    return text, spans, replies


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(rejections(), st.sampled_from(["text", "markdown", "code"]), st.booleans(), st.booleans())
def test_everything_outside_the_scope_is_identical(rejection, format, is_whole_writer, critic_objects):
    text, spans, replies = rejection
    writer = (lambda prompt: replies[0].strip() or "x") if is_whole_writer else ScriptedModel(*replies)

    def critic(draft):
        return draft != text and [Finding(severity="blocking", problem="No.", quote=part) for part in draft.split()]

    comments = [Comment(text="Mend it.", quote=span.of(text), start=span.start) for span in spans]
    critics = [lambda draft: critic(draft) or None] if critic_objects else []
    result = redraft(text, *comments, writer=writer, format=format, critics=critics)

    scope = grow(text, spans, format)
    for draft in result.transcript.drafts[1:]:
        assert len(draft.scope) == len(scope)
        before, after = outside(text, scope), outside(draft.text, draft.scope)
        if any(span.start == span.end for span in draft.scope):
            # A deleted passage takes one gap with it.
            before, after = ([part.strip() for part in parts] for parts in (before, after))
        assert after == before
        assert draft.text.strip()


def outside(text, spans):
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(texts, texts)
def test_taking_every_change_back_gives_the_old_text(old, new):
    text = new
    for change in reversed(changes(old, new)):
        text = text[: change.new.start] + change.old.of(old) + text[change.new.end :]
    assert text == old


def test_each_passage_is_one_call_and_a_repeated_sentence_changes_only_where_it_was_meant():
    model = ScriptedModel(lambda request: {"It ships on Friday.": "It ships soon."}.get(passage_in(request), "Hello."))
    second = Comment(text="No date.", quote="Friday", start=TEXT.rindex("Friday"))
    result = redraft(TEXT, second, Comment(text="Greet.", quote="sorry"), writer=model)
    assert result.text == "Hello. It ships on Friday. It is blue. It ships soon. Goodbye now."
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("comment", "scope"),
    [
        (Comment(text="Warmer."), "passages"),
        (Comment(text="No date.", quote="Friday"), "passages"),
        (Comment(text="No colour.", quote="green"), "passages"),
        (Comment(text="No colour.", quote="blue"), "all"),
    ],
)
def test_a_general_comment_an_uncertain_quote_or_the_reviewers_choice_makes_it_whole(comment, scope):
    result = redraft(TEXT, Comment(text="Greet.", quote="sorry"), comment, scope=scope, writer=ScriptedModel("New."))
    assert (result.text, result.draft.scope) == ("New.", ())


@pytest.mark.parametrize(
    "bad", ["No colour.", "Asked: No colour.", Reply("It is", finish_reason="length"), Reply("", refusal="No.")]
)
def test_a_bad_reply_is_asked_for_again_and_then_leaves_the_passage(bad):
    comment = Comment(text="No colour.", quote="blue")
    assert "It is new." in redraft(TEXT, comment, writer=ScriptedModel(bad, "It is new.")).text
    assert redraft(TEXT, comment, writer=ScriptedModel(bad)).text == TEXT


def test_a_reply_can_neither_break_json_nor_empty_the_draft():
    text = json.dumps({"a": "old", "b": 1}, indent=1)
    writer = ScriptedModel('"a": "new"', '"a": "new",')
    assert json.loads(redraft(text, Comment(text="x", quote="old"), writer=writer, format="json").text)["a"] == "new"
    assert redraft("Only.", Comment(text="Cut.", quote="Only"), writer=ScriptedModel("[delete]")).text == "Only."


def test_critics_rewrite_inside_the_scope_and_leave_the_rest_to_the_person():
    model = ScriptedModel("It is cheap.", "It is new.")
    answers = iter([Reject("No colour.", quote="blue"), Decline()])

    def objects_later(text):
        return [
            Finding(severity="blocking", problem=word, quote=word)
            for word in ("cheap", "Goodbye")
            if text != TEXT and word in text
        ]

    result = reflect("Write.", draft=TEXT, writer=model, critics=[objects_later], review=lambda result: next(answers))
    assert (result.text, result.reason) == (TEXT.replace("blue", "new"), "checks_failed")
    assert [passage_in(request) for request in model.requests] == ["It is blue.", "It is cheap."]


def test_a_long_draft_with_located_findings_is_rewritten_by_passage_before_anyone_looks():
    model = ScriptedModel(LONG, "Seven is gone.")
    result = reflect("Write.", writer=model, critics=[{"kind": "rules", "rules": [{"forbid": "number 7"}]}])
    assert result.text == LONG.replace("This is sentence number 7 of the report.", "Seven is gone.")

    model = ScriptedModel(LONG, "Short.")
    rules = [{"forbid": "number 7"}, {"max_words": 5}]
    assert reflect("Write.", writer=model, critics=[{"kind": "rules", "rules": rules}]).text == "Short."


def test_of_another_writers_answer_only_the_scope_is_taken_and_its_report_no_longer_holds():
    answer = Written(text=TEXT.replace("blue", "red").replace("sorry", "glad"), files={"a": "b"}, report={"ok": True})
    draft = redraft(TEXT, Comment(text="Red.", quote="blue"), writer=lambda prompt: answer).draft
    assert (draft.text, draft.files, draft.report) == (TEXT.replace("blue", "red"), {}, {})
