"""All that the review screen shows of one item to one person. Each part is read once, when it is first asked for."""

from collections.abc import Collection
from functools import cached_property

from django.db.models import prefetch_related_objects

from agents.fields import Shape
from agents.scope import edited_fields, locked_fields
from agents.transcript import Content, Transcript
from reviews.core import limits
from reviews.core.specs import FIELDS_CRITIC
from reviews.core.values import normalize_newlines
from reviews.engine import workflow
from reviews.engine.knowledge import looking_up
from reviews.engine.workflow import claims, comment_checks, notes, rewrites
from reviews.engine.workflow.eligibility import Eligibility
from reviews.engine.workflow.formats import blank_draft, format_problem
from reviews.engine.workflow.transcripts import transcript_of
from reviews.models import Action, Decision, Item, Membership, Revision, State
from reviews.models.review import UnsentEdit

from . import rewriting, scope, unsent
from .checks import (
    Check,
    EditWarnings,
    Label,
    checks_of_edit,
    place_fixes,
    stored_checks,
    verdict,
    warnings_about,
)
from .controls import Controls
from .fields import ShownField
from .form_values import fingerprint
from .inputs import InputGroups, group_inputs
from .notes import NoteThread, note_threads
from .path import Path
from .progress import Progress
from .rendering import RenderedDraft, render_draft
from .sent_comments import SentComments, sent_comments
from .thread import Earlier, earlier_items
from .visits import record_visit
from .written_from import WrittenFrom


