from reviews.features.people import memberships
from reviews.models import Role, WebhookEndpoint


def test_a_form_saves_into_the_team_that_it_was_opened_in(world, visit, receiver):
    other = world.outsider.team
    second = memberships.add_member(other, world.admin.user.email, Role.ADMIN)
    page = visit(world.admin, "/settings/webhooks/new/")
    page.locator("input[name=url]").fill(receiver.url)

    tab = page.context.new_page()
    tab.goto("/settings/teams/")
    with tab.expect_navigation():
        tab.locator(f"main form[action$='/switch/'] [name=team][value='{other.public_id}']").evaluate(
            "field => field.form.requestSubmit(field.type === 'submit' ? field : null)"
        )
    assert tab.locator("body").get_attribute("data-member") == second.public_id

    with page.expect_navigation():
        page.locator("input[name=url]").press("Enter")
    assert WebhookEndpoint.objects.get().team == world.team
