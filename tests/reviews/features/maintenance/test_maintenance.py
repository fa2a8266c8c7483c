from datetime import timedelta

import pytest
import time_machine
from allauth.mfa.totp.internal.auth import TOTP
from cryptography.fernet import Fernet
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.utils import timezone

from reviews.features.maintenance.erasure import apply_retention
from reviews.features.maintenance.rotation import rotate
from reviews.features.notifications import digests
from reviews.models import Item, Provider, WebhookEndpoint
from reviews.models.base import decrypt
from reviews.models.review import UnsentEdit
from tests.support.model_server import passes
from tests.support.receiver import SECRET


def tables_holding(text):
    return {model.__name__ for model in apps.get_models() if text in str(list(model._base_manager.values_list()))}


def test_erasing_an_item_leaves_its_text_in_no_table(world, receiver, settings):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    world.hook(receiver)
    receiver.body = b"Got Zebediah"
    other = world.drafted()
    world.models.script("writer", "Dear Zebediah").script("judge", passes("Greet Zebediah warmly"))
    body = {"pipeline": "support", "inputs": {"ticket": "I am Zebediah"}, "metadata": {"name": "Zebediah"}}
    id = world.api(world.reviewer).post("/items", body, headers={"Idempotency-Key": "1"}).json()["id"]
    item = world.work(Item.objects.get(public_id=id))
    for minutes in (0, 10, 20):
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            digests.send_due()
    UnsentEdit.objects.create(item=item, user=world.colleague.user, comment="Who is Zebediah?")
    world.work(world.decide(world.work(world.decide(item, "reject", "Call him Zebediah.")), text="Hi Zebediah"))
    holders = {"Item", "Revision", "Critique", "Comment", "ModelCall", "Event", "WebhookDelivery", "StoredAnswer"}
    assert tables_holding("Zebediah") >= holders

    call_command("erase", id)
    assert tables_holding("Zebediah") == set()
    assert tables_holding(id) == {"Event"}
    assert world.work(other).shown.critiques.count() == 2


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
