"""A draft as the review screen draws it, with the passages that critics quoted highlighted."""

from typing import NamedTuple

from django.utils.safestring import SafeString

from agents.transcript import Content
from agents.words import count_words
from reviews.core.specs import PipelineSpec
from reviews.core.text import code, drafts, unseen

from .checks import Check, highlights


class RenderedDraft(NamedTuple):
    html: SafeString
    files: list[tuple[str, SafeString]]
    words: int
    invisible_characters: int


def render_draft(draft: Content, spec: PipelineSpec, checks: list[Check]) -> RenderedDraft:
    quoted = highlights(checks)
    files = [
        (name, drafts.render(text, "code", language=code.language_of(name), highlights=quoted))
        for name, text in draft.files.items()
    ]
    return RenderedDraft(
        html=drafts.render(draft.text, spec.format, language=spec.language, highlights=quoted),
        files=files,
        words=count_words(draft.text),
        invisible_characters=unseen.count(draft.text, *draft.files.keys(), *draft.files.values()),
    )
