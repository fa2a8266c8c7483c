"""The two clients. Each turns the same flows into methods."""

import inspect
import os
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import httpx2

from . import flows, langchain, openai_agents
from .calls import Approvals
from .flows import Flow
from .journal import Journal

P = ParamSpec("P")
T = TypeVar("T")


class Client:
    """Holds no connection between operations, so it needs no closing, and threads and event loops can share it."""

    def __init__(
        self,
        url: str,
        api_key: str,
        *,
        journal: str | os.PathLike[str] | None = None,
        retry_seconds: float = 30,
        http_options: Mapping[str, Any] | None = None,
    ) -> None:
        """
        Args:
            url: The server's address, without `/api/v1`.
            api_key: A submitter's key.
            journal: A file in which waiting tool calls are noted, so that they resume after this program restarts.
            retry_seconds: How long a submission or a cancellation is retried.
            http_options: More arguments for the `httpx2` client, such as `verify` or `proxy`.
        """
        if not url.startswith(("http://", "https://")):
            raise ValueError("The address must begin with http:// or https://.")
        # The HTTP library would refuse it too, but with the key in its message.
        if len(api_key.split()) != 1:
            raise ValueError("The API key is empty or has a space in it. `redraft addkey` makes one.")
        self._approvals = Approvals(retry_seconds, Journal(journal))
        self._http_options: dict[str, Any] = {"base_url": f"{url.rstrip('/')}/api/v1", **(http_options or {})}
        self._http_options["headers"] = httpx2.Headers(self._http_options.get("headers"))
        self._http_options["headers"]["Authorization"] = f"Bearer {api_key.strip()}"


def _blocking(operation: Callable[Concatenate[Approvals, P], Flow[T]]) -> Callable[Concatenate[Client, P], T]:
    @wraps(operation)
    def method(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with httpx2.Client(**self._http_options) as http:
            return flows.run(operation(self._approvals, *args, **kwargs), http)

    return method


def _awaitable(
    operation: Callable[Concatenate[Approvals, P], Flow[T]],
) -> Callable[Concatenate[Client, P], Coroutine[Any, Any, T]]:
    @wraps(operation)
    async def method(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> T:
        async with httpx2.AsyncClient(**self._http_options) as http:
            return await flows.run_async(operation(self._approvals, *args, **kwargs), http)

    return method


class Redraft(Client):
    """A client whose methods block."""

    review = _blocking(Approvals.review)
    wait = _blocking(Approvals.wait)
    cancel = _blocking(Approvals.cancel)
    answer_langchain = _blocking(langchain.answer)
    answer_openai_agents = _blocking(openai_agents.answer)
    _ask_for_function = _blocking(Approvals.ask_for_function)

    def requires_approval(
        self, pipeline: str, *, timeout: float | None = None, exclude: Collection[str] = ()
    ) -> Callable[[Callable[P, T]], Callable[P, T]]:
        """Hold each call until it is approved, then run it with the approved arguments. Else raise `NotApproved`.

        The parameters named in `exclude`, such as `self`, are passed on without being shown.
        """

        def decorate(function: Callable[P, T]) -> Callable[P, T]:
            if inspect.iscoroutinefunction(function):
                raise TypeError(f"{function.__name__} is async, so decorate it with an AsyncRedraft.")

            @wraps(function)
            def held(*args: P.args, **kwargs: P.kwargs) -> T:
                approved = self._ask_for_function(pipeline, function, args, kwargs, exclude=exclude, timeout=timeout)
                return function(*approved.args, **approved.kwargs)

            return held

        return decorate


class AsyncRedraft(Client):
    """`Redraft` for asyncio."""

    review = _awaitable(Approvals.review)
    wait = _awaitable(Approvals.wait)
    cancel = _awaitable(Approvals.cancel)
    answer_langchain = _awaitable(langchain.answer)
    answer_openai_agents = _awaitable(openai_agents.answer)
    _ask_for_function = _awaitable(Approvals.ask_for_function)

    def requires_approval(
        self, pipeline: str, *, timeout: float | None = None, exclude: Collection[str] = ()
    ) -> Callable[[Callable[P, Awaitable[T]]], Callable[P, Coroutine[Any, Any, T]]]:
        """As `Redraft.requires_approval`, for async functions."""

        def decorate(function: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
            if not inspect.iscoroutinefunction(function):
                raise TypeError(f"{function.__name__} is not async, so decorate it with a Redraft.")

            @wraps(function)
            async def held(*args: P.args, **kwargs: P.kwargs) -> T:
                asking = self._ask_for_function(pipeline, function, args, kwargs, exclude=exclude, timeout=timeout)
                approved = await asking
                result: T = await function(*approved.args, **approved.kwargs)
                return result

            return held

        return decorate
