import pytest

from tests.support.processes import Installation, Postgres, Redis
from tests.support.receiver import SECRET


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture
def embedded(tmp_path):
    with Installation(tmp_path, REDRAFT_LEASE_SECONDS="2") as installation:
        yield installation


@pytest.fixture
def production(tmp_path, postgres, redis):
    services = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
    with Installation(tmp_path, REDRAFT_LEASE_SECONDS="2", REDRAFT_OUTBOUND_ALLOW="127.0.0.1", **services) as made:
        yield made


@pytest.fixture
def config(models, receiver):
    return {
        "providers": [{"slug": "local", "base_url": models.url, "api_key": "none"}],
        "critics": [{"slug": "tone", "kind": "llm", "model": "judge", "prompt": "Is it courteous?"}],
        "pipelines": [
            {"slug": "support", "provider": "local", "model": "writer", "task": "{{ ticket }}", "critics": ["tone"]}
        ],
        "webhooks": [{"url": receiver.url, "secret": SECRET}],
    }
