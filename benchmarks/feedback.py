"""Does a critic's feedback beat trying again? A real model writes a sentence that must use some given words.

python -m benchmarks.feedback commongen_hard.jsonl --base-url http://127.0.0.1:8080/v1 --model NAME
"""

import argparse
import json
from pathlib import Path
from typing import Any

from agents import Failed, OpenAIModel, ProviderSettings, reflect
from reviews.core.differences import paired_rates

TASK = "Write one short sentence that uses all of these words: {{ words | join: ', ' }}."
REWRITES = 2


def attempt(model: OpenAIModel, words: list[str]) -> dict[str, tuple[bool, int]]:
    """For each way: whether it ends with every word used, and its calls. All three share the first draft."""
    critic = {"kind": "rules", "rules": [{"require": words, "whole_words": False}]}
    settings: dict[str, Any] = {"inputs": {"words": words}, "critics": [critic], "temperature": 0.7, "max_tokens": 300}
    mended = reflect(TASK, writer=model, max_rewrites=REWRITES, **settings)
    first = passed = all(each.outcome == "pass" for each in mended.transcript.drafts[0].critiques)
    calls = 1
    while not passed and calls <= REWRITES:
        passed, calls = reflect(TASK, writer=model, max_rewrites=0, **settings).passed, calls + 1
    return {"no critic": (first, 1), "resampling": (passed, calls), "feedback": (mended.passed, len(mended.calls))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("concepts", type=Path)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--prompts", type=int, default=100)
    parser.add_argument("--words", type=int, default=6, help="how many of each list's words to ask for")
    options = parser.parse_args()
    model = OpenAIModel(ProviderSettings(base_url=options.base_url, timeout=600), options.model)
    results, failed = [], 0
    for line in options.concepts.read_text().splitlines()[: options.prompts]:
        try:
            results.append(attempt(model, json.loads(line)["concepts"][: options.words]))
        except Failed:
            failed += 1
        print(".", end="", flush=True)
    print(f"\n{len(results)} prompts, and {failed} left out since a reply was cut off")
    passes = {way: [result[way][0] for result in results] for way in results[0]}
    for way, each in passes.items():
        print(f"{way}: {sum(each)} pass, in {sum(result[way][1] for result in results)} calls")
    for old, new in (("no critic", "feedback"), ("no critic", "resampling"), ("resampling", "feedback")):
        low, high = paired_rates(passes[old], passes[new]).interval or (-1, 1)
        print(f"{new} minus {old}: {low:+.0%} to {high:+.0%}")


if __name__ == "__main__":
    main()
