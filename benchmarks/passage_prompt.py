"""How often a real model follows one comment on one sentence, in a scoped and in a whole redraft.

python -m benchmarks.passage_prompt BASE_URL MODEL [--cases held_out] [--scope passages all] [--show]
"""

import argparse
import re
from pathlib import Path
from typing import Any, Literal

import yaml

from agents import Decline, Model, OpenAIModel, ProviderSettings, Reject, Result, reflect
from agents.changes import changes
from agents.passages import grow, locate
from agents.words import count_words

CASES = yaml.safe_load(Path(__file__).with_name("passage_cases.yaml").read_text(encoding="utf-8"))


def redraft(model: Model, draft: str, comment: dict[str, Any], scope: Literal["passages", "all"]) -> Result:
    answers = iter([Reject(comment["text"], comment["quote"], scope=scope), Decline()])
    options: dict[str, Any] = {"temperature": 0, "max_tokens": 200}
    return reflect("Write a short text.", writer=model, draft=draft, review=lambda _: next(answers), **options)


def follows(text: str, draft: str, comment: dict[str, Any]) -> bool:
    return (
        text != draft
        and bool(re.search(comment.get("has", ""), text))
        and not ("lacks" in comment and re.search(comment["lacks"], text))
        and not (comment.get("shorter") and count_words(text) >= count_words(draft))
    )


def changes_the_rest(text: str, draft: str, quote: str) -> bool:
    (passage,) = grow(draft, [locate(quote, draft)])
    return not (text.startswith(draft[: passage.start].rstrip()) and text.endswith(draft[passage.end :].lstrip()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base_url")
    parser.add_argument("model")
    parser.add_argument("--cases", choices=list(CASES), default="held_out")
    parser.add_argument("--scope", choices=["passages", "all"], nargs="+", default=["passages", "all"])
    parser.add_argument("--show", action="store_true", help="print what each redraft changed")
    options = parser.parse_args()
    model = OpenAIModel(ProviderSettings(base_url=options.base_url, timeout=600), options.model)
    cases = [(entry["draft"], comment) for entry in CASES[options.cases] for comment in entry["comments"]]
    for scope in options.scope:
        followed = unchanged = strayed = tokens = 0
        for draft, comment in cases:
            result = redraft(model, draft, comment, scope)
            followed += (is_followed := follows(result.text, draft, comment))
            unchanged += result.text == draft
            strayed += changes_the_rest(result.text, draft, comment["quote"])
            tokens += result.usage.output_tokens
            if options.show:
                new = [change.new.of(result.text) for change in changes(draft, result.text)]
                print(f"{'yes' if is_followed else 'no':3} {comment['text']} -> {new}", flush=True)
        print(
            f"{scope}: {followed} of {len(cases)} followed, {unchanged} unchanged, {strayed} changed other text, "
            f"{tokens / len(cases):.0f} output tokens each"
        )


if __name__ == "__main__":
    main()
