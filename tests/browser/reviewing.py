"""Steps that the review screen's tests share."""

from playwright.sync_api import expect

SELECT = """([selector, words, nth]) => {
  const walker = document.createTreeWalker(document.querySelector(selector), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (let start = node.data.indexOf(words); start >= 0; start = node.data.indexOf(words, start + 1)) {
      if (!nth--) return getSelection().setBaseAndExtent(node, start, node, start + words.length);
    }
  }
}"""


def shows(page, title):
    expect(page.locator("h1")).to_have_text(title)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def select(page, words, nth=0, within="article"):
    page.evaluate(SELECT, [within, words, nth])


def pulse(page):
    """Make the page ask for changes now, as it does when its tab comes back into view."""
    with page.expect_response("**/pulse/*"):
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def from_menu(page, name):
    page.get_by_text("More", exact=True).click()
    button(page, name).click()


def decide(page, key="a"):
    """Press a deciding key, once a newly shown item takes decisions."""
    expect(page.locator("#approve")).to_be_enabled()
    page.keyboard.press(key)
