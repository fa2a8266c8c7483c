"""The scripted sample model. It reads its lines from the sample files and understands nothing."""

import json
import re
from typing import Any, ClassVar

from agents.models.base import Reply, Request
from agents.models.prices import estimate_tokens

from .script import SampleItem, samples

NO_SCRIPT = "The sample model has no script for this task. Connect a real model to get a real draft."
_CANNOT_FOLLOW = "\n\nNote from the sample model, which cannot follow comments. You asked: "


class SampleModel:
    faulty: ClassVar[bool] = False
    """On while the demo is set up, so that its scripted faults are mended by Retry."""

    def complete(self, request: Request) -> Reply:
        prompt = "\n".join(message.get("content") or "" for message in request.messages)
        item = next((item for sample in samples() for item in sample.items if item.cue and item.cue in prompt), None)
        found = re.search(r"<draft>\n(.*)\n</draft>", prompt, re.DOTALL)
        draft = found[1] if found else ""
        role = "critic" if request.schema else "writer"
        text = _judge(prompt, draft, request.schema) if request.schema else _write(prompt, draft, item)
        cut_off = self.faulty and item is not None and item.fault == role
        return Reply(
            text[:40] if cut_off else text,
            finish_reason="length" if cut_off else "stop",
            input_tokens=estimate_tokens(prompt),
            output_tokens=estimate_tokens(text),
        )


def _write(prompt: str, draft: str, item: SampleItem | None) -> str:
    script = [line.strip() for line in item.drafts] if item else []
    if not draft:
        stock = (text for sample in samples() for cue, text in sample.stock_drafts.items() if cue in prompt)
        return script[0] if script else next(stock, NO_SCRIPT)
    if draft in script[:-1]:
        return script[script.index(draft) + 1]
    comments = re.search(r"The reviewer's comments.*\n(?:- .*\n)*- (.*)", prompt)
    return draft.partition(_CANNOT_FOLLOW)[0] + _CANNOT_FOLLOW + comments[1] if comments else draft


def _judge(prompt: str, draft: str, schema: dict[str, Any]) -> str:
    findings = [
        objection.model_dump(exclude={"critic_says"})
        for sample in samples()
        for objection in sample.objections
        if objection.critic_says in prompt and objection.quote in draft
    ]
    fails = any(finding["severity"] == "blocking" for finding in findings)
    points = schema.get("properties", {}).get("checklist", {}).get("required", [])
    return json.dumps(
        {
            "checklist": {point: {"note": "", "met": True} for point in points},
            "findings": findings,
            "weakest_point": findings[0]["problem"] if findings else "The sample model did not really read this draft.",
            "why_not_blocking": "" if fails else "Its script has no blocking objection to it.",
            "score": 4 if fails else 10,
            "verdict": "fail" if fails else "pass",
        }
    )
