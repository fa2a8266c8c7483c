"""Each guide in docs/guides/, followed from an empty install with its own files, commands and clicks."""

import csv
import hashlib
import json
import os
import re
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.reviewing import select, shows
from tests.support.environment import ROOT, chromium_path, program
from tests.support.model_server import calls_tool, passes, prompt_of
from tests.support.processes import PASSWORD, Process, free_port

GUIDES = ROOT / "docs/guides"
PATIENCE_MS = 20_000


class Guide:
    """A reader with the page open. Its ports are swapped for free ones, and its model for the scripted server."""

    def __init__(self, name, installation, models, browser):
        self.installation, self.models, self.browser, self.shells = installation, models, browser, []
        text = (GUIDES / f"{name}.md").read_text()
        self.text = text.replace("8000", str(installation.port)).replace("9000", str(free_port()))
        self.not_run = set(self.blocks("sh"))
        for file, content in re.findall(r"(?s)as `([\w.]+)`:\n\n```\w+\n(.*?)```", self.text):
            (installation.folder / file).write_text(content)

    def blocks(self, language):
        return re.findall(rf"(?ms)^```{language}\n(.*?)^```", self.text)

    def start(self, *commands, then=""):
        """Type the blocks that hold these commands into a new terminal. Nothing is installed."""
        blocks = [next(block for block in self.blocks("sh") if command in block) for command in commands]
        self.not_run -= set(blocks)
        installation = self.installation
        script = "\n".join(
            [
                f'redraft() {{ {shlex.join(installation.command)} "$@"; }}; pipx() {{ :; }}; pip() {{ :; }}',
                *blocks,
                then,
            ]
        )
        script = script.replace("redraft serve", f"redraft serve --port {installation.port}")
        script = script.replace("OPENAI_API_KEY=", f"OPENAI_BASE_URL={self.models.url} OPENAI_API_KEY=")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = installation.environment | {"PATH": path, "PYTHONPATH": str(ROOT / "client"), "no_proxy": "*"}
        log = installation.folder / f"terminal-{len(self.shells)}.log"
        self.shells.append(Process(["bash", "-euc", script], log, env=environment, cwd=installation.folder))
        return self.shells[-1]

    def run(self, command):
        shell = self.start(command)
        assert shell.popen.wait(90) == 0, shell.output
        return shell.output

    def open(self, address):
        """A page in a private window."""
        page = self.browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(PATIENCE_MS)
        page.goto(address)
        return page

    def serve(self):
        """The page of the admin, who is created through the printed link."""
        page = self.open(self.start("redraft serve").expect(r"one-time link: (\S+)\n")[1])
        page.get_by_label("Email").fill("admin@example.com")
        page.get_by_label("Your name").fill("Admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Create admin").click()
        expect(page.get_by_label("Your account")).to_be_visible()
        return page

    def named(self, label):
        assert f"**{label}**" in self.text
        return label

    def press(self, page, *labels):
        """Click the buttons or links that the guide names in bold."""
        for label in labels:
            name = re.compile(rf"^(Download \w+ )?{re.escape(self.named(label))}$")
            page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()
            page.wait_for_load_state()  # Keys work once the page's scripts have loaded.

    def close(self):
        for shell in self.shells:
            with suppress(ProcessLookupError):
                os.killpg(shell.popen.pid, signal.SIGKILL)
            shell.popen.wait()


@pytest.fixture
def guide(request, embedded, models):
    """The guide that the test is named after."""
    path = chromium_path()
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        guide = Guide(request.node.name.removeprefix("test_").replace("_", "-"), embedded, models, browser)
        yield guide
        guide.close()
        browser.close()


def test_every_guide_has_a_test():
    assert [page.name for page in GUIDES.glob("*.md") if f"test_{page.stem.replace('-', '_')}" not in globals()] == []


def test_help_desk(guide, models):
    assert program("curl")
    result = guide.blocks("text")[0]
    delivered = json.loads(result.partition(" ")[2])
    models.script("*", json.dumps({"reply": delivered["comment"], "refund": delivered["refund"]}))
    support = guide.serve()
    password = re.search(r"Password: (\S+)", guide.run("redraft apply"))[1]
    desk = guide.start("curl", then="wait")

    guide.press(support, "Review")
    expect(support.get_by_text(guide.named("Written from"))).to_be_visible()
    assert "We refund a damaged lamp in full." in prompt_of(models.requests[0])
    guide.press(support, "Approve, send to Finance")

    finance = guide.open(guide.installation.url)
    finance.get_by_label("Email").fill("finance@example.com")
    finance.get_by_label("Password").fill(password)
    finance.get_by_role("button", name="Sign in").click()
    expect(finance.locator("#approve")).to_be_visible()
    assert "/tickets/" not in desk.output
    guide.press(finance, "Approve")
    desk.expect("/tickets/.*\n")
    assert result in desk.output
    assert not guide.not_run


