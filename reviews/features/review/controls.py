"""Which controls the review screen offers a person. `eligibility` says what they may do; this adds the item's state."""

from reviews.engine.workflow.eligibility import Eligibility
from reviews.engine.workflow.redoing import REDOABLE
from reviews.models import Item, State


class Controls:
    """Read as `screen.can.decide`, `screen.can.edit` and so on."""

    def __init__(self, eligibility: Eligibility) -> None:
        item = eligibility.item
        can_change = item.is_open and not item.pending_id
        is_draft = item.kind == Item.Kind.DRAFT
        may_redo = eligibility.member.is_admin or not eligibility.refusal

        self.decide = eligibility.may_decide_now
        self.comment = self.decide and is_draft
        self.edit = can_change and is_draft and not eligibility.refusal
        self.handle = can_change and eligibility.may_handle
        self.redo = is_draft and item.state in REDOABLE and not item.pending_id and may_redo
        self.assign = can_change and eligibility.may_assign
        self.revise = self.handle and item.state == State.AWAITING_REVISION
        self.use_editor = self.edit or self.revise
