"""Who may do what to an item."""

from reviews.core.errors import Forbidden
from reviews.models import Item, Membership, Role


def require(member: Membership, role: Role) -> None:
    if not member.has(role):
        raise Forbidden(f"This needs the role {role.value} or higher; yours is {member.role}.")


def review_refusal(member: Membership, item: Item) -> str:
    """Why this person may not decide on or edit this item; empty when they may.

    Access follows the pipeline's newest version, so that taking a reviewer off it works at once.
    """
    if not member.can_review:
        return f"Only reviewers and admins decide; your role is {member.role}."
    spec = item.pipeline.version.spec if item.pipeline else item.spec
    if not spec.self_review and item.submitter_id == member.user_id:
        return "This pipeline does not let you review what you submitted."
    if item.escalated and member.is_admin:
        return ""
    if item.escalated and item.assignee_id != member.user_id:
        return "This item is escalated. Only an admin, or the person it is assigned to, can decide."
    if spec.reviewers and member.user.email.lower() not in spec.reviewers:
        return "You are not one of this pipeline's reviewers."
    return ""


def require_reviewer(member: Membership, item: Item) -> None:
    if refusal := review_refusal(member, item):
        raise Forbidden(refusal)


def require_handler(member: Membership, item: Item) -> None:
    """Reviewers and admins may handle any item; a submitter only their own."""
    require(member, Role.SUBMITTER)
    if not member.can_review and item.submitter_id != member.user_id:
        raise Forbidden("A submitter can do this only to their own items.")
