import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.features.notifications import digests
from reviews.models.notifications import Channel, Topic


@pytest.fixture
def email(settings, mailoutbox):
    settings.EMAIL_URL, settings.REDRAFT_URL = "smtp://127.0.0.1", "https://redraft.example.com"
    return mailoutbox


@pytest.fixture
def room(world, receiver):
    """A Mattermost channel, served by `receiver`. Calling it gives the texts posted so far."""
    channel = Channel(team=world.team, name="#support", service="Mattermost", topics=Topic.values)
    channel.url = receiver.url.replace("http://", "mmost://").replace("/hook", "/s3cret")
    channel.save()
    return lambda: [json.loads(request.body)["text"] for request in receiver.requests if request.status < 300]


@pytest.fixture
def later(world):
    """Let time pass, then do what a worker would."""
    with time_machine.travel(timezone.now()) as clock:

        def advance(**span):
            clock.shift(timedelta(**span))
            digests.send_due()
            world.work()

        yield advance
