"""From what recurs to unsaved proposals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from agents.critics.llm import LlmCritic
from agents.critics.rules import RulesCritic
from agents.critics.rules.base import Rule
from agents.critics.rules.wording import Forbid, Require
from agents.faults import LastingFault
from agents.words import find_phrase
from reviews.models import PipelineVersion
from reviews.models.learning import Proposal

from . import phrases, themes
from .changes import literal, rule
from .evidence import Clue, Dismissal, Evidence, items_in
from .samples import case_of

Kind = Proposal.Kind


class Idea(NamedTuple):
    proposal: Proposal
    clues: list[Clue]


def from_phrases(version: PipelineVersion, evidence: Evidence) -> tuple[list[Idea], list[Clue]]:
    """Rules, and the comments that no rule explains."""
    blocking = [c for c in version.recipe.critics if isinstance(c, RulesCritic) and c.blocking]
    rules = [each for critic in blocking for each in critic.rules if each.severity == "blocking"]
    forbidden = [phrase for each in rules if isinstance(each, Forbid) for phrase in each.forbid]
    required = [phrase for each in rules if isinstance(each, Require) for phrase in each.require]
    unwanted = phrases.unwanted(evidence)
    ideas = [
        Idea(Proposal(kind=Kind.FORBID, text=text, new=rule(forbid=[literal(text)])), clues)
        for text, clues in unwanted
        if not any(find_phrase(phrase, text) for phrase in forbidden)
    ] + [
        Idea(Proposal(kind=Kind.REQUIRE, text=text, new=rule(require=[literal(text)])), clues)
        for text, clues in phrases.wanted(evidence)
        if not any(find_phrase(text, phrase) for phrase in required)
    ]
    explained = {clue for phrase in unwanted for clue in phrase.clues}
    return ideas, [clue for clue in evidence.comments if clue not in explained]


def from_themes(version: PipelineVersion, found: Sequence[themes.Theme], model: str) -> Iterator[Idea]:
    for theme in found:
        worded_by = model if theme.by_model else ""
        lines = {Kind.INSTRUCTION: theme.instruction} if version.spec.writer else {}
        # Where reviewers only adopted a critic's findings, the check exists already.
        if not all(clue.comment and clue.comment.finding for clue in theme.clues):
            lines = {Kind.CHECKLIST: theme.check} | lines
        for kind, line in lines.items():
            yield Idea(Proposal(kind=kind, text=line, new=literal(line), worded_by=worded_by), theme.clues)


def from_dismissals(version: PipelineVersion, evidence: Evidence) -> Iterator[Idea]:
    for critic in version.recipe.critics:
        dismissals = [each for each in evidence.dismissals if each.critic == critic.slug]
        if isinstance(critic, RulesCritic):
            yield from _relaxed(critic, dismissals, evidence.least)
        elif isinstance(critic, LlmCritic):
            clues = [Clue(each.revision, each.finding.problem) for each in dismissals]
            for theme in themes.by_words(clues, evidence.least):
                line = literal(f"Reviewers accept this, so do not report it: {theme.check}")
                yield Idea(Proposal(kind=Kind.EXCEPTION, critic=critic.slug, text=theme.check, new=line), theme.clues)


def _relaxed(critic: RulesCritic, dismissals: Sequence[Dismissal], least: int) -> Iterator[Idea]:
    """One of several forbidden phrases is dropped; any other rule only advises from then on."""
    groups: dict[tuple[int, str], list[Clue]] = defaultdict(list)
    for dismissal in dismissals:
        for index, each in enumerate(critic.rules):
            if _raised(each, dismissal):
                phrase = _phrase_behind(each, dismissal)
                groups[index, phrase].append(Clue(dismissal.revision, dismissal.finding.problem))
    for (index, phrase), clues in groups.items():
        if items_in(clues) >= least:
            old = critic.rules[index].model_dump(mode="json")
            new = {"forbid": [one for one in old["forbid"] if one != phrase]} if phrase else {"severity": "suggestion"}
            yield Idea(
                Proposal(kind=Kind.RELAX, critic=critic.slug, text=clues[0].words, old=old, new=old | new), clues
            )


def _phrase_behind(rule: Rule, dismissal: Dismissal) -> str:
    """Which of several forbidden phrases gives the dismissed finding on its own. Empty for any other rule."""
    if isinstance(rule, Forbid) and len(rule.forbid) > 1:
        for phrase in rule.forbid:
            if _raised(rule.model_copy(update={"forbid": (phrase,)}), dismissal):
                return phrase
    return ""


def _raised(candidate: Rule, dismissal: Dismissal) -> bool:
    with suppress(LastingFault):
        return any(finding.id == dismissal.finding.id for finding in candidate.check(case_of(dismissal.revision)))
    return False
