"""Trying a critic, and setting up and testing a provider."""

import html

import pytest

from reviews.engine.config import file
from reviews.features.editors import trials
from reviews.models import Event, ModelCall, Provider, State, Step
from reviews.models.providers import environment_spec
from tests.support.model_server import Status, fails, out_of_quota, passes

TRY = "/critics/-/try/"


@pytest.fixture
def outcome(world, admin):
    def run():
        world.work()
        trial = world.team.trials.latest("id")
        return html.unescape(admin.get(f"/trials/{trial.public_id}/").content.decode())

    return run


def test_an_unsaved_critic_is_tried_by_a_worker_and_shows_prompt_reply_findings_and_cost(world, open_form, outcome):
    prices = {"judge": {"input": 10, "output": 50}}
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}])
    world.models.script("judge", fails("Too curt", quote="Wait."))
    started = open_form("/critics/tone/").send({"prompt": "Is it kind?", "try_draft": "Wait."}, to=TRY)
    assert (started.status, world.models.requests) == (200, [])
    page = outcome()
    for message in world.models.requests[0]["messages"]:
        assert message["content"] in page
    for text in ("Is it kind?", "Fails", "Too curt", str(fails("Too curt", quote="Wait.")), "$0.002", "120 tokens"):
        assert text in page
    assert list(ModelCall.objects.values_list("purpose", "critic")) == [("trial", "tone")]
    assert world.team.critics.get(slug="tone").version.number == 1


def test_a_past_item_is_tried_with_its_task_and_is_left_as_it_was(world, open_form, outcome):
    item = world.drafted("My lamp hums")
    open_form("/critics/tone/").send({"try_item": item.public_id}, to=TRY)
    assert "My lamp hums" in outcome()
    assert world.work(item).calls == item.calls


def test_a_trial_asks_for_what_it_lacks_and_starts_nothing(world, open_form):
    form = open_form("/critics/tone/")
    assert "The critic needs this input" in form.send({"prompt": "{{ ticket }}", "try_draft": "x"}, to=TRY).html
    assert "line 1" in form.send({"prompt": "{% if", "try_draft": "x"}, to=TRY).html
    assert form.send({"try_item": "not-ours"}, to=TRY).status == form.send(to=TRY).status == 422
    assert not Step.objects.exists()


def test_only_a_few_trials_wait_at_once_and_the_page_says_when_no_worker_runs(world, admin, open_form):
    form = open_form("/critics/tone/")
    statuses = [form.send({"try_draft": f"Draft {n}"}, to=TRY).status for n in range(trials.MOST_AT_ONCE + 1)]
    assert statuses == [200] * trials.MOST_AT_ONCE + [422]
    path = f"/trials/{world.team.trials.first().public_id}/"
    assert "None is running" in admin.get(path).content.decode()
    assert world.browser(world.outsider).get(path).status_code == 404


def test_a_small_local_server_starts_with_one_call_at_a_time_and_a_long_timeout(world, open_form):
    open_form("/settings/providers/-/new/?preset=llama.cpp").send({"base_url": world.models.url})
    spec = world.team.providers.exclude(slug="local").get().spec
    assert (spec.max_concurrency, spec.timeout) == (1, 600)


def test_a_preset_sets_its_quirks_and_the_test_goes_through_writer_and_critic(world, open_form, outcome):
    world.models.script("m", "Your parcel is on its way.", fails("It blames the customer"))
    form = open_form("/settings/providers/-/new/?preset=anthropic")
    form.send({"base_url": world.models.url, "model": "m", "api_key": "sk-new", "_test": ""})
    assert outcome().count("Works") == 2
    assert "response_format" not in world.models.requests[1]
    assert world.models.headers[0]["authorization"] == "Bearer sk-new"


@pytest.mark.parametrize(
    ("replies", "explanation"),
    [
        ([Status(401)], "refused the API key"),
        ([out_of_quota()], "quota or credit is used up"),
        ([Status(404)], "has no model “m”"),
        ([Status(500)], "server error"),
        (["Sent.", "Looks fine to me"], "another JSON mode"),
        (["Sent.", passes()], "Too lenient"),
    ],
)
def test_the_provider_test_explains_a_failure(world, admin, outcome, replies, explanation):
    world.models.script("m", *replies)
    admin.post("/settings/providers/local/test/", {"model": "m"})
    assert explanation in outcome()
    assert not Step.objects.exists()


def test_a_test_that_works_resumes_a_paused_provider_and_its_items(world, admin, outcome):
    world.models.script("writer", Status(401), "A draft.").script("m", "Sent.", fails("Rude"))
    item = world.drafted()
    assert "Paused" in admin.get("/settings/providers/local/").content.decode()
    admin.post("/settings/providers/local/test/", {"model": "m"})
    outcome()
    assert world.work(item).state == State.IN_REVIEW


