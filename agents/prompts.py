"""The pieces that writers' and critics' prompts share."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .templates import as_text

if TYPE_CHECKING:
    from .transcript import Comment, Finding

DELETE = "[delete]"
"""What a model says for a passage that is to go, since an empty reply means that something went wrong."""


def enclosed(name: str, text: str) -> str:
    """Text between tags that it cannot close, so that a model can tell it from instructions."""
    if f"</{name}" in text.lower():
        name += "-" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
    return f"<{name}>\n{text}\n</{name}>"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def quote_inputs(inputs: Mapping[str, Any]) -> str:
    lines = "\n".join(f"{name}: {as_text(value)}" for name, value in inputs.items())
    return lines and enclosed("inputs", lines)


def quote_files(files: Mapping[str, str]) -> str:
    return paragraphs(*(enclosed("file", f"{path}\n{content}") for path, content in files.items()))


def about(field: str, quote: str) -> str:
    """What comes before a comment or a finding, to say where it points."""
    if field and quote:
        return f"In the field {field}, on “{quote}”: "
    return f"In the field {field}: " if field else quote and f"On “{quote}”: "


def list_comments(comments: Iterable["Comment"]) -> str:
    return "\n".join(f"- {about(each.field, each.quote)}{each.text}" for each in comments)


def list_findings(findings: Iterable["Finding"]) -> str:
    lines = []
    for finding in findings:
        place = about(finding.field, finding.quote if finding.quote_found else "")
        lines.append(f"- {place}{finding.problem}" + (f" Fix: {finding.fix}" if finding.fix else ""))
    return "\n".join(lines)
