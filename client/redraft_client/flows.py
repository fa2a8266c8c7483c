"""Operations are written once, as generators that do no network I/O, and run by a blocking or an async driver.

A flow yields a `Request` and is sent its response, or the error that came instead. It yields a `Pause` to sleep.
Running the async client on a hidden event loop would also share the logic, but needs a thread inside a running loop.
"""

import asyncio
import logging
import math
import random
import time
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, TypeAlias, TypeVar, cast

import httpx2

from .errors import Refused, Unavailable

logger = logging.getLogger("redraft_client")

ANSWER_SECONDS = 15
LONGEST_BACKOFF = 10


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    params: Mapping[str, str | int] | None = None
    json: Mapping[str, Any] | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    timeout: float = ANSWER_SECONDS


@dataclass(frozen=True)
class Pause:
    seconds: float


T = TypeVar("T")
Flow: TypeAlias = Generator[Request | Pause, Any, T]


class Deadline:
    def __init__(self, seconds: float | None) -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return max(0, self._end - time.monotonic())


def send(request: Request, deadline: Deadline) -> Flow[httpx2.Response]:
    """Try once, and again after each transient failure until the deadline."""
    backoff = 0.25
    while True:
        answer: httpx2.Response | httpx2.RequestError = yield request
        if isinstance(answer, httpx2.RequestError):
            problem, least_pause = repr(answer), 0
        elif answer.is_success:
            return answer
        elif answer.is_server_error or answer.status_code in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
            problem, least_pause = f"status {answer.status_code}", _retry_after(answer)
        else:
            raise _refusal(answer)

        if deadline.remaining <= least_pause:
            raise Unavailable(f"Redraft did not answer {request.method} {request.url}: {problem}.")
        logger.warning("%s %s failed (%s). Trying again.", request.method, request.url, problem)
        # The jitter keeps clients that lost the server together from returning together.
        pause = least_pause + random.uniform(backoff / 2, backoff)
        yield Pause(min(pause, deadline.remaining))
        backoff = min(backoff * 2, LONGEST_BACKOFF)


def run(flow: Flow[T], http: httpx2.Client) -> T:
    answer: httpx2.Response | httpx2.RequestError | None = None
    while True:
        try:
            action = flow.send(answer)
        except StopIteration as end:
            return cast(T, end.value)
        if isinstance(action, Pause):
            time.sleep(action.seconds)
            continue
        try:
            answer = http.request(**vars(action))
        except httpx2.RequestError as error:
            answer = error


async def run_async(flow: Flow[T], http: httpx2.AsyncClient) -> T:
    answer: httpx2.Response | httpx2.RequestError | None = None
    while True:
        try:
            action = flow.send(answer)
        except StopIteration as end:
            return cast(T, end.value)
        if isinstance(action, Pause):
            await asyncio.sleep(action.seconds)
            continue
        try:
            answer = await http.request(**vars(action))
        except httpx2.RequestError as error:
            answer = error


def _retry_after(response: httpx2.Response) -> int:
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else 0


def _refusal(response: httpx2.Response) -> Refused:
    status = response.status_code
    try:
        error = response.json()["error"]
        message = f"{error['field']}: {error['message']}" if error["field"] else error["message"]
        return Refused(message, status, error["code"], error["field"])
    except (ValueError, LookupError, TypeError):
        return Refused(f"{response.url} answered {status}, and not as Redraft does. Check the address.", status)