def test_a_key_is_never_shown_and_is_kept_until_the_address_changes(world, open_form):
    def key():
        return world.team.providers.get().api_key

    refused = open_form("/settings/providers/local/").send({"api_key": "sk-typed", "timeout": "soon"})
    assert "Enter it again" in refused.html
    assert "sk-t" not in refused.html + str(list(Event.objects.values()))
    open_form("/settings/providers/local/").send({"timeout": "5"})
    assert key() == "sk-test-key"
    open_form("/settings/providers/local/").send({"base_url": "https://example.com/v1"})
    assert key() == ""


def test_headers_are_sent_and_kept_as_the_key_is(world, open_form):
    def save(**fields):
        page = open_form("/settings/providers/local/").send(fields)
        assert "hush" not in page.html + open_form("/settings/providers/local/").html
        return world.team.providers.get().headers

    assert save(headers="hush-with-no-name") == {}
    assert save(headers="X-Workspace: hush\nX-Route: a:b", extra_body='{"seed": 1}') == save(timeout="5")
    world.drafted()
    sent = world.models.headers[0]
    assert (sent["x-workspace"], sent["x-route"], world.models.requests[0]["seed"]) == ("hush", "a:b", 1)
    assert "hush" not in str([*Provider.objects.values(), *Event.objects.values(), *ModelCall.objects.values()])
    assert "hush" not in str(file.dump(world.team))
    assert save(headers="-") == {}
    assert save(headers="X-Workspace: hush") == {"X-Workspace": "hush"}
    assert save(base_url="https://example.com/v1") == {}


def test_a_file_with_the_same_headers_changes_nothing(world):
    provider = {"slug": "gateway", "base_url": world.models.url, "headers": {"X-Workspace": "acme"}}
    assert [world.apply(providers=[provider])[0][1].change for _ in range(2)] == ["added", "unchanged"]


def test_a_test_with_no_model_lists_those_of_the_server_for_every_editor(world, admin, outcome):
    world.models.script("<b>new", "Sent.")
    admin.post("/settings/providers/local/test/")
    assert 'name="model" value="<b>new"' in outcome()
    assert world.models.requests == []
    for page in ("/settings/providers/local/", "/pipelines/support/", "/critics/tone/"):
        assert '<option value="&lt;b&gt;new">' in admin.get(page).text


@pytest.mark.parametrize(
    ("address", "given", "limits"),
    [
        ("http://127.0.0.1:11434/v1", (0, 0), (1, 600)),
        ("http://127.0.0.1:11434/v1", (4, 1800), (4, 1800)),
        ("https://api.openai.com/v1", (0, 0), (None, 120)),
    ],
)
def test_the_environments_provider_has_limits_that_suit_its_server(settings, address, given, limits):
    settings.OPENAI_BASE_URL = address
    settings.REDRAFT_MODEL_CONCURRENCY, settings.REDRAFT_MODEL_TIMEOUT = given
    assert (environment_spec().max_concurrency, environment_spec().timeout) == limits


def test_a_provider_is_deleted_only_when_nothing_uses_it(world, admin):
    assert "still used" in admin.post("/settings/providers/local/delete/", follow=True).content.decode()
    world.pipeline(provider="sample")
    admin.post("/settings/providers/local/delete/")
    assert not world.team.providers.exists()


def test_the_environments_provider_can_be_tested_but_not_edited(world, admin, settings):
    settings.OPENAI_API_KEY, settings.OPENAI_BASE_URL = "sk-environment", world.models.url
    world.team.providers.create(slug="default")
    page = admin.get("/settings/providers/default/").content.decode()
    assert ("sk-environment" in page, 'id="editor"' in page, "Model to test" in page) == (False, False, True)


def test_secrets_are_set_and_deleted_and_only_the_signing_secret_is_revealed(world, admin):
    page = admin.post("/settings/secrets/", {"name": "crm", "value": "token-123"}, follow=True).content.decode()
    assert ("crm" in page, "token-123" in page, "whsec_" in page) == (True, False, False)
    assert admin.post("/settings/secrets/", {"name": "", "value": "x"}).status_code == 422
    secret = world.team.secrets.get(name="").value
    assert secret in admin.post("/settings/secrets/-/reveal/").content.decode()
    admin.post("/settings/secrets/-/rotate/")
    admin.post("/settings/secrets/crm/delete/")
    assert world.team.secrets.get().value != secret
    types = Event.objects.filter(type__contains="secret").values_list("type", flat=True)
    assert list(types) == ["secret.added", "signing_secret.revealed", "signing_secret.rotated", "secret.deleted"]


def test_a_secret_that_a_webhook_sends_is_shown_as_in_use(world, admin, receiver):
    admin.post("/settings/secrets/", {"name": "crm", "value": "token-123"})
    endpoint = world.hook(receiver, auth_secret="crm")
    page = admin.get("/settings/secrets/").text
    assert (f"The webhook to {endpoint.host}" in page, "Calls that need it will fail" in page) == (True, True)
