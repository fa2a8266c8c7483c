"""Where a draft stands among its approvals and stages, and what one person's approval would do."""

from dataclasses import dataclass
from functools import cached_property

from agents.transcript import Content
from reviews.engine.workflow.eligibility import Eligibility
from reviews.engine.workflow.stages import SignOff, Stage, edit_can_be_approved
from reviews.models import GuestLink, Item, State


@dataclass
class Path:
    eligibility: Eligibility
    edit: Content | None
    """Their unsent edit, if they have one."""

    @property
    def item(self) -> Item:
        return self.eligibility.item

    @cached_property
    def of_draft(self) -> SignOff | None:
        item = self.item
        is_collecting = item.state == State.IN_REVIEW and item.spec.collects_approvals
        return SignOff.of(item) if item.shown and (is_collecting or item.state == State.APPROVED) else None

    @cached_property
    def of_edit(self) -> SignOff | None:
        edit = self.edit or (self.item.shown and self.item.shown.content)
        return SignOff(self.item, edit) if edit and self.item.stage else None

    @property
    def stages(self) -> list[Stage]:
        """Of the text on the screen."""
        sign_off = (self.edit and self.of_edit) or self.of_draft
        return sign_off.stages if sign_off and self.item.spec.stages else []

    @property
    def current(self) -> Stage | None:
        return next((stage for stage in self.stages if stage.missing), None)

    @property
    def approvals(self) -> int:
        """How many the draft has, of the several that it needs."""
        return len(self.of_draft.approvals) if self.of_draft and self.item.is_open else 0

    @property
    def approvers(self) -> list[str]:
        return list(dict.fromkeys(str(each.by) for each in self.of_draft.approvals)) if self.of_draft else []

    @property
    def approval_is_last(self) -> bool:
        """Whether this person's approval would complete those of others."""
        may_approve = self.eligibility.may_decide_now and not (self.eligibility.has_approved or self.item.awaits_guest)
        return bool(may_approve and self.of_draft and self.approvals and self.of_draft.missing == 1)

    @property
    def destination(self) -> str:
        """What follows "Approve" on the button."""
        return self._destination(self.of_draft)

    @property
    def edit_label(self) -> str:
        shown = self.item.shown
        if self.of_edit and shown and not edit_can_be_approved(self.item, self.edit or shown.content):
            first = self.of_edit.stages[0]
            return "Save my edit" if first.spec.name == self.item.stage else f"Send my edit to {first}"
        return f"Approve my edit{self._destination(self.of_edit)}"

    @cached_property
    def links(self) -> list[GuestLink]:
        """The newest for each guest of each stage."""
        if not any(stage.guest for stage in self.item.spec.stages):
            return []
        return list({(link.stage, link.email): link for link in self.item.guest_links.all()}.values())

    @cached_property
    def objecting(self) -> list[GuestLink]:
        return list(self.item.guest_links.objecting())

    def _destination(self, sign_off: SignOff | None) -> str:
        following = sign_off and sign_off.after_one_more
        return f", send to {following}" if following and following.spec.name != self.item.stage else ""
