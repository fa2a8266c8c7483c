"""Run HumanEval's reference solutions, and broken copies of them, through the `code` critic.

    python -m benchmarks.humaneval HumanEval.jsonl.gz [--rows 0:20]

Exits with 1 when a reference solution does not pass or a copy that returns None does not fail.
"""

import argparse
import ast
import gzip
import json
import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from agents import Case, Context, Critique, Draft, ScriptedModel
from agents.critics import parse_critic, run_critic
from agents.critics.code.sandbox import self_test

SETTINGS = {"slug": "verify", "kind": "code", "tests": "{{ tests }}", "functions": "{{ name }}"}
TESTS = "from solution import *\n{test}\n\ndef test_solution():\n    check({entry_point})\n"
OPPOSITE = {
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.GtE, ast.GtE: ast.Lt, ast.Gt: ast.LtE, ast.LtE: ast.Gt},
    **{ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Mod: ast.Mult},
}


def check(task: dict[str, Any], code: str, **settings: Any) -> Critique:
    inputs = {"tests": TESTS.format(**task), "name": task["entry_point"]}
    case = Case(inputs=inputs, draft=Draft(number=1, text=code))
    return run_critic(parse_critic(SETTINGS | settings), case, Context(lambda *_: ScriptedModel("")))


def entry(tree: ast.Module, task: dict[str, Any]) -> ast.FunctionDef:
    return next(node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == task["entry_point"])


def without_result(task: dict[str, Any]) -> str:
    """The solution does its work and returns None."""
    tree = ast.parse(task["prompt"] + task["canonical_solution"])
    for node in ast.walk(entry(tree, task)):
        if isinstance(node, ast.Return) and node.value:
            node.value = ast.Subscript(ast.Tuple([node.value, ast.Constant(None)]), ast.Constant(1))
    return ast.unparse(tree)


def with_wrong_operator(task: dict[str, Any]) -> str | None:
    """The first comparison or sum is changed. The task's own tests may be too few to notice."""
    tree = ast.parse(task["prompt"] + task["canonical_solution"])
    for node in ast.walk(entry(tree, task)):
        if isinstance(node, ast.Compare) and type(node.ops[0]) in OPPOSITE:
            node.ops[0] = OPPOSITE[type(node.ops[0])]()
        elif isinstance(node, ast.BinOp | ast.AugAssign) and type(node.op) in OPPOSITE:
            node.op = OPPOSITE[type(node.op)]()
        else:
            continue
        return ast.unparse(tree)
    return None


def run(
    label: str, drafts: list[tuple[dict[str, Any], str]], expected: str, jobs: int, **settings: Any
) -> list[Critique]:
    """Check each draft, and print how many have the expected outcome and which do not."""
    before = os.times()
    with ThreadPoolExecutor(jobs) as pool:
        critiques = list(pool.map(lambda draft: check(*draft, **settings), drafts))
    cpu = (sum(os.times()[:4]) - sum(before[:4])) / len(drafts)
    outcomes = [(task["task_id"], each.outcome) for (task, _), each in zip(drafts, critiques, strict=True)]
    others = [f"{name} ({outcome})" for name, outcome in outcomes if outcome != expected]
    stopped = sum(any("were stopped" in finding.problem for finding in each.blocking) for each in critiques)
    counts = f"{len(drafts) - len(others)} of {len(drafts)} {expected}, {stopped} stopped at a limit"
    print(f"{label:26}{counts}, {cpu:.2f} CPU-seconds each", *others, sep="\n    ", flush=True)
    return critiques


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", default=":", help="a slice of the tasks, such as 0:20")
    parser.add_argument("--jobs", type=int, default=1, help="drafts at once; more than 1 lengthens each one's time")
    options = parser.parse_args()
    with (gzip.open if options.data.suffix == ".gz" else open)(options.data, "rt") as file:
        tasks = [json.loads(line) for line in file]
    tasks = tasks[slice(*(int(end) if end else None for end in options.rows.split(":")))]
    self_test()

    drafts = [(task, task["prompt"] + task["canonical_solution"]) for task in tasks]
    references = run("Reference solutions", drafts, "pass", options.jobs)
    for label, part in {"  files and tests": slice(2), "  inspection, with mypy": slice(2, 3)}.items():
        seconds = [sum(row["seconds"] for row in each.evidence["checks"][part]) for each in references]
        slow = f"{sum(each >= 1 for each in seconds)} at 1 s or more"
        print(f"{label:26}median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s, {slow}", flush=True)

    quick = {"types": "off", "timeout": 10}
    drafts = [(task, without_result(task)) for task in tasks]
    empty = run("Copies that return None", drafts, "fail", options.jobs, **quick)
    drafts = [(task, code) for task in tasks if (code := with_wrong_operator(task))]
    run("Copies, one operator off", drafts, "fail", options.jobs, **quick)
    sys.exit({each.outcome for each in references} != {"pass"} or {each.outcome for each in empty} != {"fail"})


if __name__ == "__main__":
    main()
