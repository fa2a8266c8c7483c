from playwright.sync_api import expect

from reviews.features.people import first_admin
from reviews.models import ApiKey
from tests.browser.checks import assert_accessible, assert_fits_width
from tests.support.identity_provider import IdentityProvider
from tests.support.world import PASSWORD


def create_account(page, name, button):
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    assert_accessible(page)
    page.get_by_role("button", name=button).click()
    expect(page.get_by_label("Your account")).to_be_visible()


def test_the_first_admin_invites_someone_and_later_deactivates_them(world, visit):
    admin = visit(None, f"/setup/{first_admin.setup_token()}/")
    admin.get_by_label("Email").fill("ada@example.com")
    create_account(admin, "Ada", "Create admin")
    admin.goto("/settings/people/")
    admin.get_by_label("Email").fill("nia@example.com")
    admin.get_by_role("button", name="Invite").click()
    link = admin.locator(".copyable pre").inner_text()
    assert_accessible(admin)

    invited = visit(None, link)
    create_account(invited, "Nia", "Join the team")

    admin.goto("/settings/people/")
    admin.set_viewport_size({"width": 390, "height": 800})
    assert_fits_width(admin)
    admin.get_by_role("button", name="Deactivate Nia").click()
    admin.get_by_role("dialog").get_by_role("button", name="Deactivate").click()
    expect(admin.get_by_role("button", name="Reactivate Nia")).to_be_visible()
    invited.allowed.append("403")
    invited.goto("/settings/keys/")
    expect(invited.get_by_text("You are not in a team")).to_be_visible()

    admin.get_by_role("link", name="Audit log").click()
    expect(admin.get_by_role("row").filter(has_text="Deactivated nia@example.com")).to_contain_text("ada@")
    assert_accessible(admin)


def test_single_sign_on_passes_the_content_security_policy(world, visit, settings):
    with IdentityProvider() as provider:
        provider.configure(settings)
        provider.signs_in(world.viewer.user.email)
        page = visit(None, "/settings/keys/")
        assert_accessible(page)
        page.get_by_role("link", name="Continue with Example ID").click()
        page.get_by_label("What is it for?").fill("Reports")
    page.get_by_role("button", name="Make a key").click()
    expect(page.locator(".copyable pre")).to_contain_text("rd_")
    assert_accessible(page)
    page.reload()
    expect(page.locator(".copyable")).to_have_count(0)
    assert ApiKey.objects.count() == 1
