"""A real worker process dies in mid-stream, under the eyes of a reviewer."""

from playwright.sync_api import expect

from tests.browser.reviewing import select
from tests.support.model_server import Hang, Streamed
from tests.support.processes import PASSWORD, Installation


def test_half_a_passage_is_never_stored_and_the_next_worker_writes_it_anew(chromium, models, tmp_path):
    models.script("writer", Streamed("It is half", Hang()), Streamed("It is", rest := Hang(), " red."))
    with Installation(tmp_path, REDRAFT_LEASE_SECONDS="2") as site:
        pipeline = {"slug": "support", "provider": "local", "model": "writer", "task": "Write."}
        site.apply(
            providers=[{"slug": "local", "base_url": models.url}],
            pipelines=[pipeline | {"undo_seconds": 0, "check_comments": False}],
        )
        api = site.api()
        server = site.serve()
        id = api.post("/items", json={"pipeline": "support", "draft": "Hello. It is blue."}).json()["id"]
        api.settled(id)
        page = chromium.new_page()
        page.goto(f"{site.url}/items/{id}/")
        page.locator("[name=login]").fill("admin@example.com")
        page.locator("[name=password]").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{site.url}/items/{id}/")
        select(page, "blue")
        page.keyboard.press("c")
        page.keyboard.type("Red.")
        page.keyboard.press("Control+Enter")
        expect(page.locator("ins.passage")).to_have_text("It is half")

        server.stop()
        site.serve()
        expect(page.locator("ins.passage")).to_have_text("It is")
        rest.release()
        expect(page.locator("#kept")).to_contain_text("Only one passage changed")
        page.close()
        assert [each["text"] for each in api.settled(id)["revisions"]] == ["Hello. It is blue.", "Hello. It is red."]
