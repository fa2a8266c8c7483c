"""The examples in docs/client.md. Its pipelines are those of every test, and its receiver is run with the webhooks."""

import pytest

from scripted import langchain_model, openai_model
from support import PAGE, documented_example

# For each heading: the reviewer's edit, the model that the example takes, and what the example prints.
EXAMPLES = {
    "Python client": ({"amount": 20}, None, "{'order': '1182', 'amount': 20}\n"),
    "Holding a function": ({"amount": 20}, None, "Refunded 20 on order 1182\n"),
    "LangChain": ({"amount": 20}, langchain_model("1182"), "Refunded 20 on order 1182\nDone\n"),
    "OpenAI Agents SDK": (None, openai_model("1182"), "Refunded 49 on order 1182\nDone\n"),
}


@pytest.mark.parametrize("heading", EXAMPLES)
def test_an_example_does_what_was_approved(heading, server, reviewer, start, capsys, monkeypatch, tmp_path):
    edit, model, printed = EXAMPLES[heading]
    monkeypatch.chdir(tmp_path)
    finished = start(exec, documented_example(heading), {"url": server.url, "api_key": server.key, "model": model})
    reviewer.decide("approve", fields=edit)
    finished()
    assert capsys.readouterr().out == printed


def test_no_example_is_left_out():
    assert PAGE.count("```python") == len([*EXAMPLES, "Webhooks"])
