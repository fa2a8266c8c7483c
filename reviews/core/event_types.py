"""Every type of event. The values are stored and sent in webhooks, so they never change."""

from enum import StrEnum


class EventType(StrEnum):
    ITEM_SUBMITTED = "item.submitted"
    ITEM_READY = "item.ready"
    ITEM_EDITED = "item.edited"
    ITEM_ASSIGNED = "item.assigned"
    ITEM_ESCALATED = "item.escalated"
    ITEM_ENDORSED = "item.endorsed"
    ITEM_STAGE_PASSED = "item.stage_passed"
    ITEM_STAGE_REOPENED = "item.stage_reopened"
    ITEM_GUEST_INVITED = "item.guest_invited"
    ITEM_GUEST_WITHDRAWN = "item.guest_withdrawn"
    ITEM_GUEST_EXPIRED = "item.guest_expired"
    ITEM_CHANGES_REQUESTED = "item.changes_requested"
    ITEM_APPROVED = "item.approved"
    ITEM_REJECTED = "item.rejected"
    ITEM_DECLINED = "item.declined"
    ITEM_UNDONE = "item.undone"
    ITEM_FAILED = "item.failed"
    ITEM_RETRIED = "item.retried"
    ITEM_REDONE = "item.redone"
    ITEM_CANCELLED = "item.cancelled"
    ITEM_UNDELIVERED = "item.undelivered"
    ITEM_OVERDUE = "item.overdue"
    ITEM_STUCK = "item.stuck"
    ITEM_FALSE_CLAIM = "item.false_claim"
    ITEM_ERASED = "item.erased"

    PIPELINE_ADDED = "pipeline.added"
    PIPELINE_CHANGED = "pipeline.changed"
    PIPELINE_PAUSED = "pipeline.paused"
    PIPELINE_RESUMED = "pipeline.resumed"
    PIPELINE_TRIAL_STARTED = "pipeline.trial_started"
    PIPELINE_TRIAL_STOPPED = "pipeline.trial_stopped"
    PIPELINE_ARCHIVED = "pipeline.archived"
    PIPELINE_UNARCHIVED = "pipeline.unarchived"

    CRITIC_ADDED = "critic.added"
    CRITIC_CHANGED = "critic.changed"
    CRITIC_ARCHIVED = "critic.archived"
    CRITIC_UNARCHIVED = "critic.unarchived"

    REFERENCE_ADDED = "reference.added"
    REFERENCE_CHANGED = "reference.changed"
    REFERENCE_ARCHIVED = "reference.archived"
    REFERENCE_UNARCHIVED = "reference.unarchived"

    ROUTER_ADDED = "router.added"
    ROUTER_CHANGED = "router.changed"
    ROUTER_ARCHIVED = "router.archived"
    ROUTER_UNARCHIVED = "router.unarchived"
    ROUTER_ALERT = "router.alert"
    ROUTER_CORRECTED = "router.corrected"

    PROVIDER_ADDED = "provider.added"
    PROVIDER_CHANGED = "provider.changed"
    PROVIDER_DELETED = "provider.deleted"
    PROVIDER_PAUSED = "provider.paused"
    PROVIDER_RESUMED = "provider.resumed"

    SECRET_ADDED = "secret.added"
    SECRET_CHANGED = "secret.changed"
    SECRET_DELETED = "secret.deleted"

    SIGNING_SECRET_REVEALED = "signing_secret.revealed"
    SIGNING_SECRET_ROTATED = "signing_secret.rotated"

    AUTO_APPROVAL_TURNED_ON = "auto_approval.turned_on"
    AUTO_APPROVAL_TURNED_OFF = "auto_approval.turned_off"
    AUTO_APPROVAL_CHANGED = "auto_approval.changed"
    AUTO_APPROVAL_SUSPENDED = "auto_approval.suspended"

    PROPOSAL_ACCEPTED = "proposal.accepted"
    PROPOSAL_DISMISSED = "proposal.dismissed"
    PROPOSAL_REOPENED = "proposal.reopened"
    PROPOSAL_UNDONE = "proposal.undone"

    EXAMPLES_IMPORTED = "examples.imported"
    EXAMPLES_REMOVED = "examples.removed"

    SOURCE_ADDED = "source.added"
    SOURCE_CHANGED = "source.changed"
    SOURCE_REMOVED = "source.removed"

    WEBHOOK_ADDED = "webhook.added"
    WEBHOOK_CHANGED = "webhook.changed"
    WEBHOOK_REMOVED = "webhook.removed"
    WEBHOOK_ENABLED = "webhook.enabled"
    WEBHOOK_DISABLED = "webhook.disabled"
    WEBHOOK_ROTATED = "webhook.rotated"
    WEBHOOK_SECRET_RETIRED = "webhook.secret_retired"
    WEBHOOK_REPLAYED = "webhook.replayed"
    WEBHOOK_DISMISSED = "webhook.dismissed"
    WEBHOOK_TEST = "webhook.test"

    CHANNEL_ADDED = "channel.added"
    CHANNEL_CHANGED = "channel.changed"
    CHANNEL_REMOVED = "channel.removed"

    TEAM_ADDED = "team.added"
    TEAM_RENAMED = "team.renamed"

    MEMBER_ADDED = "member.added"
    MEMBER_ROLE_CHANGED = "member.role_changed"
    MEMBER_DEACTIVATED = "member.deactivated"
    MEMBER_REACTIVATED = "member.reactivated"

    INVITATION_ADDED = "invitation.added"
    INVITATION_ACCEPTED = "invitation.accepted"
    INVITATION_WITHDRAWN = "invitation.withdrawn"

    KEY_ADDED = "key.added"
    KEY_REVOKED = "key.revoked"

    ACCOUNT_PASSWORD_CHANGED = "account.password_changed"
    ACCOUNT_TWO_STEP_ON = "account.two_step_on"
    ACCOUNT_TWO_STEP_OFF = "account.two_step_off"
    ACCOUNT_CODES_REPLACED = "account.codes_replaced"
    ACCOUNT_SSO_LINKED = "account.sso_linked"

    @property
    def topic(self) -> str:
        return self.partition(".")[0]


WEBHOOK_EVENTS: dict[str, str] = {
    EventType.ITEM_READY: "Ready for review",
    EventType.ITEM_STAGE_PASSED: "A stage approved",
    EventType.ITEM_APPROVED: "Approved",
    EventType.ITEM_REJECTED: "Rejected with comments",
    EventType.ITEM_DECLINED: "Declined",
    EventType.ITEM_FAILED: "Failed",
    EventType.ITEM_CANCELLED: "Cancelled",
    EventType.ITEM_OVERDUE: "Overdue",
    EventType.ITEM_FALSE_CLAIM: "An agent's claim proved false",
    EventType.ROUTER_ALERT: "Router alert",
}
"""What an endpoint can ask for, each with its label."""
