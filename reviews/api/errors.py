"""Every error has one JSON shape."""

import logging
from collections.abc import Callable, Sequence
from functools import wraps
from json import JSONDecodeError
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from ninja.errors import AuthenticationError, HttpError, ValidationError
from pydantic import BaseModel, Field

from reviews.core import limits
from reviews.core.errors import Invalid, Problem, Refused, problem_from

from .rates import RateLimited

logger = logging.getLogger(__name__)

MOST_PROBLEMS = 50


class ProblemOut(BaseModel):
    field: str | None = Field(description="The field at fault, such as `inputs.ticket`; null when no one field is.")
    message: str = Field(description="For people to read. Its wording may change.")


class ErrorDetail(ProblemOut):
    code: str = Field(description="The kind of error, for programs to act on.")
    problems: list[ProblemOut] = Field(description=f"Up to {MOST_PROBLEMS}. `field` and `message` repeat the first.")


class ErrorOut(BaseModel):
    error: ErrorDetail = Field(description="What went wrong. Nothing was changed.")


def error_response(status: int, code: str, problems: Sequence[Problem], **headers: str) -> JsonResponse:
    listed = [{"field": field or None, "message": message} for field, message in problems[:MOST_PROBLEMS]]
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JsonResponse({"error": {"code": code, **listed[0], "problems": listed}}, status=status, headers=named)


def handle(request: HttpRequest, error: Exception | type[Exception]) -> JsonResponse:
    match error:
        case ValidationError():
            return handle(request, Invalid.of([_problem(detail) for detail in error.errors[:MOST_PROBLEMS]]))
        case RateLimited():
            return error_response(error.status, error.code, error.problems, Retry_After=str(error.retry_after))
        case Refused():
            return error_response(error.status, error.code, error.problems)
        case AuthenticationError():
            message = "Send a valid API key as `Authorization: Bearer KEY`."
            return _plain(401, "unauthorized", message, WWW_Authenticate="Bearer")
        case Http404():
            return _plain(404, "not_found", "There is no such thing.")
        case RequestDataTooBig() | HttpError(__cause__=RequestDataTooBig()):
            return _plain(413, "too_large", f"A request may have {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes.")
        case HttpError(__cause__=JSONDecodeError(msg=cause, lineno=line, colno=column)):
            return _plain(400, "bad_request", f"The body is not JSON. {cause}: line {line}, column {column}.")
        case HttpError(__cause__=RecursionError()):
            return handle(request, Invalid(f"The body is nested more than {limits.DEPTH} levels deep."))
        case HttpError() | SuspiciousOperation():
            return _plain(400, "bad_request", "The request cannot be read. The body must be JSON in UTF-8.")
    logger.error("%s %r raised", request.method, request.path, exc_info=error, extra={"request": request})  # type: ignore[arg-type]
    if isinstance(error, InterfaceError | OperationalError):
        return _plain(503, "unavailable", "The database is unavailable. Try again shortly.", Retry_After="5")
    return _plain(500, "server_error", "Something went wrong in Redraft. The server's log has the details.")


def not_found(request: HttpRequest) -> JsonResponse:
    return _plain(404, "not_found", "There is no such route. Paths have no slash at the end.")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The site's 400 page. Middleware refuses an unknown host before any route of the API is reached."""
    if not request.path_info.startswith("/api/"):
        return defaults.bad_request(request, exception)
    if isinstance(exception, DisallowedHost):
        message = "Redraft does not answer to this host name. Set it in REDRAFT_URL or REDRAFT_ALLOWED_HOSTS."
        return _plain(400, "bad_request", message)
    return handle(request, exception)


def with_json_405(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Ninja refuses a wrong method in plain text, before any exception handler can see it."""

    @wraps(view)
    def run(request: HttpRequest, **arguments: Any) -> HttpResponse:
        response = view(request, **arguments)
        if response.status_code != 405:
            return response
        allowed = ", ".join(sorted(response["Allow"].split(", ")))
        return _plain(405, "method_not_allowed", f"This route takes only {allowed}.", Allow=allowed)

    return run


def _problem(detail: dict[str, Any]) -> Problem:
    # Ninja puts where the value came from, and for a body the argument's name, before the field.
    place = detail["loc"][2 if detail["loc"][0] == "body" else 1 :]
    if not place and detail["type"] in ("missing", "model_type", "model_attributes_type"):
        return Problem("", "The body must be a JSON object.")
    return problem_from({**detail, "loc": place})


def _plain(status: int, code: str, message: str, **headers: str) -> JsonResponse:
    return error_response(status, code, [Problem("", message)], **headers)
