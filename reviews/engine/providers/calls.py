"""How a job reaches models: by provider slug, with every call logged and faults of the provider made into holds."""

import math
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import connections

from agents.context import Context
from agents.faults import Fault, LastingFault, ProviderFault
from agents.models.base import Model, Reply, Request, usage_of
from agents.models.openai import OpenAIModel
from agents.outbound import stopped_by
from agents.words import storable
from reviews.core.outbound import outbound
from reviews.core.specs import DEFAULT_PROVIDER, SAMPLE_PROVIDER
from reviews.models import Item, ModelCall, Provider, Team

from . import outages, pausing, throttle
from .prompt_parts import PromptParts
from .sample.model import SampleModel
from .secrets import Keyring

RATE_LIMIT_WAITS = 6
LONGEST_WAIT_SECONDS = 60


def resolve(providers: Mapping[str, Provider], defaults: tuple[str, str], provider: str, name: str) -> tuple[str, str]:
    """A provider's slug and a model's name, with the pipeline's `defaults` and then the provider's filled in."""
    own_provider, own_model = defaults
    slug = provider or own_provider
    if slug == SAMPLE_PROVIDER:
        return slug, SAMPLE_PROVIDER
    spec = providers[slug].spec if slug in providers else None
    return slug, name or (own_model if slug == own_provider else "") or (spec.model if spec else "")


def cause_of(setback: Exception) -> str:
    """Its words, fit to be stored, and never empty."""
    return storable(str(setback)) or "The call failed."


class Calls:
    """Made while preparing a step and saved while finishing it. In between it holds no database connection."""

    def __init__(
        self,
        team: Team,
        *,
        provider: str,
        model: str,
        item: Item | None = None,
        patient: bool = False,
        trial: bool = False,
        timeout: float | None = None,
        stopped: threading.Event | None = None,
    ) -> None:
        """`provider` and `model` are the defaults. `timeout` shortens the provider's own, and `stopped` ends the calls.

        `patient` calls wait in their thread for a limited provider, ahead of other work. A `trial` is a person trying
        something out: it is made although the provider is paused, and it pauses nothing.
        """
        self.patient, self.trial, self.timeout = patient, trial, timeout
        self.stopped = stopped or threading.Event()
        self.team, self.item, self.defaults = team, item, (provider, model)
        self.providers = Provider.objects.by_slug(team)
        if not (default := self.providers[DEFAULT_PROVIDER]).pk:
            del self.providers[DEFAULT_PROVIDER]
            if default.from_environment:
                self.providers[DEFAULT_PROVIDER] = team.providers.get_or_create(slug=DEFAULT_PROVIDER)[0]
        self.gate = pausing.Gate(self.providers.values())
        self.keyring, self.parts = Keyring(team), PromptParts(team)
        self.log: list[ModelCall] = []

    def next_turn(self) -> None:
        """Go on with the same providers and secrets, once `save` has stored the calls so far."""
        self.log = []
        if self.gate.pauses:
            self.gate = pausing.Gate(self.providers.values())

    def context(self, purpose: str, *, patient: bool = False, **labels: Any) -> Context:
        """`labels` are further fields of the logged calls, such as `critic`.

        Calls that run side by side must be `patient`: if one were put off, the others' results would be wasted.
        """

        made: list[ModelCall] = []

        def model(provider: str, name: str) -> Model:
            return _Logged(
                self, *self.resolve(provider, name), {"purpose": purpose, **labels}, made, patient or self.patient
            )

        return Context(
            model=model,
            outbound=outbound(),
            signing_secret=self.keyring.signing,
            secret=self.keyring.named,
            end_thread=connections.close_all,
        )

    def resolve(self, provider: str, name: str) -> tuple[str, str]:
        return resolve(self.providers, self.defaults, provider, name)

    def connect(self, slug: str, name: str) -> Model:
        if slug == SAMPLE_PROVIDER:
            return SampleModel()
        provider = self.providers.get(slug)
        if provider is None or provider.spec is None:
            raise pausing.missing(self.team, slug)
        if not name:
            raise LastingFault(f"No model is named, and the provider “{provider}” has no default model.")
        if not self.trial:
            self.gate.enter(provider, name)
        return self.client(provider, name)

    def client(self, provider: Provider, name: str, *, timeout: float = math.inf) -> OpenAIModel:
        assert provider.spec
        shortest = min(provider.spec.timeout, self.timeout or math.inf, timeout)
        spec = provider.spec.model_copy(update={"timeout": shortest})
        try:
            return OpenAIModel(spec, name, api_key=provider.api_key, headers=provider.headers, outbound=outbound())
        except ImproperlyConfigured as error:
            raise ProviderFault(str(error)) from None

    def setback(self, call: ModelCall, fault: Fault) -> Exception:
        """What a failed call raises."""
        is_about_server = fault.kind or isinstance(fault, ProviderFault)
        if self.trial or not is_about_server:
            return fault
        provider = self.providers[call.provider]
        if isinstance(fault, ProviderFault) or self.gate.pause_of(provider, call.model):
            return self.gate.close(provider, call.model, fault)
        return outages.ServerFailed(call, fault) if self.item else fault

    def add(self, **fields: Any) -> ModelCall:
        """Put a call in the log, under this team and item."""
        pipeline_id = self.item.pipeline_id if self.item else None
        call = ModelCall(team=self.team, item=self.item, pipeline_id=pipeline_id, **fields)
        self.log.append(call)
        return call

    def save(self) -> None:
        for call in self.log:
            call.pk = None  # An id from a transaction that was rolled back may be taken by now.
        self.parts.take_from(self.log)
        ModelCall.objects.bulk_create(self.log)
        self.gate.save(answered=[call for call in self.log if not call.error])


