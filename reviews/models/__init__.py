from . import desk, imports, notifications, requests, trials
from .decisions import Action, Comment, Decision, Undo
from .events import Event
from .invitations import Invitation
from .items import CLOSED, OPEN, WORKING, Critique, Item, Reason, Revision, State
from .pipelines import Critic, CriticVersion, Pipeline, PipelineVersion
from .providers import Provider
from .steps import ModelCall, Step, Worker
from .teams import ApiKey, Membership, Role, Team, User
from .webhooks import DeliveryAttempt, WebhookDelivery, WebhookEndpoint