def test_product_sheet(guide, models):
    folder, instruction = guide.installation.folder, re.search(r"Add `(.*?)` to", guide.text)[1]
    rows = list(csv.DictReader(guide.blocks("csv")[0].splitlines()))
    products = [row["product"] for row in rows]

    def write(body):
        row = next(row for row in rows if row["details"] in prompt_of(body))
        title = row["product"] if instruction in prompt_of(body) else f"Stunning {row['product']}"
        return json.dumps({"title": title, "bullets": [f"Made of {row['details'].partition(';')[0]}"]})

    def next_product(left):
        expect(page.locator("h1")).to_have_text(re.compile("|".join(left)))
        page.wait_for_load_state()
        left.remove(product := page.locator("h1").inner_text())
        return product

    models.script("*", write)
    page, left = guide.serve(), list(products)
    guide.run("redraft apply")
    guide.press(page, "Items", "Import")
    page.locator("input[type=file]").set_input_files(folder / "products.csv")
    guide.press(page, "Upload and preview", "Import 6 items")
    expect(page.locator("#share-in_review")).to_contain_text("6")

    guide.press(page, "Review")
    for _ in range(3):
        product = next_product(left)
        page.keyboard.press("e")
        page.get_by_role("textbox", name="Title", exact=True).fill(product)
        guide.press(page, "Approve my edit")
    expect(page.locator("#undo")).to_be_visible()
    expect(page.locator("h1")).to_have_text(re.compile("|".join(left)))
    guide.press(page, "Items", "Import", "products.csv")
    expect(page.get_by_text("3 of 6 approved")).to_be_visible()

    guide.press(page, "Pipelines", "Listings")
    prompt = page.get_by_label(guide.named("System prompt"))
    prompt.fill(f"{prompt.input_value()} {instruction}")
    guide.press(page, "Experiment…", "Start the experiment")
    expect(page.locator(".pairing")).to_have_count(3)
    expect(page.get_by_text("Too few to tell").first).to_be_visible()
    guide.press(page, "Save as the new version", "Redo them…", "Redo 3 items", "Go to the queue")
    for _ in range(3):
        next_product(left)
        guide.press(page, "Approve")

    expect(page.locator("#approve")).to_have_count(0)
    guide.press(page, "Items", "Import", "products.csv")
    expect(page.get_by_text("6 of 6 approved")).to_be_visible()
    with page.expect_download() as download:
        guide.press(page, "CSV")
    sheet = download.value.path().read_text(encoding="utf-8-sig")
    assert sheet.startswith(guide.blocks("text")[0])
    assert [row["title"] for row in csv.DictReader(sheet.splitlines())] == products
    guide.run("redraft dump")
    assert instruction in " ".join((folder / "redraft.yaml").read_text().split())
    assert not guide.not_run


def test_article(guide, models):
    old, new, wish = "Buy the brightest bulb.", "Choose a warm bulb.", "Recommend a warm bulb, not the brightest."
    filler = [f"Corner {number} of the room looks larger with a low lamp in it." for number in range(80)]
    article = "\n\n".join([*filler[:2], old, *filler[2:]])

    def answer(body):
        return passes() if "response_format" in body else new if wish in prompt_of(body) else article

    def guests_page():
        guide.press(editor, "Make the link")
        return guide.open(editor.locator("#sent-link pre").inner_text())

    models.script("*", answer)
    editor = guide.serve()
    guide.run("redraft submit")
    guide.press(editor, "Review", "Approve, send to Client", "Send to a guest…")
    editor.get_by_label("Their email address").fill("client@example.com")
    client = guests_page()
    client.get_by_label("What should change").fill(wish)
    guide.press(client, "Ask for changes")
    expect(client.get_by_text("Your comments are sent")).to_be_visible()

    guide.press(editor, "Review")
    expect(editor.get_by_text(wish).first).to_be_visible()
    select(editor, old)
    editor.keyboard.press("c")
    editor.keyboard.type(wish)
    guide.press(editor, "Reject and redraft")
    expect(editor.get_by_text("Everything else is identical")).to_be_visible()
    guide.press(editor, "Approve, send to Client", "Send a new link…")
    client = guests_page()
    expect(client.get_by_text("What has changed")).to_be_visible()
    guide.press(client, "Approve this draft")
    expect(client.get_by_text("You have approved")).to_be_visible()

    guide.press(editor, "Items")
    editor.get_by_role("link", name="How to light a small room").click()
    guide.press(editor, "Record of approval")
    for fact in (hashlib.sha256(article.replace(old, new).encode()).hexdigest(), "client@example.com"):
        expect(editor.locator("main")).to_contain_text(fact)
    assert not guide.not_run


def test_tool_call(guide, models):
    approved, declined = guide.blocks("text")
    models.script("*", calls_tool("refund", order="1182", amount=49))
    page = guide.serve()
    agent = guide.start("redraft apply", "agent.py", "agent.py", then="sleep 600")

    guide.press(page, "Review")
    shows(page, "refund")
    assert "Refunded" not in agent.output
    page.keyboard.press("e")
    page.get_by_role("textbox", name=guide.named("Amount")).fill("20")
    guide.press(page, "Approve my edit")
    agent.expect(approved)

    shows(page, "refund")
    page.get_by_text(guide.named("More"), exact=True).click()
    guide.press(page, "Decline…", "Decline")
    agent.expect(declined)
    assert agent.output.count("Refunded") == 1
    assert not guide.not_run
