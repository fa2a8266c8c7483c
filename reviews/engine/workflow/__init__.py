"""Every transition of an item. Nothing else writes an item's row.

A transition is one transaction: lock the item; check permission, state and revision; write the records, the event
and the next step. It raises a `Refused` and changes nothing when a check fails, and returns the item as it now is.
"""

from .deciding import approve_from_list, decide, may_scope, next_rejection_escalates, still_needed, undo
from .editing import check_edit, edit, restore
from .eligibility import review_refusal
from .handling import assign, can_recheck, cancel, escalate, mark_overdue, recheck, retry, take_unchecked
from .redoing import redo
from .removal import remove_closed, removing
from .samples import add_closed_samples, mark_as_sample
from .submitting import Submission, Submitted, check_submission, flag, prepare, revise, submit, submit_all
