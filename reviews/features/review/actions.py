"""What each button of the review screen does. A button's value is its action, then perhaps a colon and an argument."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.http import QueryDict
from django.utils import timezone

from agents.transcript import Finding
from agents.words import storable
from reviews.core.errors import Conflict, Forbidden, Invalid, NotFound, Refused
from reviews.core.text import unseen
from reviews.engine import workflow
from reviews.engine.workflow import claims
from reviews.engine.workflow.review_queue import Queue
from reviews.models import Action, Decision, Item, Membership, Revision, State
from reviews.models.desk import FindingMark

from . import unsent
from .unsent import Typed, lines, number


class Done(NamedTuple):
    moves_on: bool = False
    """In the queue, the next item follows."""
    said: str = ""
    decided: Decision | None = None


def opened_at(data: QueryDict) -> datetime | None:
    """When the page first showed this draft."""
    try:
        return datetime.fromisoformat(data.get("opened", "")).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def undo(member: Membership, public_id: str) -> Item:
    decisions = Decision.objects.filter(item__team=member.team_id).select_related("item")
    decision = decisions.filter(public_id=storable(public_id)).first()
    if decision is None:
        raise NotFound("There is no such decision.")
    with transaction.atomic():
        item = workflow.undo(member, decision)
        unsent.hand_back(member, decision)
    return item


@dataclass
class Press:
    """One press of a button, with all that the form held."""

    member: Membership
    item: Item
    data: QueryDict

    def __post_init__(self) -> None:
        self.name, _, self.argument = self.data.get("do", "").partition(":")
        self.typed = Typed.read(self.item, self.data)
        self.aside = lines(self.data.get(f"{self.name}_note", "")).strip()

    def run(self) -> Done:
        """Typed text is kept unless the action has sent it, and so also when the action is refused."""
        try:
            if self.name not in _ACTIONS:
                raise Invalid("The page asked for something unknown. Reload it.", field="do")
            if _ACTIONS[self.name] not in _DECISIONS:
                self.keep()
            with transaction.atomic():
                return _ACTIONS[self.name](self) or Done()
        except Refused:
            if self.aside:
                self.typed.comment = "\n".join(filter(None, [self.typed.comment, self.aside]))
            self.keep()
            raise

    def keep(self) -> None:
        if self.member.can_submit:
            unsent.keep(self.member, self.item, self.typed)

    @property
    def revision(self) -> int:
        return number(self.data, "revision")

    # Decisions

    def approve(self) -> Done:
        return self._decide(Action.APPROVE)

    def reject(self) -> Done:
        reasons = {str(index): reason for index, reason in enumerate(self.item.spec.rejection_reasons)}
        if self.argument and self.argument not in reasons:
            raise Invalid("This pipeline has no such saved reason.", field="do")
        return self._decide(Action.REJECT, reasons.get(self.argument, ""))

    def decline(self) -> Done:
        return self._decide(Action.DECLINE, self.aside)

    def approve_own(self) -> Done:
        """Approve one's own text for an item that was not in review."""
        item = workflow.edit(self.member, self.item, revision=self.revision, text=self.typed.text or "")
        assert item.shown
        unsent.discard(self.member, item)
        if item.shown.files:
            # The writer may have changed the files since this page was drawn.
            return Done(said="Your text is now the draft under review. Check its files, then approve.")
        workflow.decide(self.member, item, revision=item.shown.number, action=Action.APPROVE, undoable=True)
        return Done(moves_on=True)

    def _decide(self, action: Action, remark: str = "") -> Done:
        typed, opened = self.typed, opened_at(self.data)
        sends_edit = typed.edited and action != Action.DECLINE
        seconds = (timezone.now() - opened).total_seconds() if opened else -1
        item = workflow.decide(
            self.member,
            self.item,
            revision=self.revision,
            action=action,
            comments=typed.comments(remark),
            text=typed.text if sends_edit else None,
            undoable=True,
            review_seconds=seconds if 0 <= seconds < 86_400 else None,
        )
        unsent.discard(self.member, self.item)
        if typed.edited and not sends_edit:
            unsent.keep(self.member, self.item, Typed(typed.text, True, typed.base, None, []))
        for note in typed.notes:
            if note["text"].strip() and (found := self._finding(note["finding"])):
                self._mark(note["finding"], found[0], FindingMark.Verdict.ADOPTED)
        return Done(moves_on=True, decided=item.pending)

    # The draft

    def save(self) -> Done:
        text = self.typed.text or ""
        if self.typed.edited or self.item.state != State.IN_REVIEW:
            workflow.edit(self.member, self.item, revision=self.revision, text=text)
        self.drop_edit()
        return Done(said="Your text is now the draft under review.")

    def revise(self) -> Done:
        files = self.item.shown.files if self.item.shown else {}
        workflow.revise(self.member, self.item, self.typed.text or "", files=files)
        self.drop_edit()
        return Done(said="Your next draft is sent.")

    def restore(self) -> Done:
        source = number({"number": self.argument}, "number")
        workflow.restore(self.member, self.item, revision=self.revision, number=source)
        return Done(said=f"Draft {source} is back, as a new draft.")

    def drop_edit(self) -> None:
        unsent.keep(self.member, self.item, Typed("", False, 0, None, []))

    def clean(self) -> None:
        cleaned = unseen.remove(self.typed.text or "")
        edited = not self.item.shown or cleaned != lines(self.item.shown.text)
        unsent.keep(self.member, self.item, Typed(cleaned, edited, self.typed.base, None, []))

    def forget(self) -> None:
        unsent.discard(self.member, self.item)

    # Findings

    def adopt(self) -> None:
        """It is recorded as adopted when the comment is sent."""
        revision, finding = self._open_finding()
        self._marks(revision).delete()
        kept = unsent.scratch_of(self.member, self.item)
        if all(note["finding"] != self.argument for note in kept.notes):
            text = " ".join(filter(None, [finding.problem, finding.fix]))
            kept.notes.append({"text": text, "quote": finding.quote * finding.quote_found, "finding": self.argument})
            unsent.store(kept)

    def dismiss(self) -> None:
        self._mark(self.argument, self._open_finding()[0], FindingMark.Verdict.DISMISSED)

    def unmark(self) -> None:
        self._marks(self._open_finding()[0]).delete()

    def _open_finding(self) -> tuple[Revision, Finding]:
        if refusal := workflow.review_refusal(self.member, self.item):
            raise Forbidden(refusal)
        if not (found := self._finding(self.argument)) or self.item.state != State.IN_REVIEW or self.item.pending_id:
            raise Conflict("That finding is not on a draft under review any more.")
        return found

    def _finding(self, key: str) -> tuple[Revision, Finding] | None:
        critic, _, finding_id = key.partition(":")
        shown = self.item.shown
        if not (key and shown and shown.number == self.revision):
            return None
        critique = shown.standing_critiques.get(critic)
        return next(((shown, f) for f in (critique.value.findings if critique else ()) if f.id == finding_id), None)

    def _marks(self, revision: Revision) -> QuerySet[FindingMark]:
        critic, _, finding = self.argument.partition(":")
        return revision.marks.filter(critic=critic, finding=finding, author=self.member.user)

    def _mark(self, key: str, revision: Revision, verdict: str) -> None:
        critic, _, finding = key.partition(":")
        revision.marks.update_or_create(
            critic=critic, finding=finding, author=self.member.user, defaults={"verdict": verdict}
        )

    # The item

    def skip(self) -> Done:
        if not self.member.can_review:
            raise Forbidden("Only reviewers and admins have a queue.")
        Queue(self.member).skip(self.item)
        return Done(moves_on=True, said=f"{self.item} skipped")

    def next(self) -> Done:
        claims.release(self.member, self.item)
        return Done(moves_on=True)

    def assign(self) -> Done:
        chosen = storable(self.data.get("assignee", ""))
        to = self.member.team.memberships.active().filter(public_id=chosen).first()
        if chosen and to is None:
            raise Invalid("That person is not in this team.", field="assignee")
        workflow.assign(self.member, self.item, to=to, revision=self.revision)
        return Done(
            moves_on=to not in (None, self.member), said=f"{self.item} assigned to {to.user if to else 'everyone'}"
        )

    def escalate(self) -> Done:
        workflow.escalate(self.member, self.item, note=self.aside, revision=self.revision)
        if self.member.is_admin:
            Queue(self.member).skip(self.item)
        return Done(moves_on=True, said=f"{self.item} escalated to the admins")

    def retry(self) -> None:
        workflow.retry(self.member, self.item, revision=self.revision)

    def cancel(self) -> Done:
        workflow.cancel(self.member, self.item, revision=self.revision)
        return Done(moves_on=True, said=f"{self.item} cancelled")


_DECISIONS = (Press.approve, Press.reject, Press.decline, Press.approve_own)
_OTHERS = (
    *(Press.save, Press.revise, Press.restore, Press.drop_edit, Press.clean, Press.forget),
    *(Press.adopt, Press.dismiss, Press.unmark),
    *(Press.skip, Press.next, Press.assign, Press.escalate, Press.retry, Press.cancel),
)
_ACTIONS: dict[str, Callable[[Press], Done | None]] = {action.__name__: action for action in (*_DECISIONS, *_OTHERS)}
