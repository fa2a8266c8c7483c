"""What each item adds to the tallies: whole numbers under keys such as `critic|tone|pass`, which only ever add up."""

from collections import Counter, defaultdict
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from reviews.core.statistics import cell
from reviews.engine.workflow import labels
from reviews.engine.workflow.labels import Label
from reviews.models import CLOSED, Revision, State

from . import durations
from .histories import ItemHistory

DOLLAR = 10**8
LAST_REWRITE = 5
"""Later rewrites are counted with this one."""

_BY_PEOPLE = (Revision.Origin.HUMAN, Revision.Origin.RESTORED)


def count(history: ItemHistory) -> Counter[str]:
    counts = Counter({"items": 1, "sample": int(history.item.metadata__sample in (True, 1))})
    counts["redone"] = int(history.ended_by is not None)
    _outcome(history, counts)
    if history.had_examples:
        counts.update({f"examples|{key}": 1 for key in counts if key.startswith("first|")})
    _times(history, counts)
    _cost(history.item, counts)
    _drafts(history, counts)
    if history.decisions:
        for name, changes in history.fields.items():
            counts.update(f"field|{history.item.pipeline}:{name}|{figure}" for figure in ("items", *changes))
    return +counts


def source(pipeline_id: int, origin: str, author_id: int | None, model: str) -> str:
    """Who answers for a draft's claims: its submitter, or the pipeline's writer on that model."""
    return f"submitter:{author_id or 0}" if origin == Revision.Origin.SUBMITTED else f"writer:{pipeline_id}:{model}"


def _outcome(history: ItemHistory, counts: Counter[str]) -> None:
    """What people did with the first draft that they judged."""
    item = history.item
    first = next((draft for draft in history.drafts if draft.label), None)
    if first is None:
        counts["automatic"] = int(item.state == State.APPROVED)
    elif first.label != Label.APPROVED:
        counts[f"first|{first.label}"] = 1
    elif item.rejections:
        counts["first|rejected"] = 1
    else:
        counts["first|edited" if first.origin in _BY_PEOPLE else "first|approved"] = 1


def _times(history: ItemHistory, counts: Counter[str]) -> None:
    moments = [each.created_at for each in (*history.queuings, *history.decisions)]
    in_stages: defaultdict[str, float] = defaultdict(float)
    for decision in history.decisions:
        # A second approval has waited since the first.
        since = max((moment for moment in moments if moment < decision.created_at), default=None)
        waited = (decision.created_at - since).total_seconds() if since else None
        for name, seconds in (("waiting", waited), ("reviewing", decision.review_seconds)):
            if seconds is not None and seconds >= 0:
                _add_duration(counts, name, seconds)
        if decision.stage and waited is not None:
            in_stages[decision.stage] += waited
    for stage, seconds in in_stages.items():
        _add_duration(counts, f"stage:{history.item.pipeline}:{quote(stage)}", seconds)


def _add_duration(counts: Counter[str], name: str, seconds: float) -> None:
    counts[durations.key_of(name, seconds)] += 1
    counts[f"{name}|ms"] += round(seconds * 1000)


def _cost(item: Any, counts: Counter[str]) -> None:
    if item.state not in CLOSED:
        return
    approved = int(item.state == State.APPROVED)
    counts.update(closed=1, approved=approved, tokens=item.input_tokens + item.output_tokens)
    if item.unpriced_calls:
        counts["cost|unknown"] = 1
        return
    cost = _units(item.known_cost)
    sums = {"approved": approved, "sum": cost, "squares": cost * cost, "of_approved": cost * approved}
    counts.update({f"cost|{name}": value for name, value in sums.items()})


def _drafts(history: ItemHistory, counts: Counter[str]) -> None:
    critiques: defaultdict[int, list[Any]] = defaultdict(list)
    for critique in history.critiques:
        critiques[critique.revision].append(critique)
    verdicts = {draft.pk: {each.critic: each.outcome for each in critiques[draft.pk]} for draft in history.drafts}
    calls = {call.revision_number: call for call in history.calls}
    rewrites: dict[int, int] = {}
    for draft in history.drafts:
        if draft.origin in _BY_PEOPLE:
            continue
        _critics(draft, critiques[draft.pk], verdicts[draft.pk], counts)
        _false_claims(history.item, draft, critiques[draft.pk], counts)
        name = draft.purpose
        if name in ("rewrite", "resample"):
            rewrites[draft.pk] = rewrites.get(draft.parent, 0) + 1
            name = str(min(rewrites[draft.pk], LAST_REWRITE))
        before, after = verdicts.get(draft.parent, {}), verdicts[draft.pk]
        fixed = "fail" in before.values() and set(after.values()) == {"pass"}
        figures = {
            "drafts": 1,
            "fixed": int(draft.label == Label.APPROVED if name == "redraft" else fixed),
            "undecided": int(name == "redraft" and not draft.label),
            "broke": int(any(before.get(critic) == "pass" and said == "fail" for critic, said in after.items())),
        }
        if call := calls.get(draft.number):
            figures |= {"cost": _units(call.spent), "tokens": call.tokens, "unpriced": min(call.unpriced, 1)}
        for figure, value in figures.items():
            counts[f"round|{name}|{figure}"] += value


def _critics(draft: Any, critiques: list[Any], verdicts: dict[str, str], counts: Counter[str]) -> None:
    for critique in critiques:
        counts[f"critic|{critique.critic}|{critique.outcome}"] += 1
    if draft.label:
        for critic, outcome in verdicts.items():
            counts[f"critic|{critic}|{cell(draft.label == labels.GOOD, outcome)}"] += 1


def _false_claims(item: Any, draft: Any, critiques: list[Any], counts: Counter[str]) -> None:
    untrue = any(critique.evidence__false_claims for critique in critiques)
    if untrue or any(critique.evidence__reported and critique.outcome != "error" for critique in critiques):
        who = source(item.pipeline, draft.origin, draft.author, draft.model)
        counts[f"claims|{who}|reports"] += 1
        counts[f"claims|{who}|false"] += untrue


def _units(dollars: Decimal | None) -> int:
    return round((dollars or 0) * DOLLAR)
