from playwright.sync_api import expect

from tests.browser.checks import assert_accessible

FILE = "March export\n\nBody;Region\nWhere is my lamp?;North\n;South\nCafé closed;West\n".encode("cp1252")


def test_a_spreadsheet_is_uploaded_mapped_imported_and_exported(world, visit):
    page = visit(world.submitter, "/items/import/")
    assert_accessible(page)
    page.get_by_label("File").set_input_files({"name": "march.csv", "mimeType": "text/csv", "buffer": FILE})
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_label("Use body as").select_option(label="Input: Ticket")
    page.get_by_role("button", name="Update the preview").click()
    page.get_by_label("Skip the 1 bad row").check()
    expect(page.get_by_role("cell", name="Café closed")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Import 2 items").click()
    expect(page.get_by_text("0 of 2 items")).to_be_visible()
    assert_accessible(page)
    world.work()
    page.get_by_role("link", name="See them as a table").click()
    page.get_by_role("link", name="Export").click()
    expect(page.get_by_role("heading", name="Export 2 items")).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download All details (CSV)").click()
    assert "Café closed" in download.value.path().read_text(encoding="utf-8")


def test_an_export_that_is_refused_says_why(world, visit):
    world.submit("x" * 40_000)
    page = visit(world.viewer, "/items/export/")
    page.allowed.append("422")
    page.get_by_role("link", name="Download Your sheet, with the results (Excel)").click()
    expect(page.get_by_role("alert").filter(has_text="32,767")).to_be_visible()
