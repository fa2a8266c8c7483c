"""What a router that need not be saved would do with some lines. No event is stored and no action is taken."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from django.db import connection, transaction

from agents.faults import Fault
from agents.triage import Matcher, Verdict, ask
from reviews.core import limits
from reviews.core.errors import Invalid
from reviews.core.router_specs import ActionSpec, RouterSpec
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.textless import log_without_text
from reviews.engine.steps.connections import release_connection
from reviews.engine.steps.job import Hold
from reviews.models import ModelCall, Team

from . import receiving
from .jobs import PURPOSE, calls_for
from .lines import split_lines

LINES = 200
MODEL_LINES = 10
"""Different unmatched lines for which the model is asked, all at once, while the page waits."""


@dataclass
class Tried:
    text: str
    key: str
    verdict: Verdict | None = None
    action: ActionSpec | None = None
    call: ModelCall | None = None
    error: str = ""

    @property
    def arguments(self) -> list[tuple[str, str]]:
        return list(self.verdict.arguments.items()) if self.verdict else []


def try_lines(team: Team, spec: RouterSpec, typed: str) -> list[Tried]:
    limits.check(typed, field="lines")
    lines, matcher = list(dict.fromkeys(split_lines(typed))), Matcher(spec)
    if not 0 < len(lines) <= LINES:
        raise Invalid(f"Give between 1 and {LINES} lines.", field="lines")
    unmatched = None if spec.asks_model else Verdict.unsure(receiving.NO_MATCH)
    tried = [Tried(text, matcher.key(text), matcher.match(text) or unmatched) for text in lines]
    if asked := [each for each in tried if each.verdict is None][:MODEL_LINES]:
        calls = [calls_for(team, spec) for _ in asked]
        release_connection()
        with ThreadPoolExecutor(MODEL_LINES) as pool:
            list(pool.map(_ask, [spec] * len(asked), calls, asked))
        with transaction.atomic():
            for each in calls:
                log_without_text(each)
    for line in tried:
        line.action = spec.action_for(line.verdict.route) if line.verdict else None
    return tried


def _ask(spec: RouterSpec, calls: Calls, line: Tried) -> None:
    try:
        line.verdict = ask(spec, calls.context(PURPOSE).model("", ""), line.text)
        line.call = calls.log[-1]
    except Hold as hold:
        line.error = hold.cause
    except Fault as fault:
        line.error = str(fault)
    finally:
        connection.close()
