"""All that the review screen shows of one item to one person."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.safestring import SafeString

from agents.words import count_words
from reviews.core.event_types import EventType
from reviews.core.text import code, drafts, unseen
from reviews.engine import workflow
from reviews.engine.workflow import claims, comment_checks
from reviews.models import (
    WORKING,
    Action,
    Decision,
    Event,
    Item,
    Membership,
    Revision,
    State,
    User,
    WebhookDelivery,
    compiled,
    records,
    writing,
)
from reviews.models.desk import FindingMark, Look, Scratch

from .checks import Check, Label, checks_of, highlights, optional_template, verdict
from .unsent import scratch_of

SHORT_INPUT = 40
LONG_INPUT = 400


class Input(NamedTuple):
    label: str
    value: Any


@dataclass
class Screen:
    member: Membership
    item: Item

    def sit_down(self) -> None:
        """Claim the item if it is theirs to decide."""
        item, me = self.item, self.member.user_id
        reserved = item.assignee_id not in (None, me)
        if self.can_decide and not reserved and not self.has_approved:
            claims.take(self.member, item)

    # What this person may do

    @cached_property
    def refusal(self) -> str:
        return workflow.review_refusal(self.member, self.item)

    @property
    def is_flag(self) -> bool:
        return self.item.kind == Item.Kind.FLAG

    @property
    def is_working(self) -> bool:
        return self.item.state in WORKING

    @property
    def is_live(self) -> bool:
        return self.item.is_open and not self.item.pending_id

    @cached_property
    def can_decide(self) -> bool:
        return self.item.state == State.IN_REVIEW and self.is_live and not self.refusal

    @property
    def can_comment(self) -> bool:
        return self.can_decide and not self.is_flag

    @cached_property
    def can_edit(self) -> bool:
        return self.is_live and not self.is_flag and not self.refusal

    @cached_property
    def can_handle(self) -> bool:
        own = self.member.can_submit and self.item.submitter_id == self.member.user_id
        return self.is_live and (self.member.can_review or own)

    @property
    def can_revise(self) -> bool:
        return self.item.state == State.AWAITING_REVISION and self.can_handle

    @property
    def has_editor(self) -> bool:
        return self.can_edit or self.can_revise

    @property
    def can_assign(self) -> bool:
        return self.is_live and (self.member.is_admin if self.item.escalated else self.member.can_review)

    @cached_property
    def can_recheck(self) -> bool:
        unanswered = any(check.outcome in ("error", "missing") for check in self.checks)
        return unanswered and self.item.state == State.IN_REVIEW and self.can_handle and workflow.can_recheck(self.item)

    # The draft

    @cached_property
    def draft(self) -> Revision | None:
        """The draft under review; while the loop has the item, the newest."""
        item = self.item
        if item.shown and not self.is_working and item.state != State.FAILED:
            return item.shown
        return item.revisions.last()

    @cached_property
    def html(self) -> SafeString:
        spec, text = self.item.spec, self.draft.text if self.draft else ""
        return drafts.render(text, spec.format, language=spec.language, highlights=highlights(self.checks))

    @property
    def files(self) -> list[tuple[str, SafeString]]:
        marked = highlights(self.checks)
        return [
            (name, drafts.render(text, "code", language=code.language_of(name), highlights=marked))
            for name, text in (self.draft.files if self.draft else {}).items()
        ]

    @property
    def words(self) -> int:
        return count_words(self.draft.text) if self.draft else 0

    @cached_property
    def invisible(self) -> int:
        draft = self.draft
        return unseen.count(draft.text, *draft.files, *draft.files.values()) if draft else 0

    @cached_property
    def inputs(self) -> dict[str, list[Input]]:
        """In three groups: passages to read, short facts, and long material that is folded away."""
        labels = {entry.name: entry.label for entry in self.item.version.inputs} if self.item.version else {}
        groups: dict[str, list[Input]] = {"passages": [], "facts": [], "folded": []}
        for name in labels | self.item.inputs:
            value = self.item.inputs.get(name)
            if value in (None, "") or (
                value == self.item.title and len(self.item.inputs) > 1 and name in ("title", "subject")
            ):
                continue
            size = len(str(value))
            short = size <= SHORT_INPUT and len(self.item.inputs) > 1 and not isinstance(value, dict | list)
            group = "facts" if short else "folded" if size > LONG_INPUT and groups["passages"] else "passages"
            groups[group].append(Input(labels.get(name) or name.replace("_", " ").capitalize(), value))
        return groups

    @property
    def router_panel(self) -> str:
        return optional_template("routers/item_panel.html") if "router" in self.item.metadata else ""

    # What critics and people have said

    @cached_property
    def checks(self) -> list[Check]:
        if not self.draft:
            return []
        critiques = [critique.value for critique in records.standing_critiques(self.item.pk)[self.draft.pk].values()]
        marks = _marks(self.draft.pk) if any(each.findings for each in critiques) else ()
        return checks_of(self.item, critiques, marks)

    @property
    def listed_checks(self) -> list[Check]:
        """The check of reviewers' comments has a card of its own, and is listed only when it objects."""
        return [each for each in self.checks if each.slug != comment_checks.SLUG or each.outcome != "pass"]

    @property
    def verdict(self) -> Label:
        return verdict(self.item.reason, self.checks)

    @property
    def all_pass(self) -> bool:
        return all(check.outcome == "pass" for check in self.checks)

    @cached_property
    def decisions(self) -> list[Decision]:
        item = self.item
        if self.is_live and not item.rejections:
            return []
        return list(item.decisions.standing().select_related("reviewer", "result").prefetch_related("comments"))

    @cached_property
    def rounds(self) -> list[dict[str, Any]]:
        """Each decision that has comments, newest first, and whether this draft is known to meet each comment."""
        judged = next((each.critique for each in self.checks if each.slug == comment_checks.SLUG), None)
        checklist = judged.evidence.get("checklist", ()) if judged and judged.outcome != "error" else ()
        answers = {answer["point"].strip(): answer for answer in checklist}
        return [
            {
                "decision": decision,
                "comments": [(c, answers.get(comment_checks.point(c.text, c.quote).strip())) for c in comments],
                "answered": decision == self.rejection and decision.result != self.draft and not self.is_working,
            }
            for decision in reversed(self.decisions)
            if (comments := decision.comments.all())
        ]

    @property
    def rejection(self) -> Decision | None:
        return next((each for each in reversed(self.decisions) if each.action == Action.REJECT), None)

    @cached_property
    def approvers(self) -> list[User]:
        return workflow.approvers(self.item) if self.item.spec.approvals > 1 or not self.item.is_open else []

    @property
    def has_approved(self) -> bool:
        return self.member.user in self.approvers

    @property
    def escalation(self) -> Event | None:
        return self.item.events.filter(type=EventType.ITEM_ESCALATED).last() if self.item.escalated else None

    @cached_property
    def deliveries(self) -> list[WebhookDelivery]:
        if self.item.state != State.APPROVED:
            return []
        sent = WebhookDelivery.objects.filter(event__item=self.item, event__type=EventType.ITEM_APPROVED)
        return list(sent.select_related("endpoint").defer("body"))

    # This person's own traces

    @cached_property
    def scratch(self) -> Scratch:
        return scratch_of(self.member, self.item)

    @property
    def adopted(self) -> set[str]:
        return {note["finding"] for note in self.scratch.notes}

    @property
    def editor_text(self) -> str:
        return self.scratch.text or (self.draft.text if self.draft else "")

    def warnings(self, text: str) -> dict[str, Any]:
        """What the free checks say of an edit."""
        found = checks_of(self.item, workflow.free_checks(self.item, text))
        ran = [check for check in found if check.critique]
        return {"ran": ran, "failed": [c for c in ran if c.outcome != "pass"], "unseen": unseen.count(text)}

    @property
    def edit_warnings(self) -> dict[str, Any] | None:
        return self.warnings(self.scratch.text) if self.scratch.text else None

    @cached_property
    def last_seen(self) -> int:
        """The draft they saw before this one, or 0. Asking notes that they have now seen this one."""
        if not (self.draft and self.can_decide):
            return 0
        now, who = self.draft.number, {"item": self.item, "user": self.member.user}
        look = _look(self.item.pk, self.member.user_id)
        if look is None:
            look = Look(revision=now, **who)
            writing.insert_unless_there(look)
        elif look.revision != now:
            look.previous, look.revision, look.skipped_at = look.revision, now, None
            look.save()
        decided = [each.result.number for each in self.decisions if each.reviewer_id == self.member.user_id]
        return max(number for number in (0, look.previous, *decided) if number != now)

    # Keeping the page current

    @property
    def holder(self) -> User | None:
        return claims.holder(self.item)

    @property
    def overdue_by(self) -> timedelta | None:
        due, now = self.item.due_at, timezone.now()
        return now - due if due and due < now else None

    @property
    def stamp(self) -> str:
        """Changes whenever the page would have to."""
        item = self.item
        progress = item.updated_at.timestamp() if self.is_working else [each.state for each in self.deliveries]
        return str((item.state, item.shown_id, item.pending_id, item.assignee_id, item.escalated, progress))

    @property
    def pulse_seconds(self) -> int:
        """How often the page asks for news; 0 when there will be none."""
        if self.is_working or self.item.pending_id:
            return 1
        if any(each.state == WebhookDelivery.State.PENDING for each in self.deliveries):
            return 3
        return 10 if self.item.is_open else 0

    @property
    def news(self) -> str:
        """What to tell someone whose page shows an older state."""
        item = self.item
        if self.decisions and (item.pending_id or item.state in (State.APPROVED, State.DECLINED)):
            last = self.decisions[-1]
            return f"{last.reviewer or 'Redraft'} has {PAST[last.action]} this item."
        if item.state == State.IN_REVIEW and item.shown:
            given = f", assigned to {item.assignee}" if item.assignee else ", escalated" if item.escalated else ""
            return f"This item has changed: draft {item.shown.number} is under review{given}."
        return f"This item has changed: it is now {item.get_state_display().lower()}."


@compiled.rows
def _marks(revision: int) -> QuerySet[FindingMark]:
    return FindingMark.objects.filter(revision=revision).select_related("author")


@compiled.first
def _look(item: int, user: int) -> QuerySet[Look]:
    return Look.objects.filter(item=item, user=user)


PAST: dict[str, str] = {Action.APPROVE: "approved", Action.REJECT: "rejected", Action.DECLINE: "declined"}
