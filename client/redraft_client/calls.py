"""Approval of tool calls, for the decorator and the adapters: one item for each call, and one call for each item."""

import inspect
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .errors import NotApproved, Refused
from .flows import Deadline, Flow
from .items import Items, Review
from .journal import Journal

REASONS = {
    "approved": "The reviewer changed it into something that cannot run.",
    "awaiting_revision": "The reviewer sent it back.",
    "declined": "The reviewer declined it.",
    "cancelled": "Its review was cancelled.",
    "failed": "Its review failed.",
}


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    id: str = ""
    """Tells equal calls apart in the journal. Models repeat their ids, so it never stands for an approval."""

    @property
    def draft(self) -> dict[str, Any]:
        """A draft cannot be empty, so a call without arguments is shown as text."""
        return {"fields": self.arguments} if self.arguments else {"draft": f"{self.tool}()"}


@dataclass(frozen=True)
class Verdict:
    call: Call
    review: Review

    @property
    def arguments(self) -> dict[str, Any] | None:
        """What the tool may run with. None when it may not run."""
        if self.review.fields is not None:
            # The server adds, as null, each field that the pipeline declares and the call lacks.
            fields = self.review.fields.items()
            return {name: value for name, value in fields if value is not None or name in self.call.arguments}
        return {} if self.call.draft == {"draft": self.review.text} else None

    @property
    def approved_unchanged(self) -> bool:
        """Compared as JSON, because in Python 1 equals True."""
        return _canonical(self.arguments) == _canonical(self.call.arguments)

    @property
    def refusal(self) -> str:
        """Why the call did not run as it was made, for a model or a log."""
        if self.arguments:
            edited = json.dumps(self.arguments, ensure_ascii=False)
            reason = f"The reviewer changed its arguments. Call it again with exactly these: {edited}"
        else:
            reason = REASONS.get(self.review.state, "Nobody decided in time.")
        return "\n".join([f"{self.call.tool} did not run. {reason}", *self.review.comments])


@dataclass(frozen=True)
class Approvals(Items):
    journal: Journal

    def ask(self, pipeline: str, calls: Sequence[Call], deadline: Deadline) -> Flow[list[Verdict]]:
        """Put all the calls before reviewers at once, and return a verdict for each, in order."""
        external_ids = [self.journal.begin(_canonical([pipeline, vars(call)])) for call in calls]
        item_ids = []
        for call, external_id in zip(calls, external_ids, strict=True):
            # The name is an input and not a field, so that no edit can turn this into a call of another tool.
            body = {"pipeline": pipeline, "external_id": external_id, "inputs": {"tool": call.tool}, **call.draft}
            submitted = yield from self.submit(body, deadline)
            item_ids.append(submitted.id)

        reviews = []
        for item_id in item_ids:
            reviews.append((yield from self._decision(item_id, deadline)))

        # No call is finished until all are decided, so a restart while one waits keeps the others' approvals.
        verdicts = []
        for call, external_id, review in zip(calls, external_ids, reviews, strict=True):
            is_first = self.journal.finish(external_id)
            if review.approved and not is_first:
                # An equal call waited for the same item and took its approval.
                verdicts += yield from self.ask(pipeline, [call], deadline)
            else:
                verdicts.append(Verdict(call, review))
        return verdicts

    def ask_for_function(
        self,
        pipeline: str,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        *,
        exclude: Collection[str],
        timeout: float | None,
    ) -> Flow[inspect.BoundArguments]:
        """The arguments that the function may be called with. Raises `NotApproved` if there are none."""
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        excluded = set(exclude)  # Were it one string, `in` would also hide each name that is part of it.
        shown = {name: _as_json(name, value) for name, value in bound.arguments.items() if name not in excluded}
        (verdict,) = yield from self.ask(pipeline, [Call(function.__name__, shown)], Deadline(timeout))
        approved = verdict.arguments
        if approved is None:
            raise NotApproved(verdict.refusal, verdict.review)
        if approved.keys() != shown.keys():
            raise NotApproved(f"{function.__name__} did not run. {REASONS['approved']}", verdict.review)
        bound.arguments.update(approved)
        return bound

    def _decision(self, item_id: str, deadline: Deadline) -> Flow[Review]:
        """An item that is left open is withdrawn, so that nobody approves a call that will never run."""
        review = yield from self.wait(item_id, timeout=deadline.remaining)
        if review.state in ("approved", "declined", "cancelled"):
            return review
        try:
            yield from self.cancel(item_id)
        except Refused as refusal:
            if refusal.code != "conflict":
                raise
            # It was decided after the last look.
            return (yield from self.wait(item_id, timeout=0))
        return review


def _as_json(name: str, value: Any) -> Any:
    """A copy that the caller cannot change while it is under review."""
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError) as error:
        message = f"The argument “{name}” cannot be shown as JSON. Pass a plain value, or name it in `exclude`."
        raise TypeError(message) from error


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
