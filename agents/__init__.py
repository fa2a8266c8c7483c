"""The reflection loop as plain Python: a writer drafts, critics check, a person decides."""

from .context import Context
from .critics.base import Case, CriticSpec
from .faults import Fault, LastingFault, PassingFault, ProviderFault
from .library.results import Approve, Call, Decline, Failed, Reject, Result
from .library.run import reflect
from .models.base import Model, Reply, Request
from .models.openai import OpenAIModel
from .models.scripted import ScriptedModel
from .models.settings import ProviderSettings
from .outbound import Outbound
from .transcript import Comment, Critique, Draft, Finding, Transcript, Usage
from .writers.base import Assignment, WriterSpec, Written

__all__ = [
    "Approve",
    "Assignment",
    "Call",
    "Case",
    "Comment",
    "Context",
    "CriticSpec",
    "Critique",
    "Decline",
    "Draft",
    "Failed",
    "Fault",
    "Finding",
    "LastingFault",
    "Model",
    "OpenAIModel",
    "Outbound",
    "PassingFault",
    "ProviderFault",
    "ProviderSettings",
    "Reject",
    "Reply",
    "Request",
    "Result",
    "ScriptedModel",
    "Transcript",
    "Usage",
    "WriterSpec",
    "Written",
    "reflect",
]
