import pytest
from cryptography.fernet import Fernet

from agents.faults import LastingFault
from reviews.core.errors import Invalid
from reviews.engine.config import file
from reviews.engine.providers import secrets
from reviews.engine.providers.calls import Calls
from reviews.models import Event


def context_of(team):
    return Calls(team, provider="local", model="writer").context("check")


def test_each_team_keeps_a_signing_secret_of_its_own_until_it_is_rotated(world):
    first = context_of(world.team).signing_secret
    assert first.startswith("whsec_")
    assert context_of(world.team).signing_secret == first != context_of(world.outsider.team).signing_secret
    assert secrets.rotate_signing_secret(world.team).value == context_of(world.team).signing_secret != first


def test_a_named_secret_reaches_its_team_alone_and_is_never_dumped_or_logged(world):
    world.apply(secrets=[{"name": "crm", "value": "token-123"}])
    assert context_of(world.team).secret("crm") == "token-123"
    with pytest.raises(LastingFault, match="“crm” is not set"):
        context_of(world.outsider.team).secret("crm")
    assert "token-123" not in str([file.dump(world.team), *Event.objects.values(), *world.team.secrets.values()])
    assert world.apply(secrets=[{"name": "crm", "value": "token-123"}])[0][1].change == "unchanged"


def test_the_signing_secret_cannot_be_read_by_name(world):
    with pytest.raises(LastingFault):
        context_of(world.team).secret("")


@pytest.mark.parametrize("value", ["", " ", "two\nlines", "naïve"])
def test_a_value_that_fits_no_header_is_refused(world, value):
    with pytest.raises(Invalid, match=r"secrets\[0\].value"):
        world.apply(secrets=[{"name": "crm", "value": value}])


def test_a_lost_encryption_key_is_explained_when_a_secret_is_needed(world, settings):
    world.apply(secrets=[{"name": "crm", "value": "token-123"}])
    context_of(world.team)
    settings.REDRAFT_ENCRYPTION_KEYS = (Fernet.generate_key().decode(),)
    with pytest.raises(LastingFault, match="cannot be decrypted"):
        context_of(world.team).secret("crm")
