from . import (
    bulk_runs,
    experiments,
    imports,
    insights,
    knowledge,
    learning,
    notifications,
    references,
    requests,
    review,
    routers,
    trials,
)
from .decisions import Action, Comment, Decision, Undo
from .events import Event
from .guests import GuestLink
from .invitations import Invitation
from .items import CLOSED, OPEN, WORKING, Critique, Item, Reason, Revision, State
from .notes import Note
from .pipelines import Critic, CriticVersion, Pipeline, PipelineVersion
from .providers import Pause, Provider, Secret, Ticket
from .search import SearchText
from .sources import Source, SourceRequest
from .steps import ModelCall, Step, Worker
from .teams import ApiKey, Membership, Role, Team, User
from .trials import Trial
from .webhooks import DeliveryAttempt, WebhookDelivery, WebhookEndpoint
