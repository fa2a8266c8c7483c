import pytest

from agents import Context, OpenAIModel, ProviderSettings
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def model(server):
    """Makes a model on the scripted server."""

    def make(name="writer", api_key="sk-test-0123456789", **settings):
        return OpenAIModel(ProviderSettings(base_url=server.url, **settings), name, api_key=api_key)

    return make


@pytest.fixture
def context(model):
    return Context(
        lambda provider, name: model(name or "writer"),
        signing_secret="whsec_" + "c2VjcmV0" * 4,
        secret=lambda name: {"crm": "token-of-the-crm"}.get(name, ""),
    )
