from reviews.demo.seed import seed
from reviews.features.routers.counts import Totals
from reviews.models import Item, Team


def test_the_sample_routers_show_every_action_and_get_their_events_once(db):
    seed()
    seed()
    assert {router.slug: Totals.of(router).counts for router in Team.default().routers.all()} == {
        "sentinel": {"attack": 4, "failed-login": 14, "normal": 241, "outage": 3, "unsure": 1},
        "tickets": {"auto-reply": 2, "question": 1, "refund": 2, "safety": 1, "unsure": 1},
    }
    items = Item.objects.filter(reaction__isnull=False)
    assert sorted(items.values_list("reaction__route", "kind", "reaction__count")) == [
        ("attack", "flag", 1),
        ("attack", "flag", 3),
        ("failed-login", "flag", 14),
        ("question", "draft", 1),
        ("refund", "flag", 2),
        ("unsure", "draft", 1),
        ("unsure", "flag", 1),
    ]
    assert {item.state for item in items} == {"in_review"}
