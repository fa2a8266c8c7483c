"""Every transition of an item. Nothing else writes an item's state.

A transition is one transaction: lock the item; check permission, state and revision; write the records, the event
and the next step. It raises a `Refused` and changes nothing when a check fails, and returns the item as it now is.
"""

from .deciding import decide, undo
from .editing import edit, free_checks, restore
from .eligibility import review_refusal
from .handling import assign, can_recheck, cancel, escalate, mark_overdue, recheck, retry
from .submitting import Submission, Submitted, check_submission, flag, prepare, revise, submit, submit_all
