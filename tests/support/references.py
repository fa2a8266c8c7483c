"""A small help centre, and a stand-in for a model of meaning."""

from tests.support.model_server import Status

FILLER = " ".join(["Our staff are glad to help."] * 25)
ARTICLES = {
    "Damaged items": "A lamp that arrives broken is refunded in full.",
    "Delivery": "Parcels leave on weekdays.",
    "Invoices": "Download an invoice from your account.",
}
HELP = {"slug": "help", "documents": [{"title": name, "text": f"{text} {FILLER}"} for name, text in ARTICLES.items()]}
MEANINGS = (("broken", "shattered"), ("parcel", "courier"), ("invoice", "receipt"))


def embeds(body):
    vectors = ([float(any(word in text.lower() for word in words)) for words in MEANINGS] for text in body["input"])
    return Status(200, {"data": [{"index": index, "embedding": [*each, 0.1]} for index, each in enumerate(vectors)]})


def use_meaning(world):
    world.models.script("meaning", embeds)
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "embedding_model": "meaning"}])


def use_help(world, **changes):
    """With a budget that it does not fit."""
    world.apply(references=[HELP])
    return world.pipeline(**{"references": ["help"], "reference_budget": 200, "max_passages": 1} | changes)
