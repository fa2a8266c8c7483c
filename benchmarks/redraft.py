"""Time a scoped and a whole redraft of a 2,500-word draft after one comment, as its reviewer sees them.

    python -m benchmarks.redraft [--runs 5]

The scripted model writes 50 tokens a second, at four tokens to three words. Chromium drives `redraft serve`.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Page, sync_playwright

from tests.browser.reviewing import select
from tests.support.environment import chromium_path
from tests.support.model_server import ModelServer, Streamed, passes
from tests.support.processes import PASSWORD, Api, Installation

TOKENS_A_SECOND = 50
SENTENCE = "Part {} of the report explains what the team did that week and why it mattered to their many customers."
OLD, NEW = SENTENCE.format(60), SENTENCE.format("sixty")
DRAFT = "\n\n".join(" ".join(map(SENTENCE.format, range(first, first + 5))) for first in range(0, 125, 5))

WATCH = """() => { window.firstWord = new Promise((resolve) => {
  const shown = () => [...document.querySelectorAll("ins.passage, #preview")].some((each) => each.textContent);
  new MutationObserver(() => shown() && resolve(Date.now() / 1000))
    .observe(document.body, { childList: true, subtree: true });
}) }"""


class Timing(NamedTuple):
    first_word: float
    """Seconds after the model sent it."""
    written: float
    """Seconds from the key press until the draft is stored."""
    tokens: int


def as_tokens(text: str) -> Streamed:
    count = round(len(text.split()) * 4 / 3)
    pieces = (text[len(text) * index // count : len(text) * (index + 1) // count] for index in range(count))
    return Streamed(*pieces, gap=1 / TOKENS_A_SECOND)


def redraft(page: Page, api: Api, models: ModelServer, *, whole: bool) -> Timing:
    models.script("writer", reply := as_tokens(DRAFT.replace(OLD, NEW) if whole else NEW))
    id = api.post("/items", json={"pipeline": "report", "draft": DRAFT}).json()["id"]
    api.settled(id)
    page.goto(f"/items/{id}/")
    select(page, "Part 60 of")
    page.keyboard.press("c")
    page.keyboard.type("Spell the number.")
    if whole:
        page.get_by_label("Redraft all of it").check()
        page.locator("[name=passage_comment]").focus()
    page.evaluate(WATCH)
    pressed = time.time()
    page.keyboard.press("Control+Enter")
    first_word = page.evaluate("window.firstWord") - reply.began_at
    while len((item := api.get(f"/items/{id}").json())["revisions"]) < 2:
        time.sleep(0.05)
    written = time.time() - pressed
    assert item["revisions"][1]["text"] == DRAFT.replace(OLD, NEW)
    return Timing(first_word, written, len(reply.texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="of the scoped redraft; the whole one runs once")
    runs = parser.parse_args().runs
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer() as models,
        Installation(Path(folder)) as site,
        sync_playwright() as playwright,
    ):
        models.script("judge", passes())
        pipeline = {"slug": "report", "provider": "local", "model": "writer", "task": "Write.", "critics": ["tone"]}
        critic = {"slug": "tone", "kind": "llm", "model": "judge", "prompt": "Is it clear?"}
        site.apply(providers=[{"slug": "local", "base_url": models.url}], critics=[critic], pipelines=[pipeline])
        api = site.api()
        site.serve()
        page = playwright.chromium.launch(executable_path=chromium_path()).new_page(base_url=site.url)
        page.goto("/items/")
        page.locator("[name=login]").fill("admin@example.com")
        page.locator("[name=password]").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{site.url}/items/")
        print(f"{len(DRAFT.split()):,} words")
        for undo_seconds in (0, 5):
            site.apply(pipelines=[pipeline | {"undo_seconds": undo_seconds}])
            timings = [redraft(page, api, models, whole=False) for _ in range(runs)]
            report(f"Scoped, undo window {undo_seconds} s", timings)
        report("Whole", [redraft(page, api, models, whole=True)])


def report(name: str, timings: list[Timing]) -> None:
    delays = [timing.first_word for timing in timings]
    print(
        f"{name}: first word {statistics.median(delays):.2f} s after the model's (at worst {max(delays):.2f}); "
        f"stored after {statistics.median(timing.written for timing in timings):.1f} s; {timings[0].tokens:,} tokens"
    )


if __name__ == "__main__":
    main()
