"""Reading a critic's reply. When in doubt it is unreadable, never approved."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ..models.reasoning import mentions_markers
from ..prompts import DELETE
from ..templates import as_text
from ..transcript import Finding, Severity
from ..words import storable_json

_YES = {"true", "yes", "pass", "passed", "approve", "approved"}
_MILD = {"suggestion", "minor", "nit", "optional", "low", "info", "nonblocking"}
_LISTS: dict[str, Severity] = {
    "findings": "blocking",
    "blockingissues": "blocking",
    "issues": "blocking",
    "suggestions": "suggestion",
}
_PLACEHOLDER = re.compile(
    r"|na|nil|null|empty|nothing(toreport|tofix)?|notapplicable|no(ne)?(blocking|major)?"
    r"(issues?|problems?|findings?|suggestions?)?(were)?(found|identified|noted|detected)?"
    r"|[暂暫]?[无無](问题|問題|建议)?|没有(问题)?|(特に|問題)?なし|없음|aucune?|keine|ningun[oa]"
)
_OBJECT = re.compile(r"""\{\s*["']""")
_VERDICT = re.compile(r"verdict[*_` \t]*[:：][*_`\s\[]*([^\n]*)", re.IGNORECASE)
_PASS = re.compile(r"(?:pass(?:ed)?|approved?)[*_`\]]*(?:[ \t]*$|[.!。,;]|[ \t]+(?:[-–—(✅✓]|issues))", re.IGNORECASE)
_REFUSED = re.compile(r"needs[\\_ -]*revision|\bfail|\breject|\bnot approved", re.IGNORECASE)
_NOT_APPROVED = re.compile(r"""approved["'*\s]*[:=]["'*\s]*(?:false|no)\b""", re.IGNORECASE)
_HEADING = re.compile(
    r"(?:^[#*_ \t]*|(?<=[ \t])[*_]*(?=(?-i:[A-Z]{5})))((?:blocking[ _]?)?issues|suggestions|score|verdict)"
    r"[*_ \t]*(?:[:：](?:[*_]+(?!\w))?|$)",
    re.IGNORECASE | re.MULTILINE,
)
_BULLET = re.compile(r"\s*(?:[-*+](?:\s+|$)|[•·]\s*|\d+[.)]\s+|\d+[、）]\s*)")
_FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$", re.MULTILINE)
_LONGEST_REPAIR = 20_000


class Unreadable(Exception):
    """The reply gives no usable verdict. The message says why, to the model and to people."""


@dataclass
class Judgement:
    """What a reply says, before its critic holds that to its settings."""

    approved: bool
    findings: list[Finding] = field(default_factory=list)
    own_format: bool = False
    weakest_point: str = ""
    why_not_blocking: str = ""
    score: float | None = None
    checklist: dict[int, tuple[bool, str]] = field(default_factory=dict)
    """By the point's number: whether it is met, and the critic's note."""

    @property
    def blocks(self) -> bool:
        unmet = any(not met for met, _ in self.checklist.values())
        return unmet or any(finding.severity == "blocking" for finding in self.findings)


def read_reply(text: str, shown: str, *, is_whole: bool) -> Judgement:
    """The one verdict in a reply. An approval that it merely quotes from what the critic was `shown` is not one.

    `is_whole` is false when the start of the reply may have been mistaken for reasoning and removed.
    """
    text = _FENCE.sub("", text.replace("\r\n", "\n")).strip()
    objects, prose, broken = _split(text)
    found = [(judgement, source) for data, source in objects if (judgement := read_object(data))]
    # Objects inside a listed issue are part of its wording.
    if _VERDICT.search(prose):
        found.append(_read_lines(prose if found else text))
    if blocking := [judgement for judgement, _ in found if judgement.blocks]:
        return blocking[0]
    if broken:
        return _repaired(text)

    def is_quoted(source: str) -> bool:
        return _key(source) in _key(shown) and not (is_whole and _stands_alone(source, text))

    judgements = [judgement for judgement, source in found if not (judgement.approved and is_quoted(source))]
    if not judgements:
        raise Unreadable("The reply has no verdict in the format asked for.")
    approvals = {judgement.approved for judgement in judgements}
    if approvals == {True} and mentions_markers(prose):
        raise Unreadable("The reply's verdict cannot be told from its reasoning.")
    if approvals == {True, False} or (approvals == {True} and _NOT_APPROVED.search(prose)):
        raise Unreadable("The reply has two verdicts that conflict.")
    return judgements[0]


def read_object(data: dict[str, Any]) -> Judgement | None:
    """A verdict in our own format or as `approved` and `blockingIssues`. None when the object is neither."""
    data = {_key(key): value for key, value in data.items()}
    verdicts = [data[key] for key in ("verdict", "approved") if key in data]
    findings = [finding for key, severity in _LISTS.items() for finding in _findings(data.get(key), severity)]
    if not verdicts and not findings:
        return None
    return Judgement(
        approved=bool(verdicts) and all(map(_is_yes, verdicts)),
        findings=findings,
        own_format="approved" not in data,
        weakest_point=_said(data.get("weakestpoint")),
        why_not_blocking=_said(data.get("whynotblocking")),
        score=_score(data.get("score")),
        checklist=_checklist(data.get("checklist")),
    )


def _repaired(text: str) -> Judgement:
    """The objections in broken JSON. Repair guesses, so it may fail a draft and never passes one."""
    import json_repair  # Seldom needed.

    start = _OBJECT.search(text)
    # What follows the last bracket is a remark, or a finding that breaks off.
    end = max(text.rfind("}"), text.rfind("]")) + 1
    source = text[start.start() : end] if start else ""
    try:
        data = json_repair.loads(source) if len(source) <= _LONGEST_REPAIR else None
    except (ValueError, RecursionError):
        data = None
    for each in data if isinstance(data, list) else [data]:
        judgement = read_object(storable_json(each)) if isinstance(each, dict) else None
        if judgement and judgement.blocks:
            return judgement
    raise Unreadable("The reply is not valid JSON.")


def _split(text: str) -> tuple[list[tuple[dict[str, Any], str]], str, bool]:
    """The outermost JSON objects with their source, the text round them, and whether any object is broken."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    objects, prose, position, broken = [], "", 0, False
    while match := _OBJECT.search(text, position):
        try:
            data, end = decoder.raw_decode(text, match.start())
        except RecursionError:
            raise Unreadable("The reply is not valid JSON.") from None
        except ValueError:
            prose, position, broken = prose + text[position : match.end()], match.end(), True
        else:
            objects.append((data, text[match.start() : end]))
            prose, position = prose + text[position : match.start()], end
    return objects, prose + text[position:], broken


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if seen.setdefault(_key(key), value) != value:
            raise Unreadable(f"The reply gives “{key}” twice, with values that conflict.")
    return dict(pairs)


def _read_lines(text: str) -> tuple[Judgement, str]:
    verdicts = list(_VERDICT.finditer(text))
    approved = all(_PASS.match(each[1]) and not _REFUSED.search(each[1]) for each in verdicts)
    judgement = Judgement(approved=approved)
    parts = _HEADING.split(text)
    for heading, body in zip(parts[1::2], parts[2::2], strict=True):
        if _key(heading) == "score":
            judgement.score = _score(body)
        elif severity := _LISTS.get(_key(heading)):
            judgement.findings += _findings(_entries(body), severity)
    return judgement, "verdict" + re.split(r"[^A-Za-z]", verdicts[0][1])[0]


def _entries(body: str) -> list[str]:
    """A list's entries, with wrapped lines joined and any closing remark left out."""
    entries: list[str] = []
    gap = False
    for line in body.splitlines():
        if not line.strip():
            gap = True
            continue
        if bullet := _BULLET.match(line):
            entries.append(line[bullet.end() :])
        elif entries and line[0].isspace():
            entries[-1] += " " + line.strip()
        elif not (entries and gap):
            entries.append(line)
        gap = False
    return [re.sub(r"\*\*(.+?)\*\*", r"\1", entry) for entry in entries]


def _stands_alone(source: str, text: str) -> bool:
    rest = _key(text).replace(_key(source), "", 1)
    return _key(text).startswith(_key(source)) and (not rest or rest.startswith(("issues", "suggestions", "score")))


def _findings(entries: Any, severity: Severity) -> list[Finding]:
    findings = []
    for entry in entries if isinstance(entries, list) else [entries or None]:
        data = {_key(key): value for key, value in entry.items()} if isinstance(entry, dict) else {"problem": entry}
        quote, fix = as_text(data.get("quote")).strip(), _said(data.get("fix"))
        others = (value for key, value in data.items() if key not in ("severity", "quote", "fix", "replacement"))
        problem = _said(data.get("problem")) or " ".join(filter(None, map(_said, others)))
        if problem or fix or _said(quote):
            mild = _key(as_text(data.get("severity"))) in _MILD
            grave = _key(as_text(data.get("severity"))) == "blocking"
            findings.append(
                Finding(
                    severity="blocking" if grave else "suggestion" if mild else severity,
                    problem=problem or fix or "The critic objects to this passage.",
                    quote=quote,
                    fix=fix if problem else "",
                    replacement=_replacement(data.get("replacement"), quote),
                    field=as_text(data.get("field")),
                )
            )
    return findings


def _replacement(value: Any, quote: str) -> str | None:
    words = _said(value) if isinstance(value, str) else ""
    if not (words and quote) or words == quote:
        return None
    return "" if words.casefold() == DELETE else words


def _checklist(answers: Any) -> dict[int, tuple[bool, str]]:
    if isinstance(answers, list):
        answers = {str(number): answer for number, answer in enumerate(answers, 1)}
    read = {}
    for number, answer in answers.items() if isinstance(answers, dict) else ():
        answer = answer if isinstance(answer, dict) else {"met": answer}
        if re.fullmatch(r"[0-9]{1,3}", number) and answer.get("met") is not None:
            read[int(number)] = _is_yes(answer["met"]), _said(answer.get("note"))
    return read


def _score(value: Any) -> float | None:
    match = re.match(r"[\s*]*(\d+(?:\.\d+)?)(?:\s*/\s*(\d+))?", as_text(value))
    return float(match[1]) if match and match[2] in (None, "10") and float(match[1]) <= 10 else None


def _is_yes(value: Any) -> bool:
    return isinstance(value, bool | str) and as_text(value).strip(" *_.").casefold() in _YES


def _said(value: Any) -> str:
    """The value as text, or nothing when it is a placeholder such as "none"."""
    text = as_text(value).strip()
    return "" if _PLACEHOLDER.fullmatch(_key(text)) else text


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()
