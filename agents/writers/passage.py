"""Asking a model for one passage of a draft."""

from collections.abc import Iterator

from ..context import Context
from ..fields import text_of
from ..models.base import Request
from ..passages import splice
from ..prompts import DELETE, enclosed, paragraphs
from ..references import quote_passages, quote_whole
from ..schemas import json_object
from ..scope import Passage
from .base import Assignment
from .replacement import ASKED, read_replacement

_ROLE = (
    "You edit one passage of the draft below. Reply with the new passage and nothing else: no preface, no quotation "
    f"marks and none of the text around it. If the passage is to go altogether, reply {DELETE}."
)
_ORDER = "Change the passage as asked."
_EXAMPLES = (
    ("Too vague. It opens at 9.", "The museum opens early.", "The museum opens at 9."),
    ("Take this out.", "As everyone knows, trains are long.", DELETE),
    ("Dogs are allowed too.", "Children are welcome.", "Children and dogs are welcome."),
    ("Don't give a price.", "The boat tour costs $12 and takes an hour.", "The boat tour takes an hour."),
)
"""Without them a small model mostly hands the passage back as it was. `benchmarks.passage_prompt` measures this."""
_REMINDER = "Your last reply was not the new passage alone."


def rewrite_passage(assignment: Assignment, passage: Passage, context: Context) -> str | None:
    """Its replacement, which is empty for a deletion. None when neither of two replies could be used."""
    assert assignment.base
    text, span, field = assignment.base.parts[passage.field], passage.span, passage.field
    feedback = [comment.text for comment in passage.comments] + [finding.problem for finding in passage.findings]
    feedback += [_ORDER, _REMINDER, *(ASKED + each for each in feedback)]
    model, live = context.model("", ""), context.preview(passage.region)
    for reminder in ("", _REMINDER):
        messages = [
            {"role": "system", "content": _background(assignment)},
            *_examples(),
            {"role": "user", "content": paragraphs(reminder, _question(text, passage))},
        ]
        reply = model.complete(
            Request(messages, max_tokens=assignment.max_tokens, temperature=assignment.temperature, live=live)
        )
        if reply.flaw:
            continue
        # The pipeline's own prompts may ask for JSON, and a model then answers with its fields.
        words = text_of(json_object(reply.answer).get(field, reply.answer)) if field else reply.answer
        found = read_replacement(words, text, span, feedback=feedback, format=assignment.shape.format_of(field))
        if found is not None and assignment.allows(field, splice(text, [span], [found])[0]):
            if live:
                live.settle(found)
            return found
    return None


def _background(assignment: Assignment) -> str:
    """The same for all of a draft's passages, for providers' caches."""
    assert assignment.base
    return paragraphs(
        quote_whole(assignment.references.whole),
        assignment.system,
        assignment.task and f"The draft was written for this task:\n{enclosed('task', assignment.task)}",
        quote_passages(assignment.passages),
        _ROLE,
        enclosed("draft", assignment.base.labelled_text),
    )


def _question(text: str, passage: Passage) -> str:
    """The passage comes last: a small model echoes a comment that does."""
    words = passage.span.of(text)
    asked = [
        f"{each.text} (about “{each.quote}”)" if each.quote and each.quote.strip() != words.strip() else each.text
        for each in passage.comments
    ]
    asked += [f"{each.problem} {each.fix}".strip() for each in passage.findings]
    return _asking(" ".join(asked), words)


def _examples() -> Iterator[dict[str, str]]:
    for asked, words, answer in _EXAMPLES:
        yield {"role": "user", "content": _asking(asked, words)}
        yield {"role": "assistant", "content": answer}


def _asking(asked: str, words: str) -> str:
    return f"{_ORDER}\n{ASKED}{asked}\n{enclosed('passage', words)}"
