"""The rules of the reflection loop, as one pure function. Hosts do what it says and ask again."""

from . import scope
from .actions import Action, AskHuman, AwaitRevision, Criticise, Reason, Write
from .critics.base import CriticSpec
from .recipe import Recipe
from .transcript import Critique, Draft, Transcript
from .words import similarity

__all__ = ["Action", "AskHuman", "AwaitRevision", "Criticise", "Reason", "Write", "next_action", "worst_case_calls"]

NEARLY_UNCHANGED = 0.95


def next_action(recipe: Recipe, transcript: Transcript) -> Action:
    drafts = _round(transcript)
    if not drafts:
        return _begin(recipe, transcript)
    draft = drafts[-1]
    if not recipe.checks:
        return AskHuman("unchecked", draft)

    missing = _missing(recipe, draft)
    if free := tuple(critic for critic in missing if critic.free):
        return Criticise(draft, free)

    spent = recipe.budget(transcript).spent
    fails = any(critique.outcome == "fail" for critique in _critiques(recipe, draft))
    # A polished draft replaces the one that passed only by passing too.
    fallback = next((each for each in reversed(drafts[:-1]) if _passes(recipe, each)), None)
    if fails and fallback:
        return AskHuman("passed", fallback)

    passages = _to_mend(recipe, transcript, draft) if fails else None
    stop = _why_stop(recipe, drafts, spent=spent) if fails else None
    if passages == ():
        stop = "checks_failed"
    rewrite = fails and not stop
    # Paid critics run as one batch: once any has answered, the rest are under way and are waited for.
    begun = any(not critic.free and critic not in missing for critic in recipe.checks)
    due = tuple(critic for critic in missing if begun or not (spent and critic.max_calls()))
    if due and (begun or not rewrite):
        return Criticise(draft, due)
    if rewrite and _stalled(recipe, drafts):
        # A fresh sample is a whole draft, unless a reviewer's scope or the other fields must stay.
        is_held = draft.scope or draft.has_fields
        return Write("resample", draft, passages if passages and is_held else ())
    if rewrite:
        return Write("rewrite", draft, passages or ())
    if stop:
        return AskHuman("budget" if missing else stop, _best(recipe, drafts))
    if _passes(recipe, draft):
        if not recipe.critics:
            return AskHuman("unchecked", draft)
        return Write("polish", draft) if not spent and _earns_polish(recipe, drafts) else AskHuman("passed", draft)
    if fallback:
        return AskHuman("passed", fallback)
    return AskHuman("budget", _best(recipe, drafts)) if missing else AskHuman("critic_error", draft)


def worst_case_calls(recipe: Recipe) -> int:
    """The most model calls before a person is asked, not counting retries after passing faults.

    The short calls that rewrite a long draft's passages count as the one whole draft that they replace.
    """
    checking = sum(critic.max_calls() for critic in recipe.critics)
    if not recipe.writer:
        return checking
    drafts = 1 + recipe.max_rewrites + _polishes(recipe) if recipe.checks else 1
    return drafts * (recipe.writer.max_calls() + checking)


def _round(transcript: Transcript) -> list[Draft]:
    """The drafts that compete: those since a person last rejected, edited, submitted or redid one."""
    after = max(transcript.redone_after, transcript.rejections[-1].latest if transcript.rejections else 0)
    drafts = [draft for draft in transcript.drafts if draft.number > after]
    start = max((index for index, draft in enumerate(drafts) if draft.origin != "model"), default=0)
    return drafts[start:]


def _begin(recipe: Recipe, transcript: Transcript) -> Action:
    if not recipe.writer:
        return AwaitRevision()
    if not transcript.rejections or transcript.rejections[-1].latest <= transcript.redone_after:
        return Write("first")
    rejected = transcript.draft(transcript.rejections[-1].draft)
    return Write("redraft", rejected, scope.asked_for(transcript, recipe.shape))


def _to_mend(recipe: Recipe, transcript: Transcript, draft: Draft) -> tuple[scope.Passage, ...] | None:
    """What a rewrite of this failing draft may change. None is all of it; empty means that no fault may be mended."""
    if draft.scope:
        return scope.faulted_in_scope(draft, scope.asked_for(transcript, recipe.shape))
    kept = scope.kept_fields(transcript, draft)
    return scope.faulted(draft, recipe.shape, kept=kept, in_passages=not transcript.rejections)


def _why_stop(recipe: Recipe, drafts: list[Draft], *, spent: bool) -> Reason | None:
    """Why the newest draft, which fails, is not rewritten."""
    if not recipe.writer or drafts[-1].origin == "human":
        return "checks_failed"
    if any(draft.purpose == "resample" for draft in drafts) and _stalled(recipe, drafts):
        return "no_progress"
    if len(drafts) > recipe.max_rewrites:
        return "rewrites_used"
    return "budget" if spent else None


def _stalled(recipe: Recipe, drafts: list[Draft]) -> bool:
    """Whether the last rewrite changed next to nothing. A small edit that mends something is progress."""
    if len(drafts) < 2:
        return False
    before, after = drafts[-2:]
    old, new = before.full_text, after.full_text
    if (before.text, old) == (after.text, new):
        return True
    if after.scope:
        return False
    now = {critique.critic: critique for critique in _critiques(recipe, after) if critique.outcome != "error"}
    for critique in _critiques(recipe, before):
        if critique.critic in now and len(now[critique.critic].blocking) < len(critique.blocking):
            return False
        if any(finding.quote in old and finding.quote not in new for finding in critique.blocking):
            return False
    if changed := after.changed_fields(before):
        old, new = ("\n".join(parts.get(name, "") for name in changed) for parts in (before.parts, after.parts))
    return similarity(old, new) >= NEARLY_UNCHANGED


def _best(recipe: Recipe, drafts: list[Draft]) -> Draft:
    """Fully checked, then the fewest blocking findings of verifiers, then of any critic, then the newest."""
    verifiers = {critic.slug for critic in recipe.checks if critic.verifier}

    def rank(draft: Draft) -> tuple[bool, bool, int, int, int]:
        critiques = [critique for critique in _critiques(recipe, draft) if critique.outcome != "error"]
        verified = sum(len(critique.blocking) for critique in critiques if critique.critic in verifiers)
        blocking = sum(len(critique.blocking) for critique in critiques)
        return bool(_missing(recipe, draft)), len(critiques) < len(recipe.checks), verified, blocking, -draft.number

    return min(drafts, key=rank)


def _earns_polish(recipe: Recipe, drafts: list[Draft]) -> bool:
    newest = drafts[-1]
    if not recipe.writer or newest.origin == "human" or newest.scope or any(d.purpose == "polish" for d in drafts):
        return False
    asking = {critic.slug for critic in recipe.critics if recipe.polish or critic.wants_polish()}
    return any(critique.findings for critique in newest.critiques if critique.critic in asking)


def _polishes(recipe: Recipe) -> bool:
    return recipe.polish or any(critic.wants_polish() for critic in recipe.critics)


def _critiques(recipe: Recipe, draft: Draft) -> list[Critique]:
    slugs = {critic.slug for critic in recipe.checks}
    return [critique for critique in draft.critiques if critique.critic in slugs]


def _missing(recipe: Recipe, draft: Draft) -> list[CriticSpec]:
    answered = {critique.critic for critique in draft.critiques}
    return [critic for critic in recipe.checks if critic.slug not in answered]


def _passes(recipe: Recipe, draft: Draft) -> bool:
    return not _missing(recipe, draft) and all(critique.outcome == "pass" for critique in _critiques(recipe, draft))
