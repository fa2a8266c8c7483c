"""The scripted sample model. It reads its lines from the sample files and understands nothing."""

import json
import re
from decimal import Decimal
from typing import Any, ClassVar

from agents.models.base import Reply, Request, ToolCall
from agents.models.tokens import estimate_tokens
from agents.schemas import json_object
from agents.writers.replacement import ASKED

from .router_script import sample_answer
from .script import SampleItem, ToolUse, samples

NO_SCRIPT = "The sample model has no script for this task. Connect a real model to get a real draft."
NO_NEW_TEXT = "Connect a real model to get real text here."
CANNOT_FOLLOW = "\n\nNote from the sample model, which cannot follow comments. You asked: "


class SampleModel:
    faulty: ClassVar[bool] = False
    """On while the demo is set up, so that its scripted faults are mended by Retry."""

    def complete(self, request: Request) -> Reply:
        prompt = "\n".join(message.get("content") or "" for message in request.messages)
        item = next((item for sample in samples() for item in sample.items if item.cue and item.cue in prompt), None)
        found = re.search(r"<draft>\n(.*)\n</draft>", prompt, re.DOTALL)
        draft = found[1] if found else ""
        keys = (request.schema or {}).get("properties", {})
        role, calls = "writer", None
        if keys and all(f'\n- "{name}" (' in prompt for name in keys):
            text = json.dumps(_fields(keys, json_object(draft), item), ensure_ascii=False)
        elif "steps" in keys:
            text = json.dumps({"steps": ["Read the task and any feedback."]})
        elif "route" in keys:
            text = sample_answer(prompt)
        elif request.schema:
            role, text = "critic", _judge(prompt, draft, request.schema)
        elif "SAME or DIFFERENT" in prompt:
            text = "DIFFERENT"
        elif item and not draft and (step := _next_step(request, item)):
            text = step.aim
            calls = (ToolCall(f"call_{len(request.messages)}", step.tool, json.dumps(step.arguments)),)
        else:
            text = _write(prompt, draft, item)
        cut_off = self.faulty and item is not None and item.fault == role
        return Reply(
            text[:40] if cut_off else text,
            finish_reason="length" if cut_off else "tool_calls" if calls else "stop",
            tool_calls=calls or (),
            input_tokens=estimate_tokens(prompt),
            output_tokens=estimate_tokens(text),
            cost=Decimal(0),
        )


def _next_step(request: Request, item: SampleItem) -> ToolUse | None:
    """None when it is time to write."""
    done = sum(message["role"] == "tool" for message in request.messages)
    return item.steps[done] if request.tools and done < len(item.steps) else None


def _write(prompt: str, draft: str, item: SampleItem | None) -> str:
    script = [line.strip() for line in item.drafts] if item else []
    if not draft:
        stock = (text for sample in samples() for cue, text in sample.stock_drafts.items() if cue in prompt)
        return script[0] if script else next(stock, NO_SCRIPT)
    last_question = prompt[prompt.rfind(ASKED) :]
    asked = re.search(rf"{ASKED}.*\n<passage>\n(.*)\n</passage>", last_question, re.DOTALL)
    is_scripted = draft in script[:-1] and any(
        said in last_question for sample in samples() for said in sample.passages
    )
    if asked and not is_scripted:
        return f"{asked[1]} (The sample model cannot rewrite a passage. Connect a real model to see it change.)"
    if draft in script[:-1]:
        return script[script.index(draft) + 1]
    comments = re.search(r"The reviewer's comments.*\n(?:- .*\n)*- (.*)", prompt)
    return draft.partition(CANNOT_FOLLOW)[0] + CANNOT_FOLLOW + comments[1] if comments else draft


def _fields(wanted: dict[str, Any], draft: dict[str, Any], item: SampleItem | None) -> dict[str, Any]:
    """Each field's next scripted value. Past the script's end, a text says that the model has none."""
    values = {}
    for name, schema in wanted.items():
        script = [each[name] for each in item.fields if name in each] if item else []
        old = draft.get(name)
        if script and (old is None or old in script[:-1]):
            values[name] = script[0 if old is None else script.index(old) + 1]
        else:
            values[name] = _stock_value(schema) if old is None else NO_NEW_TEXT if schema == {"type": "string"} else old
    return values


def _stock_value(schema: dict[str, Any]) -> Any:
    entries = [NO_NEW_TEXT] * schema.get("minItems", 1)
    by_type = {"string": NO_NEW_TEXT, "array": entries, "number": 0, "boolean": False}
    return schema["enum"][0] if "enum" in schema else by_type.get(schema.get("type", ""))


def _judge(prompt: str, draft: str, schema: dict[str, Any]) -> str:
    findings = [
        objection.model_dump(exclude={"critic_says"})
        for sample in samples()
        for objection in sample.objections
        if objection.critic_says in prompt and objection.quote in draft
    ]
    fails = any(finding["severity"] == "blocking" for finding in findings)
    points = schema.get("properties", {}).get("checklist", {}).get("required", [])
    answers = {point: {"note": "", "met": True} for point in points}
    if "A reviewer rejected the last draft" in prompt:
        comments = dict(re.findall(r"^(\d+)\. (.*)", prompt, re.MULTILINE))
        answers = {point: _answer(comments.get(point, ""), draft) for point in points}
        fails = fails or not all(answer["met"] for answer in answers.values())
    return json.dumps(
        {
            "checklist": answers,
            "findings": findings,
            "weakest_point": findings[0]["problem"] if findings else "The sample model did not really read this draft.",
            "why_not_blocking": "" if fails else "Its script has no blocking objection to it.",
            "score": 4 if fails else 10,
            "verdict": "fail" if fails else "pass",
        }
    )


def _answer(comment: str, draft: str) -> dict[str, Any]:
    """Only a comment that the script foresees, with its passage in the draft, counts as followed."""
    cues = (
        cue for sample in samples() for said, cue in sample.passages.items() if comment.rpartition("”: ")[2] == said
    )
    cue = next(cues, None)
    passage = cue and re.search(rf"[^.\n]*{re.escape(cue)}[^.\n]*\.", draft)
    return {"note": passage[0].strip() if passage else "The sample model cannot follow comments.", "met": bool(passage)}
