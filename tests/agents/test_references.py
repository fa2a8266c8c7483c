import pytest

from agents import reflect
from agents.references import PASSAGE_CHARACTERS, References
from tests.support.model_server import passes

DOCUMENTS = [
    {"title": "Refunds", "text": "We refund a broken lamp within 14 days."},
    {"title": "Shipping", "text": "Parcels leave on weekdays, from the café next door."},
    {"title": "退货", "text": "商品损坏可以在七天内退款。"},
    {"title": "配送", "text": "ご注文は平日に発送いたします。"},
    {"title": "वारंटी", "text": "दो साल की गारंटी"},
]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("Was I refunded?", "Refunds"),
        ("my parcel", "Shipping"),
        ("CAFE", "Shipping"),
        ("我想要退款", "退货"),
        ("いつ発送されますか", "配送"),
        ("गारंटी", "वारंटी"),
        ('lamp" OR NEAR(x* -', "Refunds"),
    ],
)
def test_the_best_passage_is_found_in_any_script(query, title):
    assert [passage.title for passage in References(documents=DOCUMENTS, limit=1).search(query)] == [title]


@pytest.mark.parametrize("query", ["", "?!", "the zebra"])
def test_an_unrelated_query_finds_nothing(query):
    assert References(documents=DOCUMENTS, limit=4).search(query) == ()


@pytest.mark.parametrize("filler", ["Some words here. ", "word ", "字", "A line.\r\n\r\n"])
def test_a_long_document_is_cut_into_short_passages(filler):
    document = {"title": "Manual", "text": f"{filler * 2000} needle {filler * 2000}"}
    (passage,) = References(documents=[document], limit=1).search("needle")
    assert "needle" in passage.text
    assert len(passage.text) <= PASSAGE_CHARACTERS


def test_writer_and_critic_get_the_relevant_passages_and_say_which(server, model):
    server.script("writer", "Your parcel is on its way.", passes())
    critics = [{"kind": "llm", "prompt": "Is it true?"}]
    result = reflect(
        "My lamp is broken.",
        writer=model(),
        critics=critics,
        references=[*DOCUMENTS, {"title": "Long", "text": "filler " * 200}],
        max_passages=1,
        reference_budget=200,
    )
    written, judged = server.prompts("writer")
    assert ("14 days" in written, "weekdays" in written) == (True, False)
    assert ("14 days" in judged, "weekdays" in judged) == (True, True)
    assert result.traces[1][0]["passages"] == DOCUMENTS[:1]
    assert result.draft.critiques[0].evidence["passages"] == DOCUMENTS[:2]
