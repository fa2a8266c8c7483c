"""Every error has one JSON shape."""

import logging
from collections.abc import Sequence

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import HttpRequest, JsonResponse
from ninja import Schema
from ninja.errors import AuthenticationError, HttpError, ValidationError

from ..errors import Invalid, Problem, Refused, problem_from

logger = logging.getLogger(__name__)


class ProblemOut(Schema):
    field: str | None
    message: str


class ErrorDetail(ProblemOut):
    code: str
    problems: list[ProblemOut]


class ErrorOut(Schema):
    error: ErrorDetail


def error_response(status: int, code: str, problems: Sequence[Problem]) -> JsonResponse:
    listed = [{"field": field or None, "message": message} for field, message in problems[:50]]
    return JsonResponse({"error": {"code": code, **listed[0], "problems": listed}}, status=status)


def handle(request: HttpRequest, error: Exception | type[Exception]) -> JsonResponse:
    match error:
        case ValidationError():
            # Ninja puts where the value came from, and for a body the argument's name, before the field.
            details = [{**e, "loc": e["loc"][2 if e["loc"][0] == "body" else 1 :]} for e in error.errors]
            return handle(request, Invalid.of([problem_from(detail) for detail in details]))
        case Refused():
            return error_response(error.status, error.code, error.problems)
        case AuthenticationError():
            response = _plain(401, "unauthorized", "Send a valid API key as `Authorization: Bearer KEY`.")
            response["WWW-Authenticate"] = "Bearer"
            return response
        case RequestDataTooBig() | HttpError(__cause__=RequestDataTooBig()):
            return _plain(413, "too_large", "The request is too large.")
        case HttpError() | SuspiciousOperation():
            return _plain(400, "bad_request", "The request cannot be read. The body must be JSON in UTF-8.")
    logger.error("%s %s raised", request.method, request.path, exc_info=error)  # type: ignore[arg-type]
    return _plain(500, "server_error", "Something went wrong in Redraft. The server's log has the details.")


def not_found(request: HttpRequest) -> JsonResponse:
    return _plain(404, "not_found", "There is no such route. Paths have no slash at the end.")


def _plain(status: int, code: str, message: str) -> JsonResponse:
    return error_response(status, code, [Problem("", message)])
