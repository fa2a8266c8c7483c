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
    """Empty for a draft with fields, each of which is drawn by itself."""
    files: list[tuple[str, SafeString]]
    words: int
    invisible_characters: int


def render_draft(draft: Content, spec: PipelineSpec, checks: list[Check]) -> RenderedDraft:
    quoted, text = highlights(checks), draft.plain_text
    files = [
        (name, drafts.render(content, "code", language=code.language_of(name), highlights=quoted))
        for name, content in draft.files.items()
    ]
    html = SafeString()
    if not draft.has_fields:
        html = drafts.render(text, spec.format, language=spec.language, highlights=quoted)
    return RenderedDraft(html, files, count_words(text), unseen.count(text, *draft.files.keys(), *draft.files.values()))
