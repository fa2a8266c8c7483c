"""Backtest a rules critic on GSM8K, and compare its counts with a direct computation.

    python -m benchmarks.backtest example_model_solutions.jsonl [--problems 300]

Each model solution becomes an item. It is approved when the data set marks it correct, and declined otherwise.
"""

import argparse
import io
import json
import re
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from sklearn.metrics import cohen_kappa_score

from .throwaway import throwaway_database

MOST_LINES = 5
RULES = [{"require_pattern": r"\nA: \d+\s*$"}, {"forbid_pattern": rf"\A(?:.*\n){{{MOST_LINES}}}"}]


def passes(solution: str) -> bool:
    """The same rules without Redraft: a whole number as the answer, in few lines."""
    *steps, last = solution.rstrip().split("\n")
    return bool(steps and re.fullmatch("A: [0-9]+", last)) and solution.count("\n") < MOST_LINES


def direct(solutions: list[dict[str, Any]]) -> dict[str, Any]:
    correct, passed = [each["is_correct"] for each in solutions], [passes(each["solution"]) for each in solutions]
    cells = Counter(zip(correct, passed, strict=True))
    return {
        "samples": len(solutions),
        "caught": cells[False, False],
        "missed": cells[False, True],
        "false_alarms": cells[True, False],
        "agreed": cells[True, True],
        "errors": 0,
        "kappa": float(cohen_kappa_score(correct, passed)),
    }


def decide_all(solutions: list[dict[str, Any]]) -> None:
    from django.db import transaction

    from reviews.engine import workflow
    from reviews.engine.config import file
    from reviews.engine.steps.runner import Runner
    from reviews.features.people import memberships
    from reviews.management.database import prepare_database
    from reviews.models import Action, Role, Team
    from reviews.tasks import job_for

    prepare_database()
    team = Team.default()
    critics = [
        {"slug": "shape", "kind": "rules", "rules": RULES},
        {"slug": "sums", "kind": "rules", "rules": ["arithmetic"]},
    ]
    file.apply(team, {"critics": critics, "pipelines": [{"slug": "gsm8k", "inputs": [{"name": "question"}]}]})
    member, pipeline = memberships.add_member(team, "labels@example.com", Role.ADMIN), team.pipelines.get()
    submissions = [workflow.Submission(inputs={"question": s["question"]}, draft=s["solution"]) for s in solutions]
    with transaction.atomic():
        items = [workflow.submit(member, pipeline, submission).item for submission in submissions]
        Runner(job_for).drain_all()
        for item, each in zip(items, solutions, strict=True):
            workflow.decide(member, item, revision=1, action=Action.APPROVE if each["is_correct"] else Action.DECLINE)


def backtest(critic: str) -> dict[str, Any]:
    from django.core.management import call_command

    out, start = io.StringIO(), time.process_time()
    call_command("backtest", critic, "--pipeline=gsm8k", "--json", stdout=out, stderr=io.StringIO())
    print(f"{critic:7}{out.getvalue().strip()}  {time.process_time() - start:.2f} CPU s")
    return json.loads(out.getvalue())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solutions", type=Path)
    parser.add_argument("--problems", type=int, help="only the first so many")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.solutions.read_text().splitlines()][: options.problems]
    solutions = [
        {"question": row["question"], **each} for row in rows for each in row.values() if isinstance(each, dict)
    ]
    with throwaway_database():
        decide_all(solutions)
        backtest("sums")
        found, expected = backtest("shape"), direct(solutions)
    print(f"direct {json.dumps(expected)}")
    if any(abs(found[key] - expected[key]) > 1e-12 for key in expected):
        sys.exit("The backtest differs from the direct computation.")
    print("The backtest equals the direct computation.")


if __name__ == "__main__":
    main()
