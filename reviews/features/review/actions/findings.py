"""The buttons on a critic's finding. Their argument is the finding's key, `critic slug:finding id`."""

from typing import Any

from agents.passages import occurrences, splice
from agents.transcript import Finding
from reviews.core.errors import Conflict
from reviews.core.text import places
from reviews.engine.workflow.eligibility import Eligibility, require_reviewer
from reviews.features.review import unsent
from reviews.features.review.command import Outcome, ReviewCommand
from reviews.features.review.screen import Screen
from reviews.models.review import FindingMark, PassageComment


def adopt(command: ReviewCommand) -> None:
    """Copy the finding into their unsent comments. It is recorded as adopted only when that comment is sent."""
    finding = _require_finding(command)
    _remove_mark(command)
    edit = unsent.load(command.member, command.item)
    if command.argument in edit.adopted_findings:
        return
    text = " ".join(filter(None, [finding.problem, finding.fix]))
    quote = finding.quote if finding.quote_found else ""
    comment = PassageComment(text=text, quote=quote, finding=command.argument)
    draft = "" if command.typed.text is None else command.draft.parts.get(finding.field, "")
    if finding.field:
        comment["field"] = finding.field
    if len(found := occurrences(quote, draft)) == 1:
        comment["quote"], comment["place"] = found[0].of(draft), places.place_of(found[0], draft)
    edit.passage_comments.append(comment)
    unsent.store(edit)


def apply_fix(command: ReviewCommand) -> Outcome:
    """Put the finding's replacement words into their edit."""
    require_reviewer(command.member, command.item)
    screen = Screen(command.member, command.item)
    fixes = {finding.key: finding for check in screen.checks for finding in check.findings if finding.fix_at}
    finding = fixes.get(command.argument)
    if not (finding and finding.fix_at and screen.editor_text == command.draft.text):
        raise Conflict("That fix does not fit the text as it is now.")
    field, words = finding.value.field, finding.value.replacement or ""
    command.edit_parts({field: splice(command.draft.parts[field], [finding.fix_at], [words])[0]})
    return Outcome(message="The fix is in your edit.")


def dismiss(command: ReviewCommand) -> None:
    _require_finding(command)
    _set_mark(command, command.argument, FindingMark.Verdict.DISMISSED)


def unmark(command: ReviewCommand) -> None:
    _require_finding(command)
    _remove_mark(command)


def record_adopted(command: ReviewCommand) -> None:
    """Mark the findings whose comments a decision has just sent."""
    sent = [each["finding"] for each in command.typed.passage_comments if each["finding"] and each["text"].strip()]
    if not sent:
        return
    on_page = _findings_on_page(command)
    for key in sent:
        if key in on_page:
            _set_mark(command, key, FindingMark.Verdict.ADOPTED)


def _require_finding(command: ReviewCommand) -> Finding:
    require_reviewer(command.member, command.item)
    finding = _findings_on_page(command).get(command.argument)
    if finding is None or not Eligibility(command.member, command.item).may_decide_now:
        raise Conflict("That finding is not on a draft under review any more.")
    return finding


def _findings_on_page(command: ReviewCommand) -> dict[str, Finding]:
    """By key. There are none once another draft has replaced the one that the page showed."""
    shown = command.item.shown
    if shown is None or shown.number != command.revision:
        return {}
    return {
        f"{critic}:{finding.id}": finding
        for critic, critique in shown.standing_critiques.items()
        for finding in critique.value.findings
    }


def _set_mark(command: ReviewCommand, key: str, verdict: FindingMark.Verdict) -> None:
    FindingMark.objects.update_or_create(**_mark_identity(command, key), defaults={"verdict": verdict})


def _remove_mark(command: ReviewCommand) -> None:
    FindingMark.objects.filter(**_mark_identity(command, command.argument)).delete()


def _mark_identity(command: ReviewCommand, key: str) -> dict[str, Any]:
    critic, _, finding = key.partition(":")
    return {"revision": command.item.shown, "critic": critic, "finding": finding, "author": command.member.user}
