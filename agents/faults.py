"""How an outside call can go wrong. The class decides what happens next; the message is for people."""


class Fault(Exception):
    """An outside call failed. `str(fault)` gives the cause in plain words and holds no secret."""

    def __init__(self, message: str, *, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        """How a model server failed, such as "http-429" or "timeout", whatever its wording and the prompt.

        Different items that fail with one kind point to an outage. It is empty when the prompt itself is the cause.
        """


class PassingFault(Fault):
    """A rate limit, server error or timeout: the same call may work later."""

    def __init__(self, message: str, *, kind: str = "", retry_after: float | None = None) -> None:
        super().__init__(message, kind=kind)
        self.retry_after = retry_after


class LastingFault(Fault):
    """This call will not work for this item however often it is repeated."""


class Stopped(LastingFault):
    """Nobody waits for the answer any more."""

    def __init__(self) -> None:
        super().__init__("The call was ended, since its result was no longer wanted.")


class ProviderFault(Fault):
    """Bad credentials or an exhausted quota: no call to this provider works until someone mends it."""


class Postponed(Exception):
    """Raised by the host's model wrapper to put the work off. Writers and critics let it through."""
