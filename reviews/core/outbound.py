from django.conf import settings

from agents.outbound import LOOPBACK, Outbound


def outbound() -> Outbound:
    """The guard for every call that Redraft makes to an address which an admin typed."""
    if settings.REDRAFT_OUTBOUND_ALLOW is not None:
        return Outbound(tuple(settings.REDRAFT_OUTBOUND_ALLOW))
    return Outbound(LOOPBACK if settings.REDRAFT_TRUST_LOOPBACK else ())