class Screen:
    """Only `claim`, `record_visit` and `unsent` write to the database."""

    def __init__(self, member: Membership, item: Item) -> None:
        self.member = member
        self.item = item
        self.eligibility = Eligibility(member, item)
        self.can = Controls(self.eligibility)
        self.progress = Progress(item)
        self._previously_visited = 0

    def claim(self) -> None:
        """Claim the item, or renew the claim, if it waits for this person."""
        if self.eligibility.is_in_their_queue:
            claims.take(self.member, self.item)

    def record_visit(self) -> None:
        if self.can.decide and self.draft:
            unsent.carry_over(self.unsent, self.item, self.draft)
            self._previously_visited = record_visit(self.member, self.item)
        if self.note_threads:
            notes.mark_read(self.member, self.item)

    # The task and the draft

    @property
    def is_flag(self) -> bool:
        return self.item.kind == Item.Kind.FLAG

    @cached_property
    def inputs(self) -> InputGroups:
        return group_inputs(self.item)

    @cached_property
    def written_from(self) -> WrittenFrom | None:
        return WrittenFrom(self.item, self.draft) if looking_up.is_needed(self.item.spec) else None

    @cached_property
    def earlier(self) -> list[Earlier]:
        return earlier_items(self.member, self.item)

    @cached_property
    def draft(self) -> Revision | None:
        """The draft under review; while the loop has the item, the newest."""
        item = self.item
        if item.shown and not self.progress.is_working and item.state != State.FAILED:
            return item.shown
        return item.revisions.last()

    @property
    def shows_edit(self) -> bool:
        """Whether their edit stands in for the draft. It does not once a newer draft has come, which they must read."""
        return self.has_unsent_edit and self.draft is not None and self.unsent.base == self.draft.number

    @property
    def shows_editor_text(self) -> bool:
        """Whether the Draft pane and the editor hold the same text, so that a place in one is a place in the other."""
        return self.shows_edit or not self.has_unsent_edit

    @cached_property
    def content(self) -> Content | None:
        """What the Draft pane shows."""
        if self.draft is None:
            return None
        return self.editor_content if self.shows_edit else self.draft.content

    @cached_property
    def base(self) -> Content:
        """What an edit starts from."""
        return self.draft.content if self.draft else blank_draft(self.item.spec)

    @cached_property
    def shape(self) -> Shape:
        return self.item.spec.shape.of(self.base.fields)

    @cached_property
    def fields(self) -> list[ShownField]:
        if not self.base.has_fields:
            return []
        shown = self.content or self.base
        values = shown.fields or {}
        in_editor = values | (self.editor_content.fields or {})
        yours = shown.changed_fields(self.base)
        edited, locked, redrafted = self._edited_fields(), self.locked, self._redrafted_fields()
        return [
            ShownField(
                spec,
                values.get(spec.name),
                in_editor.get(spec.name),
                self.checks,
                is_yours=spec.name in yours,
                is_edited=spec.name in yours or spec.name in edited,
                is_locked=spec.name in locked,
                is_new=spec.name in redrafted,
            )
            for spec in self.shape.fields
        ]

    def _edited_fields(self) -> Collection[str]:
        if not (self.draft and self._transcript.drafts):
            return ()
        return edited_fields(self._transcript, self._transcript.draft(self.draft.number))

    def _redrafted_fields(self) -> Collection[str]:
        rejection = self.progress.last_rejection
        if not (rejection and self.draft and self.draft.number > rejection.latest) or self.draft.edited:
            return ()
        return self.base.changed_fields(rejection.result.content)

    @property
    def locked(self) -> list[str]:
        """The fields that a rejection now would lock."""
        return sorted(locked_fields(self._transcript)) if self.unsent.locked is None else self.unsent.locked

    @cached_property
    def _transcript(self) -> Transcript:
        """Left empty for a first draft that nobody has touched, which keeps no field."""
        has_past = self.draft and (self.draft.number > 1 or self.draft.edited or self.item.rejections)
        return transcript_of(self.item) if has_past else Transcript()

    @cached_property
    def rendered(self) -> RenderedDraft | None:
        return render_draft(self.content, self.item.spec, self.checks) if self.content else None

    @cached_property
    def kept_scope(self) -> scope.KeptScope | None:
        """What a scoped redraft has changed, while it is what the screen shows."""
        rejection = self.progress.last_rejection
        if not (self.draft and self.draft.scope and rejection and self.draft.number > rejection.latest):
            return None
        return scope.kept(rejection, self.draft, self.shape)

    @property
    def last_seen(self) -> int:
        """The number of the newest other draft that they have seen or decided on, or 0. Call `record_visit` first."""
        if not (self.draft and self.can.decide):
            return 0
        if self.approved_before:
            return self.approved_before
        seen = {self._previously_visited, *(decision.result.number for decision in self._their_decisions)}
        return max(seen - {self.draft.number}, default=0)

    @property
    def approved_before(self) -> int:
        """In a stage: the number of an earlier draft, if approving that was their last decision. Otherwise 0."""
        if not (self.item.stage and self.can.decide and self._their_decisions):
            return 0
        last = self._their_decisions[-1]
        return last.result.number if last.action == Action.APPROVE and last.result != self.draft else 0

    @property
    def _their_decisions(self) -> list[Decision]:
        return [each for each in self.progress.decisions if each.reviewer_id == self.member.user_id]

    # What critics and people have said

    @cached_property
    def checks_of_draft(self) -> list[Check]:
        return stored_checks(self.item, self.draft) if self.draft else []

    @cached_property
    def checks(self) -> list[Check]:
        """Of the text on the screen."""
        checks = self.checks_of_draft
        if self.shows_edit:
            warnings = self.edit_warnings or EditWarnings([], [], "", 0)
            checks = checks_of_edit(checks, warnings, self.editor_content)
        if self.can.comment and self.shows_editor_text:
            place_fixes(checks, self.editor_content)
        return checks

    @property
    def next_fix(self) -> str:
        """The key of the finding whose fix `F` applies."""
        return next((each.key for check in self.listed_checks for each in check.findings if each.fix_at), "")

    @property
    def can_check_edit(self) -> bool:
        return self.can.comment and any(check.is_outdated for check in self.checks)

    @property
    def listed_checks(self) -> list[Check]:
        """The check of reviewers' comments has a card of its own, and is listed only when it objects.

        What the check of fields finds is said at each field.
        """
        quiet = ("pass", "missing") if self.shows_edit else ("pass",)
        checks = (check for check in self.checks if check.slug != FIELDS_CRITIC)
        return [check for check in checks if check.slug != comment_checks.SLUG or check.outcome not in quiet]

    @cached_property
    def format_problem(self) -> str:
        return format_problem(self.item, self.base) if self.draft else ""

    @property
    def verdict(self) -> Label:
        if self.format_problem:
            return Label("A field needs mending" if self.base.has_fields else "Not valid JSON", "fail")
        return verdict(self.item.reason, self.checks_of_draft)

    @property
    def all_pass(self) -> bool:
        return all(check.outcome == "pass" for check in self.checks_of_draft)

    @property
    def can_recheck(self) -> bool:
        unanswered = any(check.outcome in ("error", "missing") for check in self.checks) and not self.shows_edit
        return unanswered and self.item.state == State.IN_REVIEW and self.can.handle and workflow.can_recheck(self.item)

    @cached_property
    def sent_comments(self) -> list[SentComments]:
        decisions = self.progress.decisions
        prefetch_related_objects(decisions, "comments")
        rejection = self.progress.last_rejection
        is_redrafted = rejection and rejection.result != self.draft and not self.progress.is_working
        unchanged = self.kept_scope.unchanged if self.kept_scope and not self.shows_edit else []
        return sent_comments(decisions, self.checks, answered=rejection if is_redrafted else None, unchanged=unchanged)

    @cached_property
    def note_threads(self) -> list[NoteThread]:
        return note_threads(self.item)

    @property
    def note_count(self) -> int:
        return sum(len(thread.notes) for thread in self.note_threads)

    # What a decision would do

    @cached_property
    def path(self) -> Path:
        return Path(self.eligibility, self.editor_content if self.item.stage and self.has_unsent_edit else None)

    @property
    def rejection_escalates(self) -> bool:
        return workflow.next_rejection_escalates(self.item)

    @cached_property
    def planned_scope(self) -> scope.PlannedScope:
        if not workflow.may_scope(self.item):
            return scope.PlannedScope()
        return scope.planned(self.unsent, self.editor_content, self.shape)

    # Rewriting in place

    @cached_property
    def rewrite_instructions(self) -> list[str]:
        return rewrites.offered(self.item)

    @cached_property
    def rewrite(self) -> rewriting.OpenRewrite | None:
        row = rewriting.load(self.member, self.item) if self.can.comment else None
        return rewriting.OpenRewrite(row, self.editor_content, self.shape) if row else None

    # What this person has typed

    @cached_property
    def unsent(self) -> UnsentEdit:
        return unsent.fitted(unsent.load(self.member, self.item), self.base)

    @property
    def has_unsent_edit(self) -> bool:
        return self.can.use_editor and bool(self.unsent.text)

    @property
    def has_text_without_box(self) -> bool:
        """Whether they typed something that the screen, as it is now, has no box for."""
        has_comments = bool(self.unsent.comment or self.unsent.passage_comments)
        return (has_comments and not self.can.comment) or (bool(self.unsent.text) and not self.can.use_editor)

    @cached_property
    def editor_content(self) -> Content:
        return self.base.edited(self.unsent.text or normalize_newlines(self.base.text))

    @property
    def editor_text(self) -> str:
        return self.editor_content.text

    @property
    def edit_fingerprint(self) -> str:
        return fingerprint(self.unsent.text)

    @property
    def comments_fingerprint(self) -> str:
        return fingerprint(unsent.comments_as_text(self.unsent))

    @property
    def set_aside(self) -> dict[str, str]:
        """By fingerprint."""
        return {fingerprint(text): text for text in self.unsent.set_aside}

    @cached_property
    def edit_warnings(self) -> EditWarnings | None:
        is_checked = 0 < len(self.unsent.text) <= limits.TEXT
        return warnings_about(self.item, self.editor_content, self.shape) if is_checked else None
