from pathlib import Path

AXE = (Path(__file__).parent / "vendor" / "axe.min.js").read_text()


def assert_accessible(page):
    """axe-core finds nothing serious or critical on the page as it now stands, in either theme."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE)
    found = []
    for theme, options in (("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}), ("light", {})):
        page.emulate_media(color_scheme=theme)
        options = {"resultTypes": ["violations"], "preload": False, **options}
        violations = page.evaluate("async options => (await axe.run(options)).violations", options)
        found += [
            f"{theme}: {violation['id']} at {node['target']}: {node['failureSummary']}"
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
    assert not found, "\n".join(found)


def assert_fits_width(page):
    """The page does not scroll sideways."""
    assert page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth") == 0
