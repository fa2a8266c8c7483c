import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured


@pytest.fixture
def load(monkeypatch):
    """The settings that these environment variables give."""

    def run(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_module("reflection_site.settings")

    return run


pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")


def test_an_empty_variable_counts_as_unset(load):
    settings = load(REDRAFT_CONCURRENCY="", REDRAFT_TIME_ZONE=" ", REDRAFT_URL="", REDRAFT_SECRET_KEY="")
    assert (settings["REDRAFT_CONCURRENCY"], settings["TIME_ZONE"], settings["REDRAFT_URL"]) == (16, "UTC", "")
    assert len(settings["SECRET_KEY"]) > 50


@pytest.mark.parametrize(("value", "allowed"), [("", ()), (" ollama, ,10.0.4.0/24,", ("ollama", "10.0.4.0/24"))])
def test_the_allow_list_is_split_at_commas_and_may_be_empty(load, value, allowed):
    assert load(REDRAFT_OUTBOUND_ALLOW=value)["REDRAFT_OUTBOUND_ALLOW"] == allowed


@pytest.mark.parametrize("secret", ["$PATH", "$$x", "$", r"\$x", r"a\\$b$"])
def test_a_secret_is_taken_literally(load, secret):
    assert load(REDRAFT_SECRET_KEY=secret)["SECRET_KEY"] == secret


def test_a_password_in_an_address_is_taken_literally(load):
    settings = load(DATABASE_URL="postgresql://me:$pa$s@127.0.0.1/redraft", EMAIL_URL="smtp://me:$pa$s@127.0.0.1:25")
    assert settings["DATABASES"]["default"]["PASSWORD"] == settings["EMAIL_HOST_PASSWORD"] == "$pa$s"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "postgresql://me:p%2Fss@127.0.0.1/redraft"),
        ("DATABASE_URL", "postgresql://127.0.0.1:5432/redraft?user=me@server"),
        ("EMAIL_URL", "smtp+tls://me@example.com:p@ss@127.0.0.1:587"),
        ("OPENAI_BASE_URL", "https://example.com/@team/v1"),
    ],
)
def test_an_address_with_one_reading_is_taken(load, name, value):
    assert load(**{name: value})[name] == value


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REDRAFT_CONCURRENCY", "s3cret"),
        ("REDRAFT_WEB_THREADS", "1"),
        ("REDRAFT_RETENTION_DAYS", "-1"),
        ("REDRAFT_LOG_FORMAT", "s3cret"),
        ("REDIS_URL", "amqp://me:s3cret@127.0.0.1"),
        ("DATABASE_URL", "postgresql://me:s3cret/x@127.0.0.1/redraft"),
        ("DATABASE_URL", "postgresql://me:123/s3cret@127.0.0.1/redraft"),
        ("DATABASE_URL", "postgresql://me:a@b/s3cret@127.0.0.1/redraft"),
        ("DATABASE_URL", "postgresql://corp/me:s3cret@127.0.0.1/redraft"),
        ("EMAIL_URL", "smtp://me:s3cret/x@127.0.0.1"),
        ("EMAIL_URL", "smtp://me:/s3cret@127.0.0.1"),
        ("EMAIL_URL", "smtp://me:?s3cret=@127.0.0.1"),
        ("EMAIL_URL", "smtp://me:[s3cret]@127.0.0.1"),
        ("REDIS_URL", "redis://:#s3cret@127.0.0.1"),
        ("REDRAFT_URL", "https://example.com/redraft"),
        ("REDRAFT_URL", "https://example.com:s3cret"),
        ("REDRAFT_OUTBOUND_PROXY", "socks5://me:s3cret@127.0.0.1"),
        ("REDRAFT_OUTBOUND_PROXY", "http://me:1/s3cret@127.0.0.1"),
        ("REDRAFT_CA_BUNDLE", "missing.pem"),
        ("REDRAFT_CA_BUNDLE", __file__),
    ],
)
def test_a_bad_value_gives_one_line_with_the_name_and_without_the_value(load, name, value):
    with pytest.raises(ImproperlyConfigured, match=rf"^{name}: expected .*\.$") as raised:
        load(**{name: value})
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("host", ["redraft.example.com", "[2001:db8::1]"])
def test_the_host_of_the_public_address_is_allowed(load, host):
    assert host in load(REDRAFT_URL=f"http://{host}:8000")["ALLOWED_HOSTS"]


def test_an_sqlite_that_is_too_old_is_refused_unless_postgresql_is_used(load, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(ImproperlyConfigured, match=r"needs 3\.35 or later"):
        load(DATABASE_URL="")
    assert load(DATABASE_URL="postgresql://127.0.0.1/redraft")["DATABASES"]
