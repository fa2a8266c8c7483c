from django.conf import settings

from agents.outbound import LOOPBACK, Outbound


def outbound() -> Outbound:
    """The guard for every call that Redraft makes to an address which an admin typed."""
    allow = settings.REDRAFT_OUTBOUND_ALLOW
    if allow is None:
        allow = LOOPBACK if settings.REDRAFT_TRUST_LOOPBACK else ()
    return Outbound(tuple(allow), proxy=settings.REDRAFT_OUTBOUND_PROXY, ca_bundle=settings.REDRAFT_CA_BUNDLE)
