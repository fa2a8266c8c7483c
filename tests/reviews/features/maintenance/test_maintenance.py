from datetime import timedelta

import pytest
import time_machine
from allauth.mfa.totp.internal.auth import TOTP
from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from reviews.features.maintenance.erasure import apply_retention
from reviews.features.maintenance.rotation import rotate
from reviews.models import Item, Provider, WebhookEndpoint
from reviews.models.base import decrypt
from tests.support.receiver import SECRET


def test_retention_removes_only_old_closed_items_whose_webhooks_arrived(world, receiver, settings):
    world.hook(receiver)
    world.work(world.decide(world.drafted("delivered")))
    receiver.status = 500
    world.work(world.decide(world.drafted("undelivered")))
    receiver.status = 410
    world.work(world.decide(world.drafted("held")))
    world.drafted("open")
    with time_machine.travel(timezone.now() + timedelta(days=31)):
        world.decide(world.drafted("recent"), "decline")
        apply_retention()
        assert Item.objects.count() == 5
        settings.REDRAFT_RETENTION_DAYS = 30
        apply_retention()
    assert {item.title for item in Item.objects.all()} == {"undelivered", "held", "open", "recent"}


def test_after_rotation_the_old_key_is_not_needed(world, receiver, settings):
    world.hook(receiver)
    authenticator = TOTP.activate(world.admin.user, "TOTPSECRET").instance
    old, new = settings.REDRAFT_ENCRYPTION_KEYS, (Fernet.generate_key().decode(),)
    settings.REDRAFT_ENCRYPTION_KEYS = new
    with pytest.raises(ImproperlyConfigured):
        rotate()
    settings.REDRAFT_ENCRYPTION_KEYS = new + old
    rotate()
    settings.REDRAFT_ENCRYPTION_KEYS = new
    authenticator.refresh_from_db()
    secrets = (
        Provider.objects.get().api_key,
        WebhookEndpoint.objects.get().secret,
        decrypt(authenticator.data["secret"]),
    )
    assert secrets == ("sk-test-key", SECRET, "TOTPSECRET")