@dataclass
class _Logged:
    calls: Calls
    provider: str
    name: str
    labels: dict[str, Any]
    made: list[ModelCall]
    """The calls so far for the same draft or critique, which would be wasted if the work were put off now."""
    patient: bool

    def complete(self, request: Request) -> Reply:
        """Work that has begun waits out a rate limit here. Put off, it would start over and meet the limit again."""
        has_begun = any(not call.error for call in self.made)
        for attempt in range(RATE_LIMIT_WAITS if has_begun else 0):
            try:
                return self._attempt(request)
            except outages.ServerFailed as failed:
                wait = getattr(failed.fault, "retry_after", None) or 2**attempt
                if failed.fault.kind != outages.RATE_LIMIT or wait > LONGEST_WAIT_SECONDS:
                    raise
                self.calls.stopped.wait(wait)
        return self._attempt(request)

    def _attempt(self, request: Request) -> Reply:
        calls, started = self.calls, time.monotonic()
        try:
            model = calls.connect(self.provider, self.name)
            with throttle.turn(calls.providers.get(self.provider), patient=self.patient or bool(self.made)):
                started = time.monotonic()
                with stopped_by(calls.stopped):
                    reply = model.complete(request)
        except Fault as fault:
            call = self._log(request, started, error=cause_of(fault), fault=fault.kind, **usage_of(fault))
            raise calls.setback(call, fault) from None
        tool_calls = [f"{call.name}({call.arguments})" for call in reply.tool_calls]
        self._log(
            request,
            started,
            reply="\n".join(filter(None, [reply.text, reply.refusal, *tool_calls])),
            finish_reason=reply.finish_reason[:32],
            **usage_of(reply),
        )
        return reply

    def _log(self, request: Request, started: float, **outcome: Any) -> ModelCall:
        call = self.calls.add(
            provider=self.provider,
            model=self.name[:200],
            messages=request.messages,
            latency_ms=round((time.monotonic() - started) * 1000),
            **self.labels,
            **outcome,
        )
        self.made.append(call)
        return call
