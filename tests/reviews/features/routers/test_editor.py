import json
import re

import yaml

from reviews.models import Event, ModelCall
from tests.support.environment import ROOT
from tests.support.model_server import Status
from tests.support.routing import line, picks

PAGE = (ROOT / "docs" / "routers.md").read_text()


def try_lines(world, *lines, **changes):
    browser = world.browser(world.admin)
    editor = browser.get("/routers/logs/settings/").context["editor"]
    form = {"_opened": editor.opened, "use_model": "on", "routes": [f"{n}:entry" for n in range(3)]}
    return browser.post("/routers/-/try/", form | {"_lines": "\n".join(lines), **changes})


def test_trying_uses_the_unsaved_form_logs_its_calls_and_takes_no_action(world, logs):
    tried = try_lines(world, line(201), line(500), line(418), **{"routes-0-pattern": " 201 "}).context["tried"]
    assert [(each.verdict.route, each.action.action) for each in tried] == [
        ("normal", "record"),
        ("outage", "notify"),
        ("unsure", "flag"),
    ]
    assert (logs.events, logs.items, logs.router.version.number, ModelCall.objects.count()) == ([], [], 1, 2)
    assert not Event.objects.filter(type="router.alert").exists()


def test_trying_asks_the_model_about_ten_lines_at_most_and_shows_its_fault(world, logs):
    world.models.script("fast", Status(503))
    page = try_lines(world, *(line(500, f"/{n}") for n in range(12))).text
    assert (logs.calls, page.count("HTTP 503"), page.count("would go to the model")) == (10, 10, 2)


def test_trying_names_a_broken_pattern_or_missing_lines(world, logs):
    broken, empty = try_lines(world, line(), **{"routes-0-pattern": "("}), try_lines(world)
    assert (broken.status_code, empty.status_code) == (422, 422)
    assert "not a valid regular expression" in broken.text
    assert "Give between 1 and 200 lines" in empty.text


def test_only_an_admin_edits_and_an_old_version_can_be_restored(world, logs):
    assert world.browser(world.reviewer).get("/routers/logs/settings/").status_code == 403
    logs.configure(instructions="Newer words.")
    admin = world.browser(world.admin)
    assert "Newer words." in admin.get("/routers/logs/history/").text
    admin.post("/routers/logs/history/1/restore/")
    assert (logs.router.version.number, logs.router.version.spec.instructions) == (3, "")


def test_the_documented_router_sends_the_documented_alert(world, logs):
    config, alert = (re.search(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1] for kind in ("yaml", "json"))
    world.apply(**yaml.safe_load(config))
    world.models.script("fast", picks("outage", severity="high"))
    logs.send(json.loads(alert)["text"])
    assert Event.objects.get(type="router.alert").data == json.loads(alert) | {"router_version": 2}
