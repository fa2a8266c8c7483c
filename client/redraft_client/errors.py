from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .items import Review


class RedraftError(Exception):
    """The base of this package's errors. Each keeps all its arguments in `args`, so a task queue can pickle it."""

    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class Refused(RedraftError):
    """The server answered with an error that repeating the request would not cure."""

    def __init__(self, message: str, status: int, code: str | None = None, field: str | None = None) -> None:
        super().__init__(message, status, code, field)
        self.status = status
        self.code = code
        self.field = field


class Unavailable(RedraftError):
    """The server gave no usable answer in time. The request may have been carried out."""


class NotApproved(RedraftError):
    """A function that requires approval did not run."""

    def __init__(self, message: str, review: "Review") -> None:
        super().__init__(message, review)
        self.review = review


class InvalidWebhook(RedraftError):
    """The message was not signed with the secret, or not recently."""
