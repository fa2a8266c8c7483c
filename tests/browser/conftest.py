"""The system's Chromium against a live server. A console, policy or server error fails the test."""

import threading
from functools import partial

import pytest
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from playwright.sync_api import expect, sync_playwright
from waitress import wasyncore
from waitress.server import create_server

from reviews.engine.steps.job import Lane
from reviews.engine.steps.runner import Runner
from reviews.models import Step
from reviews.tasks import job_for
from tests.support.environment import chromium_path
from tests.support.world import World

PATIENCE_MS = 20_000
SUPERSEDED = ("htmx:afterRequest", "htmx:sendAbort")
"""What htmx logs when a newer request or another page cuts a request off. A failed one also logs `sendError`."""
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def chromium():
    # Playwright leaves an event loop running in this thread until it stops, so it lives no longer than this package.
    path = chromium_path()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture(scope="package", autouse=True)
def _queries_beside_playwright():
    """Django takes Playwright's loop for async code, and would refuse queries."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield


@pytest.fixture
def site(transactional_db):
    """The address of the app on waitress. It stops, with every request answered, before the database is emptied."""
    application, sockets = get_wsgi_application(), {}

    def serve(environ, start_response):
        response = application(environ, start_response)
        try:
            return [b"".join(response)]
        finally:
            response.close()
            connections.close_all()

    server = create_server(serve, map=sockets, host="127.0.0.1", port=0, threads=4)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{server.effective_port}"
    server.task_dispatcher.shutdown(timeout=30)
    server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))
    thread.join()


@pytest.fixture
def world(transactional_db, models):
    return World(models)


@pytest.fixture
def worker(world):
    """Runs due steps and shares their previews in the background, as a worker does."""
    runner = Runner(job_for)

    def repeat(task):
        while not runner.stopping.wait(0.05):
            task()
        connections.close_all()

    tasks = [runner.watch_model_calls, *(partial(runner.drain, lane) for lane in (Lane.MODEL, Lane.QUICK))]
    threads = [threading.Thread(target=repeat, args=[task], daemon=True) for task in tasks]
    for thread in threads:
        thread.start()
    yield runner
    Step.objects.all().delete()
    runner.watch_model_calls()
    runner.stopping.set()
    for thread in threads:
        thread.join()


@pytest.fixture
def visit(chromium, site, world):
    """`visit(member, path, **context_options)` is a page of that person's own browser; None is signed out."""
    pages, problems = [], []

    def open_page(member, path="/", **options):
        context = chromium.new_context(**{"base_url": site, "viewport": {"width": 1366, "height": 768}, **options})
        context.set_default_timeout(PATIENCE_MS)
        if member:
            name = settings.SESSION_COOKIE_NAME
            context.add_cookies([{"name": name, "value": world.browser(member).cookies[name].value, "url": site}])
        page = context.new_page()
        page.allowed = [*SUPERSEDED]
        pages.append(page)
        page.on("console", lambda message: message.type == "error" and problems.append((page, message.text)))
        page.on("pageerror", lambda error: problems.append((page, str(error))))
        page.goto(path)
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert not [text for page, text in problems if not any(part in text for part in page.allowed)]
