"""Measure the review screen and the Items page with a long queue.

    python -m benchmarks.review_screen [--items 10000] [--presses 100]

It runs `redraft serve` on a new SQLite database and drives it with Chromium.
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any

import django
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from tests.support.environment import chromium_path
from tests.support.model_server import ModelServer
from tests.support.processes import Installation, Process, wait_for

WARM_UP = 10

# Resolves in the first task after the frame that paints another item.
TIME_NEXT_PRESS = """() => { window.elapsed = new Promise((resolve) => {
  addEventListener("keydown", ({ timeStamp }) => {
    const item = () => document.querySelector("[name=item]").value, was = item();
    new MutationObserver((_, observer) => {
      if (item() === was) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    }).observe(document.getElementById("main"), { childList: true });
  }, { once: true, capture: true });
}) }"""
STAGES = [
    {"name": "Support", "reviewers": ["reviewer@example.com"]},
    {"name": "Finance", "reviewers": ["admin@example.com"], "when": "text contains 'voucher'"},
    {"name": "Legal", "reviewers": ["colleague@example.com"]},
]


def seed(count: int, *, with_stages: bool) -> str:
    """Copy one item that went through the loop until `count` wait for review. Return a reviewer's session key."""
    from django.conf import settings
    from django.core.management import call_command

    from reviews.models import Critique, Decision, Item, Revision
    from reviews.models.base import new_public_id
    from tests.support import showcase
    from tests.support.world import World

    def clone(row: Any, **changes: Any) -> Any:
        twin = copy(row)
        for name, value in {"pk": None, **changes}.items():
            setattr(twin, name, value)
        return twin

    call_command("migrate", verbosity=0)
    with ModelServer() as models:
        world = World(models)
        showcase.set_up(world, stages=STAGES if with_stages else [])
        models.script("writer", showcase.REDRAFT)
        first = world.drafted(inputs=showcase.INPUTS, external_id="T-0")
    items = Item.objects.bulk_create(
        clone(first, public_id=new_public_id(), external_id=f"T-{number}", shown=None) for number in range(1, count)
    )
    revisions = Revision.objects.bulk_create(clone(first.shown, item=item) for item in items)
    critiques = list(first.shown.critiques.all())
    Critique.objects.bulk_create(clone(each, revision=revision) for revision in revisions for each in critiques)
    for item, revision in zip(items, revisions, strict=True):
        item.shown = revision
    Item.objects.bulk_update(items, ["shown"], batch_size=200)
    if with_stages:
        world.member("colleague")
        # The older half has this reviewer's approval, so their queue must pass over all of those.
        older = items[: count // 2]
        approval = {"reviewer": world.reviewer.user, "action": "approve", "stage": "Support", "latest": 1}
        Decision.objects.bulk_create(
            Decision(item=each, seen=each.shown, result=each.shown, **approval) for each in older
        )
        Item.objects.filter(pk__range=(older[0].pk, older[-1].pk)).update(
            stage="Legal", barred=f",{world.reviewer.user_id},"
        )
    return world.browser(world.reviewer).cookies[settings.SESSION_COOKIE_NAME].value


def signed_in(browser: Browser, url: str, session: str) -> Page:
    context = browser.new_context(base_url=url, viewport={"width": 1366, "height": 768})
    context.add_cookies([{"name": "redraft_session", "value": session, "url": url}])
    return context.new_page()


def cold_bytes(page: Page) -> int:
    page.goto("/review/", wait_until="networkidle")
    return page.evaluate("performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)")


def approve(page: Page) -> float:
    # A new item ignores deciding keys for a moment.
    page.wait_for_selector("#approve:not([aria-disabled])")
    page.evaluate(TIME_NEXT_PRESS)
    page.keyboard.press("a")
    return page.evaluate("window.elapsed")


def cpu_ms(server: Process, action: Callable[[], object], times: int, then: Callable[[], object] = bool) -> float:
    """The server process's user and system time for each action."""
    process = psutil.Process(server.popen.pid)
    start = sum(process.cpu_times()[:2])
    for _ in range(times):
        action()
    then()
    return (sum(process.cpu_times()[:2]) - start) / times * 1000


def settled() -> None:
    from reviews.models import Item

    wait_for(lambda: not Item.objects.filter(pending__isnull=False).exists(), "the undo windows to end")


def measure(site: Installation, browser: Browser, session: str, presses: int) -> None:
    server = site.serve("--no-worker")
    page = signed_in(browser, site.url, session)
    print(f"Cold review page: {cold_bytes(page) / 1000:.0f} kB transferred")
    for _ in range(WARM_UP):
        approve(page)
    print(f"Decision and next item: {cpu_ms(server, lambda: approve(page), presses):.1f} ms of server CPU")
    page.goto("about:blank")

    def load_list() -> None:
        assert page.request.get("/items/").ok

    cpu_ms(server, load_list, WARM_UP)
    print(f"Items page: {cpu_ms(server, load_list, presses):.1f} ms of server CPU")
    server.stop()

    server, times = site.serve(), []
    page.goto("/review/")
    for _ in range(WARM_UP):
        approve(page)
    settled()

    def read_and_approve() -> None:
        times.append(approve(page))

    total = cpu_ms(server, read_and_approve, presses, then=settled)
    print(f"The same with the worker making it final: {total:.1f} ms of server CPU")
    slow = statistics.quantiles(times, n=20)[-1]
    print(f"Key press to next item painted: median {statistics.median(times):.0f} ms, 95th percentile {slow:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--presses", type=int, default=100)
    parser.add_argument("--stages", action="store_true", help="three stages, with half of the items in the last")
    options = parser.parse_args()
    if options.presses < 2 or options.items <= 2 * (options.presses + WARM_UP):
        parser.error("--items must be more than twice --presses plus 20, and --presses at least 2")
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as site:
        os.environ.clear()
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="reflection_site.settings")
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop in this thread.
        django.setup()
        session = seed(options.items, with_stages=options.stages)
        print(f"{options.items:,} items in review; load average {psutil.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium_path())
            measure(site, browser, session, options.presses)


if __name__ == "__main__":
    main()
