"""Drafts with fields, through `reflect()`."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Approve, Comment, Decline, Reject, ScriptedModel, reflect
from agents.fields import FieldSpec
from tests.support.model_server import Status, fails, passes

FIELDS = [
    {"name": "subject", "max_chars": 20},
    {"name": "reply", "type": "markdown"},
    {"name": "steps", "type": "list", "max_items": 2},
    {"name": "refund", "type": "number", "min": 0},
]
GOOD = {"subject": "Your lamp", "reply": "Sorry. It ships Friday. Bye.", "steps": ["Wait", "Unpack"], "refund": 12.5}


def replying(*objects):
    return ScriptedModel(*(each if isinstance(each, str) else json.dumps(each) for each in objects))


def reviewed(writer, *decisions, **options):
    answers = iter([*decisions, Decline()])
    return reflect("Write.", writer=writer, fields=FIELDS, review=lambda result: next(answers), **options)


def asked_for(model):
    return [list(request.schema["properties"]) if request.schema else None for request in model.requests]


@pytest.mark.parametrize(
    ("spec", "value", "problem"),
    [
        ({}, " ", "is empty."),
        ({"optional": True}, None, ""),
        ({}, 5, "must be text."),
        ({"max_chars": 2}, "👩‍👩‍👧é", ""),
        ({"max_chars": 2}, "abc", "has 3 characters; the limit is 2."),
        ({"type": "number"}, "12", "must be a number, such as 12.5."),
        ({"type": "number"}, True, "must be a number, such as 12.5."),
        ({"type": "number", "max": 100}, float("nan"), "must be a number, such as 12.5."),
        ({"type": "number", "max": 100}, 100, ""),
        ({"type": "number", "max": 100}, 100.01, "must be at most 100."),
        ({"type": "number", "optional": True}, "", "must be null when it is empty."),
        ({"type": "boolean"}, False, ""),
        ({"type": "boolean"}, 0, "must be true or false."),
        ({"type": "choice", "choices": ["open"]}, "Open", "must be one of: open."),
        ({"type": "list"}, [], "is empty."),
        ({"type": "list"}, "One", "must be a list of texts."),
        ({"type": "list", "min_items": 2}, ["One"], "has 1 entry; it needs at least 2."),
        (
            {"type": "list", "max_chars": 2},
            ["a", "abc"],
            "has an entry, number 2, that has 3 characters; the limit is 2.",
        ),
    ],
)
def test_a_value_is_held_to_its_type_and_limits(spec, value, problem):
    assert FieldSpec(name="x", **spec).problem(value) == problem


@pytest.mark.parametrize("typed", ["1,5", "1,000", "$5", "nan", "1e999", "0x10", "1_000", "٣"])
def test_a_typed_number_that_could_be_misread_is_no_number(typed):
    field = FieldSpec(name="x", type="number")
    assert field.problem(field.read(typed)).startswith("must be a number")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ([{"name": "a"}, {"name": "a"}], "listed twice"),
        ([{"name": "a b"}], "Use letters"),
        ([{"name": "a", "type": "choice"}], "List what can be chosen"),
        ([{"name": "a", "type": "choice", "choices": [True]}], "put quotes round"),
        ([{"name": "a", "type": "number", "max_chars": 5}], "Only a field of the type"),
        ([{"name": "a", "type": "number", "min": 5, "max": 1}], "less than the lower limit"),
    ],
)
def test_fields_that_make_no_sense_are_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        reflect("Write.", writer=replying(GOOD), fields=fields)


@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```", "Here it is:\n{}"])
def test_the_draft_is_the_declared_fields_in_their_order(wrapping):
    reply = json.dumps({"extra": 1, **dict(reversed(GOOD.items()))})
    result = reflect("Write.", writer=replying(wrapping.format(reply)), fields=FIELDS)
    assert list(result.fields.items()) == list(json.loads(result.text).items()) == list(GOOD.items())


def test_a_broken_limit_has_that_field_alone_written_again():
    writer = replying(GOOD | {"subject": "x" * 21}, {"subject": "Short", "reply": "Sneaked in."})
    assert reflect("Write.", writer=writer, fields=FIELDS).fields == GOOD | {"subject": "Short"}
    assert asked_for(writer) == [list(GOOD), ["subject"]]
    assert "has 21 characters; the limit is 20" in writer.requests[1].messages[-1]["content"]


def test_a_value_that_stays_wrong_is_never_a_pass_and_cannot_be_approved():
    writer = replying(GOOD | {"refund": "12"})
    assert not reflect("Write.", writer=writer, fields=FIELDS).passed
    with pytest.raises(ValueError, match="Refund must be a number"):
        reviewed(writer, Approve())
    assert reviewed(writer, Approve(fields={"refund": 12})).fields == GOOD | {"refund": 12}


def test_a_comment_on_a_field_redrafts_it_alone_and_one_on_a_passage_only_that():
    writer = replying(GOOD, {"subject": "New", "refund": 99}, "It ships soon.")
    result = reviewed(
        writer, Reject("Plainer.", field="subject"), Reject(comments=[Comment(text="No date.", quote="Friday")])
    )
    assert result.fields == GOOD | {"subject": "New", "reply": "Sorry. It ships soon. Bye."}
    assert asked_for(writer) == [list(GOOD), ["subject"], None]


def test_an_edited_or_locked_field_is_kept_until_it_gets_a_comment():
    other = {"subject": "Other", "reply": "Other.", "steps": ["Other"], "refund": 0}
    first, again = Reject("Warmer.", fields={"subject": "Mine"}, locked=["refund"]), Reject("Again.")
    kept = other | {"subject": "Mine", "refund": 12.5}
    assert reviewed(replying(GOOD, other), first, again).fields == kept
    assert reviewed(replying(GOOD, other), first, Reject("Less.", field="refund")).fields == kept | {"refund": 0}


values = st.none() | st.booleans() | st.integers() | st.text(max_size=30) | st.lists(st.text(max_size=5), max_size=3)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.sampled_from(list(GOOD)), st.lists(st.fixed_dictionaries(dict.fromkeys(GOOD, values)), min_size=1, max_size=3)
)
def test_whatever_the_model_answers_the_other_fields_stay(name, replies):
    result = reviewed(replying(*replies), Reject("Change it.", field=name), draft=GOOD)
    for draft in result.transcript.drafts:
        assert draft.fields | {name: GOOD[name]} == GOOD


def test_rules_read_the_decoded_values_and_can_be_limited_to_fields():
    draft = GOOD | {"subject": 'A "free" lamp', "reply": 'It is\n"free".'}
    rules = [{"forbid": ['"free"'], "fields": ["reply"]}, {"forbid": ["refund", "subject"]}, {"forbid": ["Unpack"]}]
    result = reflect(writer=None, draft=draft, fields=FIELDS, critics=[{"kind": "rules", "rules": rules}])
    assert [(each.field, each.quote) for each in result.findings] == [("reply", '"free"'), ("steps", "Unpack")]


def test_a_critic_sees_only_its_fields_and_its_finding_names_one():
    judge = ScriptedModel(fails("A date.", quote="ships Friday"))
    critic = {"kind": "llm", "prompt": "Safe?", "fields": ["reply", "steps"]}
    result = reflect(writer=None, draft=GOOD, fields=FIELDS, model=judge, critics=[critic])
    assert [each.field for each in result.findings] == ["reply"]
    assert "Your lamp" not in str(judge.requests[0].messages)


def test_a_critic_of_a_field_that_the_draft_lacks_is_an_error():
    critic = {"kind": "llm", "prompt": "Safe?", "fields": ["amount"]}
    result = reflect(writer=None, draft={"order": "1"}, model=ScriptedModel(passes()), critics=[critic])
    assert result.reason == "critic_error"


def test_submitted_fields_keep_their_json_types_through_an_edit():
    call = {"order": "1182", "amount": 49, "notify": True, "lines": [{"sku": 1}]}
    edit = Approve(fields={"amount": 20.5})
    assert reflect(writer=None, draft=call, review=lambda result: edit).fields == call | {"amount": 20.5}
    with pytest.raises(ValueError, match="Amount must be a number"):
        reflect(writer=None, draft=call, review=lambda result: Approve(fields={"amount": "20"}))


@pytest.mark.parametrize("kind", ["chat", "tools", "plan", "remote", "function"])
def test_every_kind_of_writer_gives_fields(kind, server, model, context):
    plan = [json.dumps({"steps": ["Think."]}), "Thought."] if kind == "plan" else []
    server.script("writer", *plan, json.dumps(GOOD)).script("/agent", Status(200, {"fields": GOOD}))
    writers = {"remote": {"kind": kind, "url": f"{server.origin}/agent"}, "function": lambda prompt: GOOD}
    options = {"model": model(), "signing_secret": context.signing_secret}
    assert reflect("Write.", writer=writers.get(kind, kind), fields=FIELDS, **options).fields == GOOD


@pytest.mark.parametrize(("mode", "sent"), [("schema", "json_schema"), ("object", "json_object"), ("prompt", None)])
def test_the_schema_goes_only_to_a_server_that_takes_one(server, model, mode, sent):
    server.script("writer", json.dumps(GOOD))
    assert reflect("Write.", writer=model(json_mode=mode), fields=FIELDS).fields == GOOD
    (body,) = server.requests_to("writer")
    assert body.get("response_format", {}).get("type") == sent
    assert '"subject" (text; at most 20 characters)' in body["messages"][-1]["content"]


@pytest.mark.parametrize("only", [[], ["reply", "refund"]])
@pytest.mark.parametrize(
    ("draft", "wrong"),
    [
        ({"reply": "We do.", "refund": 0}, []),
        ({"reply": "We do.", "refund": 5}, ["refund"]),
        ({"reply": "It costs 0 dollars.", "refund": 0}, ["reply"]),
    ],
)
def test_a_number_field_that_is_zero_needs_no_source(only, draft, wrong):
    fields = [{"name": "reply"}, {"name": "refund", "type": "number"}]
    critic = {"kind": "rules", "rules": ["grounded"], "fields": only}
    result = reflect(writer=None, draft=draft, fields=fields, critics=[critic])
    assert [each.field for each in result.findings] == wrong
