"""The config file and the commands around it."""

import io

import pytest
from django.core.management import CommandError, call_command

from reviews.features.people import keys
from reviews.models import CriticVersion, Event, PipelineVersion, Provider, Team, User, WebhookEndpoint

pytestmark = pytest.mark.django_db

CONFIG = """\
providers:
  - slug: local
    base_url: http://127.0.0.1:8080/v1
    api_key: sk-very-secret
critics:
  - slug: tone
    kind: llm
    prompt: Judge whether the reply is courteous, café staff included.
    checklist: [Apologises at most once]
  - slug: house-rules
    kind: rules
    rules:
      - max_words: 120
      - forbid: [guarantee, no, 007, 2026-01-02]
      - forbid_pattern: '\\[[A-Z ]+\\]'
pipelines:
  - slug: support
    provider: local
    model: writer
    task: |
      Reply to this ticket:
      {{ ticket }}
    critics: [house-rules, tone]
    cost_budget: 0.05
  - slug: elsewhere
webhooks:
  - url: https://example.com/hooks/redraft
"""


def run(*arguments):
    out = io.StringIO()
    call_command(*arguments, stdout=out)
    return out.getvalue()


@pytest.fixture
def apply(tmp_path):
    def apply(text, encoding="utf-8"):
        (tmp_path / "config.yaml").write_bytes(text.encode(encoding))
        return run("apply", str(tmp_path / "config.yaml"))

    return apply


def test_applying_again_or_applying_the_dump_changes_nothing(apply):
    assert "Its signing secret is whsec_" in apply(CONFIG)
    events, dump = Event.objects.count(), run("dump")
    assert apply(CONFIG).count("unchanged") == apply(dump).count("unchanged") == 6
    assert (Event.objects.count(), run("dump"), Provider.objects.get().api_key) == (events, dump, "sk-very-secret")


def test_secrets_are_neither_dumped_nor_stored_in_clear(apply):
    apply(CONFIG)
    stored = f"{list(Provider.objects.values())}{list(WebhookEndpoint.objects.values())}{list(Event.objects.values())}"
    for text in (run("dump"), stored):
        assert "sk-very-secret" not in text
        assert WebhookEndpoint.objects.get().secret not in text


def test_words_that_yaml_would_convert_stay_text(apply):
    apply(CONFIG)
    assert "['guarantee', 'no', '007', '2026-01-02']" in str(
        CriticVersion.objects.get(critic__slug="house-rules").config
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(apply, encoding):
    apply(CONFIG)
    assert apply(CONFIG.replace("\n", "\r\n"), encoding).count("unchanged") == 6


def test_changing_a_critic_makes_one_new_version_of_its_pipelines(apply):
    apply(CONFIG)
    apply(CONFIG.replace("courteous", "kind").replace("120", "90"))
    apply("critics: [{slug: tone, kind: llm, prompt: Is it warm}]")
    versions = PipelineVersion.objects.filter(pipeline__slug="support")
    assert [version.critic_versions["tone"].number for version in versions] == [1, 2, 3]


def test_a_key_does_not_follow_its_provider_to_a_new_address(apply):
    apply(CONFIG)
    assert "key was cleared" in apply("providers: [{slug: local, base_url: 'http://127.0.0.1:9/v1'}]")
    assert Provider.objects.get().api_key == ""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_words: 120", "max_words: many", "critics[1].rules[0]"),
        ("[A-Z ]+", "[A-Z", "critics[1].rules[2]"),
        ("kind: llm", "kind: magic", "critics[0].kind"),
        ("house-rules, tone]", "house-rules, tune]", "pipelines[0].critics[1]: There is no critic “tune”"),
        ("provider: local", "provider: remote", "pipelines[0].provider"),
        ("    model: writer\n", "", "pipelines[0].model"),
        ("cost_budget", "cost_budgit", "pipelines[0].cost_budgit: This key is not known"),
        ("{{ ticket }}", "{{ ticket", "pipelines[0].task"),
        ("slug: elsewhere", "slug: support", "pipelines[1].slug: An earlier entry"),
        ("- slug: elsewhere", "- elsewhere", "pipelines[1]: Expected keys and values"),
        ("https://example", "ftp://example", "webhooks[0].url"),
        ("hooks/redraft", "x\n    secret: whsec_!", "webhooks[0].secret"),
        ("hooks/redraft", "x\n    events: [item.done]", "webhooks[0].events"),
        ("webhooks:", "hooks:", "hooks: This key is not known"),
        (
            "kind: llm",
            "kind: llm\n    kind: rules",
            "Line 8, column 5 is not valid YAML: the key 'kind' is given twice",
        ),
        ("model: writer", "model: {{ name }}", "needs quotes"),
        ("model: writer", 'model: "a\\0"', "pipelines[0].model: The character U+0000"),
        ("model: writer", "model: &a [*a, *a]", "once its aliases are expanded"),
        (CONFIG, "", "A config file has"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_names_the_field_in_one_line_and_changes_nothing(apply, old, new, message):
    with pytest.raises(CommandError) as error:
        apply(CONFIG.replace(old, new))
    assert message in str(error.value)
    assert "\n" not in str(error.value)
    assert (Provider.objects.count(), Event.objects.count()) == (0, 0)


def test_the_environment_overrides_a_stored_default_whole(apply, settings):
    apply("providers: [{slug: default, base_url: 'http://127.0.0.1:9/v1', api_key: stored}]")
    settings.OPENAI_API_KEY, settings.OPENAI_BASE_URL = "from-env", "http://127.0.0.1:7/v1"
    provider = Provider.objects.get()
    assert (provider.spec.base_url, provider.api_key) == ("http://127.0.0.1:7/v1", "from-env")
    other = Provider.objects.create(team=Team.objects.create(slug="other"), slug="default")
    assert (other.spec, other.api_key) == (None, "")


def test_adduser_then_addkey_prints_a_working_key_alone():
    password = run("adduser", "Lee@Example.com", "--role", "reviewer").split("Password: ")[1].strip()
    assert User.objects.get(email="lee@example.com").check_password(password)
    (key,) = run("addkey", "lee@example.com").split()
    assert keys.find_key(key).member.role == "reviewer"


@pytest.mark.parametrize(
    "arguments",
    [("adduser", "lee", "--role", "admin"), ("addkey", "nobody@example.com"), ("apply", "missing.yaml"), ("worker",)],
)
def test_a_mistake_is_a_command_error(arguments):
    with pytest.raises(CommandError):
        run(*arguments)
