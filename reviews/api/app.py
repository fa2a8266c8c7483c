"""The API itself. A router added here gets keys, rate limits, Idempotency-Key, the error shape and the reference."""

from typing import Any

from django.http import Http404
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.operation import Operation

from . import errors, events, idempotency, items, pipelines, routers, sources
from .auth import KeyAuth

ROUTERS = [
    items.router,
    sources.router,
    pipelines.router,
    events.router,
    routers.router,
]

IDEMPOTENCY_KEY = {
    "in": "header",
    "name": idempotency.HEADER,
    "required": False,
    "description": "Repeating a request with the same key does nothing, and returns the first answer.",
    "schema": {"type": "string", "pattern": idempotency.PATTERN},
}
ERROR = {"description": "Error", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/ErrorOut"}}}}


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> Any:
        """Add what holds for every route."""
        schema = super().get_openapi_schema(**options)
        error = errors.ErrorOut.model_json_schema(ref_template="#/components/schemas/{model}")
        schema["components"]["schemas"].update(error.pop("$defs"), ErrorOut=error)
        for operations in schema["paths"].values():
            for method, operation in operations.items():
                operation["responses"]["default"] = ERROR
                if method == "post":
                    operation["parameters"].append(IDEMPOTENCY_KEY)
        return schema


api = Api(
    title="Redraft",
    version="1",
    description="Submit work, follow it through review, and read the decision.",
    auth=KeyAuth(),
    urls_namespace="api",
    openapi_url=None,
    docs_url=None,
)
api.add_decorator(idempotency.idempotent, mode="view")
for router in ROUTERS:
    api.add_router("", router)
for kind in (Exception, Http404, AuthenticationError, HttpError, ValidationError):
    api.add_exception_handler(kind, errors.handle)
